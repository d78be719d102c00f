#include "exec/prepare.h"

#include <sys/param.h>

#include "exec/preload.h"
#include "exec/preload/layout.h"
#include "exec/programs.h"
#include "sys/file.h"
#include "sys/host.h"
#include "sys/process.h"
#include "util/text.h"
#include "workload/spec.h"

#define warn(job, ...)                                                                             \
	do {                                                                                       \
		char warning[1024];                                                                \
		TEXT_SET(warning, __VA_ARGS__);                                                    \
		strv_add(&(job)->warnings, warning);                                               \
	} while (0)

static int read_workload(const struct preparation *job, struct request *request, struct error *err)
{
	cleanup_spec struct spec spec = { .rdma = host_has_rdma() };

	strv_add_all(&spec.args, job->argv);
	strv_add_all(&spec.env, environ);
	spec.devices = file_glob("/dev/{*[0-9],kfd,dxg,dri/*,accel/*}");
	return spec_read(&spec, request, err) < 0 && !request->disabled ? -1 : 0;
}

static int make_plan(struct preparation *job, struct error *err)
{
	cleanup_free char *table = process_read(0, "cgroup");
	struct cgroup cgroup = cgroup_locate(CGROUP_MOUNT, table, "");
	struct request request;

	facts_begin(&request, job->stated);
	facts_add_host(&request, job->stated);
	/* From inside, the container's own cgroup cannot be told from those above it. */
	struct cgroup_room room = cgroup_room(&cgroup);

	if (MIN(room.own, room.shared) != UNLIMITED)
		request.memory_limit = MIN(room.own, room.shared);
	request.wrapped = true;
	shm_state_set_owner(&request.shm, OWNER_USER, "it cannot be resized from inside");
	for (enum limit i = 0; i < LIMIT_COUNT; i++) {
		struct process_limit had = { 0 };

		process_get_limit(0, limit_specs[i].resource, &had);
		request.limits[i] = (struct limit_state){ .soft = had.soft, .hard = had.hard };
	}

	bool has_bad_hint = read_workload(job, &request, err) < 0;

	facts_finish(&request, job->stated);
	job->plan = plan_make(&request, job->policy);
	if (has_bad_hint && !job->plan.audit)
		return -1;
	if (has_bad_hint)
		warn(job, "%s", err->message);
	job->memory_limit = request.memory_limit;
	job->plan.shm.size = request.host.shm_size;
	for (size_t i = 0; i < job->plan.warnings.count; i++)
		strv_add(&job->warnings, job->plan.warnings.text[i]);
	return 0;
}

static void raise_limits(struct preparation *job)
{
	for (enum limit i = 0; i < LIMIT_COUNT; i++) {
		struct limit_plan *limit = &job->plan.limits[i];
		struct process_limit wanted = { limit->soft, limit->hard };
		struct error err;

		if (limit->action != ACTION_SET ||
		    process_raise_limit(0, limit_specs[i].resource, wanted, &err) == 0)
			continue;
		limit->action = ACTION_SKIP;
		TEXT_SET(limit->reason, "%s", err.message);
	}
}

static bool is_asked_for(const struct plan *plan)
{
	return plan->inputs.of[HINT_SHM].origin != ORIGIN_ASSUMED;
}

static uint64_t wanted_room(const struct plan *plan)
{
	return is_asked_for(plan) ? plan->inputs.of[HINT_SHM].value : plan->need.shm;
}

/* Somebody chose a size above the default, so as everywhere it stands if the need fits. */
static bool needs_spill(const struct plan *plan, uint64_t room)
{
	return room < wanted_room(plan) || (room <= SHM_DEFAULT && !is_asked_for(plan));
}

static void explain_need(struct plan *plan, uint64_t room)
{
	char *const reason = plan->shm.reason;
	const size_t size = sizeof(plan->shm.reason);
	struct size_text wanted = size_show(wanted_room(plan));

	*reason = '\0';
	if (room < plan->shm.size - plan->shm.size / 10 || !room)
		text_append(reason, size, "%s free; ", size_show(room).text);
	if (is_asked_for(plan))
		text_append(reason, size, "%s asked for by %s", wanted.text,
		            plan->inputs.of[HINT_SHM].source);
	else
		text_append(reason, size, "the job %s about %s",
		            estimate_knows_batch(&plan->inputs) ? "needs" : "may need",
		            wanted.text);
}

static int try_directory(struct preparation *job, const char *path, const char *library,
                         struct error *err)
{
	struct spill_base base;
	struct spill spill = SPILL_NONE;

