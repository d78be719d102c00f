/* Takes from the hook, the plugin and the reporter every power that they do not need. */
#pragma once

#include <linux/filter.h>
#include <stdbool.h>

#include "util/error.h"

enum confinement {
	CONFINE_HOOK,
	CONFINE_ROOTLESS_HOOK, /* may also enter its container's namespaces, to resize it there */
	CONFINE_PLUGIN,        /* may also connect to a Unix socket, and remove leftovers */
	CONFINE_REPORTER,      /* may instead only read files, start threads and use the network */
	CONFINE_COUNT
};

/* The build makes these from confine_rules.c. */
extern const struct sock_fprog confine_filters[CONFINE_COUNT];

/*
 * Drops capabilities, sets no_new_privs and loads the seccomp allow-list. After this the process
 * can run no program, and any call that is not listed fails with ENOSYS. Call it before
 * any thread starts.
 */
int confine(enum confinement kind, struct error *err);

/* Whether the kernel has seccomp filters. */
bool confine_is_supported(void);
