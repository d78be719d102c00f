/* Docker's daemon.json, and shmrun's entry among its runtimes. */
#pragma once

#include "install/target.h"
#include "store/registration.h"

#define DOCKER_OWN_NAME "shmrun"

/*
 * An early release named Docker's former default runtime in this file of the policy, and gave
 * shmrun-runtime no --runtime. install moves it into the entry, and deletes the file.
 */
#define OLD_DROP_IN SYSCONFDIR "/shmrun/policy.d/99-docker-runtime.conf"

enum docker_entry {
	DOCKER_ENTRY_NONE,
	DOCKER_ENTRY_REGISTERED, /* runs shmrun-runtime */
	DOCKER_ENTRY_STAND_IN,   /* left by uninstall, for the containers that name it */
	DOCKER_ENTRY_FOREIGN,
};

struct docker_config {
	char *path;
	struct json *json;
	struct strv settings; /* the daemon's, from that file or its flags, as name=value */
	enum docker_entry entry;
	struct strv args;                 /* of that entry */
	struct registration registration; /* among those */
	char *former; /* the default runtime before shmrun's; NULL for Docker's own runc */
};

#define cleanup_docker __attribute__((cleanup(docker_config_free)))

int docker_config_read(struct docker_config *config, const struct setup *setup,
                       const struct stage *stage, struct error *err);
void docker_config_free(struct docker_config *config);

/* Returns the entry of the runtime with this name, which may be NULL; or NULL. */
struct json *docker_config_runtime(const struct docker_config *config, const char *name);

/* Makes shmrun's entry run this program. */
void docker_config_set_entry(struct docker_config *config, const char *program,
                             const struct strv *args);

/* Makes shmrun's entry run the real runtime directly. was is the config before the uninstall. */
void docker_config_set_stand_in(struct docker_config *config, const struct docker_config *was);

/* Returns what `docker info` prints with this flag, for the caller to free; or NULL. */
char *docker_ask(const char *format);

struct docker_users {
	size_t all, running; /* the containers that were created with shmrun's entry */
	size_t others_running;
};

struct docker_users docker_config_count_users(const struct docker_config *config,
                                              const struct setup *setup);
