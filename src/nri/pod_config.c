#include "nri/pod_config.h"

#include "engine/cri.h"
#include "oci/config.h"
#include "util/text.h"

static void add_strings(struct json *parent, const char *key, char *const *items, size_t count)
{
	struct json *list = json_add(parent, key, JSON_ARRAY);

	for (size_t i = 0; i < count; i++)
		json_add_string(list, NULL, items[i]);
}

static void add_paths(struct json *parent, const char *key, Nri__Path *const *items, size_t count)
{
	struct json *list = json_add(parent, key, JSON_ARRAY);

	for (size_t i = 0; i < count; i++)
		json_add_string(json_add(list, NULL, JSON_OBJECT), "path", items[i]->path);
}

/* A pod's owner can write any annotation, so only the hints are taken from the pod's. */
static void add_annotations(struct json *annotations, enum cri cri, const Nri__Pod *pod,
                            const Nri__Container *container)
{
	for (size_t i = 0, taken = 0; i < pod->n_annotations && taken < POD_HINTS_MOST; i++) {
		const Nri__Pair *pair = pod->annotations[i];

		if (text_after(pair->key, "shmrun/") && ++taken)
			json_add_string(annotations, pair->key, pair->value);
	}
	for (size_t i = 0; i < container->n_annotations; i++) {
		const Nri__Pair *pair = container->annotations[i];

		if (text_equal(pair->key, cri_key_name(cri, CRI_KEY_IMAGE)) ||
		    text_in_list(pair->key, OCI_SHM_SIZE_KEYS))
			json_add_string(annotations, pair->key, pair->value);
	}
	json_add_string(annotations, cri_key_name(cri, CRI_KEY_NAMESPACE), pod->namespace_name);
	json_add_string(annotations, cri_key_name(cri, CRI_KEY_POD), pod->name);
	json_add_string(annotations, cri_key_name(cri, CRI_KEY_SANDBOX_ID), pod->id);
	json_add_string(annotations, cri_key_name(cri, CRI_KEY_CONTAINER), container->name);
}

static void add_mounts(struct json *list, const Nri__Container *container)
{
	for (size_t i = 0; i < container->n_mounts; i++) {
		const Nri__Mount *mount = container->mounts[i];
		struct json *entry = json_add(list, NULL, JSON_OBJECT);

		json_add_string(entry, "destination", mount->destination);
		json_add_string(entry, "type", mount->type);
		json_add_string(entry, "source", mount->source);
		add_strings(entry, "options", mount->options, mount->n_options);
	}
}

/* NRI does not say so, but the engines mount this file read-only if the root is. */
static bool has_readonly_root(const Nri__Container *container)
{
	for (size_t i = 0; i < container->n_mounts; i++) {
		const Nri__Mount *mount = container->mounts[i];

		for (size_t j = 0; j < mount->n_options; j++)
			if (text_equal(mount->destination, "/etc/hostname") &&
			    text_equal(mount->options[j], "ro"))
				return true;
	}
	return false;
}

static void add_hooks(struct json *stages, const Nri__Hooks *hooks)
{
	add_paths(stages, "prestart", hooks->prestart, hooks->n_prestart);
	add_paths(stages, "createRuntime", hooks->create_runtime, hooks->n_create_runtime);
	add_paths(stages, "createContainer", hooks->create_container, hooks->n_create_container);
}

/* The pod's own figure is no limit: it adds up those containers that have one, and no others. */
static void add_resources(struct json *parent, const Nri__Resources *resources)
{
	const Nri__Number *limit = resources->memory ? resources->memory->limit : NULL;
	struct json *rules = json_add(parent, "devices", JSON_ARRAY);

	if (limit && limit->value > 0)
		json_add_count(json_add(parent, "memory", JSON_OBJECT), "limit",
		               (uint64_t)limit->value);
	for (size_t i = 0; i < resources->n_devices; i++) {
		const Nri__DeviceRule *rule = resources->devices[i];
		struct json *entry = json_add(rules, NULL, JSON_OBJECT);

		json_add_bool(entry, "allow", rule->allow);
		json_add_string(entry, "type", *rule->type ? rule->type : NULL);
	}
}

struct json *pod_config(enum cri cri, const Nri__Pod *pod, const Nri__Container *container)
{
	struct json *config = json_add(NULL, NULL, JSON_OBJECT);
	struct json *process = json_add(config, "process", JSON_OBJECT);
	struct json *platform = json_add(config, "linux", JSON_OBJECT);
	const Nri__System *system = container->system;

	add_strings(process, "args", container->args, container->n_args);
	add_strings(process, "env", container->env, container->n_env);
	json_add_bool(json_add(config, "root", JSON_OBJECT), "readonly",
	              has_readonly_root(container));
	add_annotations(json_add(config, "annotations", JSON_OBJECT), cri, pod, container);
	add_mounts(json_add(config, "mounts", JSON_ARRAY), container);
	if (container->hooks)
		add_hooks(json_add(config, "hooks", JSON_OBJECT), container->hooks);
	if (system && system->resources)
		add_resources(json_add(platform, "resources", JSON_OBJECT), system->resources);
	/* The names stand in for the nodes of an engine that has yet to resolve them. */
	if (system && system->n_devices)
		add_paths(platform, "devices", system->devices, system->n_devices);
	else
		add_paths(platform, "devices", container->cdi_devices, container->n_cdi_devices);
	return config;
}
