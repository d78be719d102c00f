/* What is known of a container besides its log, and how that settles a verdict. */
#pragma once

#include "diagnose/verdict.h"

enum oom {
	OOM_UNKNOWN,
	OOM_UNREPORTED, /* by an engine that reports nearly every kill at the container's limit */
	OOM_NONE,       /* by the kernel's own count */
	OOM_KILLED,
};

/* A zeroed one knows nothing. */
struct job_facts {
	int exit_status; /* 0 while it runs */
	bool running;
	enum oom oom;
	bool overcommits; /* the host is known not to have vm.overcommit_memory = 2 */

	/* The limit behind each cause: 0 if unknown, or UNLIMITED. Then the most seen in use. */
	uint64_t limit[CAUSE_COUNT], peak[CAUSE_COUNT];
};

/* Adds, drops and re-ranks the verdict's suspects, and gives each its limit. */
void job_facts_settle(const struct job_facts *facts, struct verdict *verdict);
