/*
 * Which files each engine reads its settings from. The wrapper, install, doctor and the plugin all
 * ask here. Paths are as the engine sees them, and each list is in the order in which it reads
 * them.
 */
#pragma once

#include <sys/types.h>

#include "sys/stage.h"

#define DOCKER_CONFIG "/etc/docker/daemon.json"
#define CONTAINERD_DIRECTORY "/etc/containerd"
#define CONTAINERD_CONFIG CONTAINERD_DIRECTORY "/config.toml"
#define CRIO_DIRECTORY "/etc/crio"

/* Returns the daemon.json of this dockerd, which the caller frees. With no daemon, pid is 0. */
char *docker_config_path(pid_t pid, bool rootless);

/*
 * paths holds containerd's main config, which may be missing. Adds every file that it imports,
 * directly or not, once. default_imports are the patterns that hold if it names none.
 */
int containerd_add_imports(const struct stage *system, const struct strv *default_imports,
                           struct strv *paths, struct error *err);

void crio_list_files(const struct stage *system, const char *directory, struct strv *paths);

/* podman's releases differ in which files they read, and in their order. */
enum podman_order {
	PODMAN_ORDER_4, /* root has no files of its own */
	PODMAN_ORDER_5, /* adds those, and files for all rootless users */
	PODMAN_ORDER_6, /* one main file, then all drop-ins by name */
	PODMAN_ORDER_COUNT
};

struct podman_reader {
	const struct stage *system;
	bool rootless;
	/*
	 * The global flags of a podman that this process would run; its user's own files and its
	 * environment then count too. NULL lists only the files that hold for every such user.
	 */
	const struct strv *globals;
};

/* Lists the containers.conf files that exist, in each order. The caller frees paths. */
void podman_list_files(const struct podman_reader *reader, struct strv paths[PODMAN_ORDER_COUNT]);
