#include "install/containerd_config.h"

#include <string.h>
#include <sys/param.h>

#include "install/oci_hook.h"
#include "sys/child.h"
#include "sys/executable.h"
#include "util/size.h"
#include "util/text.h"

static const char *const plugin_of_version[] = {
	[1] = "plugins/cri",
	[2] = "plugins/io.containerd.grpc.v1.cri",
	[3] = "plugins/io.containerd.cri.v1.runtime",
	[4] = "plugins/io.containerd.cri.v1.runtime",
};

enum {
	OLDEST_FULL_VERSION = 2, /* which every release reads whole */
	ANSWER_SECONDS = 60
};

static int read_version(struct containerd_file *file, struct error *err)
{
	cleanup_free char *version = toml_file_string(&file->toml, "", "version");

	if (version && (!count_parse(version, &file->version) ||
	                file->version >= ARRAY_SIZE(plugin_of_version)))
		return error_set(err, 0, "%s: shmrun does not know version = %s", file->toml.path,
		                 version);
	file->plugin = plugin_of_version[file->version];
	return 0;
}

/*
 * Reads what `containerd config WHAT` prints. Returns 1; 0 if there is no containerd to ask; or -1
 * with its complaint. The caller frees file->toml.
 */
static int ask_containerd(const struct setup *setup, const char *what, struct containerd_file *file,
                          struct error *err)
{
	cleanup_free char *program = setup_engine_program(setup);
	cleanup_capture struct capture answer = { 0 };

	*file = (struct containerd_file){ .toml.path = "containerd's own configuration" };
	if (!program)
		return 0;

	int status = child_capture((char *[]){ program, "config", (char *)what, NULL },
	                           ANSWER_SECONDS, &answer, err);

	if (status > 0)
		error_set(err, 0, "containerd config %s: %s", what, capture_last_line(&answer));
	if (status != 0)
		return -1;
	file->toml.text = take_pointer(answer.output);
	return toml_file_check(&file->toml, err) < 0 || read_version(file, err) < 0
	               ? -1
	               : file->plugin != NULL;
}

/*
 * Gives each file its version. One with none has version 1, some of whose plugin settings
 * containerd 2 ignores. So if no such file has plugin settings yet, the config takes the installed
 * containerd's version, which is also what other tools write in their imports.
 */
static void settle_versions(struct containerd_config *config, uint64_t installed)
{
	struct containerd_file *first = config->files, *end = first + config->count;
	bool may_choose = installed || !toml_file_names(&first->toml, "", NULL);
	uint64_t newest = 0;

	for (const struct containerd_file *file = first; file < end; file++) {
		newest = MAX(newest, file->version);
		may_choose = may_choose &&
		             (file->version || !toml_file_names(&file->toml, "plugins", NULL));
	}
	config->lacks_version = may_choose && !first->version;
	if (config->lacks_version)
		first->version = installed ? installed : OLDEST_FULL_VERSION;
	newest = MAX(MAX(newest, first->version), 1);
	for (struct containerd_file *file = first; file < end; file++) {
		file->version = file->version ? file->version : newest;
		file->plugin = plugin_of_version[file->version];
	}
}

static int read_files(struct containerd_config *config, const struct containerd_file *defaults,
                      const struct stage *stage, struct error *err)
{
	cleanup_strv struct strv default_imports = { 0 };

	/* From containerd 2.2 on, a config that names no imports has some all the same. */
	if (defaults->plugin)
		toml_file_get(&defaults->toml, "", "imports", &default_imports);
	strv_add(&config->paths, CONTAINERD_CONFIG);
	if (containerd_add_imports(stage, &default_imports, &config->paths, err) < 0)
		return -1;
	config->files = must(calloc(config->paths.count, sizeof(*config->files)));
	strv_foreach(path, &config->paths) {
		struct containerd_file *file = &config->files[config->count++];

		if (stage_read_toml(stage, path, &file->toml, err) < 0 ||
		    read_version(file, err) < 0)
			return -1;
	}
	settle_versions(config, defaults->plugin ? defaults->version : 0);
	return 0;
}

int containerd_config_read(struct containerd_config *config, const struct setup *setup,
                           struct error *err)
{
	struct containerd_file defaults;

	/* If containerd does not answer, containerd_verify reports that after the edit. */
	ask_containerd(setup, "default", &defaults, DROP_ERROR);

	int result = read_files(config, &defaults, &setup->stage, err);

	toml_file_free(&defaults.toml);
	return result;
}

static int check_file(const struct containerd_file *file, struct error *err)
{
	cleanup_free char *heading = xstrndup(file->toml.text, strcspn(file->toml.text, "\n"));
	cleanup_strv struct strv disabled = { 0 };

	toml_file_get(&file->toml, "", "disabled_plugins", &disabled);
	strv_foreach(plugin, &disabled)
		if (text_matches(plugin, "cri *.v1.cri *.cri.v1.runtime"))
			return error_set(err, 0,
			                 "%s: disabled_plugins has \"%s\", so this containerd runs "
			                 "no pods; for Docker, run shmrun install docker",
			                 file->toml.path, plugin);
	if (text_matches(heading, "#*generated*do?not?edit*"))
		return error_set(
			err, 0,
			"%s says that it is generated; add the hook by hand to what generates it",
			file->toml.path);
	if (file->version == 1 && toml_file_names(&file->toml, plugin_of_version[2], NULL))
		return error_set(
			err, 0,
			"%s: containerd 1.x ignores its CRI settings unless its first line "
			"is version = 2; add that line",
			file->toml.path);
	return 0;
}

