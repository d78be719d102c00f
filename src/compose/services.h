/* A Compose project's services, with what shmrun adds to each. */
#pragma once

#include "core/plan.h"
#include "util/json.h"

/* A service that the command would start, or would find running. */
struct compose_service {
	const struct json *config; /* its key is the service's name */
	struct plan plan;
	struct json *planned; /* the settings that carry out the plan, and their label */

	/* Set if its containers stay as they are: the settings that they were created with. */
	struct json *kept;
	char container[128]; /* the name of one of them */
	bool claimed;        /* they do not exist yet, but another command is creating them */
};

struct compose {
	struct compose_service *services;
	size_t count;
	struct json *config;
	const struct policy *policy;
	struct strv argv;    /* the command to run */
	bool one_off;        /* the command is a run */
	char obstacle[500];  /* why argv adds no override, or empty */
	const char *sparing; /* the flag that it then adds to keep what shmrun sized, or NULL */
};

#define cleanup_compose __attribute__((cleanup(compose_free)))

/* Returns the override file's content, which the caller frees. */
struct json *compose_override(const struct compose *compose);

void compose_drop_services(struct compose *compose);
void compose_free(struct compose *compose);
