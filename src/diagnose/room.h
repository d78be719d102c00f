/* Plans the size of /dev/shm and the memory limit together, since one counts against the other. */
#pragma once

#include "diagnose/job_facts.h"

enum {
	/* A job that ran out shows only that it needs more. */
	SHORT_FACTOR = 4
};

struct room {
	uint64_t shm, memory; /* each is 0 if it stays as it is */
	uint64_t wanted;      /* the size of /dev/shm before any cap */
};

/* For a job that ran out of CAUSE_SHM or CAUSE_CGROUP_OOM. asked is what it asked for, or 0. */
struct room room_plan(const struct job_facts *facts, enum cause cause, uint64_t asked);
