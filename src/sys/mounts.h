/* Mount tables, through libmount. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "util/error.h"

struct mount_entry {
	char target[PATH_MAX];
	char source[64];
	bool is_tmpfs, is_whole; /* whole: not a bind of a subdirectory */
	unsigned long flags;     /* for mount(2) */
};

/* Returns whether this is the entry that is looked for. */
typedef bool mount_test(const struct mount_entry *entry, const void *context);

/*
 * Finds the first mount of device in the table of pid (0 for this process) that passes test, which
 * may be NULL. Returns 1, 0 if there is none, or -1.
 */
int mounts_find(pid_t pid, dev_t device, mount_test *test, const void *context,
                struct mount_entry *found, struct error *err);

/* Returns 0 if libmount can be loaded. */
int mounts_load(struct error *err);
