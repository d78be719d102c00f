#include "oci/limits.h"

#include <errno.h>
#include <sys/param.h>
#include <sys/resource.h>

#include "sys/process.h"
#include "sys/usage.h"

static void raise_one(pid_t pid, uint64_t wanted, struct nofile_tally *tally)
{
	struct process_limit had;
	struct error err;

	if (!process_get_limit(pid, RLIMIT_NOFILE, &had))
		return;

	uint64_t soft = had.soft, most = MIN(wanted, had.hard);

	if (soft >= wanted) {
		tally->enough++;
	} else if (process_raise_limit(pid, RLIMIT_NOFILE, (struct process_limit){ wanted, wanted },
	                               &err) == 0) {
		soft = wanted;
	} else if (err.code == ESRCH) {
		return;
	} else if (process_raise_limit(pid, RLIMIT_NOFILE, (struct process_limit){ most, most },
	                               &err) == 0) {
		soft = most;
		tally->refused++;
		error_set(
			&tally->cause, 0,
			"the hard limit is %s, and going above that takes CAP_SYS_RESOURCE and a high enough fs.nr_open",
			count_show(had.hard).text);
	} else {
		tally->refused++;
		error_set(
			&tally->cause, 0,
			"process %d is another user's, and changing its limits takes CAP_SYS_RESOURCE; run this as root, or as that user",
			pid);
	}
	tally->raised += soft > had.soft;
	tally->lowest = MIN(tally->lowest, soft);
}

struct nofile_tally raise_nofile(const struct container *container, uint64_t wanted)
{
	cleanup_usage struct usage usage = usage_open(container->pid, container->id.text);
	cleanup_strv struct strv pids = usage_processes(&usage);
	struct nofile_tally tally = { .lowest = UNLIMITED };
	uint64_t pid;

	strv_foreach(text, &pids)
		if (count_parse(text, &pid) && pid)
			raise_one((pid_t)pid, wanted, &tally);
	return tally;
}
