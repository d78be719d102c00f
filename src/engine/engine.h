/* The engines that the wrapper knows, and the grammar of their flags. */
#pragma once

#include <stdbool.h>

enum engine_id {
	ENGINE_DOCKER,
	ENGINE_PODMAN,
	ENGINE_NERDCTL,
	ENGINE_COUNT
};

/* Flags are listed by name, separated by spaces; a single letter is a short flag. */
struct engine {
	enum engine_id id;
	const char *name;
	const char *programs;                        /* globs of its program's name */
	const char *global_booleans, *global_values; /* before the subcommand */
	const char *run_booleans;                    /* every other flag of run takes a value */
};

extern const struct engine engines[ENGINE_COUNT];

/* The flags that follow "docker compose", or the program docker-compose. */
extern const struct engine compose_grammar;

/* Returns the engine that a program's name or path stands for, or NULL. */
const struct engine *engine_find(const char *program);
