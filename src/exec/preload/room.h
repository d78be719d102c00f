/* Whether a segment stays in /dev/shm. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

struct shm_room {
	uint64_t size, free;
	uint64_t promised; /* to other files, which have a size but not yet its pages */
	bool has_spilled;  /* this process has outgrown it before */
};

/* Pure: whether a segment may take this many bytes more. */
bool room_allows(const struct shm_room *room, uint64_t bytes);

/* Whether this segment of /dev/shm may have this size there. */
bool room_fits(const struct stat *segment, uint64_t size);

void room_note_spill(void);
