/* Streams a container's log from its engine, and finds a pod's among the kubelet's files. */
#pragma once

#include <sys/types.h>

#include "util/error.h"
#include "util/strv.h"

struct container_log {
	pid_t pid; /* of the engine's `logs`, or 0 */
	int fd;    /* its output, or -1 */
};

#define CONTAINER_LOG_NONE ((struct container_log){ .fd = -1 })

struct pod_ref {
	char namespace[64], pod[256], uid[64], container[64];
	unsigned run; /* how often the container had been restarted */
};

enum log_extent {
	LOG_SO_FAR,
	LOG_FOLLOW,
	LOG_EXIT_STATUS /* only that, once the container has ended */
};

/* engine is the program's path and its global flags. */
int container_log_open(struct container_log *log, const struct strv *engine, const char *id,
                       enum log_extent extent, struct error *err);

/*
 * Whether the first text that came is the engine's own error, and not the job's log. Both come on
 * one stream, and an error about a "dead" container would be read as a dead worker.
 */
bool container_log_is_refusal(const char *text, size_t length);

/*
 * Lists the files in which the kubelet keeps the logs of POD, NAMESPACE/POD or
 * NAMESPACE/POD/CONTAINER: each container's earlier runs first. Fails if POD is ambiguous.
 */
int container_log_find_files(const char *name, struct strv *files, struct error *err);

/* Reads the path of such a file: .../NAMESPACE_POD_UID/CONTAINER/RUN.log. */
bool container_log_names_pod(const char *path, struct pod_ref *ref);

/* Ends it. Returns whether the engine had given the whole log. */
bool container_log_close(struct container_log *log, bool at_end);
