/* Weighs a log's sightings, ranks the causes, and shows them. */
#pragma once

#include "diagnose/scan.h"
#include "util/json.h"

enum {
	FIX_SIZE = 900
};

struct suspect {
	enum cause cause;
	enum confidence confidence;
	unsigned traits; /* of the signature behind it */
	int place;       /* among that signature's candidates; below 0 if facts put it ahead */
	uint64_t line;   /* 0 if the evidence is not from the log */
	char evidence[EVIDENCE_SIZE];
	const char *why, *check;
	char fact[320];  /* what is known of this limit, or empty */
	uint64_t amount; /* the largest size or count that the messages behind it ask for, or 0 */
	const struct program_switch *own_switch; /* or NULL */
	char fix[FIX_SIZE];
};

enum {
	LOOKALIKES_MOST = 4
};

struct verdict {
	size_t count, lookalike_count;
	struct suspect suspects[CAUSE_COUNT]; /* likeliest first */
	struct sighting lookalikes[LOOKALIKES_MOST];
	char unseen[320]; /* what could not be looked at, or empty */

	/* What the log shows of how the job was started. */
	char plan_line[OWN_LINE_SIZE]; /* shmrun's for that job, without "shmrun: "; or empty */
	bool warns_of_spill;           /* shmrun exec did, of its directory */
	bool is_build, is_pod;
	char service[64]; /* Compose's, or empty */

	const char *next; /* what to try if there is neither a suspect nor a lookalike */
};

/* Judges by the whole lines that have been scanned so far. */
struct verdict verdict_so_far(const struct scan *scan);

/* Ends the scan, and judges by the log alone. */
struct verdict verdict_from_log(struct scan *scan);

/* Returns the cause's entry, or NULL if it is not suspected. */
struct suspect *verdict_find(struct verdict *verdict, enum cause cause);

/* Adds suspect, unless the verdict has better grounds for that cause already. */
void verdict_offer(struct verdict *verdict, const struct suspect *suspect);

/* Sorts the suspects and drops those with no confidence. At most one is left high. */
void verdict_rank(struct verdict *verdict);

/* Whether it names a limit that was met, rather than one that is near, guessed at or warned of. */
bool verdict_is_failure(const struct verdict *verdict);

/* Returns what would confirm it, or NULL if there is no doubt. */
const char *suspect_check(const struct suspect *suspect);

/* Returns the one check that separates the candidates, or NULL if there is no doubt. */
const char *verdict_check(const struct verdict *verdict);

void verdict_print(FILE *out, const struct verdict *verdict);

/* Returns an object that the caller frees. */
struct json *verdict_json(const struct verdict *verdict);
