/* Asks Compose about a project: its services, its containers, and what a command would do. */
#pragma once

#include "compose/call.h"
#include "util/json.h"

struct compose_project {
	const struct command *outer; /* the whole command */
	const char *program;         /* its path, or NULL if it is missing */
	const struct compose_call *call;

	int input;           /* a copy of stdin, if that holds a file of the project's; else -1 */
	struct json *config; /* resolved: the services that the command concerns, and the name */
	struct strv files;   /* "-f FILE" for each file, if the user named none */
	bool files_known;
};

#define cleanup_compose_project __attribute__((cleanup(compose_project_free)))

/* Fills in config. */
int compose_project_read(struct compose_project *project, struct error *err);
void compose_project_free(struct compose_project *project);

/* Returns a text that tells this project on its daemon from others. The caller frees it. */
char *compose_project_identity(const struct compose_project *project);

/*
 * Returns `inspect` of each container, running or not, that `up` looks after: in every project, if
 * this one's name is not known. Returns NULL, with ENOENT if there is no client to ask.
 */
struct json *compose_project_containers(const struct compose_project *project, struct error *err);

/* Returns the value of one of Compose's own labels on such a container, or "". */
const char *compose_label(const struct json *container, const char *name);

/* Lists the user's words up to the verb, with flags that add the file at path, unless that is NULL.
 */
int compose_project_words(struct compose_project *project, const char *path, struct strv *words,
                          struct error *err);

/* Names of containers. */
struct compose_forecast {
	struct strv recreated, stopped;
};

#define cleanup_forecast __attribute__((cleanup(compose_forecast_free)))

/*
 * Has Compose say, in a dry run, what the command would do to containers with this override. Fails
 * for a project in which a dry run would have effects.
 */
int compose_project_forecast(struct compose_project *project, const struct json *override,
                             struct compose_forecast *forecast, struct error *err);
void compose_forecast_free(struct compose_forecast *forecast);
