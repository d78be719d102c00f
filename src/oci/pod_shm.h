/* Keeps a pod's record beside its /dev/shm, and clears leftovers at a restart. */
#pragma once

#include "core/pod.h"
#include "oci/bundle.h"
#include "oci/leftovers.h"

/* One container's turn at the record. The mount is locked throughout. */
struct pod_visit {
	/* For the caller to set. */
	struct shm_mount *shm;
	struct cgroup cgroup; /* the pod's */
	enum leftovers leftovers;

	struct pod record;
	struct pod_member *member; /* NULL under grow */
	struct sweep sweep;
	uint64_t used; /* before the sweep */
	bool is_wedged;
};

/* Before the plan: notes the container, does any clean-up, and fills in the request's pod. */
void pod_visit_begin(struct pod_visit *visit, const struct bundle *bundle,
                     struct decision *decision);

/* After the resize: stores the container's claim, and says what was done about leftovers. */
void pod_visit_end(struct pod_visit *visit, struct decision *decision);

/* Notes that the container with this id has ended. */
void pod_note_end(const struct shm_mount *shm, const char *id);
