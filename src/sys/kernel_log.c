#include "sys/kernel_log.h"

#include <string.h>
#include <sys/klog.h>

#include "sys/clock.h"
#include "util/size.h"
#include "util/text.h"

enum {
	LOG_READ_ALL = 3,
	LOG_BUFFER_SIZE = 10
};

/*
 * Reads "oom-kill:constraint=...,oom_memcg=PATH,task_memcg=PATH,...". oom_memcg is the cgroup whose
 * limit was met, and is missing if the host ran out. task_memcg is the victim's.
 */
static void read_kill(struct kernel_record *record, char *line, const char *id, uint64_t limit)
{
	const char *victim = strstr(line, ",task_memcg=");
	char *holder = strstr(line, ",oom_memcg=");

	if (!victim || !strstr(victim, id))
		return;
	record->kill = holder ? KILL_AT_LIMIT : KILL_BY_HOST;
	record->memory_limit = 0;
	record->holder = (struct cgroup_holder){ "" };
	if (!holder)
		return;
	holder += strlen(",oom_memcg=");
	*strchrnul(holder, ',') = '\0';
	if (!strstr(holder, id) && !cgroup_holds_one_job(holder))
		record->kill = KILL_BY_HOST;
	record->memory_limit = limit;
	record->holder = strstr(holder, id) ? (struct cgroup_holder){ "" } : cgroup_holder(holder);
}

struct kernel_record kernel_log_search(char *text, const char *id, double since)
{
	struct kernel_record record = { 0 };
	bool reaches_back = false;
	uint64_t limit = 0;
	long unnamed = 0; /* in a burst of kills, the kernel leaves out whose they were */

	for (char *line; (line = strsep(&text, "\n"));) {
		const char *stamp = strchr(line, '['), *at;

		if (!stamp)
			continue;
		if (strtod(stamp + 1, NULL) < since) {
			reaches_back = true;
		} else if (strstr(line, "] memory: usage ") && (at = strstr(line, ", limit "))) {
			limit = size_multiply(strtoull(at + strlen(", limit "), NULL, 10), KIB);
		} else if (strstr(line, "] oom-kill:")) {
			read_kill(&record, line, id, limit);
			unnamed--;
		} else if (strstr(line, ": Killed process ")) {
			unnamed++;
		} else if (strstr(line, "fork rejected by pids controller")) {
			record.refused_pids |= strstr(line, id) != NULL;
		}
	}
	if (!record.kill && reaches_back && unnamed <= 0)
		record.kill = KILL_NONE;
	return record;
}

struct kernel_record kernel_log_read(const char *id, time_t started)
{
	int size = klogctl(LOG_BUFFER_SIZE, NULL, 0);

	if (size <= 0)
		return (struct kernel_record){ 0 };

	/* Twice the buffer's size, since each line gains a prefix when it is read. */
	cleanup_free char *text = must(calloc(2, (size_t)size + 1));

	if (klogctl(LOG_READ_ALL, text, 2 * size) < 0)
		return (struct kernel_record){ 0 };
	return kernel_log_search(text, id,
	                         clock_now() - (clock_read(CLOCK_REALTIME) - (double)started));
}

struct kernel_record kernel_log_find_kill(const struct cgroup *cgroup)
{
	bool ran_out;

	if (!cgroup->is_own || !*cgroup->path)
		return (struct kernel_record){ 0 };

	struct kernel_record record = kernel_log_read(text_basename(cgroup->path), 0);

	if (record.kill < KILL_AT_LIMIT && cgroup_read_ran_out(cgroup, &ran_out))
		record.kill = ran_out ? KILL_AT_LIMIT : KILL_BY_HOST;
	return (struct kernel_record){ record.kill < KILL_AT_LIMIT ? KILL_UNKNOWN : record.kill,
		                       record.memory_limit, record.holder, false };
}
