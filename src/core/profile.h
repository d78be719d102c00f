/* What each framework keeps in shared memory. shmrun-sizing(7) gives the formulas. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "util/cleanup.h"

enum profile_id {
	PROFILE_PYTORCH,
	PROFILE_PADDLE,
	PROFILE_MXNET,
	PROFILE_MEGATRON,
	PROFILE_ULTRALYTICS,
	PROFILE_VLLM,
	PROFILE_SGLANG,
	PROFILE_TRITON,
	PROFILE_RAY,
	PROFILE_TRTLLM,
	PROFILE_COUNT,
};

/* A count per process: base + loaders * (per_loader + workers * per_worker) + tensors alive. */
struct process_cost {
	uint64_t base, per_loader, per_worker, per_tensor;
};

struct profile {
	const char *name;
	const char *images; /* globs of image names that suggest it */
	const char *alias;  /* or NULL */

	/* Assumed where nobody says otherwise. */
	uint64_t loaders, workers, prefetch, batch_size, sample_bytes, tensors;

	/* Batches alive per loader: queues * workers * prefetch + held. */
	uint64_t queues, held;
	uint64_t header_pages; /* that each tensor takes beyond its data */
	struct process_cost fds, maps;

	/* Shared memory apart from batches. */
	uint64_t fixed_bytes, rank_bytes, memory_percent;
	uint64_t more_communicators; /* of NCCL, beyond the one over all ranks; assumed */
};

extern const struct profile profiles[PROFILE_COUNT];

/* Returns false if name is no profile. Letter case does not matter. */
bool profile_find(const char *name, uint64_t *id);
