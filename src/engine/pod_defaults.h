/* The rlimits that containerd's base specs, or CRI-O's default_ulimits, give to pods. */
#pragma once

#include <sys/types.h>

#include "core/policy.h"
#include "core/request.h"
#include "util/json.h"

/* These give a pod a kernel of its own. Most of their handlers are named so too. */
#define GUEST_RUNTIMES "*kata* *gvisor* *runsc*"

/* When zeroed, it sets no limit. */
struct pod_defaults {
	struct json *specs; /* each handler's base spec, by its name; null if it is unreadable */
	char default_handler[128];
	struct strv ulimits;
	struct strv guest_handlers; /* those whose runtime is one of GUEST_RUNTIMES */
	bool is_unknown;            /* a config file is there, but could not be read */
};

/*
 * Reads the config in directory. With NULL, it reads the usual one as the process engine sees it,
 * so that a pod needs no volume of the node's /etc; or as this one does, if that is out of reach.
 */
void pod_defaults_read(struct pod_defaults *defaults, enum cri cri, pid_t engine,
                       const char *directory);

void pod_defaults_free(struct pod_defaults *defaults);

/*
 * Returns whether the config sets this limit. If so, puts its values in state, or an obstacle if
 * they are unknown. handler is empty for the default one.
 */
bool pod_defaults_limit(const struct pod_defaults *defaults, const char *handler, enum limit limit,
                        struct limit_state *state);
