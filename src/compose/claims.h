/*
 * Makes wrapped Compose commands that run at the same time agree.
 *
 * Until a container exists, nothing shows what it is about to be given, and a second command with
 * other hints would replace it. So each command notes its claims in the user's cache, and a later
 * one adds the same settings for as long as the first is at work on that service.
 */
#pragma once

#include "compose/project.h"
#include "compose/services.h"

struct compose_claims {
	int fd;            /* locked; or -1, with no cache to keep claims in */
	struct json *list; /* those of commands that are still running */
};

#define cleanup_claims __attribute__((cleanup(compose_claims_close)))

/* Call this before listing the containers, so that a command that has just ended is not missed. */
struct compose_claims compose_claims_open(const struct compose_project *project);
void compose_claims_close(struct compose_claims *claims);

/* Sets kept for each service that another command is creating, and claims all that this one may. */
void compose_claims_settle(struct compose_claims *claims, struct compose *compose,
                           const struct compose_call *call, const struct json *containers);
