/* The files of a Compose project. Naming one more with -f means naming them all. */
#pragma once

#include "compose/call.h"
#include "util/json.h"

/* Adds "-f FILE" for each file that Compose would find by itself. */
void compose_files_discover(const struct compose_call *call, struct strv *flags);

/*
 * Puts a file in memory in the place of each pipe that the command names, so that Compose can read
 * it more than once. *input becomes the descriptor of stdin's copy, if there is one.
 */
int compose_files_buffer(const struct compose_call *call, int *input, struct error *err);

/* Returns the path of a file in the user's cache, named by kind and key. The caller frees it. */
char *compose_files_in_cache(const char *kind, const char *key, struct error *err);

/* Saves an override in the user's cache. Returns its path, which the caller frees, or NULL. */
char *compose_files_save(const struct json *override, struct error *err);

/* As that, but in memory, where only this process and the programs that it runs can read it. */
char *compose_files_hold(const struct json *override, struct error *err);

/* Whether path is a saved override that is the only record of some service's settings. */
bool compose_files_is_record(const char *path);
