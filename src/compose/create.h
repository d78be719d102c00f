/* The body of the engine's POST /containers/create: a container as it will be. No I/O. */
#pragma once

#include "core/plan.h"
#include "engine/defaults.h"
#include "util/json.h"

/* Returns the Compose service that the container belongs to, or NULL. */
const char *create_service(const struct json *body);

/*
 * request comes with the engine's defaults, and leaves with what the body makes of them. image is
 * the Config of the container's image, or NULL.
 * Returns -1 for a bad hint, once all else has been read.
 */
int create_read(const struct json *body, const struct json *image, const struct defaults *defaults,
                struct request *request, struct error *err);

/* Carries out plan. Returns whether that changed the body. */
bool create_edit(struct json *body, const struct plan *plan);
