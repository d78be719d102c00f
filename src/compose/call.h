/* The words of a Compose command: its verb, its flags and the services that it names. */
#pragma once

#include "engine/command.h"

struct compose_call {
	struct command command; /* the words from "compose" on */
	const char *verb;       /* NULL if it cannot be found with certainty */
	size_t verb_at;         /* among the words of the whole command */
	struct strv flags;      /* after the verb, as name=value */
	struct strv services;
	bool is_plugin; /* "docker compose", where the flags that name an engine come before
	                   "compose" */
};

#define cleanup_compose_call __attribute__((cleanup(compose_call_free)))

/* outer is of the kind COMMAND_COMPOSE. */
struct compose_call compose_call_parse(const struct command *outer);
void compose_call_free(struct compose_call *call);

/* Whether the command is one of Compose's that may create a container. */
bool compose_creates_containers(const struct command *command);

/* Whether it is a run, which makes a container of its own for this service. */
bool compose_call_runs(const struct compose_call *call, const char *service);
