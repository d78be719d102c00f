#include "engine/pod_defaults.h"

#include <string.h>

#include "engine/config_files.h"
#include "engine/ulimit.h"
#include "sys/file.h"
#include "util/text.h"
#include "util/toml.h"

static char *table_of(const char *key)
{
	return xstrndup(key, (size_t)(text_basename(key) - key - 1));
}

static void add_spec(struct pod_defaults *defaults, const struct stage *system, const char *key,
                     const char *path)
{
	cleanup_free char *table = table_of(key);
	cleanup_free char *real = stage_locate(system, path);
	cleanup_json struct json *spec = *path ? file_read_json(real, DROP_ERROR) : NULL;

	if (spec)
		json_add_copy(defaults->specs, text_basename(table), spec);
	else
		json_add(defaults->specs, text_basename(table), *path ? JSON_NULL : JSON_OBJECT);
}

static void read_setting(struct pod_defaults *defaults, const struct stage *system,
                         const struct toml *toml)
{
	cleanup_strv struct strv values = { 0 };

	toml_values(toml, &values);

	const char *value = values.count ? values.items[0] : "";

	if (text_equal(toml->path, "crio/runtime/default_ulimits")) {
		strv_free(&defaults->ulimits);
		strv_add_all(&defaults->ulimits, values.items);
	} else if (text_ends_with(toml->path, "/containerd/default_runtime_name")) {
		TEXT_SET(defaults->default_handler, "%s", value);
	} else if (text_matches(toml->path, "*/containerd/runtimes/*/base_runtime_spec")) {
		add_spec(defaults, system, toml->path, value);
	} else if (text_matches(toml->path,
	                        "*/runtimes/*/runtime_type */runtimes/*/runtime_path") &&
	           text_matches(value, GUEST_RUNTIMES)) {
		cleanup_free char *table = table_of(toml->path);

		strv_add(&defaults->guest_handlers, text_basename(table));
	}
}

static int list_files(const struct stage *system, enum cri cri, const char *given,
                      struct strv *paths, struct error *err)
{
	const char *usual = cri == CRI_CRIO ? CRIO_DIRECTORY : CONTAINERD_DIRECTORY;
	cleanup_free char *real = given ? realpath(given, NULL) : stage_locate(system, usual);
	cleanup_strv struct strv default_imports = { 0 };

	if (!real)
		return 0;

	const char *directory = real + strlen(system->root);

	if (cri == CRI_CRIO) {
		crio_list_files(system, directory, paths);
		return 0;
	}

	cleanup_free char *microk8s = text_new("%s/containerd.toml", real);

	strv_take(paths, text_new("%s/%s.toml", directory,
	                          access(microk8s, F_OK) == 0 ? "containerd" : "config"));
	/* As from containerd 2.2 on. The plugin can run no program to ask. */
	strv_add(&default_imports, "conf.d/*.toml");
	return containerd_add_imports(system, &default_imports, paths, err);
}

static int read_file(struct pod_defaults *defaults, const struct stage *system, const char *path,
                     struct error *err)
{
	cleanup_toml struct toml_file file = { 0 };

	if (stage_read_toml(system, path, &file, err) < 0)
		return -1;
	for (struct toml entry = { .text = file.text }; toml_next(&entry, err) > 0;)
		if (!entry.is_header)
			read_setting(defaults, system, &entry);
	return 0;
}

void pod_defaults_read(struct pod_defaults *defaults, enum cri cri, pid_t engine,
                       const char *directory)
{
	cleanup_free char *root = text_new("/proc/%d/root", engine);
	const struct stage *system =
		&(struct stage){ .root = !directory && access(root, F_OK) == 0 ? root : "" };
	cleanup_strv struct strv paths = { 0 };

	*defaults = (struct pod_defaults){ .specs = json_add(NULL, NULL, JSON_OBJECT),
		                           .default_handler = "runc" };
	defaults->is_unknown = list_files(system, cri, directory, &paths, DROP_ERROR) < 0;
	strv_foreach(path, &paths)
		defaults->is_unknown |= read_file(defaults, system, path, DROP_ERROR) < 0;
}

void pod_defaults_free(struct pod_defaults *defaults)
{
	json_free(defaults->specs);
	strv_free(&defaults->ulimits);
	strv_free(&defaults->guest_handlers);
}

bool pod_defaults_limit(const struct pod_defaults *defaults, const char *handler, enum limit limit,
                        struct limit_state *state)
{
	const struct json *spec =
		json_get(defaults->specs, *handler ? handler : defaults->default_handler);
	bool is_set = oci_limit_entry(json_get(spec, "process"), limit);

	if (defaults->is_unknown || json_is(spec, JSON_NULL)) {
		state->obstacle =
			"the engine's config or base spec, which may set it, cannot be read";
		return true;
	}
	oci_read_limit(json_get(spec, "process"), limit, state);
	strv_foreach(ulimit, &defaults->ulimits)
		is_set = ulimit_parse(ulimit, limit, state) || is_set;
	return is_set;
}
