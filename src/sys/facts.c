#include "sys/facts.h"

#include <sys/param.h>
#include <unistd.h>

#include "sys/host.h"
#include "sys/process.h"
#include "util/text.h"

void facts_begin(struct request *request, const struct user_settings *stated)
{
	*request = (struct request){
		.hints = stated->hints,
		.tune_host = stated->tune_host,
		.demanded = stated->demanded,
		.ipc = stated->ipc,
		.shm = { .owner = OWNER_ENGINE, .size = SHM_DEFAULT },
	};
}

void facts_add_host(struct request *request, const struct user_settings *stated)
{
	struct host *host = &request->host;

	if (!host->remote) {
		host->memory = host_memory();
		host->shared = stated->host_memory ? 0 : host_shared_memory();
		host->page_size = (uint64_t)getpagesize();
		host->max_map_count = host_map_count();
		host->huge_obstacle = host_huge_obstacle();
		if (!stated->lacks_host_shm)
			host_shm(&host->shm_size, &host->shm_free);
	}
	if (stated->host_memory)
		host->memory = stated->host_memory;
	if (stated->host_page_size)
		host->page_size = stated->host_page_size;
	if (stated->host_page_size > PAGE_USUAL)
		host->huge_obstacle = HUGE_NOT_2M;
}

/* The kernel rounds a container's own limit down to a page, which must not make it seem another. */
static bool is_lower(uint64_t limit, uint64_t known)
{
	return limit != UNLIMITED && (!known || limit + (uint64_t)getpagesize() <= known);
}

void facts_add_cgroup(struct request *request, const struct cgroup *cgroup)
{
	struct cgroup_room room = cgroup_room(cgroup);
	struct host *host = &request->host;

	if (is_lower(room.own, request->memory_limit)) {
		request->memory_limit = room.own;
		request->limit_is_parents = true;
	}
	if (!is_lower(room.shared, request->memory_limit) || !is_lower(room.shared, host->memory))
		return;

	/* Shared memory elsewhere counts as far as it does not fit in the RAM beyond the limit. */
	uint64_t beyond = host->memory - MIN(host->memory, room.shared);

	host->shared = MAX(room.shmem, host->shared - MIN(host->shared, beyond));
	host->memory = room.shared;
	TEXT_SET(host->memory_holder, "%s", room.holder.name);
}

void facts_finish(struct request *request, const struct user_settings *stated)
{
	if (stated->host_gpus_given)
		request->host.gpus = stated->host_gpus;
	else if (!request->host.remote)
		request->host.gpus = host_gpu_count();
	if (request->hints.mig_slices && !stated->host_gpus_given && !request->host.remote)
		request->host.slices_per_gpu = host_slices_per_gpu(MIG_CAPABILITIES);
	if (request->privileged && !request->host.remote && host_has_rdma())
		request->rdma = true;
	if (request->host.remote || (!*request->cgroup && !request->rootless))
		return;

	struct cgroup cgroup = cgroup_named(
		CGROUP_MOUNT, request->rootless ? process_host_uid() : 0, request->cgroup);

	facts_add_cgroup(request, &cgroup);
	request->limit_is_unread = cgroup.is_inactive && !request->memory_limit;
}
