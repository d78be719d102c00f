/* A pod's /dev/shm outlives its containers, so what a killed run left there can kill the next. */
#pragma once

#include "sys/cgroup.h"
#include "sys/shm.h"

/* Lists what is in the mount now in the file note, unless that has such a list already. */
void leftovers_note_staged(const struct shm_mount *shm, const char *note, const char *id);

struct sweep_order {
	const char *note;         /* of what was staged, which stays */
	const struct cgroup *pod; /* if other containers of it may be running; else NULL */
	uint64_t spared;          /* bytes of leftovers that may stay; UNLIMITED only counts them */
	bool is_hurried;          /* so large files are freed when this process ends */
};

struct sweep {
	uint64_t found, removed; /* bytes */
	char names[512];         /* of what was removed, as far as they fit */
	int failure;             /* of a removal, as errno */
};

/* Removes what dead runs left, largest first. With none spared, empty entries go too. */
struct sweep leftovers_sweep(const struct shm_mount *shm, const struct sweep_order *order);
