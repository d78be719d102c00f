/* Asks an engine's command line about its containers. */
#pragma once

#include "engine/containers.h"
#include "engine/engine.h"

struct engine_client {
	const struct engine *engine;
	struct strv words; /* its program, then any global flags */
	unsigned patience; /* seconds to wait for an answer, or 0 for no limit */
	bool stopped;      /* its daemon is; asking it anything would have systemd start it */
};

struct engine_clients {
	struct engine_client items[ENGINE_COUNT];
	size_t count;
};

#define cleanup_clients __attribute__((cleanup(engine_clients_free)))

/* Finds the engine of that name or path, or with NULL, every engine that is installed. */
int engine_clients_find(struct engine_clients *clients, const char *name, struct error *err);
void engine_clients_free(struct engine_clients *clients);

/* Returns the array that `inspect` prints for what `ps` lists with these flags, or NULL. */
struct json *engine_inspect_listed(const struct engine_client *client, char *const *flags,
                                   struct error *err);

/*
 * Adds its running containers to list, and returns 1. Returns 0, with why in err, if the engine is
 * out of reach; and -1 if it lists containers that it will not describe.
 */
int engine_list(const struct engine_client *client, struct containers *list, struct error *err);

/* Returns the array that `inspect` prints for these names, which the caller frees, or NULL. */
struct json *engine_inspect(const struct engine_client *client, char *const *names, size_t count,
                            struct error *err);

/*
 * Finishes a --rm that the engine gave up on, and returns the container's own exit status.
 * Returns -1 if there was none to finish, or if it fails again.
 */
int engine_finish_removal(const struct engine_client *client, char *id, struct error *err);

/*
 * Returns the pid in an entry of `inspect`; or 0 if no such process of that container is on this
 * machine.
 */
pid_t inspected_pid(const struct json *inspected);
