/* For plan_make: how much memory a /dev/shm may have, and the parts of a plan. */
#pragma once

#include "core/plan.h"

struct allowance {
	uint64_t bytes; /* UNLIMITED if no memory is known */
	char reason[160];
};

/* The smaller of the container's memory limit and the host's RAM, or 0 if neither is known. */
uint64_t request_memory(const struct request *request);

/* The size of a page on its host, which a tmpfs and each file in it are a multiple of. */
uint64_t request_page(const struct request *request);

/* The cap that memory_share sets. */
struct allowance share_cap(const struct request *request, const struct settings *settings);

/* The least size, by shm_per_gpu, for a job whose hints do not state its batches' bytes. */
struct allowance share_floor(const struct request *request, const struct hints *inputs,
                             const struct settings *settings);

/* A size on which joblib and Ray both keep to the disk. */
struct allowance share_modest(const struct request *request);

/* The most that the host can spare now for a container with no memory limit, or UNLIMITED. */
struct allowance share_spare(const struct request *request, const struct settings *settings);

/* Fills in the cap, which is reported whatever the action is. */
void plan_shm_cap(struct shm_plan *shm, const struct request *request,
                  const struct settings *settings);

void plan_shm(struct plan *plan, const struct request *request, const struct settings *settings);

/* Turns the plan's claim, and its reason, into the size for the whole of its pod. */
void plan_pod_shm(struct plan *plan, const struct request *request);

void plan_huge_pages(struct plan *plan, const struct request *request);

/* Returns the assignment to HUGE_VARIABLE that the container must be given, or NULL. */
const char *plan_huge_variable(const struct plan *plan);

void plan_limits(struct plan *plan, const struct request *request, const struct settings *settings,
                 uint64_t map_count);
