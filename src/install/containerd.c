/*
 * Registers the hook with containerd, through each runtime's base spec.
 *
 * shmrun adds no import of its own: in containerd 1.x, an import that names the CRI plugin replaces
 * all of that plugin's settings, while 2.x merges them. Each runtime is edited in every file that
 * names it, which is right under both rules.
 */
#include <string.h>

#include "engine/daemon.h"
#include "install/containerd_config.h"
#include "install/oci_hook.h"
#include "util/size.h"
#include "util/text.h"

#define OWN_SPEC "/etc/containerd/shmrun-base-spec.json"
#define HINT_ANNOTATIONS "shmrun/*"
#define RUNC "containerd/runtimes/runc"
#define RUNC_TYPE "io.containerd.runc.v2"

enum {
	FIRST_MERGING_VERSION = 3
};

/* One runtime, as one file names it. */
struct runtime {
	const struct containerd_config *config;
	struct containerd_file *file;
	const char *name; /* its table, without the plugin's */
	const char *table;
};

/* Returns the last file before this one that gives key a value other than shmrun's, or NULL. */
static const struct containerd_file *inherited_from(const struct runtime *runtime, const char *key,
                                                    const char *ours)
{
	for (const struct containerd_file *file = runtime->file; file > runtime->config->files;) {
		cleanup_free char *table = text_new("%s/%s", (--file)->plugin, runtime->name);
		cleanup_strv struct strv values = { 0 };

		toml_file_get(&file->toml, table, key, &values);
		strv_foreach(value, &values)
			if (*value && !text_equal(value, ours))
				return file;
	}
	return NULL;
}

/* Returns 1 to set key in this file, 0 if it is inherited from an earlier one, or -1 if unsure. */
static int may_set(const struct runtime *runtime, const char *key, const char *ours,
                   struct error *err)
{
	const struct containerd_file *earlier = inherited_from(runtime, key, ours);

	if (!earlier || toml_file_get(&runtime->file->toml, runtime->table, key, NULL))
		return 1;
	if (runtime->file->version >= FIRST_MERGING_VERSION)
		return 0;
	return error_set(err, 0,
	                 "%s sets %s for %s, which containerd 2.x keeps but 1.x drops on importing "
	                 "%s; state it in that file too",
	                 earlier->toml.path, key, text_basename(runtime->name),
	                 runtime->file->toml.path);
}

/* Returns the runtime's type, which the caller frees, or NULL. */
static char *type_of(const struct runtime *runtime)
{
	for (const struct containerd_file *file = runtime->file + 1;
	     file > runtime->config->files;) {
		cleanup_free char *table = text_new("%s/%s", (--file)->plugin, runtime->name);
		char *type = toml_file_string(&file->toml, table, "runtime_type");

		if (type)
			return type;
	}
	return text_equal(runtime->name, RUNC) ? xstrdup(RUNC_TYPE) : NULL;
}

/* An admin's own spec is edited where it is, so that their later changes stay in effect. */
static int hook_spec(struct setup *setup, const char *path, struct error *err)
{
	cleanup_json struct json *spec = stage_read_json(&setup->stage, path, err);

	if (!spec)
		return -1;
	if (!spec->first && text_equal(path, OWN_SPEC)) {
		json_free(spec);
		spec = oci_default_spec();
	}
	if (!spec->first || *path != '/')
		return error_set(err, 0,
		                 "base_runtime_spec names %s, which is missing, empty or not an "
		                 "absolute path; mend that first",
		                 path);
	if (oci_hook_add(spec, setup, err) < 0)
		return error_wrap(err, "%s", path);
	json_foreach(limit, json_path(spec, "process.rlimits"))
		if (text_equal(json_string(json_get(limit, "type")), "RLIMIT_NOFILE"))
			setup_note(
				setup,
				"%s sets RLIMIT_NOFILE, which is kept: under runc the hook cannot "
				"raise it. Delete that entry to let shmrun choose.",
				path);
	return stage_put_json(&setup->stage, path, spec, err);
}

static int add_spec(struct setup *setup, const struct runtime *runtime, struct error *err)
{
	struct toml_file *toml = &runtime->file->toml;
	cleanup_free char *path = toml_file_string(toml, runtime->table, "base_runtime_spec");
	int settable = may_set(runtime, "base_runtime_spec", OWN_SPEC, err);

	if (settable <= 0)
		return settable;
	if (path && *path)
		return hook_spec(setup, path, err);
	if (hook_spec(setup, OWN_SPEC, err) < 0)
		return -1;
	return toml_file_set(toml, runtime->table, "base_runtime_spec", "\"" OWN_SPEC "\"", err);
}

/* Returns 1 if the runtime now has the hook, 0 if it cannot use it, or -1. */
static int add_to_runtime(struct setup *setup, const struct runtime *runtime, struct error *err)
{
	struct toml_file *toml = &runtime->file->toml;
	cleanup_free char *type = type_of(runtime);

	if (!type || !text_matches(type, CONTAINERD_NATIVE_TYPES)) {
		setup_note(setup,
		           "The runtime %s is left alone: its runtime_type, \"%s\", is not runc's.",
		           text_basename(runtime->name), type ? type : "");
		return 0;
	}

	int settable = may_set(runtime, "pod_annotations", HINT_ANNOTATIONS, err);

	if (settable > 0)
		settable = toml_file_add_item(toml, runtime->table, "pod_annotations",
		                              HINT_ANNOTATIONS, err);
	if (settable < 0 || add_spec(setup, runtime, err) < 0)
		return -1;
	if (toml_file_get(toml, runtime->table, "runtime_type", NULL) || !toml->edited)
		return 1;

	/* In containerd 1.x, naming a runtime drops its defaults. */
	cleanup_free char *quoted = text_new("\"%s\"", type);

	return toml_file_set(toml, runtime->table, "runtime_type", quoted, err) < 0 ? -1 : 1;
}

