/* Reads the flags of an engine's run or create into a request, and turns a plan into flags. */
#pragma once

#include "core/plan.h"
#include "engine/command.h"
#include "engine/ulimit.h"

/* Where the wrapper finds variables that a flag only names. */
struct run_context {
	const struct strv *file_env;    /* the lines of every --env-file */
	const struct strv *environment; /* the wrapper's own */
	const char *default_runtime;    /* the engine's, or NULL */

	/* Adds the image's own variables, as far as they are known. It is slow, and may be NULL. */
	void (*read_image_env)(const void *launch, struct strv *env);
	const void *launch;
};

/*
 * request comes with the engine's defaults for shm and the limits, and leaves with what the flags
 * make of them. Returns -1 for a bad hint.
 */
int run_read(const struct command *command, const struct run_context *context,
             struct request *request, struct error *err);

/* As run_read, for a build, of which only /dev/shm is sized. */
void run_read_build(const struct command *command, struct request *request);

/* Adds the flags that carry out plan. */
void run_add_flags(const struct plan *plan, struct strv *flags);
