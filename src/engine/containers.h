/* A list of running containers, and which of them a user's word stands for. */
#pragma once

#include "sys/container_id.h"
#include "util/json.h"

struct container {
	struct container_id id; /* empty for a process in no known container */
	pid_t pid;              /* 0 if its processes are not visible from here */
	const char *engine;     /* or empty */
	char name[400];         /* NAMESPACE/POD/CONTAINER in Kubernetes */
	char namespace[64], pod[256];
	char *config; /* where the engine says its config.json is, or NULL */
};

struct containers {
	struct container *items;
	size_t count;
	struct strv notes; /* about engines that did not answer */
};

#define cleanup_containers __attribute__((cleanup(containers_free)))

void containers_free(struct containers *list);

/*
 * Adds to chosen what word stands for: a container's name or id, a pid, the start of an id, or a
 * pod's name for all its containers. Returns -1 if that is nothing, or is ambiguous.
 */
int containers_choose(const struct containers *list, const char *word, struct containers *chosen,
                      struct error *err);

bool containers_has(const struct containers *list, const struct container *container);

/* Adds a copy of container, unless it is there already. */
void containers_add(struct containers *list, const struct container *container);

/* These engines may have no client installed, so their containers are found through /proc. */
#define CRI_ENGINES "containerd cri-o"

/* Lists the running containers, by name. engine may be NULL, for all. */
int survey_containers(struct containers *list, const char *engine, struct error *err);

/* Returns its path, which the caller frees, or NULL. */
char *container_config_path(const struct container *container);
