#include "sys/facts.h"

#include <unistd.h>

#include "core/plan.h"
#include "sys/host.h"
#include "sys/process.h"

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
		host->max_map_count = host_map_count();
		if (!stated->lacks_host_shm)
			host_shm(&host->shm_size, &host->shm_free);
	}
	if (stated->host_memory)
		host->memory = stated->host_memory;
}

void facts_add_cgroup(struct request *request, const struct cgroup *cgroup)
{
	uint64_t limit = cgroup_room(cgroup);

	/* The kernel rounds the container's own limit down to a page. */
	if (limit == UNLIMITED ||
	    (request->memory_limit && limit + (uint64_t)getpagesize() > request->memory_limit))
		return;
	request->memory_limit = limit;
	request->limit_is_parents = true;
}

void facts_finish(struct request *request, const struct user_settings *stated,
                  const struct policy *policy)
{
	if (stated->host_gpus_given)
		request->host.gpus = stated->host_gpus;
	else if (!request->host.remote && plan_needs_host_gpus(request, policy))
		request->host.gpus = host_gpu_count();
	if (request->privileged && !request->host.remote && host_has_rdma())
		request->rdma = true;
	if (request->host.remote || (!*request->cgroup && !request->rootless) ||
	    !plan_applies(request, policy))
		return;

	struct cgroup cgroup = cgroup_named(
		CGROUP_MOUNT, request->rootless ? process_host_uid() : 0, request->cgroup);

	facts_add_cgroup(request, &cgroup);
	request->limit_is_unread = cgroup.is_inactive && !request->memory_limit;
}
