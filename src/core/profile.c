#include "core/profile.h"

#include "util/size.h"
#include "util/text.h"

#define IMAGE_BYTES (UINT64_C(4) * 3 * 224 * 224) /* float32 */

#define USUAL_LOADER                                                                               \
	.loaders = 2, .workers = 8, .prefetch = 2, .batch_size = 32, .sample_bytes = IMAGE_BYTES,  \
	.tensors = 2
#define NO_LOADER .prefetch = 2, .batch_size = 1, .tensors = 1
#define TORCH_COSTS .fds = { 32, 8, 4, 1 }, .maps = { 850, 0, 8, 1 }

/* vllm's shm_broadcast.py: a ring of 10 x 16M, and one of 10 x 24M for each worker. */
#define SERVER_COSTS                                                                               \
	TORCH_COSTS, .fixed_bytes = 160 * MIB, .rank_bytes = 240 * MIB, .more_communicators = 2

const struct profile profiles[PROFILE_COUNT] = {
	/* Measured: tests/data/calibration.csv. */
	[PROFILE_PYTORCH] = { "pytorch", "", "torch", USUAL_LOADER, .queues = 1, .held = 2,
	                      TORCH_COSTS },

	/*
	 * Measured: tests/data/frameworks.csv. The second queue shares the first one's budget, and
	 * is allowed one batch in transit. A tensor costs a mapping but no descriptor.
	 */
	[PROFILE_PADDLE] = { "paddle", "*paddle*", "paddlepaddle", USUAL_LOADER, .queues = 1,
	                     .held = 3, .fds = { 32, 8, 4, 0 }, .maps = { 850, 0, 8, 1 } },

	/* Measured: tests/data/frameworks.csv. An array's header can cost it one more page. */
	[PROFILE_MXNET] = { "mxnet", "*mxnet*", "gluon", USUAL_LOADER, .queues = 1, .held = 2,
	                    .header_pages = 1, TORCH_COSTS },

	/* megatron/training: the training, validation and test loaders are alive together. */
	[PROFILE_MEGATRON] = { "megatron", "*megatron*", "megatron-lm", .loaders = 3, .workers = 2,
	                       .prefetch = 2, .batch_size = 4, .sample_bytes = 2048 * (2048 + 28),
	                       .tensors = 5, .queues = 1, .held = 2, TORCH_COSTS,
	                       .more_communicators = 7 },

	/*
	 * Measured: tests/data/frameworks.csv. Validation doubles both workers and batch, so its
	 * loader counts as up to four more queues of the training loader's.
	 */
	[PROFILE_ULTRALYTICS] = { "ultralytics", "*ultralytics*", "yolo", .loaders = 1,
	                          .workers = 8, .prefetch = 4, .batch_size = 16,
	                          .sample_bytes = 3 * 640 * 640, .tensors = 4, .queues = 5,
	                          .held = 6, .fds = { 32, 8, 4, 1 }, .maps = { 1400, 0, 24, 1 } },

	[PROFILE_VLLM] = { "vllm", "*vllm*", NO_LOADER, SERVER_COSTS },

	/* SGLang's message queue descends from vLLM's, whose figures are taken as its bound. */
	[PROFILE_SGLANG] = { "sglang", "*sglang*", NO_LOADER, SERVER_COSTS },

	/* python_backend's python_be.cc: up to 64M per model instance; 8 are assumed per rank. */
	[PROFILE_TRITON] = { "triton", "*tritonserver*", NO_LOADER, TORCH_COSTS,
	                     .rank_bytes = 8 * (64 * MIB) },

	/* Measured: tests/data/ray.csv. The store takes 30% of memory and at most 95% of shm. */
	[PROFILE_RAY] = { "ray", "*rayproject/*", NO_LOADER, .fds.base = 128, .maps.base = 850,
	                  .memory_percent = 32 },

	/* Its ranks talk through MPI and NCCL. vLLM's figures serve as an allowance for those. */
	[PROFILE_TRTLLM] = { "trtllm", "*tensorrt[-_]llm* *trtllm*", "tensorrt-llm", NO_LOADER,
	                     SERVER_COSTS },
};

bool profile_find(const char *name, uint64_t *id)
{
	for (*id = 0; *id < PROFILE_COUNT; ++*id)
		if (text_same_name(name, profiles[*id].name) ||
		    (profiles[*id].alias && text_same_name(name, profiles[*id].alias)))
			return true;
	return false;
}
