#include "oci/bundle.h"

#include <string.h>

#include "engine/command.h"
#include "engine/containers.h"
#include "engine/cri.h"
#include "oci/config.h"
#include "oci/worker.h"
#include "store/policy_files.h"
#include "store/run_links.h"
#include "sys/file.h"
#include "util/text.h"

enum {
	STATE_MAX_BYTES = 4 << 20
};

int bundle_read(struct bundle *bundle, const char *path, struct error *err)
{
	bundle->path = xstrdup(path);
	json_free(bundle->config);
	bundle->config = file_read_json(path, err);
	if (bundle->config && !json_is(bundle->config, JSON_OBJECT))
		return error_set(err, 0, "%s is not an OCI config, which is a JSON object", path);
	return bundle->config ? 0 : -1;
}

int bundle_read_created(struct bundle *bundle, struct error *err)
{
	cleanup_free char *path = take_pointer(bundle->path);

	if (bundle_read(bundle, path, err) < 0)
		return -1;

	bundle->rootfs = bundle_rootfs(bundle);
	return bundle->rootfs ? 0 : error_set(err, 0, "%s has no root.path", path);
}

char *bundle_rootfs(const struct bundle *bundle)
{
	const char *root = json_string(json_path(bundle->config, "root.path")),
		   *path = bundle->path;

	if (!root || !path)
		return NULL;
	return text_new("%.*s%s", *root == '/' ? 0 : (int)(text_basename(path) - path), path, root);
}

int bundle_read_state(struct bundle *bundle, int fd, struct error *err)
{
	size_t length;
	cleanup_free char *text = file_read_descriptor(fd, STATE_MAX_BYTES, &length, err);
	cleanup_json struct json *state = text ? json_parse(text, length, err) : NULL;
	const char *directory = json_string(json_get(state, "bundle"));
	uint64_t pid = 0;

	if (!state)
		return error_wrap(err, "the container's state, on stdin");
	TEXT_SET(bundle->id, "%s", json_text_at(state, "id"));
	json_count(json_get(state, "pid"), &pid);
	if (!directory || pid == 0 || pid > INT32_MAX)
		return error_set(err, 0,
		                 "the state has no pid or no bundle; "
		                 "register the hook at createRuntime or prestart");
	bundle->pid = (pid_t)pid;
	bundle->path = text_new("%s/config.json", directory);
	bundle->config = json_get(state, "annotations") ? take_pointer(state) : NULL;
	return 0;
}

void bundle_read_running(struct bundle *bundle, const struct container *container)
{
	cleanup_free char *path = container_config_path(container);

	TEXT_SET(bundle->id, "%s", container->id.text);
	bundle->pid = container->pid;
	bundle->moment = MOMENT_RUNNING;
	if (path)
		bundle_read(bundle, path, DROP_ERROR);
}

void bundle_free(struct bundle *bundle)
{
	free(bundle->path);
	json_free(bundle->config);
	free(bundle->rootfs);
}

int bundle_cri(const struct bundle *bundle, const struct policy *policy, enum cri *cri,
               struct error *err)
{
	cleanup_free char *real =
		bundle->path && *bundle->path != '/' ? realpath(bundle->path, NULL) : NULL;

	*cri = bundle->path ? cri_of_config_path(real ? real : bundle->path) : CRI_NONE;
	if (*cri == CRI_NONE)
		*cri = policy->engine;
	if (bundle->engine && !cri_parse(bundle->engine, cri))
		return error_set(err, 0,
		                 "--engine: \"%s\" is not one of containerd, cri-o, podman, docker",
		                 bundle->engine);
	return 0;
}

/* A name that is only shown need not be trusted, so any engine's key will do. */
static const char *shown_name(const struct json *config, enum cri cri, enum cri_key key)
{
	const char *name = cri_annotation_of_any(config, cri, key);

	return name ? name : "";
}

void bundle_describe(const struct bundle *bundle, const struct policy *policy,
                     struct decision *decision)
{
	struct decision_subject *about = &decision->about;
	enum cri cri;

	bundle_cri(bundle, policy, &cri, DROP_ERROR);

	const char *namespace = cri_annotation(bundle->config, cri, CRI_KEY_NAMESPACE);

	TEXT_SET(about->container, "%s", bundle->id);
	TEXT_SET(about->namespace, "%s", namespace ? namespace : "");
	TEXT_SET(about->pod, "%s", shown_name(bundle->config, cri, CRI_KEY_POD));
	TEXT_SET(about->name, "%s", shown_name(bundle->config, cri, CRI_KEY_CONTAINER));
	about->is_described = bundle->config;
	worker_tell(decision, policy);
}

static char *started_under(const struct bundle *bundle)
{
	cleanup_strv struct strv args = { 0 }, flags = { 0 };

	json_collect(json_get(oci_own_hook(bundle->config), "args"), &args);
	if (args.count)
		flags_scan_mixed(args.items, "policy engine", &flags, NULL);

	const char *path = strv_value(&flags, "policy");

	return path ? xstrdup(path) : run_link_find(bundle->id, RUN_LINK_POLICY);
}

struct policy bundle_load_policy(const struct bundle *bundle, const char *named)
{
	cleanup_free char *own = named ? NULL : started_under(bundle);

	return policy_load(named ? named : own);
}
