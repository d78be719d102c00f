#include "core/share.h"

#include <sys/param.h>

#include "util/text.h"

/* What "auto" stands for. Half of RAM is what the kernel gives the host's own /dev/shm. */
enum {
	PERCENT_OF_LIMIT = 90,
	PERCENT_OF_HOST = 50
};
#define LEAST_PER_UNIT (8 * GIB)
#define SLICES_PER_GPU_MOST UINT64_C(7)

/* Below JOBLIB_THRESHOLD. Ray takes a /dev/shm that has 30% of the memory, so a quarter is safe. */
#define MODEST_MOST (1800 * MIB)

uint64_t request_memory(const struct request *request)
{
	uint64_t limit = request->memory_limit, ram = request->host.memory;

	return limit && ram ? MIN(limit, ram) : MAX(limit, ram);
}

uint64_t request_page(const struct request *request)
{
	return request->host.page_size ? request->host.page_size : PAGE_USUAL;
}

static bool is_limited(const struct request *request)
{
	return request->memory_limit &&
	       (!request->host.memory || request->memory_limit < request->host.memory);
}

struct memory_name {
	char text[128];
};

static struct memory_name name_memory(const struct request *request)
{
	struct size_text size = size_show(request_memory(request));
	struct memory_name name;

	if (is_limited(request))
		TEXT_SET(name.text, "the %smemory limit of %s",
		         request->limit_is_parents ? "parent cgroup's " : "", size.text);
	else if (*request->host.memory_holder)
		TEXT_SET(name.text, "the %s that is shared in %.48s", size.text,
		         request->host.memory_holder);
	else
		TEXT_SET(name.text, "the host's %s", size.text);
	return name;
}

struct allowance share_cap(const struct request *request, const struct settings *settings)
{
	uint64_t memory = request_memory(request), percent = settings->of[SETTING_MEMORY_SHARE];
	struct allowance cap = { UNLIMITED, "no cap" };

	if (!memory)
		return cap;
	if (percent == SETTING_AUTO)
		percent = is_limited(request) ? PERCENT_OF_LIMIT : PERCENT_OF_HOST;
	cap.bytes = size_percent(memory, percent);
	cap.bytes -= cap.bytes % request_page(request);
	TEXT_SET(cap.reason, "%s%% of %s", count_show(percent).text, name_memory(request).text);
	return cap;
}

struct allowance share_modest(const struct request *request)
{
	uint64_t memory = request_memory(request);
	struct allowance modest = { MODEST_MOST, "the modest size" };

	if (memory && memory / 4 < modest.bytes) {
		modest.bytes = memory / 4 - memory / 4 % request_page(request);
		TEXT_APPEND(modest.reason, ", a quarter of %s", name_memory(request).text);
	}
	return modest;
}

struct allowance share_spare(const struct request *request, const struct settings *settings)
{
	const struct host *host = &request->host;
	uint64_t most = host->memory / 3 * 2, least = share_modest(request).bytes;
	struct allowance spare = { UNLIMITED, "" };

	/* An admin who states a larger memory_share has chosen to go past this. */
	if (is_limited(request) || share_cap(request, settings).bytes > most)
		return spare;
	spare.bytes = (most - MIN(most, host->shared)) / MIB * MIB;
	TEXT_SET(spare.reason, "2/3 of %s less the %s of shared memory in use%s",
	         name_memory(request).text, size_show(host->shared).text,
	         spare.bytes < least ? ", but no less than the modest size" : "");
	spare.bytes = MAX(spare.bytes, least);
	return spare;
}

/* A job counts by its GPUs or by its ranks, whichever are more. */
struct units {
	uint64_t count;
	bool are_gpus;
	char text[64];
};

static struct units count_units(uint64_t gpus, uint64_t ranks)
{
	struct units units = { MAX(gpus, ranks), gpus >= ranks, "" };

	TEXT_SET(units.text, "%s %s%s", count_show(units.count).text,
	         units.are_gpus ? "GPU" : "rank", units.count == 1 ? "" : "s");
	return units;
}

static struct allowance per_unit(const struct units *units, uint64_t bytes)
{
	struct allowance floor = { size_multiply(units->count, bytes), "" };

