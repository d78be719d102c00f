/* The spill directory's life. exec/preload/layout.h has its layout. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

#include "util/error.h"

struct spill {
	char base[PATH_MAX];
	char *outer, *inner; /* NULL until it is made */
	int base_fd;         /* while any process has this open, no other exec removes it */
	uint64_t room;
	bool in_memory;
};

#define cleanup_spill __attribute__((cleanup(spill_close)))
#define SPILL_NONE ((struct spill){ .base_fd = -1 })

/* Returns the bytes that a user can still write under path: 0 if none, or UNLIMITED. */
uint64_t spill_room(const char *path);

/* Removes this user's spill directories in base that no process keeps any more. */
void spill_sweep(const char *base);

/* Makes a directory in base, if that is of any use. Otherwise returns -1, and leaves nothing. */
int spill_make(struct spill *spill, const char *base, struct error *err);

/* Whether a running exec keeps the directory whose inner path this is. inner may be NULL. */
bool spill_is_kept(const char *inner);

/* Removes it unless it holds a name. Returns whether it held none. */
bool spill_remove_if_empty(const struct spill *spill);

void spill_remove(const struct spill *spill);

/* Lets go of it, without removing it. */
void spill_close(struct spill *spill);
