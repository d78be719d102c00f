/* What the flags of one workload command state, and the hints that follow from that. */
#pragma once

#include "core/hints.h"
#include "workload/programs.h"

struct reading {
	struct input of[QUANTITY_COUNT];     /* ORIGIN_WORKLOAD once stated */
	bool for_validation[QUANTITY_COUNT]; /* stated only for a validation or test loader */
	uint64_t caches;                     /* bytes, for each data-parallel engine */
	const char *unsized_flag;            /* as in struct hints */
	enum profile_id profile;
	bool known;  /* names a launcher, a trainer or a model server */
	bool python; /* runs a Python program */
};

/*
 * Reads words[0] if it is one of flags, which may be NULL: as --key VALUE, --key=VALUE or
 * key=VALUE. Returns whether it was one.
 */
bool reading_take(struct reading *reading, const struct workload_flag *flags, char *const *words);

/* Reads a value as the quantity's; one that cannot be read is passed over. */
void reading_set(struct reading *reading, enum quantity quantity, enum spelling spelling,
                 const char *value, const char *source);

/* Raises hints to what the command states. Returns whether it is a trainer or a model server. */
bool reading_finish(struct reading *reading, struct hints *hints);

/* Reads what the words from first up to end tell a model server to keep in /dev/shm. */
void caches_read(struct reading *reading, char *const *first, char *const *end);
