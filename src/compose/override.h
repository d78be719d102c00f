/* The settings that shmrun adds to a Compose service: an object, as in a Compose file. */
#pragma once

#include "core/plan.h"
#include "util/json.h"

/* Returns the settings that carry out plan, which may be none. The caller frees them. */
struct json *override_from_plan(const struct plan *plan);

/* A container shows no more than this many choices of settings that may have been added to it. */
enum {
	OVERRIDE_GUESSES = 4 << LIMIT_COUNT
};

/* Returns one of them, from the engine's `inspect`; guess 0 has them all. The caller frees it. */
struct json *override_guess(const struct json *inspected, unsigned guess);

/* Adds a label that records the settings, if there are any, on the containers that get them. */
void override_label(struct json *settings);

/* Returns the settings that the container's label records, with it; or NULL. The caller frees them.
 */
struct json *override_recorded(const struct json *inspected);

/* Whether two sets of settings are the same, but for that label. */
bool override_equal(const struct json *a, const struct json *b);

/* Whether each service in the content of an override file has that label. */
bool override_is_labelled(const struct json *file);

/* Removes each setting that the service has for itself. */
void override_yield(struct json *settings, const struct json *service);

/* Returns the size that the settings give /dev/shm, or 0. */
uint64_t override_shm_size(const struct json *settings);

/* Writes an object of objects and scalars as YAML. */
void override_print_yaml(FILE *out, const struct json *object);
