/* What all containers' /dev/shm mounts add up to, beside the host's RAM. */
#pragma once

#include "sys/usage.h"

struct shm_totals {
	uint64_t granted, used;  /* a mount that several containers share counts once */
	uint64_t memory, shared; /* the host's RAM, and all the shared memory in it */
};

/* The host's own /dev/shm, and one with no size, are left out. */
struct shm_totals shm_totals_of(const struct usage *usages, size_t count);

/* For every running container, found without asking an engine. */
struct shm_totals shm_totals_measure(void);

struct totals_text {
	char text[200];
};

struct totals_text shm_totals_show(const struct shm_totals *totals);
