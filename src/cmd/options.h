/* shmrun's own command line. One table serves every verb, and --help. */
#pragma once

#include "sys/facts.h"

enum {
	EXIT_OWN_ERROR = 125,
	EXIT_CANNOT_RUN = 126,
	EXIT_NOT_FOUND = 127
};

/* The groups of options that a verb takes. --policy and --help go with all. */
enum {
	TAKES_HINTS = 1 << 0,
	TAKES_WRAPPER = 1 << 1,
	TAKES_PLAN = 1 << 2,
	TAKES_JSON = 1 << 3,
	TAKES_DRY_RUN = 1 << 4,
	TAKES_ENGINE = 1 << 5,
	TAKES_ROOT = 1 << 6,
	TAKES_CONTAINER = 1 << 7,
	TAKES_PROMETHEUS = 1 << 8,
	TAKES_WATCH = 1 << 9,
	TAKES_NOFILE = 1 << 10,
	TAKES_VERBOSITY = 1 << 11,
	TAKES_SPILL_DIR = 1 << 12,
};

struct options {
	struct user_settings stated;
	const char *policy, *bundle, *engine, *root, *container, *spill_dir; /* or NULL */
	bool help, version, json, override, prometheus, dry_run, quiet, verbose, watch;
	uint64_t nofile;      /* or 0 */
	uint64_t given;       /* a bit for each row of the table that was used */
	struct error mistake; /* in the options of the hook, which runs all the same; or empty */

	char **args; /* the words that are no options, up to a NULL */
	size_t arg_count;
};

enum option_order {
	OPTIONS_FIRST,
	OPTIONS_ANYWHERE
};

/* Adds the options in argv, whose first word is skipped, to options. Returns 0 or -1. */
int options_parse(struct options *options, char **argv, enum option_order order, struct error *err);

/* Refuses an option that was given but is not in the groups that verb takes. */
int options_check(const struct options *options, const char *verb, unsigned takes,
                  struct error *err);

void options_print_help(FILE *out, unsigned takes);
