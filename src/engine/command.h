/* An engine's command line: ENGINE [global flags] [container] run|create [flags] IMAGE [words]. */
#pragma once

#include "engine/engine.h"
#include "util/strv.h"

enum command_kind {
	COMMAND_OTHER, /* starts no container, or cannot be read with certainty */
	COMMAND_RUN,
	COMMAND_CREATE,
	COMMAND_COMPOSE,
	COMMAND_BUILD,
};

struct command {
	const struct engine *engine;
	bool engine_unsure; /* its program is a script that may run another engine */
	char **words;       /* not owned; ends in NULL */
	enum command_kind kind;
	size_t verb_at;  /* where flags can be inserted after; 0 for docker-compose */
	size_t image_at; /* of a run or create */

	/* In order, each as long-name=value. A bare boolean has the value "true". */
	struct strv globals, flags;
	const char *unknown_flag; /* a global one that may or may not take "run" as its value */
};

#define cleanup_command __attribute__((cleanup(command_free)))

/* words[0] is the engine's name. */
struct command command_parse(const struct engine *engine, char **words);
void command_free(struct command *command);

/*
 * Reads words in which flags and operands may be mixed. Only the space-separated value_flags take
 * the next word. Flags are added as in struct command, and operands may be NULL.
 */
void flags_scan_mixed(char *const *words, const char *value_flags, struct strv *flags,
                      struct strv *operands);

/* Whether a boolean is on in one of those lists. */
bool flag_is_on(const struct strv *flags, const char *name);
