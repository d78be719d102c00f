/* The words of a Compose command: its verb, its flags and the services that it names. */
#pragma once

#include "engine/command.h"

struct compose_call {
	struct command command; /* the words from "compose" on */
	const char *verb;       /* NULL if it cannot be found with certainty */
	size_t verb_at;         /* among the words of the whole command */
	struct strv flags;      /* after the verb, as name=value */
	struct strv services;
};

#define cleanup_compose_call __attribute__((cleanup(compose_call_free)))

/* outer is of the kind COMMAND_COMPOSE. */
struct compose_call compose_call_parse(const struct command *outer);
void compose_call_free(struct compose_call *call);

/* Whether the command may create or recreate a container. */
bool compose_call_creates(const struct compose_call *call);

/* Whether it is a run, which makes a container of its own for this service. */
bool compose_call_runs(const struct compose_call *call, const char *service);

/* Whether the user asks for this service's containers to be recreated, whatever they have. */
bool compose_call_forces(const struct compose_call *call, const char *service);

/*
 * Returns the flag with which the command replaces no container for a difference in its settings:
 * "" if that is so already, or NULL if there is no such flag.
 */
const char *compose_call_sparing_flag(const struct compose_call *call);

/* Returns the project's directory, if a flag gives it; or NULL. */
const char *compose_call_directory(const struct compose_call *call);
