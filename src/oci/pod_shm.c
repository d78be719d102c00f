#include "oci/pod_shm.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/param.h>

#include "core/share.h"
#include "sys/clock.h"
#include "sys/file.h"
#include "sys/process.h"
#include "util/text.h"

/* A record that another release laid out is as none, which keeps the pod's present size. */
#define RECORD_LAYOUT ((UINT64_C(1) << 32) + sizeof(struct pod))

/* That directory is the engine's, so no container can reach it, and it goes with the pod. */
static char *path_beside(const struct shm_mount *shm, const char *name)
{
	return text_new("%.*sshmrun.%s", (int)(text_basename(shm->host_path) - shm->host_path),
	                shm->host_path, name);
}

static char *staging_note(const struct shm_mount *shm, const struct pod_member *member)
{
	cleanup_free char *name = text_new("%s.start", hash_of(member->claim.name).text);

	return path_beside(shm, name);
}

static size_t length_of(const struct pod *record)
{
	return offsetof(struct pod, members) + record->count * sizeof(*record->members);
}

static void load(struct pod *record, const struct shm_mount *shm)
{
	cleanup_free char *path = path_beside(shm, "pod");
	cleanup_close int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	ssize_t length = read(fd, record, sizeof(*record));

	if (length < (ssize_t)offsetof(struct pod, members) || record->layout != RECORD_LAYOUT ||
	    record->count > POD_MEMBERS_MOST || (size_t)length != length_of(record))
		*record = (struct pod){ .layout = RECORD_LAYOUT };
	for (struct pod_member *each = record->members; each < record->members + record->count;
	     each++)
		if (each->run.pid && process_birth(each->run.pid) != each->run.birth)
			each->has_ended = true;
}

/* On a full disk the record is lost, not stale. */
static int store(const struct pod *record, const struct shm_mount *shm, struct error *err)
{
	cleanup_free char *path = path_beside(shm, "pod");
	cleanup_close int fd =
		open(path, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600);

	return fd < 0 || write(fd, record, length_of(record)) < 0
	               ? error_set(err, errno, "%s", path)
	               : 0;
}

static void clear_leftovers(struct pod_visit *visit, bool is_oom_loop, bool is_hurried)
{
	struct pod *record = &visit->record;
	const struct pod_member *witness = pod_staging_witness(record, visit->member, is_oom_loop);
	cleanup_free char *note = witness ? staging_note(visit->shm, witness) : NULL;
	struct sweep_order order = { note,
		                     pod_has_company(record, visit->member) ? &visit->cgroup : NULL,
		                     UNLIMITED, is_hurried };

	if (visit->leftovers == LEFTOVERS_REMOVE)
		order.spared = 0;
	else if (visit->leftovers == LEFTOVERS_AUTO && is_oom_loop)
		order.spared = record->base;
	if (!note || (order.spared && visit->used <= record->base))
		return;
	visit->sweep = leftovers_sweep(visit->shm, &order);
	visit->is_wedged = is_oom_loop && visit->leftovers != LEFTOVERS_KEEP &&
	                   visit->sweep.found > record->base;
	if (visit->is_wedged)
		pod_step_back(record, (uint64_t)getpagesize());
	shm_measure(visit->shm, DROP_ERROR);
}

