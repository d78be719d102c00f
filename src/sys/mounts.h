/* Processes' mount tables, through libmount. pid 0 is this process. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "util/error.h"

struct mount_entry {
	dev_t device;
	char target[PATH_MAX];
	char root[PATH_MAX]; /* the part of the file system that it shows; "/" for all of it */
	char source[64];
	unsigned long flags; /* for mount(2) */
	uint64_t size;       /* of a tmpfs: UNLIMITED for size=0; else 0 */
	bool has_huge_pages;
};

/* Returns whether this is the entry that is looked for. */
typedef bool mount_test(const struct mount_entry *entry, const void *context);

/* These return 1 and the last such mount, which is the uppermost; 0 if there is none; or -1. */

/* Finds a mount of device that passes test, which may be NULL. */
int mounts_find(pid_t pid, dev_t device, mount_test *test, const void *context,
                struct mount_entry *found, struct error *err);

/* Finds a mount on target, a path with no white space. */
int mounts_find_on(pid_t pid, const char *target, struct mount_entry *found, struct error *err);

/* These ask about one mount, and read no table. On an older kernel they return false. */

/* Whether fd is a mount point, and the root of its tmpfs. Linux 5.9 can tell. */
bool mount_is_tmpfs_root(int fd);

/* Whether the tmpfs at fd was made since the process started. Linux 5.18 can tell. */
bool mount_is_younger_than(int fd, pid_t pid);
