/*
 * What shmrun-runtime remembers of each container while it exists: symbolic links in /run/shmrun,
 * or in $XDG_RUNTIME_DIR/shmrun. Every call after create names only the container's id.
 */
#pragma once

#include "util/error.h"

enum run_link {
	RUN_LINK_CONFIG,  /* of a sized container, whose limits an exec gets too */
	RUN_LINK_RUNTIME, /* that created it */
	RUN_LINK_POLICY,  /* that it was planned under, if that is not the default */
	RUN_LINK_COUNT
};

/* An id is unique only within a runtime's --root, which may be NULL. */
struct run_key {
	const char *id, *root;
};

/*
 * Stands for every container of Docker's that has no link of its own. install sets it when it
 * rewrites an entry that had no --runtime, which the daemon goes on using until it is reloaded.
 */
#define RUN_KEY_DOCKER ((struct run_key){ ".docker", NULL })

int run_link_set(struct run_key key, enum run_link link, const char *target, struct error *err);

/* These return the target, which the caller frees, or NULL. Another user's link is not read. */
char *run_link_get(struct run_key key, enum run_link link);
char *run_link_find(const char *id, enum run_link link); /* under any root */

void run_links_remove(struct run_key key);
