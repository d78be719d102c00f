/* The names of segments and semaphores: files in /dev/shm, or links there to spilled files. */
#pragma once

#include "exec/preload/kernel.h"

/* Sets path to the name's place in /dev/shm. Returns false for a bad name, which libc refuses. */
bool name_find(struct path *path, const char *prefix, const char *name);

/* If /dev/shm is missing or read-only, changes path to a place in the spill directory. */
bool name_rehouse(struct path *path);

/* Whether this is where a spilled name's link would lead. */
bool name_is_of_file(const char *target);

bool name_is_in_shm(const struct stat *name);

/* Whether path is a link that this library made, under any exec. If so, sets target. */
bool name_is_spilled(const char *path, struct path *target);

/*
 * Opens a spilled name that exists, so O_CREAT and O_EXCL do not count. Fails with ENOENT if it or
 * its file is gone, and with ELOOP, as libc does, for a link of any other kind.
 */
int name_open_spilled(const char *path, int flags);

/* Removes a link whose file is gone, as when a pod has kept /dev/shm but not /tmp. */
bool name_remove_if_stale(const char *path);

/* Whether path, relative to fd, is a spilled name whose file should go with it. Sets target. */
bool name_find_file(int fd, const char *path, struct path *target);

/* Removes a name wherever it is. remove_real is libc's function for its kind. */
int name_remove(struct path *path, const char *name, int (*remove_real)(const char *));

#define cleanup_unlock __attribute__((cleanup(names_unlock), unused))

/* Keeps other threads and processes from sizing, moving or removing any. Returns -1 if it cannot.
 */
int names_lock(void);
void names_unlock(int *lock);