	if (spill_examine(&base, path, job->memory_limit ? job->memory_limit : host_memory(), err) <
	    0)
		return -1;
	base.is_named = text_equal(path, job->spill_dir);
	if (job->spill.outer && !spill_is_better(&base, &job->spill.base, wanted_room(&job->plan)))
		return 0;
	if (spill_make(&spill, &base, err) < 0)
		return -1;
	if (!job->plan.audit && preload_export(library, &spill, err) < 0) {
		spill_remove(&spill);
		return -1;
	}
	spill_remove(&job->spill);
	job->spill = spill;
	return 0;
}

/* Returns whether one of them will do. */
static bool choose_directory(struct preparation *job, const struct strv *bases)
{
	struct error err;
	cleanup_free char *library = preload_find(&err);

	if (!library) {
		warn(job, "cannot spill without shmrun's library: %s", err.message);
		return false;
	}
	strv_foreach(base, bases)
		if (try_directory(job, base, library, &err) < 0 && !job->spill.outer)
			warn(job, "cannot spill there: %s", err.message);
	if (!job->spill.outer)
		warn(job, "no directory will do, so the command has only /dev/shm; "
		          "name a writable one with --spill-dir");
	else if (spill_is_private(library))
		warn(job,
		     "other users cannot read %s, so a child that changes user gets an error from "
		     "ld.so, and cannot spill; install shmrun where all can read it",
		     library);
	return job->spill.outer;
}

static void explain_spill(struct preparation *job, uint64_t room)
{
	const struct spill_base *base = &job->spill.base;
	const uint64_t wanted = wanted_room(&job->plan);
	const char *obstacle = preload_obstacle(job->argv[0]);

	TEXT_APPEND(job->plan.shm.reason,
	            base->in_memory
	                    ? "; shared memory spills to %.120s, in memory, with %s free"
	                    : "; shared memory spills to %.120s, a disk with %s free, which in "
	                      "a pod counts as ephemeral storage",
	            base->path, size_show(base->free).text);
	if (base->free < wanted)
		warn(job,
		     "%s has %s free but the job may need about %s; "
		     "name a larger directory with --spill-dir, or use fewer workers",
		     base->path, size_show(base->free).text, size_show(wanted).text);
	else if (base->room < wanted)
		warn(job,
		     "%s is in memory, and the job may need about %s there, over half of all that it "
		     "may use; name a directory on a disk with --spill-dir, or use fewer workers",
		     base->path, size_show(wanted).text);
	if (base->is_private)
		warn(job,
		     "other users cannot enter %s, so a child that changes user cannot spill; "
		     "name another directory with --spill-dir",
		     base->path);
	if (!base->in_memory && job->plan.inputs.of[HINT_GPUS].value && room < wanted)
		warn(job, "a segment that has spilled to a disk cannot be pinned for a GPU, as by "
		          "cudaHostRegister; if the job does that, name a tmpfs with --spill-dir");
	if (obstacle)
		warn(job,
		     "%s %s, so it may not load shmrun's library; its own shared memory then "
		     "stays in /dev/shm",
		     job->argv[0], obstacle);
	job->lacks_library = obstacle;
}

static struct strv list_bases(const char *named)
{
	const char *const candidates[] = { named, getenv("TMPDIR"), "/tmp" };
	struct strv bases = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(candidates); i++)
		if (candidates[i] && *candidates[i] && !strv_has(&bases, candidates[i]))
			strv_add(&bases, candidates[i]);
	return bases;
}

static void make_room(struct preparation *job)
{
	cleanup_strv struct strv bases = list_bases(job->spill_dir);
	struct shm_plan *shm = &job->plan.shm;
	uint64_t room = spill_room(REAL_SHM);

	if (job->for_real && !job->plan.audit)
		strv_foreach(base, &bases)
			spill_sweep(base);
	shm->action = ACTION_KEEP;
	explain_need(&job->plan, room);
	if (!needs_spill(&job->plan, room)) {
		TEXT_APPEND(shm->reason, ", which fits");
		return;
	}
	if (!job->spill_dir && preload_is_inherited()) {
		job->room = ROOM_INHERITED;
		TEXT_APPEND(shm->reason,
		            "; shared memory spills with that of the outer shmrun exec");
	} else if (choose_directory(job, &bases)) {
		job->room = ROOM_SPILLED;
		explain_spill(job, room);
		if (!job->plan.audit)
			programs_redirect(&job->plan, job->spill.base.path);
	} else {
		job->room = ROOM_LACKING;
		TEXT_APPEND(shm->reason, "; nothing spills");
	}
	programs_warn(&job->plan, room, &job->warnings);
}

int prepare(struct preparation *job, struct error *err)
{
	if (make_plan(job, err) < 0)
		return -1;
	if (job->plan.applies) {
		raise_limits(job);
		make_room(job);
	}
	return 0;
}

void preparation_free(struct preparation *job)
{
	strv_free(&job->warnings);
	spill_remove(&job->spill);
}
