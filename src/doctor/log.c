/* What the decision log says took effect. */
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "doctor/doctor.h"
#include "store/log_entry.h"
#include "store/log_file.h"
#include "sys/process.h"
#include "util/text.h"

enum {
	DECISIONS_READ = 200,
	DECISIONS_SHOWN = 5
};

static const char *const part_names[NOTE_KIND_COUNT] = {
	[NOTE_SHM] = "/dev/shm",
	[NOTE_NOFILE] = "nofile",
	[NOTE_MEMLOCK] = "memlock",
	[NOTE_MAP_COUNT] = "vm.max_map_count",
	[NOTE_EXEC_LIMITS] = "the limits of an exec",
	[NOTE_CONFINEMENT] = "confinement",
	[NOTE_REMOVAL] = "the removal of leftovers",
};

/* Returns when the file was last written, or 0 if it is missing or empty. */
static double written_at(const char *path)
{
	struct stat status;

	if (!path || stat(path, &status) < 0 || !S_ISREG(status.st_mode) || !status.st_size)
		return 0;
	return (double)status.st_mtim.tv_sec + (double)status.st_mtim.tv_nsec / 1e9;
}

/* Goes by the entries' own times first, since a failed write can change a file's time too. */
static bool spare_is_later(const struct json *entries, const char *log, const char *spare,
                           const struct json *spares)
{
	int order = strcmp(json_text_at(spares->last, "time"), json_text_at(entries->last, "time"));

	return spares->last && (order ? order > 0 : written_at(spare) >= written_at(log));
}

void doctor_read_log(struct doctor *doctor)
{
	const struct stage system = { .root = doctor->root };
	cleanup_free char *path = log_path(doctor->policy->log);
	cleanup_json struct json *spares = json_add(NULL, NULL, JSON_ARRAY);
	struct error err;

	doctor->decisions = json_add(NULL, NULL, JSON_ARRAY);
	if (!path)
		return;
	doctor->log = stage_locate(&system, path);
	if (log_entries_read(doctor->decisions, doctor->log, DECISIONS_READ, &err) < 0 &&
	    err.code != ENOENT)
		doctor->log_error = err;

	cleanup_free char *spare = stage_locate(&system, LOG_SPARE_PATH);
	cleanup_free char *own = *doctor->root || process_is_host_root() ? NULL : log_users_path();

	log_entries_read(spares, spare, DECISIONS_READ, DROP_ERROR);
	doctor->log_is_stuck = doctor->log_error.code != EACCES &&
	                       spare_is_later(doctor->decisions, doctor->log, spare, spares);
	json_foreach(entry, doctor->log_is_stuck ? spares : NULL)
		json_add_copy(doctor->decisions, NULL, entry);
	doctor->has_users_own =
		own && log_entries_read(doctor->decisions, own, DECISIONS_READ, DROP_ERROR) == 0;
}

/* Under SELinux a hook may be unable to read vm.max_map_count. It then logs the value 0. */
static bool map_count_was_hidden(const struct json *entry)
{
	uint64_t value = 1;

	json_count(json_path(entry, "max_map_count.value"), &value);
	return !value && (text_in_list(json_text_at(entry, "nofile.action"), "set keep") ||
	                  log_entry_note(entry, NOTE_NOFILE));
}

static const char *failure_in(const struct json *entry, enum note_kind part)
{
	if (part == NOTE_MAP_COUNT && map_count_was_hidden(entry))
		return "cannot read vm.max_map_count";
	return log_entry_note(entry, part);
}

const char *doctor_latest_failure(const struct doctor *doctor, enum note_kind part)
{
	cleanup_free char *path = text_new("%s.action", note_kind_names[part]);
	const char *latest = NULL;

	json_foreach(entry, doctor->decisions) {
		const char *failure = failure_in(entry, part);

		if (failure || text_in_list(json_text_at(entry, path), "set keep"))
			latest = failure;
	}
	return latest;
}

/* Appends, for instance, "of the last 40 in FILE, 2 failed, 31 went without nofile". */
static void tally(const struct doctor *doctor, struct check_result *result)
{
	size_t count = 0, faults = 0, audits = 0, hidden = 0, misses[NOTE_KIND_COUNT] = { 0 };
	char text[400] = "";

	json_foreach(entry, doctor->decisions) {
		count++;
		audits += text_equal(json_text_at(entry, "mode"), "audit");
		faults += json_string(json_get(entry, "error")) != NULL;
		hidden += map_count_was_hidden(entry);
		for (enum note_kind i = NOTE_SHM; i < NOTE_KIND_COUNT; i++)
			misses[i] += log_entry_note(entry, i) != NULL;
	}
	if (audits)
		TEXT_APPEND(text, ", %zu were only audited", audits);
	if (faults)
		TEXT_APPEND(text, ", %zu failed", faults);
	for (enum note_kind i = NOTE_SHM; i < NOTE_KIND_COUNT; i++)
		if (misses[i])
			TEXT_APPEND(text, ", %zu went without %s", misses[i], part_names[i]);
	if (hidden)
		TEXT_APPEND(text, ", %zu could not read vm.max_map_count", hidden);
	TEXT_APPEND(result->detail, "of the last %zu in %s%s%s%s", count, doctor->log,
	            doctor->log_is_stuck ? " and " LOG_SPARE_PATH : "",
	            doctor->has_users_own ? " and this user's own" : "",
	            *text ? text : ", all took effect");
}

static void add_latest(struct json *list, const struct json *entries)
{
	size_t left = 0;

	json_foreach(entry, entries)
		left++;
	json_foreach(entry, entries)
		if (left-- <= DECISIONS_SHOWN)
			json_add_copy(list, NULL, entry);
}

void doctor_check_decisions(const struct doctor *doctor, struct json *list,
                            struct check_result *result)
{
	const char *fault = json_string(json_get(doctor->decisions->last, "error"));

	add_latest(list, doctor->decisions);
	if (fault) {
		TEXT_SET(result->detail, "the latest one failed: %s; ", fault);
		TEXT_SET(result->fix, "mend that and start a container; for more, run: tail %s",
		         doctor->log);
	}
	if (doctor->log_is_stuck) {
		TEXT_APPEND(result->detail, "the log cannot be written; ");
		TEXT_SET(result->fix,
		         "make room for %s, or make it writable, and start a container; "
		         "for the cause, run: journalctl -t shmrun -p warning",
		         doctor->log);
	}
	if (list->first)
		tally(doctor, result);
	else if (!doctor->log)
		TEXT_SET(result->detail, "the policy turns the log off; see syslog");
	else if (*doctor->log_error.message)
		TEXT_SET(result->detail, "not checked: %s", doctor->log_error.message);
	else
		TEXT_SET(result->detail, "none yet in %s", doctor->log);
	if (doctor->log && doctor->has_podman_hook && process_is_host_root())
		TEXT_APPEND(result->detail, "; for a rootless user's, run doctor as that user");
}
