/* Carries out the parts of a plan other than /dev/shm. */
#pragma once

#include "engine/containers.h"
#include "oci/bundle.h"
#include "store/decision.h"

/* Raises vm.max_map_count, if the plan says so. A refusal goes into the plan and failures. */
void limits_raise_map_count(struct plan *plan, struct notes *failures);

/* Raises the rlimits of a container that is starting, and notes each that cannot be raised. */
void limits_raise_for_process(const struct bundle *bundle, struct decision *decision);

struct nofile_tally {
	unsigned raised, enough, refused;
	uint64_t lowest;    /* soft limit afterwards */
	struct error cause; /* of the last refusal */
};

/*
 * Raises the nofile of a running container's processes. One whose hard limit may not be raised gets
 * that limit, and counts as refused too.
 */
struct nofile_tally limits_raise_nofile(const struct container *container, uint64_t wanted);
