/* What an engine would give a container, found without starting one or running a second CLI. */
#pragma once

#include <sys/types.h>

#include "core/request.h"
#include "engine/command.h"

struct defaults {
	/* For the caller to set: connecting to a socket that systemd holds starts the daemon. */
	bool may_start_daemon;

	char *runtime;              /* the default one's name, or NULL */
	bool has_hook;              /* podman runs shmrun's */
	struct strv podman_ulimits; /* from containers.conf; one --ulimit can discard them all */
};

#define cleanup_defaults __attribute__((cleanup(defaults_free)))

/* Sets the request's shm, limits and host.remote, and fills in defaults. */
typedef void defaults_reader(const struct command *command, struct request *request,
                             struct defaults *defaults);

defaults_reader defaults_read; /* calls whichever of the next three suits the command */
defaults_reader defaults_of_docker, defaults_of_nerdctl, defaults_of_podman;

void defaults_free(struct defaults *defaults);

/* Takes the limits, and what can be granted, from the process that will start the runtime. */
void defaults_inherit_limits(struct request *request, pid_t starter);

/* Whether the command is for a Docker that is stopped, and which systemd would start for it. */
bool defaults_docker_is_stopped(const struct command *command);

/* For the readers above. */
void defaults_read_containers_conf(const struct strv *globals, bool rootless,
                                   struct request *request, struct defaults *defaults);
void defaults_note_unread(struct request *request, const struct error *err);
void defaults_leave_limits(struct request *request, const char *why);
void defaults_set_remote(struct request *request);