int containerd_config_check(const struct containerd_config *config, struct error *err)
{
	for (size_t i = 0; i < config->count; i++)
		if (check_file(&config->files[i], err) < 0)
			return -1;
	return 0;
}

int containerd_config_put(const struct containerd_config *config, struct stage *stage,
                          struct error *err)
{
	for (size_t i = 0; i < config->count; i++)
		if (stage_put_toml(stage, &config->files[i].toml, err) < 0)
			return -1;
	return 0;
}

void containerd_config_free(struct containerd_config *config)
{
	for (size_t i = 0; i < config->count; i++)
		toml_file_free(&config->files[i].toml);
	free(config->files);
	strv_free(&config->paths);
}

void containerd_file_runtimes(const struct containerd_file *file, struct strv *runtimes)
{
	cleanup_free char *table = text_new("%s/containerd/runtimes", file->plugin);
	cleanup_free char *legacy = text_new("%s/containerd/default_runtime", file->plugin);
	cleanup_free char *legacy_type = toml_file_string(&file->toml, legacy, "runtime_type");
	cleanup_strv struct strv names = { 0 };

	toml_file_names(&file->toml, table, &names);
	strv_foreach(name, &names)
		strv_take(runtimes, text_new("containerd/runtimes/%s", name));
	if (legacy_type && *legacy_type)
		strv_add(runtimes, "containerd/default_runtime");
}

char *containerd_file_own_binary(const struct containerd_file *file, const char *runtime)
{
	cleanup_free char *table = text_new("%s/%s/options", file->plugin, runtime);
	cleanup_free char *binary = toml_file_string(&file->toml, table, "BinaryName");

	return binary && text_equal(text_basename(binary), "shmrun-runtime") ? take_pointer(binary)
	                                                                     : NULL;
}

static bool spec_has_hook(const struct stage *stage, const char *path)
{
	cleanup_json struct json *spec =
		path && *path ? stage_read_json(stage, path, DROP_ERROR) : NULL;
	cleanup_strv struct strv found = { 0 };

	oci_hook_remove(spec, &found);
	return found.count > 0;
}

static int check_dump(const struct containerd_file *dump, const struct stage *stage,
                      struct error *err)
{
	cleanup_strv struct strv names = { 0 };

	containerd_file_runtimes(dump, &names);
	strv_foreach(name, &names) {
		cleanup_free char *table = text_new("%s/%s", dump->plugin, name);
		cleanup_free char *type = toml_file_string(&dump->toml, table, "runtime_type");
		cleanup_free char *spec = toml_file_string(&dump->toml, table, "base_runtime_spec");

		if (type && text_matches(type, CONTAINERD_NATIVE_TYPES) &&
		    !spec_has_hook(stage, spec))
			return error_set(
				err, 0,
				"containerd config dump shows the runtime %s without the hook; "
				"if " CONTAINERD_CONFIG
				" has no version, rewrite it for version = %s",
				text_basename(name), count_show(dump->version).text);
	}
	return 0;
}

int containerd_verify(const struct setup *setup, struct error *err)
{
	const struct stage on_disk = { .root = setup->stage.root };
	struct containerd_file dump;
	int result = ask_containerd(setup, "dump", &dump, err);

	if (result > 0)
		result = check_dump(&dump, &on_disk, err);
	toml_file_free(&dump.toml);
	return result;
}

static int review_binary(const struct setup *setup, const char *binary, const char *handler,
                         const char *runtime, struct error *err)
{
	cleanup_free char *real = stage_locate(&setup->stage, binary);
	cleanup_free char *found = *binary == '/' ? NULL : executable_beside_self(binary);

	if (access(found ? found : real, X_OK) < 0)
		return error_set(err, 0, "no pod of the runtime %s can start, for want of %s",
		                 handler, binary);
	if (text_matches(handler, "*nvidia*") && !text_matches(runtime, "*nvidia*"))
		return error_set(
			err, 0,
			"the runtime %s has shmrun-runtime as its BinaryName, which hands over to %s, "
			"so NVIDIA's runtime is bypassed and pods get no GPU",
			handler, runtime);
	return 0;
}

int containerd_review(const struct setup *setup, const char *runtime, struct error *err,
                      struct error *fix)
{
	const struct setup on_disk = { .target = setup->target, .stage.root = setup->stage.root };
	cleanup_containerd struct containerd_config config = { 0 };

	if (containerd_config_read(&config, &on_disk, err) < 0)
		return 0;
	for (const struct containerd_file *file = config.files; file < config.files + config.count;
	     file++) {
		cleanup_strv struct strv names = { 0 };

		containerd_file_runtimes(file, &names);
		strv_foreach(name, &names) {
			cleanup_free char *binary = containerd_file_own_binary(file, name);

			if (binary &&
			    review_binary(setup, binary, text_basename(name), runtime, err) < 0)
				return error_set(fix, 0,
				                 "in %s, give BinaryName its former value; then %s",
				                 file->toml.path, setup->target->restart);
		}
	}
	return 0;
}
