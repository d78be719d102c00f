#include "monitor/job.h"

#include "monitor/container_facts.h"
#include "sys/file.h"
#include "util/cleanup.h"

static const struct shown_limit {
	enum cause cause;
	const char *label, *key;
	struct size_text (*show)(uint64_t amount);
} shown_limits[] = {
	{ CAUSE_SHM, "/dev/shm", "shm_bytes", size_show },
	{ CAUSE_NOFILE, "nofile", "nofile", count_show },
	{ CAUSE_MAP_COUNT, "vm.max_map_count", "max_map_count", count_show },
	{ CAUSE_MEMLOCK, "memlock", "memlock_bytes", size_show },
	{ CAUSE_CGROUP_OOM, "memory", "memory_bytes", size_show },
	{ CAUSE_PIDS, "pids", "pids", count_show },
};

int explain_scan(struct scan *scan, int fd)
{
	char bytes[64 << 10];
	ssize_t got;

	while ((got = read(fd, bytes, sizeof(bytes))) > 0)
		scan_feed(scan, bytes, (size_t)got);
	return (int)got;
}

int explain_gather(struct job *job, struct scan *scan, struct error *err)
{
	struct container_log log;
	bool has_log = job->log_files.count;

	for (size_t i = 0; i < job->running.count; i++) {
		const struct container *container = &job->running.items[i];
		cleanup_usage struct usage usage = usage_open(container->pid, container->id.text);

		usage_read_all(&usage);
		container_facts_update(&job->facts, &(struct fact_sources){ .usage = &usage });
		if (usage.oom_kills)
			container_facts_trace_kill(&job->facts, &usage.cgroup);
	}
	strv_foreach(path, &job->log_files) {
		cleanup_close int fd = file_open_regular(path, DROP_ERROR);

		has_log &= explain_scan(scan, fd) == 0;
	}
	if (job->client) {
		if (container_log_open(&log, &job->client->words, job->id.text, LOG_SO_FAR, err) <
		    0)
			return -1;

		char first[1024];
		ssize_t got = read(log.fd, first, sizeof(first));

		if (got > 0 && !container_log_is_refusal(first, (size_t)got))
			scan_feed(scan, first, (size_t)got);
		explain_scan(scan, log.fd);
		has_log = container_log_close(&log, true);
	}
	if (!has_log)
		fprintf(stderr, "shmrun: warning: `%s logs` %s, so only the state is judged\n",
		        job->client ? job->client->engine->name : "kubectl",
		        job->client ? "failed" : "has what cannot be read from here");
	return 0;
}

void explain_print_state(FILE *out, const struct job_facts *facts)
{
	if (facts->running)
		fputs("container: running", out);
	else if (facts->end_unknown)
		fputs("container: not running", out);
	else
		fprintf(out, "container: exit status %d", facts->exit_status);
	if (facts->oom >= OOM_KILLED)
		fputs(", OOM kill", out);
	for (size_t i = 0; i < ARRAY_SIZE(shown_limits); i++) {
		const struct shown_limit *shown = &shown_limits[i];

		if (facts->limit[shown->cause] &&
		    (shown->cause != CAUSE_PIDS || facts->limit[CAUSE_PIDS] != UNLIMITED))
			fprintf(out, ", %s %s", shown->label,
			        shown->show(facts->limit[shown->cause]).text);
	}
	fputc('\n', out);
	if (*facts->start.left_alone)
		fprintf(out, "left alone by shmrun: %s\n", facts->start.left_alone);
}

void explain_add_state(struct json *object, const struct job_facts *facts)
{
	struct json *state = json_add(object, "container", JSON_OBJECT);

	json_add_bool(state, "running", facts->running);
	if (facts->end_unknown)
		json_add(state, "exit_status", JSON_NULL);
	else
		json_add_count(state, "exit_status", (uint64_t)facts->exit_status);
	json_add_string(state, "left_alone",
	                *facts->start.left_alone ? facts->start.left_alone : NULL);
	json_add_bool(state, "oom_killed", facts->oom >= OOM_KILLED);
	for (size_t i = 0; i < ARRAY_SIZE(shown_limits); i++) {
		uint64_t limit = facts->limit[shown_limits[i].cause];

		if (limit && limit != UNLIMITED)
			json_add_count(state, shown_limits[i].key, limit);
		else
			json_add(state, shown_limits[i].key, JSON_NULL);
	}
}
