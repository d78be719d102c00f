/* A container's config.json: reads it into a request, and edits it by a plan. */
#pragma once

#include "core/plan.h"
#include "core/policy.h"
#include "core/request.h"
#include "engine/ulimit.h"
#include "util/json.h"

/* What the caller knows and the config does not. */
struct oci_context {
	enum cri cri;        /* whose namespace annotation to trust */
	const char *id;      /* the full one that an engine gave the container, or NULL */
	const char *image;   /* its name, where the config has none; or NULL */
	bool vendor_runtime; /* a GPU vendor's runtime will edit the config next */
};

/* Fills in all but the host's facts and what limits can be granted. A bad hint becomes a note. */
void oci_read(const struct json *config, const struct oci_context *context,
              struct request *request);

/* Returns the config's entry for shmrun's own hook, or NULL. */
const struct json *oci_own_hook(const struct json *config);

/* Whether the engine says that the container is one of a pod's, other than its sandbox. */
bool oci_is_pod_member(const struct json *config);

/* The annotations by which a pod asks CRI-O for a size. */
#define OCI_SHM_SIZE_KEYS "io.kubernetes.cri-o.ShmSize shm-size.crio.io"

/* Returns the last entry of mounts for /dev/shm, or NULL. */
struct json *oci_shm_entry(const struct json *config);

/* Returns that entry's source if it is a bind, else NULL. */
const char *oci_shm_bind_source(const struct json *config);

/*
 * id is the container's, or NULL if it is unknown. A bind's size is not in the config: it is given
 * as the default, for the caller to correct.
 */
struct shm_state oci_shm_state(const struct json *config, const char *id);

/*
 * Returns whether anything changed. With hook_args, whose first word is the hook's path, the size
 * is left to that hook. A bind cannot be sized in any other way.
 */
bool oci_edit_config(struct json *config, const struct plan *plan, const struct strv *hook_args);

/* Gives a process the config's limits and joblib's folder, if it lacks them. Returns whether it
 * did. */
bool oci_edit_process(struct json *process, const struct json *config);
