/* Chooses a spill directory, and makes it. exec/preload/layout.h has its layout. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

#include "util/error.h"

/* A directory in which one could be made. */
struct spill_base {
	const char *given; /* as the user wrote it; not owned */
	char path[PATH_MAX];
	uint64_t free;
	uint64_t room; /* as much of that as the job's memory allows */
	bool in_memory;
	bool is_named;   /* by --spill-dir */
	bool is_private; /* a child that changes user could not get there */
};

struct spill {
	struct spill_base base;
	char *outer, *inner; /* NULL until it is made */
	int hold;            /* while any process has this open, none removes it */
};

#define SPILL_NONE ((struct spill){ .hold = -1 })

/* Returns the bytes that a user can still write under path: 0 if none, or UNLIMITED. */
uint64_t spill_room(const char *path);

/* Whether this process could start one of another user, who could not get to path. */
bool spill_is_private(const char *path);

/* Removes this user's spill directories in path that no process uses any more. */
void spill_sweep(const char *path);

/* Returns -1 if path is of no use. memory is what the container may use. */
int spill_examine(struct spill_base *base, const char *path, uint64_t memory, struct error *err);

/* Pure: whether base is to be used rather than one that comes earlier in the list. */
bool spill_is_better(const struct spill_base *base, const struct spill_base *earlier,
                     uint64_t need);

/* Makes a directory in base. On failure it leaves nothing. */
int spill_make(struct spill *spill, const struct spill_base *base, struct error *err);

/* Keeps it for a command that cannot load the library, by a descriptor that the command inherits.
 */
void spill_hand_on(const struct spill *spill);

/* Removes one that no command has got. */
void spill_remove(struct spill *spill);