static const struct containerd_file *last_with_plugin(const struct containerd_config *config)
{
	const struct containerd_file *file = &config->files[config->count - 1];

	while (file > config->files && !toml_file_names(&file->toml, file->plugin, NULL))
		file--;
	return file;
}

/* Lists the file's runtimes, with the built-in runc if pods would fall back on that. */
static void list_runtimes(const struct containerd_config *config,
                          const struct containerd_file *file, struct strv *names)
{
	cleanup_free char *table = text_new("%s/containerd", file->plugin);
	cleanup_free char *chosen = toml_file_string(&file->toml, table, "default_runtime_name");

	containerd_file_runtimes(file, names);
	if (file == last_with_plugin(config) && (!chosen || text_equal(chosen, "runc")) &&
	    !strv_has(names, RUNC))
		strv_add(names, RUNC);
}

/* Returns how many runtimes have the hook, or -1. */
static int add_to_file(struct setup *setup, const struct containerd_config *config,
                       struct containerd_file *file, struct error *err)
{
	cleanup_strv struct strv names = { 0 };
	int count = 0;

	list_runtimes(config, file, &names);
	strv_foreach(name, &names) {
		cleanup_free char *table = text_new("%s/%s", file->plugin, name);
		int added =
			add_to_runtime(setup, &(struct runtime){ config, file, name, table }, err);

		if (added < 0)
			return -1;
		count += added;
	}
	return count;
}

int containerd_add(struct setup *setup, struct error *err)
{
	cleanup_containerd struct containerd_config config = { 0 };
	cleanup_free char *in_use = daemon_flag(setup_daemon(setup), "config c");
	int count = 0;

	if (in_use && !text_equal(in_use, CONTAINERD_CONFIG))
		return error_set(err, 0, "containerd is running with %s, not " CONTAINERD_CONFIG,
		                 in_use);
	if (containerd_config_read(&config, setup, err) < 0 ||
	    containerd_config_check(&config, err) < 0)
		return -1;
	if (config.lacks_version &&
	    toml_file_set(&config.files[0].toml, "", "version",
	                  count_show(config.files[0].version).text, err) < 0)
		return -1;
	for (size_t i = 0; i < config.count; i++) {
		int added = add_to_file(setup, &config, &config.files[i], err);

		if (added < 0)
			return -1;
		count += added;
	}
	if (!count) {
		error_set(err, 0, CONTAINERD_CONFIG ": no runtime has the type " RUNC_TYPE ".");
		strv_foreach(note, &setup->notes)
			TEXT_APPEND(err->message, " %s", note);
		return -1;
	}
	return containerd_config_put(&config, &setup->stage, err);
}

static int unhook_spec(struct setup *setup, const char *path, struct error *err)
{
	cleanup_json struct json *spec = stage_read_json(&setup->stage, path, err);

	if (!spec)
		return -1;
	oci_hook_remove(spec, &setup->found);
	return stage_put_json(&setup->stage, path, spec, err);
}

/*
 * Looks at every runtime, since tools such as nvidia-ctk copy runc's settings into those that they
 * add.
 */
static int remove_from_file(struct setup *setup, struct containerd_file *file, struct error *err)
{
	cleanup_strv struct strv names = { 0 };

	containerd_file_runtimes(file, &names);
	strv_foreach(name, &names) {
		cleanup_free char *table = text_new("%s/%s", file->plugin, name);
		cleanup_free char *path = toml_file_string(&file->toml, table, "base_runtime_spec");
		cleanup_free char *binary = containerd_file_own_binary(file, name);

		if (binary)
			setup_note(
				setup,
				"In %s, the runtime %s still has shmrun-runtime as its BinaryName, which install did not set. "
				"Put the former value back before deleting shmrun, or its pods will fail.",
				file->toml.path, text_basename(name));
		if (path && *path && unhook_spec(setup, path, err) < 0 &&
		    !text_equal(path, OWN_SPEC))
			return -1;
		toml_file_remove_item(&file->toml, table, "base_runtime_spec", OWN_SPEC);
		toml_file_remove_item(&file->toml, table, "pod_annotations", HINT_ANNOTATIONS);
	}
	toml_file_remove_marked(&file->toml);
	return 0;
}

int containerd_remove(struct setup *setup, struct error *err)
{
	cleanup_containerd struct containerd_config config = { 0 };

	if (containerd_config_read(&config, setup, err) < 0)
		return -1;
	for (size_t i = 0; i < config.count; i++)
		if (remove_from_file(setup, &config.files[i], err) < 0)
			return -1;
	if (containerd_config_put(&config, &setup->stage, err) < 0)
		return -1;
	return stage_put(&setup->stage, OWN_SPEC, NULL, err);
}
