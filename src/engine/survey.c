/* Finds the running containers: from each engine that can be asked, and the rest in /proc. */
#include "engine/containers.h"

#include <string.h>

#include "engine/client.h"
#include "engine/cri.h"
#include "sys/file.h"
#include "util/text.h"

#define TASKS "io.containerd.runtime.v2.task"

/* Where each engine keeps a running container's OCI config: DIRECTORY/ID/FILE. */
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
			return xstrdup(found.items[0]);
		}
	}
	return NULL;
}

char *container_config_path(const struct container *container)
{
	const char *engine;

	return container->config ? xstrdup(container->config)
	                         : find_config(container->id.text, &engine);
}

/* Names a container that no engine listed. Returns false for a pod's sandbox. */
static bool identify(struct container *container)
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

struct survey {
	struct containers *list;
	const char *engine;
};

static void add_unlisted(const struct container_id *id, pid_t pid, void *context)
{
	struct survey *survey = context;
	struct container container = { .id = *id, .pid = pid, .engine = "" };

	if (!containers_has(survey->list, &container) && identify(&container) &&
	    (!survey->engine || text_equal(survey->engine, container.engine)))
		containers_add(survey->list, &container);
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(((const struct container *)a)->name, ((const struct container *)b)->name);
}

int survey_containers(struct containers *list, const char *engine, struct error *err)
{
	cleanup_clients struct engine_clients clients = { 0 };
	struct survey survey = { list, engine };
	bool is_cri = engine && text_in_list(engine, CRI_ENGINES);

	if (engine && !is_cri && !engine_find(engine))
		return error_set(
			err, 0,
			"--engine: \"%s\" is not one of docker, podman, nerdctl, containerd, cri-o",
			engine);
	if (!is_cri && engine_clients_find(&clients, engine, err) < 0)
		return -1;
	for (size_t i = 0; i < clients.count; i++) {
		int listed = engine_list(&clients.items[i], list, err);

		if (listed < 0 || (!listed && engine))
			return -1;
		if (!listed)
			strv_add(&list->notes, err->message);
	}
	if (!engine || is_cri)
		container_scan(&(struct container_scan){ add_unlisted, .context = &survey });
	if (list->count)
		qsort(list->items, list->count, sizeof(*list->items), compare_names);
	return 0;
}
