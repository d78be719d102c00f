/*
 * Files and /proc, for code that runs inside other people's programs. None of it allocates, or
 * calls a function that an old glibc or musl lacks.
 */
#pragma once

#include <dirent.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

#include "exec/preload/layout.h"

struct path {
	char text[SPILL_PATH_SIZE];
};

/* Returns path's text, which is empty if it would not fit. */
const char *path_set(struct path *path, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

/* Reads a symbolic link, which is relative to fd. */
bool path_read_link(struct path *target, int fd, const char *link);

/* As fstatat, following no link; or as fstat for an empty path. */
int kernel_stat(int fd, const char *path, struct stat *status);

/* Returns the bytes that are free in path's file system: 0 if unknown, or UINT64_MAX. */
uint64_t kernel_room(const char *path);

/* Reads digits, and moves text past the character that follows them. */
uint64_t kernel_read_number(const char **text, unsigned base);

struct listing {
	int fd;
	long at, end;
	_Alignas(struct dirent64) char buffer[1024];
};

#define cleanup_listing __attribute__((cleanup(listing_close)))

/* path is relative to fd. A link, or a directory that cannot be read, has no entries. */
void listing_open(struct listing *listing, int fd, const char *path);

/* Returns the next entry other than . and .., or NULL. */
const struct dirent64 *listing_next(struct listing *listing);

void listing_close(struct listing *listing);

enum sighting {
	SEEN_NOWHERE,
	SEEN_PERHAPS, /* some process may not be looked at */
	SEEN
};

/*
 * Looks for a short text in /proc/PID/file of every other process. One that is in the middle of an
 * execve has nothing there yet, and counts as SEEN.
 */
enum sighting kernel_find_in_others(const char *file, const char *text);
