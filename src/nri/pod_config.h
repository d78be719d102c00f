/* Restates what NRI says of a container as the OCI config that the hook would have read. No I/O. */
#pragma once

#include "core/policy.h"
#include "nri/nri.pb-c.h"
#include "util/json.h"

enum {
	POD_HINTS_MOST = 256 /* further annotations of shmrun's are not read */
};

/* Leaves out the rlimits and the cgroup. The caller frees the result. */
struct json *pod_config(enum cri cri, const Nri__Pod *pod, const Nri__Container *container);
