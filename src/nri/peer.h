/* The engine at the other end of NRI's socket, and the rlimits that it gives a container. */
#pragma once

#include <sys/types.h>

#include "core/policy.h"
#include "core/request.h"
#include "engine/pod_defaults.h"
#include "nri/nri.pb-c.h"

struct peer {
	pid_t pid; /* 0 if it is outside this PID namespace */
	enum cri cri;
	char name[80];     /* with its version */
	bool shows_limits; /* a request lists the engine's own rlimits, not only other plugins' */
	bool drops_limits; /* it ignores the rlimits in a reply */
	struct pod_defaults defaults;
};

/* Fills in all but the pid. config_directory is NULL for the engine's usual one. */
void peer_identify(struct peer *peer, const Nri__Configuration *said, const char *config_directory);

/* Whether the pod has a kernel of its own, which makes its own /dev/shm as the pod starts. */
bool peer_runs_in_guest(const struct peer *peer, const Nri__Pod *pod);

/* What a container has, or would get without shmrun, and the most that it could be given. */
struct limit_state peer_limit(const struct peer *peer, const Nri__Pod *pod,
                              const Nri__Container *container, enum limit limit);
