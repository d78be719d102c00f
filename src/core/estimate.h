/* The sizing model: what a job needs, from its inputs. */
#pragma once

#include "core/request.h"

struct estimate {
	uint64_t shm;         /* bytes, for the whole container */
	uint64_t fds, maps;   /* per process */
	uint64_t batches;     /* alive per rank */
	uint64_t batch_bytes; /* with each tensor rounded up to a page */
	uint64_t nccl_bytes;
};

/* Gives every input that nobody stated its assumed value. GPUs must have been counted. */
void estimate_assume(struct hints *inputs);

/* Whether the bytes per batch were stated, or follow from what was. */
bool estimate_knows_batch(const struct hints *inputs);

/* Whether hints alone state them. What is read from a command line may be only part of a batch. */
bool estimate_is_exact(const struct hints *inputs);

/* The request gives only the memory and the size of a page. */
struct estimate estimate_make(const struct hints *inputs, const struct request *request);

/* Returns the largest value of hint, below its present one, whose need fits room; or 0. */
uint64_t estimate_largest_fit(const struct hints *inputs, const struct request *request,
                              enum hint hint, uint64_t room);
