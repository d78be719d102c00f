/* The engine that a Compose command would talk to by itself, and connections to its API. */
#pragma once

#include "compose/call.h"
#include "engine/docker_client.h"
#include "wrap/launch.h"

struct endpoint {
	struct docker_client docker;
	struct strv client; /* a program and the flags with which it reaches the host; or empty */

	/* A command of Docker's for this engine, from which launch_begin finds its defaults. */
	struct command command;
};

#define cleanup_endpoint __attribute__((cleanup(endpoint_free)))

/* Does not connect. The caller frees endpoint, even after a failure. */
int endpoint_find(struct endpoint *endpoint, const struct launch *launch,
                  const struct compose_call *call, struct error *err);
void endpoint_free(struct endpoint *endpoint);

struct connection {
	int fd;       /* a blocking socket, or -1 */
	pid_t dialer; /* the client that carries it over TLS or ssh, or 0 */
};

#define cleanup_connection __attribute__((cleanup(connection_close)))

struct connection endpoint_connect(const struct endpoint *endpoint, struct error *err);
void connection_close(struct connection *connection);

/* Sends every byte. Returns false if the other end has gone. */
bool socket_send(int fd, const char *bytes, size_t length);

/* Returns the engine's answer to a GET of path, which the caller frees; or NULL. */
struct json *endpoint_get(const struct endpoint *endpoint, const char *path, struct error *err);

/* As that, for what `docker image inspect` shows. */
struct json *endpoint_get_image(const struct endpoint *endpoint, const char *name,
                                struct error *err);
