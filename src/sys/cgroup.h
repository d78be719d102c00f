/* A container's memory and pids cgroups, under version 1 or 2. */
#pragma once

#include <limits.h>
#include <stdint.h>
#include <sys/types.h>

#include "util/strv.h"

#define CGROUP_MOUNT "/sys/fs/cgroup"

struct cgroup {
	char path[PATH_MAX]; /* its directory, or empty */
	size_t root_length;  /* of the part of path that is the hierarchy's root */
	bool is_v2;
	bool is_inactive; /* a slice of systemd's, whose limits show only once it has started */
	bool is_own;      /* made for the container, so it holds just its processes */
};

/* The parent that has a limit; empty if that is the container's own cgroup, or its pod's. */
struct cgroup_holder {
	char name[96];
};

struct cgroup_pids {
	uint64_t used,
		limit; /* of the cgroup or ancestor that is nearest its limit; or UNLIMITED */
	uint64_t refusals;
	struct cgroup_holder holder;
};

struct cgroup_memory {
	uint64_t used;  /* without the file cache, which the kernel gives up before it kills */
	uint64_t limit; /* the lowest of its own and its ancestors', or UNLIMITED */
	uint64_t shmem; /* the part of used that is in /dev/shm or another tmpfs */
	uint64_t oom_kills;
	struct cgroup_holder holder;
};

/* table is the text of /proc/PID/cgroup, or NULL; id is the container's, or empty. */
struct cgroup cgroup_locate(const char *mount, const char *table, const char *id);

/*
 * name is a path from the root, or starts with a systemd slice, as in an OCI config's cgroupsPath
 * or in --cgroup-parent. The cgroup need not exist yet. For a user other than 0, the root is that
 * of the user's own systemd.
 */
struct cgroup cgroup_named(const char *mount, uid_t user, const char *name);

/* Returns the lowest memory limit of the cgroup and its ancestors, or UNLIMITED. */
uint64_t cgroup_lowest_limit(const struct cgroup *cgroup);

/* Whether the cgroup at path is for one container, pod or service, and not shared among jobs. */
bool cgroup_holds_one_job(const char *path);

/* path is that of an ancestor of a container's cgroup. */
struct cgroup_holder cgroup_holder(const char *path);

/* The lowest limits above a job, each UNLIMITED if there is none. MemoryHigh counts as one. */
struct cgroup_room {
	uint64_t own;    /* of the container, or of a pod or a service that holds it */
	uint64_t shared; /* of a cgroup that holds other jobs too, such as a kubelet's */
	uint64_t shmem;  /* what tmpfs and shared mappings use in that one */
	struct cgroup_holder holder;
};

struct cgroup_room cgroup_room(const struct cgroup *cgroup);

/*
 * Whether the container, or its pod, has run out under a limit of its own. Returns false if it is
 * gone. Version 1 knows only that it has been at that limit, which its file cache may have filled.
 */
bool cgroup_read_ran_out(const struct cgroup *cgroup, bool *ran_out);

struct cgroup_user {
	char name[96]; /* or empty */
	uint64_t used, shmem;
};

/* Returns the job that holds the most of the memory which this cgroup shares with others. */
struct cgroup_user cgroup_largest_user(const struct cgroup *cgroup);

/* Returns the cgroup of the pod that this one is, or is in. Its path is empty if there is none. */
struct cgroup cgroup_of_pod(const struct cgroup *cgroup);

/*
 * Returns a count that rises when a process of the pod is OOM-killed. Version 1 forgets a kill
 * with its container, so there this is the whole host's count, and means little unless the pod
 * has reached its limit.
 */
uint64_t cgroup_pod_oom_kills(const struct cgroup *pod);
bool cgroup_pod_reached(const struct cgroup *pod, uint64_t limit);

/*
 * Whether the file's data was written by a container of the pod that has ended, at which the kernel
 * passed its pages to the pod's own cgroup. False if that is unknown, as it is without root.
 */
bool cgroup_pod_inherited(const struct cgroup *pod, int fd);

/* Returns false if the cgroup is gone, or has no memory controller. */
bool cgroup_read_memory(const struct cgroup *cgroup, struct cgroup_memory *memory);

/* Returns false if the cgroup is gone, or has no pids controller. */
bool cgroup_read_pids(const struct cgroup *cgroup, struct cgroup_pids *pids);

/* Adds the pids in it and below it. */
void cgroup_processes(const struct cgroup *cgroup, struct strv *pids);

/* How many processes the OOM killer has ended on this host. Returns false before Linux 4.13. */
bool cgroup_host_oom_kills(uint64_t *count);
