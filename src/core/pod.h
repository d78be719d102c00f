/*
 * The containers of a pod, which share one /dev/shm. No engine tells shmrun of them together, so it
 * keeps this record beside the mount, and adds to it each time that it sees one of them.
 */
#pragma once

#include <sys/types.h>

#include "core/request.h"
#include "util/hash.h"

enum {
	POD_MEMBERS_MOST = 64,

	/* From one start to the next. A kubelet may wait for five of these minutes. */
	POD_QUICK_RESTART_SECONDS = 7 * 60
};

/* One run of a container. */
struct pod_run {
	struct hash id;
	pid_t pid;             /* 0 until the runtime has created it */
	uint64_t birth;        /* of that process, since its pid may be used again */
	uint64_t memory_limit; /* or 0 */
	uint64_t started;      /* in seconds, on a clock that only goes forward */
	uint64_t oom_kills;    /* the pod's count at that time */
};

struct pod_member {
	struct claim claim; /* which has its name */
	struct pod_run run; /* its latest */
	bool has_ended;
	uint64_t runs;
	uint64_t oom_streak; /* how many runs in a row were OOM-killed, up to this one */
	size_t successor;    /* the first member to be new after it had ended; or 0 */
};

struct pod {
	uint64_t layout;               /* tells a record of this release from any other file */
	uint64_t size;                 /* of the mount, when the record was written */
	uint64_t base, floor, ceiling; /* as in struct pod_state */
	size_t count;
	struct pod_member members[POD_MEMBERS_MOST]; /* in the order of their first starts */
};

/* What is seen of a container now. */
struct pod_sighting {
	const char *name;
	struct pod_run run;
	bool is_starting;
	bool was_full; /* the pod's memory has been, so a rise in oom_kills is the pod's own */
};

struct pod_arrival {
	struct pod_member *member;
	bool is_first, is_restart;
	bool is_oom_loop; /* it was OOM-killed twice in a row, the second time soon after its start
	                   */
};

/* Brings a record, which may be zeroed, into line with the mount's present size. */
void pod_observe_size(struct pod *pod, uint64_t size, bool is_enlarged);

struct pod_arrival pod_arrive(struct pod *pod, const struct pod_sighting *seen);

/* Stores what a member claims, which within one run only grows, and the size that resulted. */
void pod_settle(struct pod *pod, struct pod_member *member, const struct claim *claim,
                uint64_t size);

/* Lets the size fall to half, and no later claim raise it, until a memory limit changes. */
void pod_step_back(struct pod *pod, uint64_t page);

struct pod_state pod_state_of(const struct pod *pod, uint64_t used);

/* Whether a process of the pod, other than a sandbox's, may be running beside this member. */
bool pod_has_company(const struct pod *pod, const struct pod_member *member);

/*
 * Returns the member at whose first start everything that init containers staged was there, for a
 * clean-up at the restart of this one. Returns NULL if an init container may just have ended.
 */
const struct pod_member *pod_staging_witness(const struct pod *pod, const struct pod_member *member,
                                             bool is_oom_loop);