static void arrive(struct pod_visit *visit, const struct bundle *bundle,
                   const struct decision *decision)
{
	const struct decision_subject *about = &decision->about;
	const uint64_t limit = decision->request.memory_limit;
	const pid_t pid = bundle->pid ? bundle->pid : bundle->nri_pid;
	const struct decision_name name = decision_name(about);
	struct pod_arrival arrival = pod_arrive(
		&visit->record,
		&(struct pod_sighting){
			.name = name.text,
			.run = { hash_of(bundle->id), pid, pid ? process_birth(pid) : 0, limit,
	                         (uint64_t)clock_now(), cgroup_pod_oom_kills(&visit->cgroup) },
			.is_starting = bundle->moment == MOMENT_CREATING ||
	                               bundle->moment == MOMENT_STARTING,
			.was_full = cgroup_pod_reached(&visit->cgroup, limit) });

	visit->member = arrival.member;
	if (!*about->name)
		return;
	if (arrival.is_first) {
		cleanup_free char *note = staging_note(visit->shm, visit->member);

		leftovers_note_staged(visit->shm, note, bundle->id);
	} else if (arrival.is_restart && visit->record.size > visit->record.base) {
		clear_leftovers(visit, arrival.is_oom_loop, bundle->moment == MOMENT_CREATING);
	}
}

void pod_visit_begin(struct pod_visit *visit, const struct bundle *bundle,
                     struct decision *decision)
{
	const struct shm_mount *shm = visit->shm;

	load(&visit->record, shm);
	pod_observe_size(&visit->record, shm->size, !shm_size_is_default(shm->size));
	visit->used = shm->used;
	if (decision->request.demanded)
		return;
	arrive(visit, bundle, decision);
	decision->request.pod = pod_state_of(&visit->record, shm->used);
}

static void report(const struct pod_visit *visit, struct decision *decision)
{
	const struct sweep *sweep = &visit->sweep;
	const uint64_t had = decision->request.shm.size, size = visit->shm->size;
	struct notes *warnings = &decision->plan.warnings;
	char lowered[80] = "";

	TEXT_SET(decision->removed, "%s", sweep->names);
	if (size < had)
		TEXT_SET(lowered, ", and lowered /dev/shm from %s to %s", size_show(had).text,
		         size_show(size).text);
	if (visit->is_wedged)
		notes_add(
			warnings, NOTE_LEFTOVERS,
			"it was OOM-killed twice in a row, and its dead runs had left %s in /dev/shm, "
			"which counts against its memory. shmrun removed %s of that%s. If the job "
			"needs that room, raise its memory limit",
			size_show(sweep->found).text, size_show(sweep->removed).text, lowered);
	else if (*sweep->names)
		notes_add(
			warnings, NOTE_LEFTOVERS,
			"shmrun removed %s that earlier runs had left in /dev/shm, as leftovers = "
			"remove asks",
			size_show(sweep->removed).text);
	else if (sweep->found > MIN(had, request_memory(&decision->request)) / 2)
		notes_add(
			warnings, NOTE_LEFTOVERS,
			"it restarts with %s that earlier runs left in /dev/shm, which counts against "
			"its memory. %s",
			size_show(sweep->found).text,
			visit->leftovers == LEFTOVERS_KEEP
				? "As leftovers = keep, only deleting the pod clears that"
				: "shmrun removes that if it is OOM-killed twice in a row");
	if (sweep->failure)
		notes_add(&decision->not_applied, NOTE_REMOVAL, "leftovers were not removed: %s",
		          strerror(sweep->failure));
}

void pod_visit_end(struct pod_visit *visit, struct decision *decision)
{
	struct pod *record = &visit->record;
	struct error err;

	if (visit->member) {
		pod_settle(record, visit->member, &decision->plan.shm.claim, visit->shm->size);
		report(visit, decision);
	} else {
		pod_observe_size(record, visit->shm->size, !shm_size_is_default(visit->shm->size));
	}
	if (store(record, visit->shm, &err) < 0 && record->size > record->base)
		notes_add(&decision->not_applied, NOTE_REMOVAL,
		          "its pod's /dev/shm cannot shrink or be cleared: %s", err.message);
}

void pod_note_end(const struct shm_mount *shm, const char *id)
{
	struct pod record;

	load(&record, shm);
	for (size_t i = 0; i < record.count; i++)
		if (text_equal(record.members[i].run.id.text, hash_of(id).text)) {
			record.members[i].has_ended = true;
			store(&record, shm, DROP_ERROR);
		}
}
