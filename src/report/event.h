/* A Kubernetes Event about one of a pod's containers. No I/O. */
#pragma once

#include <time.h>

#include "engine/container_log.h"
#include "util/json.h"

/* The annotation by which a restarted reporter knows which runs an Event already counts. */
#define EVENT_RUN_KEY "shmrun/last-run"

struct event {
	struct pod_ref about;
	char name[256];
	const char *reason;
	bool is_warning; /* a repeat of a warning is counted; anything else is said once */
	char message[1024];
	time_t first, last;
	unsigned count;
};

/* Events with the same pod, reason and key get the same name, and so are one Event. */
struct event event_new(const struct pod_ref *about, const char *reason, const char *key,
                       time_t when);

/* As that, for a warning, which each container gets for itself. */
struct event event_warning(const struct pod_ref *about, const char *reason, const char *subject,
                           time_t when);

/* Each returns JSON text, which the caller frees. */
char *event_creation(const struct event *event, const char *node);

/* Returns the patch that adds event to the one that is stored, or NULL if that has it already. */
char *event_patch(const struct event *event, const struct json *stored);
