/* The settings of Docker's command line, and the engine that they lead to. */
#pragma once

#include "util/json.h"

struct docker_client {
	char *host;          /* as in DOCKER_HOST */
	char *context;       /* "default", unless a context gave the host */
	char *directory;     /* the client's own, such as ~/.docker */
	struct json *config; /* its config.json, or NULL */
};

#define cleanup_docker_client __attribute__((cleanup(docker_client_free)))

/* flags are the command's global ones. The caller frees client, even after a failure. */
int docker_client_read(struct docker_client *client, const struct strv *flags, struct error *err);
void docker_client_free(struct docker_client *client);