	TEXT_SET(floor.reason, "%s x %s", units->text, size_show(bytes).text);
	return floor;
}

static struct allowance part_of_host(const struct allowance *cap, const struct units *units,
                                     uint64_t host_gpus)
{
	struct allowance share = { size_multiply(cap->bytes, units->count) / host_gpus, "" };
	struct size_text count = count_show(units->count), all = count_show(host_gpus);

	if (units->are_gpus)
		TEXT_SET(share.reason, "this job's share: %s of the host's %s GPUs", count.text,
		         all.text);
	else
		TEXT_SET(share.reason, "this job's share: %s on a host with %s GPUs", units->text,
		         all.text);
	TEXT_APPEND(share.reason, ", so %s/%s of the %s allowed", count.text, all.text,
	            size_show(cap->bytes).text);
	return share;
}

/* As that, for a job that has MIG slices. Ranks beyond its devices run on those slices too. */
static struct allowance part_by_slices(const struct allowance *cap, const struct units *units,
                                       const struct hints *inputs, const struct host *host)
{
	uint64_t per_gpu = host->slices_per_gpu ? host->slices_per_gpu : SLICES_PER_GPU_MOST;
	uint64_t whole = inputs->attached_gpus - MIN(inputs->mig_slices, inputs->attached_gpus);
	uint64_t all = host->gpus * per_gpu,
		 count = MIN(whole * per_gpu + units->count - whole, all);
	struct allowance share = { size_multiply(cap->bytes, count) / all, "" };

	TEXT_SET(
		share.reason,
		"this job's share: with %s MIG slices to each of the host's %s GPUs, %s/%s of the %s allowed",
		count_show(per_gpu).text, count_show(host->gpus).text, count_show(count).text,
		count_show(all).text, size_show(cap->bytes).text);
	return share;
}

static struct allowance whole_cap(const struct allowance *cap, const struct request *request,
                                  const struct units *units)
{
	struct allowance share = { cap->bytes, "" };

	TEXT_SET(share.reason, "this job's share: %s", cap->reason);
	if (is_limited(request))
		return share;
	if (!request->host.gpus)
		TEXT_APPEND(share.reason, ", with no GPUs to divide that by");
	else
		TEXT_APPEND(share.reason, ", for %s on a host with %s GPU%s", units->text,
		            count_show(request->host.gpus).text,
		            request->host.gpus == 1 ? "" : "s");
	return share;
}

struct allowance share_floor(const struct request *request, const struct hints *inputs,
                             const struct settings *settings)
{
	uint64_t stated = settings->of[SETTING_SHM_PER_GPU], ranks = inputs->of[HINT_RANKS].value;
	/* An attached GPU counts even if the job hides it, since no other job can use it. */
	struct units units = count_units(stated == SETTING_AUTO ? inputs->attached_gpus
	                                                        : inputs->of[HINT_GPUS].value,
	                                 ranks);

	if (request->usable.attached == EVERY_GPU && units.are_gpus && stated == SETTING_AUTO &&
	    units.count > inputs->of[HINT_GPUS].value)
		TEXT_APPEND(units.text, " (privileged, so all)");

	struct allowance least = per_unit(&units, stated == SETTING_AUTO ? LEAST_PER_UNIT : stated);
	struct allowance cap = share_cap(request, settings);

	if (stated != SETTING_AUTO || cap.bytes == UNLIMITED) {
		TEXT_APPEND(least.reason, stated == SETTING_AUTO
		                                  ? ", as the host's memory is unknown"
		                                  : ", by the policy's shm_per_gpu");
		return least;
	}
	if (is_limited(request) || !request->host.gpus ||
	    (!inputs->mig_slices && units.count >= request->host.gpus))
		return whole_cap(&cap, request, &units);

	struct allowance share = inputs->mig_slices
	                                 ? part_by_slices(&cap, &units, inputs, &request->host)
	                                 : part_of_host(&cap, &units, request->host.gpus);

	if (share.bytes >= least.bytes)
		return share;
	TEXT_APPEND(least.reason, ", as this job's share of the host is only %s",
	            size_show(share.bytes).text);
	return least;
}
