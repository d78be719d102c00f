#include "engine/containers.h"

#include <string.h>

#include "engine/cri.h"
#include "sys/file.h"
#include "util/text.h"

#define TASKS "io.containerd.runtime.v2.task"

/* The config is at DIRECTORY/ID/FILE. */
static const struct place {
	const char *engine, *directory, *file;
} places[] = {
	{ "docker", "/run/containerd/" TASKS "/moby", "config.json" },
	{ "docker", "/run/docker/containerd/daemon/" TASKS "/moby", "config.json" },
	{ "containerd", "/run/containerd/" TASKS "/*", "config.json" },
	{ "containerd", "/run/*/containerd/" TASKS "/*", "config.json" }, /* k3s and RKE2 */
	{ "cri-o", "/run/containers/storage/*-containers", "userdata/config.json" },
};

/* Returns the config's path, which the caller frees, and sets *engine; or returns NULL. */
static char *find_config(const char *id, const char **engine)
{
	for (size_t i = 0; *id && i < ARRAY_SIZE(places); i++) {
		cleanup_strv struct strv found =
			file_glob("%s/%s/%s", places[i].directory, id, places[i].file);

		if (found.count) {
			*engine = places[i].engine;
			return must(strdup(found.items[0]));
		}
	}
	return NULL;
}

char *container_config_path(const struct container *container)
{
	const char *engine;

	return container->config ? must(strdup(container->config))
	                         : find_config(container->id.text, &engine);
}

bool container_identify(struct container *container)
{
	cleanup_free char *path = find_config(container->id.text, &container->engine);
	cleanup_json struct json *config = path ? file_read_json(path, DROP_ERROR) : NULL;
	enum cri cri = path ? cri_of_config_path(path) : CRI_NONE;
	const char *namespace = cri_annotation(config, cri, CRI_KEY_NAMESPACE);
	const char *pod = cri_annotation(config, cri, CRI_KEY_POD);
	const char *name = cri_annotation(config, cri, CRI_KEY_CONTAINER);

	if (namespace && pod && name) {
		TEXT_SET(container->namespace, "%s", namespace);
		TEXT_SET(container->pod, "%s", pod);
		TEXT_SET(container->name, "%s/%s/%s", namespace, pod, name);
	} else {
		TEXT_SET(container->name, "%.12s", container->id.text);
	}
	return !cri_is_sandbox(config);
}
