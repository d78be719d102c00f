/* Finds engines' running daemons, and reads their flags. */
#pragma once

#include <sys/types.h>

#include "util/json.h"

#define DOCKER_SOCKET "/var/run/docker.sock"
#define CONTAINERD_SOCKET "/run/containerd/containerd.sock"

/* Returns the host's own daemon of this name, or 0. */
pid_t daemon_find(const char *name);

/* Whether some user has run rootless podman, which then leaves a process behind. */
bool daemon_has_rootless_podman(void);

/* Returns a `podman system service` of this user's, or for root of anyone's; or 0. */
pid_t daemon_find_podman_service(void);

/* Whether socket is that of this machine's dockerd, which is not running. */
bool daemon_docker_is_stopped(const char *socket);

/* These return who serves a socket: 0 if that process cannot be seen, and -1 if nobody does. */

/* If systemd holds the socket, connecting to it starts the daemon, so that takes may_start. */
pid_t daemon_behind_docker_socket(const char *socket, bool may_start);
pid_t daemon_behind_containerd_socket(const char *socket);

/*
 * Adds dockerd's settings as name=value, alike whether they are its flags or are in config, its
 * daemon.json. An empty one is left out. A pid below 1 has no flags, and config may be NULL.
 */
void daemon_docker_settings(pid_t pid, const struct json *config, struct strv *settings);

/* Returns the value of one of these space-separated flags, which the caller frees, or NULL. */
char *daemon_flag(pid_t pid, const char *names);
