#include "core/estimate.h"

#include <sys/param.h>

#include "core/profile.h"
#include "core/share.h"
#include "util/size.h"

/* NCCL's src/transport/shm.cc; 4 receiving connections on 4 channels are assumed for each GPU. */
#define NCCL_BYTES_PER_GPU (UINT64_C(9637888) * 4 * 4)

/* NCCL's src/proxy.cc: with a network transport, each rank has a pool for each communicator. */
#define NCCL_POOL_BYTES UINT64_C(34210176)

/* An allowance, not a measurement, for the libraries and contexts that a GPU build maps. */
#define GPU_MAPS UINT64_C(4000)

#define OBJECT_STORE_MOST (UINT64_C(211) * 1000 * 1000 * 1000) /* Ray's 200 GB, over 95% */
#define OBJECT_STORE_ASSUMED (10 * GIB)

static void assume(struct hints *inputs, enum hint hint, uint64_t value)
{
	hints_set(inputs, hint, value, ORIGIN_ASSUMED, "assumed");
}

void estimate_assume(struct hints *inputs)
{
	assume(inputs, HINT_PROFILE, PROFILE_PYTORCH);
	assume(inputs, HINT_GPUS, 0);

	const struct profile *profile = &profiles[inputs->of[HINT_PROFILE].value];
	const struct shape sample = { 1, { profile->sample_bytes } };

	assume(inputs, HINT_RANKS, MAX(inputs->of[HINT_GPUS].value, 1));
	assume(inputs, HINT_WORKERS, profile->workers);
	assume(inputs, HINT_PREFETCH, profile->prefetch);
	assume(inputs, HINT_LOADERS, profile->loaders);
	assume(inputs, HINT_KEEP, 0);
	assume(inputs, HINT_BATCH_SIZE, profile->batch_size);
	hints_set_shape(inputs, &sample, ORIGIN_ASSUMED, "assumed");
	assume(inputs, HINT_TENSORS, MAX(profile->tensors, inputs->shape.count));
	assume(inputs, HINT_BATCH_BYTES, 0);
	assume(inputs, HINT_SHM, 0);
	assume(inputs, HINT_HUGE_PAGES, SWITCH_OFF);
}

/* batch-bytes gives way to a shape and batch size only if both come from a higher source. */
static bool uses_batch_bytes(const struct hints *inputs)
{
	const struct input *of = inputs->of;

	return of[HINT_BATCH_BYTES].origin != ORIGIN_ASSUMED &&
	       of[HINT_BATCH_BYTES].origin >=
	               MIN(of[HINT_BATCH_SIZE].origin, of[HINT_SAMPLE_SHAPE].origin);
}

bool estimate_knows_batch(const struct hints *inputs)
{
	return uses_batch_bytes(inputs) ||
	       (inputs->of[HINT_BATCH_SIZE].origin != ORIGIN_ASSUMED &&
	        inputs->of[HINT_SAMPLE_SHAPE].origin != ORIGIN_ASSUMED &&
	        !inputs->shape_is_partial);
}

bool estimate_is_exact(const struct hints *inputs)
{
	return uses_batch_bytes(inputs) ||
	       (estimate_knows_batch(inputs) &&
	        inputs->of[HINT_BATCH_SIZE].origin != ORIGIN_WORKLOAD &&
	        inputs->of[HINT_SAMPLE_SHAPE].origin != ORIGIN_WORKLOAD);
}

static uint64_t batch_bytes(const struct hints *inputs, uint64_t page)
{
	const struct input *tensors = &inputs->of[HINT_TENSORS];
	const struct shape *shape = &inputs->shape;
	uint64_t bytes = 0;

	if (uses_batch_bytes(inputs))
		return MAX(size_round_up(inputs->of[HINT_BATCH_BYTES].value, page),
		           tensors->value * page);
	for (size_t i = 0; i < shape->count; i++) {
		uint64_t tensor = size_multiply(shape->bytes[i], inputs->of[HINT_BATCH_SIZE].value);

		bytes = size_add(bytes, size_round_up(tensor, page));
	}
	/* A batch that is not stacked has more tensors, and each can waste up to a page. */
	if (tensors->origin != ORIGIN_ASSUMED && tensors->value > shape->count)
		bytes = size_add(bytes, (tensors->value - shape->count) * page);
	return bytes;
}

static uint64_t process_cost(const struct process_cost *cost, uint64_t loaders, uint64_t workers,
                             uint64_t tensors)
{
	uint64_t for_loaders =
		size_multiply(loaders, cost->per_loader + workers * cost->per_worker);

	return size_add(size_add(cost->base, for_loaders),
	                size_multiply(tensors, cost->per_tensor));
}

static uint64_t object_store_bytes(const struct profile *profile, uint64_t stated, uint64_t memory)
{
	if (stated)
		return size_percent(stated, 106); /* Ray uses at most 95% of /dev/shm */
	if (!profile->memory_percent)
		return 0;
	return memory ? MIN(size_percent(memory, profile->memory_percent), OBJECT_STORE_MOST)
	              : OBJECT_STORE_ASSUMED;
}

struct estimate estimate_make(const struct hints *inputs, const struct request *request)
{
	const uint64_t memory = request_memory(request), page = request_page(request);
	const struct input *of = inputs->of;
	const struct profile *profile = &profiles[of[HINT_PROFILE].value];
	uint64_t gpus = of[HINT_GPUS].value, workers = of[HINT_WORKERS].value;
	uint64_t loaders = workers ? of[HINT_LOADERS].value : 0;
	uint64_t per_worker = profile->queues * of[HINT_PREFETCH].value;
	uint64_t per_loader = size_add(size_multiply(workers, per_worker), profile->held);
	struct estimate need = { .batch_bytes = batch_bytes(inputs, page) };

	need.batch_bytes =
		size_add(need.batch_bytes, of[HINT_TENSORS].value * profile->header_pages * page);
	if (loaders)
		need.batches = size_add(size_multiply(loaders, per_loader), of[HINT_KEEP].value);
	if (gpus > 1)
		need.nccl_bytes = size_multiply(
			gpus,
			NCCL_BYTES_PER_GPU + NCCL_POOL_BYTES * (1 + profile->more_communicators));

	uint64_t semaphores = size_multiply(loaders, (4 * workers + 10) * page);
	uint64_t per_rank = size_add(size_multiply(need.batches, need.batch_bytes),
	                             size_add(semaphores, profile->rank_bytes));
	uint64_t shared = size_add(size_add(profile->fixed_bytes, inputs->caches),
	                           object_store_bytes(profile, inputs->object_store, memory));
	uint64_t tensors = size_multiply(need.batches, of[HINT_TENSORS].value);

	need.shm = size_add(size_multiply(of[HINT_RANKS].value, per_rank),
	                    size_add(shared, need.nccl_bytes));
	need.fds = process_cost(&profile->fds, loaders, workers, tensors);
	need.maps = size_add(process_cost(&profile->maps, loaders, workers, tensors),
	                     gpus ? GPU_MAPS : 0);
	return need;
}

uint64_t estimate_largest_fit(const struct hints *inputs, const struct request *request,
                              enum hint hint, uint64_t room)
{
	struct hints trial = *inputs;
	uint64_t fits = 0, too_large = inputs->of[hint].value;

	while (too_large > fits + 1) {
		trial.of[hint].value = fits + (too_large - fits) / 2;
		if (estimate_make(&trial, request).shm <= room)
			fits = trial.of[hint].value;
		else
			too_large = trial.of[hint].value;
	}
	return fits;
}
