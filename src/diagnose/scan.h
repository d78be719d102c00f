/* Finds the known kinds of message in a log of any size, in one pass and constant memory. */
#pragma once

#include <stdint.h>

#include "diagnose/programs.h"
#include "diagnose/signatures.h"
#include "util/strv.h"

enum {
	EVIDENCE_SIZE = 320,
	OWN_LINE_SIZE = 1024
};

/* What a message's prefix, and the lines before it, show of where it came from. */
struct provenance {
	bool is_pod;
	char service[64];                                   /* Compose's, or empty */
	const struct program_switch *switches[CAUSE_COUNT]; /* each may be NULL */
};

struct sighting {
	const struct signature *signature;
	size_t symptom;                 /* which table that is in */
	uint64_t first_line, last_line; /* their places, for distances */
	uint64_t number;                /* of the first line, to show */
	char evidence[EVIDENCE_SIZE];   /* from the first line; safe to show on a terminal */
	struct provenance provenance;
};

struct scan;

#define cleanup_scan __attribute__((cleanup(scan_free_at)))

struct scan *scan_new(void);
void scan_free_at(struct scan **scan);

/* Does at once the slow part of the first scan_new. */
void scan_prepare(void);

/* Keeps its sightings, and takes the log again from the first line. */
void scan_rewind(struct scan *scan);

/* Takes the log's next bytes, which may be cut anywhere. */
void scan_feed(struct scan *scan, const char *bytes, size_t length);

/* Takes in a last line that has no newline. */
void scan_finish(struct scan *scan);

/* Returns one sighting for each signature that has matched; scan owns them. */
const struct sighting *scan_sightings(const struct scan *scan, size_t *count);

/* Returns what followed "shmrun: " in the first lines that have it, and in the last. */
const struct strv *scan_own_lines(const struct scan *scan);

/* Both return 0 if there is none. A size has a unit, or follows the word "size". */
uint64_t amount_first(const char *text);
uint64_t amount_largest(const char *text);

/* Returns the count that follows "at least", or 0. */
uint64_t amount_at_least(const char *text);
