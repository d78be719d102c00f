/* The annotations in which containerd and CRI-O tell a runtime about a container's pod. */
#pragma once

#include "core/policy.h"
#include "util/json.h"

enum cri_key {
	CRI_KEY_NAMESPACE,
	CRI_KEY_POD,
	CRI_KEY_CONTAINER,
	CRI_KEY_IMAGE,
	CRI_KEY_TYPE, /* "sandbox" or "container" */
	CRI_KEY_SANDBOX_ID,
	CRI_KEY_COUNT
};

const char *cri_key_name(enum cri cri, enum cri_key key);

/*
 * Returns what this engine wrote in an OCI config, or NULL. A pod's own annotations reach the
 * config too, so a tenant can forge the keys of every engine but the one that runs the pod.
 */
const char *cri_annotation(const struct json *config, enum cri cri, enum cri_key key);

/* As cri_annotation, but falls back on another engine's key. A tenant can forge the result. */
const char *cri_annotation_of_any(const struct json *config, enum cri cri, enum cri_key key);

/* Tells the engine from where it keeps a container's config, which no tenant chooses. */
enum cri cri_of_config_path(const char *path);

/* Whether podman wrote the config. It borrows some of CRI-O's keys for its own pods. */
bool cri_is_podman(const struct json *config);

/* Whether the container only holds a pod's namespaces. */
bool cri_is_sandbox(const struct json *config);
