#include "engine/pod_defaults.h"

#include <string.h>

#include "engine/ulimit.h"
#include "sys/file.h"
#include "util/text.h"
#include "util/toml.h"

static const struct layout {
	const char *directory, *files; /* globs, in the order in which they are read */
} layouts[CRI_COUNT] = {
	[CRI_CONTAINERD] = { "/etc/containerd", "{config,containerd,conf.d/*}.toml" },
	[CRI_CRIO] = { "/etc/crio", "{crio.conf,crio.conf.d/*}" },
};

static char *table_of(const char *key)
{
	return must(strndup(key, (size_t)(text_basename(key) - key - 1)));
}

static void add_spec(struct pod_defaults *defaults, const char *key, const char *path)
{
	cleanup_free char *table = table_of(key);
	cleanup_json struct json *spec = *path ? file_read_json(path, DROP_ERROR) : NULL;

	if (spec)
		json_add_copy(defaults->specs, text_basename(table), spec);
	else
		json_add(defaults->specs, text_basename(table), *path ? JSON_NULL : JSON_OBJECT);
}

/* Adds the files that match pattern, and that the list does not hold yet. */
static void add_files(struct strv *files, const char *directory, const char *pattern)
{
	cleanup_free char *escaped = text_escape_glob(directory);
	cleanup_strv struct strv found =
		file_glob("%s/%s", *pattern == '/' ? "" : escaped, pattern + (*pattern == '/'));

	strv_foreach(path, &found)
		if (!text_ends_with(path, "/") && !strv_has(files, path))
			strv_add(files, path);
}

static void read_setting(struct pod_defaults *defaults, const struct toml *toml,
                         const char *directory, struct strv *files)
{
	cleanup_strv struct strv values = { 0 };

	toml_values(toml, &values);

	const char *value = values.count ? values.items[0] : "";

	if (text_equal(toml->path, "imports")) {
		strv_foreach(pattern, &values)
			add_files(files, directory, pattern);
	} else if (text_equal(toml->path, "crio/runtime/default_ulimits")) {
		strv_free(&defaults->ulimits);
		strv_add_all(&defaults->ulimits, values.items);
	} else if (text_ends_with(toml->path, "/containerd/default_runtime_name")) {
		TEXT_SET(defaults->default_handler, "%s", value);
	} else if (text_matches(toml->path, "*/containerd/runtimes/*/base_runtime_spec")) {
		add_spec(defaults, toml->path, value);
	} else if (text_matches(toml->path,
	                        "*/runtimes/*/runtime_type */runtimes/*/runtime_path") &&
	           text_matches(value, GUEST_RUNTIMES)) {
		cleanup_free char *table = table_of(toml->path);

		strv_add(&defaults->guest_handlers, text_basename(table));
	}
}

void pod_defaults_read(struct pod_defaults *defaults, enum cri cri, const char *directory)
{
	cleanup_strv struct strv files = { 0 };

	*defaults = (struct pod_defaults){ .specs = json_add(NULL, NULL, JSON_OBJECT),
		                           .default_handler = "runc" };
	directory = directory ? directory : layouts[cri].directory;
	add_files(&files, directory, layouts[cri].files);
	for (size_t i = 0; i < files.count; i++) {
		cleanup_free char *text = file_read(files.items[i], MIB, NULL, DROP_ERROR);
		struct toml toml = { .text = text };
		int found = -1;

		while (text && (found = toml_next(&toml, DROP_ERROR)) > 0)
			if (!toml.is_header)
				read_setting(defaults, &toml, directory, &files);
		defaults->is_unknown = defaults->is_unknown || found < 0;
	}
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
