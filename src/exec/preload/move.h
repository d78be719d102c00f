/* Moves a segment from /dev/shm to the spill directory. The caller has names_lock. */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

/* Gives it at least this size there. Returns false, with nothing changed, if it has to stay. */
bool move_segment(int fd, const struct stat *segment, off_t size);

/* Whether this file may be one that a segment has left. Needs no lock. */
bool move_is_marked(const struct stat *file);

/* If another process has moved it, makes fd follow. Returns -1 if that is needed, and fails. */
int move_follow(int fd, const struct stat *segment);
