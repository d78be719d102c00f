/* Plans for a command that is to run in this process's own container, and carries that out. */
#pragma once

#include "core/plan.h"
#include "exec/spill.h"
#include "sys/facts.h"

/* Where the command's shared memory goes. */
enum room {
	ROOM_ENOUGH, /* in /dev/shm */
	ROOM_SPILLED,
	ROOM_INHERITED, /* from an outer exec */
	ROOM_LACKING
};

struct preparation {
	char *const *argv;
	const struct user_settings *stated;
	const struct policy *policy;
	const char *spill_dir; /* or NULL */
	bool for_real;         /* or else what earlier runs have left stays */

	struct plan plan;
	uint64_t memory_limit; /* or 0 */
	struct strv warnings;
	enum room room;
	struct spill spill; /* made only for ROOM_SPILLED; freeing this removes it */
	bool lacks_library; /* the command itself will not load it */
};

#define cleanup_preparation __attribute__((cleanup(preparation_free)))

/* Sets the limits and variables that the command will inherit. A bad hint fails it, but for an
 * audit. */
int prepare(struct preparation *job, struct error *err);

void preparation_free(struct preparation *job);
