/*
 * Where a spilled name lives. The library runs inside other people's programs, so it never prints,
 * keeps no descriptor, and calls only what every libc has had for many years.
 */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <sys/stat.h>

#define EXPORTED __attribute__((visibility("default")))

/* Returns the function that this library hides: libc's, or another preloaded library's. */
#define HIDDEN(function)                                                                           \
	({                                                                                         \
		static void *known;                                                                \
		(__typeof__(function) *)place_hidden(&known, #function);                           \
	})
void *place_hidden(void **known, const char *name);

struct place {
	char path[PATH_MAX];
	const char *name; /* the last part of path */
};

/* Returns false if the name cannot be spilled. libc then gives its own answer to a bad one. */
bool place_find(struct place *place, const char *prefix, const char *name);

/* Whether the name is in the spill directory. */
bool place_is_taken(const struct place *place);

/* Whether the name is in the real /dev/shm. */
bool place_is_taken_in_shm(const struct place *place);

/* Whether the spill directory has more room than /dev/shm. Makes it again if it is gone. */
bool place_has_room(const struct place *place);

/* As lstat, or as fstat for an empty path. */
int place_stat(int fd, const char *path, struct stat *status);

/* Removes the name, with the errors of shm_unlink. */
int place_remove(const struct place *place);
