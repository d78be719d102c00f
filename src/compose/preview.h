/* What a Compose command would give each service, worked out from the project. It changes nothing.
 */
#pragma once

#include "compose/sizing.h"

struct preview_service {
	const char *name;
	struct plan plan;
	bool exists; /* it has a container */
	bool kept;   /* which Compose will not recreate, so the plan has no effect */
};

struct preview {
	struct json *project;
	struct preview_service *services;
	size_t count;
};

#define cleanup_preview __attribute__((cleanup(preview_free)))

/* Needs no engine. The caller frees preview, even after a failure. */
int preview_make(struct preview *preview, struct compose *compose, struct error *err);
void preview_free(struct preview *preview);

/* Prints the plans as a Compose file, and on warnings the services that it would have recreated. */
void preview_print_override(const struct preview *preview, FILE *out, FILE *warnings);
