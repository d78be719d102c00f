/* A container as its runtime knows it: an OCI config, and perhaps a process. */
#pragma once

#include "core/policy.h"
#include "engine/containers.h"
#include "store/decision.h"
#include "util/json.h"

/* Where in its life a way in meets a container. */
enum moment {
	MOMENT_ANY,      /* to plan for it, to grow it, or at a change of its limits */
	MOMENT_CREATING, /* an engine waits for the plugin, and has yet to mount the image */
	MOMENT_STARTING, /* its job has yet to run */
	MOMENT_CATCH_UP, /* it was running when the plugin connected */
};

struct bundle {
	char id[128];        /* or empty */
	char *path;          /* of config.json, or NULL */
	struct json *config; /* NULL only for a running container whose config is out of reach */
	pid_t pid;           /* 0 until the runtime has created it */
	char *rootfs;        /* while the process has yet to pivot into it; else NULL */

	/* For the caller to set. */
	const char *engine; /* that the way in was registered with, or NULL */
	enum moment moment;
	pid_t nri_pid;       /* as pid, for the plugin, which goes by the engine's word otherwise */
	bool sets_variables; /* the way in can, or could when the container was created */
	bool is_guest;       /* it has a kernel of its own, as under Kata or gVisor */
	bool vendor_runtime; /* a GPU vendor's runtime will edit the config next */
	const struct limit_state *limits; /* each one, where the config does not tell; or NULL */
};

#define cleanup_bundle __attribute__((cleanup(bundle_free)))

/* These fill in a zeroed bundle, as far as they get. */

/* From the path of a config that no runtime has acted on yet. */
int bundle_read(struct bundle *bundle, const char *path, struct error *err);

/*
 * From the state that a runtime writes to a hook at createRuntime or prestart; then its config.
 * In between, the state stands in for the config, whose annotations it repeats.
 */
int bundle_read_state(struct bundle *bundle, int fd, struct error *err);
int bundle_read_created(struct bundle *bundle, struct error *err);

void bundle_read_running(struct bundle *bundle, const struct container *container);

/* Returns the path on the host of the root that its config names, or NULL. The caller frees it. */
char *bundle_rootfs(const struct bundle *bundle);

void bundle_free(struct bundle *bundle);

/* Names the container and its pod in the decision, and to a worker's parent. */
void bundle_describe(const struct bundle *bundle, const struct policy *policy,
                     struct decision *decision);

/* Loads the policy that is named, or with NULL, the one that the container was started under. */
struct policy bundle_load_policy(const struct bundle *bundle, const char *named);

/*
 * Says whose annotations to believe: the engine that the way in names, else the one in whose
 * directory the config is, else the policy's. Returns -1 if the way in names no engine.
 */
int bundle_cri(const struct bundle *bundle, const struct policy *policy, enum cri *cri,
               struct error *err);
