/* Whether a segment stays in /dev/shm. room.c gives the reasons. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

struct shm_room {
	uint64_t size, free;
	uint64_t promised; /* to other files, which have a size but not yet its pages */
	bool has_spilled;  /* the job has outgrown it before */
};

/* Pure: whether a segment may take this many bytes more. */
static inline bool room_allows(const struct shm_room *room, uint64_t bytes)
{
	uint64_t spare = room->size / (room->has_spilled ? 2 : 16);

	/* One segment that is nearly as large as /dev/shm has always fitted. */
	if (!room->has_spilled && bytes > room->size - spare)
		spare = 0;
	return bytes <= room->free && room->promised + spare <= room->free - bytes;
}

/* Whether this segment of /dev/shm may have this size there. */
bool room_fits(const struct stat *segment, uint64_t size);

void room_note_spill(void);
