/* What the kernel's own log says of a container, which outlasts the container's cgroup. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#include "sys/cgroup.h"

struct kernel_record {
	enum {
		KILL_UNKNOWN, /* the log cannot be read, or has gaps */
		KILL_NONE,
		KILL_AT_LIMIT,
		KILL_BY_HOST /* or at a limit that jobs share */
	} kill;
	uint64_t memory_limit;       /* that it was killed at, or 0 */
	struct cgroup_holder holder; /* of that limit */
	bool refused_pids;
};

/* Takes root, or kernel.dmesg_restrict = 0. */
struct kernel_record kernel_log_read(const char *id, time_t started);

/* For a container that is known to have had an OOM kill. Without the log, its cgroups tell. */
struct kernel_record kernel_log_find_kill(const struct cgroup *cgroup);

/* text is as dmesg --raw prints it, and is cut up. since is in its seconds. */
struct kernel_record kernel_log_search(char *text, const char *id, double since);
