/* Completes a request with facts from this machine. */
#pragma once

#include "core/request.h"
#include "sys/cgroup.h"

/* What the caller states for itself, as on shmrun's command line. */
struct user_settings {
	struct hints hints;
	enum ipc ipc;
	bool tune_host, demanded;        /* as in struct request */
	uint64_t host_memory, host_gpus; /* of another machine to plan for; 0 for this one's RAM */
	uint64_t host_page_size;         /* likewise */
	bool host_gpus_given;
	bool lacks_host_shm; /* this process has a /dev/shm of its own, as in a pod */
};

#define NO_USER_SETTINGS ((struct user_settings){ .ipc = IPC_UNSET })

/* Starts a request, for a container with the engines' defaults. */
void facts_begin(struct request *request, const struct user_settings *stated);

/* Adds the host's facts, except those of a remote daemon. What is stated holds for either. */
void facts_add_host(struct request *request, const struct user_settings *stated);

/* Lowers the memory limit, and the host's memory, to the limits in and above this cgroup. */
void facts_add_cgroup(struct request *request, const struct cgroup *cgroup);

/* Adds the facts that depend on the rest of the request. Call it last. */
void facts_finish(struct request *request, const struct user_settings *stated);
