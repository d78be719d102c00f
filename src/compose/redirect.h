/* Sends Compose to the relay's socket, and keeps all else that depends on its engine's address. */
#pragma once

#include "compose/sizing.h"

/*
 * If the program is a script that only runs an engine, as a docker-compose often runs
 * "docker compose", adds the words of the command that it would run. Else adds none.
 */
void redirect_unwrap(const char *program, char *const *words, struct strv *unwrapped);

struct redirect {
	struct strv argv;
	struct strv variables; /* to set, as NAME=VALUE */
};

#define cleanup_redirect __attribute__((cleanup(redirect_free)))

/*
 * Makes the command that uses the socket, on which the relay already listens. It may write files
 * beside that. Fails if the command would not work so.
 */
int redirect_make(struct redirect *redirect, const struct compose *compose, const char *socket,
                  struct error *err);
void redirect_free(struct redirect *redirect);
