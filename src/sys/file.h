/* Bounded reads, and writes that leave either the old file or the new one. */
#pragma once

#include <sys/types.h>

#include "util/json.h"

/*
 * These return the text, ended by a NUL, which the caller frees; or NULL, with errno's value in
 * err->code. More than most bytes is an error. length may be NULL.
 */
char *file_read_descriptor(int fd, size_t most, size_t *length, struct error *err);
char *file_read(const char *path, size_t most, size_t *length, struct error *err);

/* Returns the paths that match, in order. Braces list choices, and a directory ends in a slash. */
struct strv file_glob(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Opens a regular file for reading. Anything else, such as a FIFO, is refused without waiting. */
int file_open_regular(const char *path, struct error *err);

/* Opens a directory as if root were "/", so that no link in an image leads out of it. */
int file_open_inside(int root, const char *path, int flags);

/* Returns a tree that the caller frees, or NULL. */
struct json *file_read_json(const char *path, struct error *err);

/* Returns the number in a one-line file, as in /proc/sys, or 0 if there is none. */
uint64_t file_read_count(const char *path);

enum durability {
	FILE_VOLATILE,
	FILE_DURABLE /* is synced, and keeps its ACL and other extended attributes too */
};

/* Replaces path by a rename. An existing file keeps its owner and mode; a new one gets mode. */
int file_replace(const char *path, const char *text, mode_t mode, enum durability durability,
                 struct error *err);

/* Takes an exclusive flock, giving up after about that long. Returns whether it has it. */
bool file_lock(int fd, unsigned milliseconds);

/* Makes the directories above path. */
int file_make_parents(const char *path, mode_t mode, struct error *err);
