/*
 * Registers the hook with podman or CRI-O, in a hooks directory that only that engine reads.
 *
 * Their usual directories are shared. CRI-O would run podman's hook too, which trusts no namespace
 * and so applies no namespace's cap; and naming one could wake a precreate hook, which stops CRI-O.
 */
#include <sys/stat.h>

#include "engine/config_files.h"
#include "engine/daemon.h"
#include "install/oci_hook.h"
#include "util/text.h"
#include "util/toml_edit.h"

#define KEY "hooks_dir"
#define DEFAULT_DIRECTORY "/usr/share/containers/oci/hooks.d"

static const struct layout {
	const char *name;
	const char *table, *header;
	const char *drop_in; /* first in name order, so that any that an admin adds wins over it */
	const char *directory;
} layouts[] = {
	{ "podman", "engine", "[engine]", "/etc/containers/containers.conf.d/00-shmrun.conf",
	  "/etc/containers/shmrun/hooks.d" },
	{ "cri-o", "crio/runtime", "[crio.runtime]", CRIO_DIRECTORY "/crio.conf.d/00-shmrun.conf",
	  CRIO_DIRECTORY "/shmrun/hooks.d" },
};

/*
 * The lists of files that the engine may read; in each, the last file to set the key wins. CRI-O
 * has one. podman has one for each of its orders, as root and as another user.
 */
struct readings {
	struct strv paths[2 * PODMAN_ORDER_COUNT];
	size_t count;
};

#define cleanup_readings __attribute__((cleanup(readings_free)))

static void readings_free(struct readings *readings)
{
	while (readings->count)
		strv_free(&readings->paths[--readings->count]);
}

static void readings_add_podman(struct readings *readings, const struct podman_reader *reader)
{
	podman_list_files(reader, &readings->paths[readings->count]);
	readings->count += PODMAN_ORDER_COUNT;
}

static struct readings readings_of(const struct setup *setup)
{
	struct readings readings = { 0 };

	if (text_equal(setup->target->name, "cri-o")) {
		crio_list_files(&setup->stage, CRIO_DIRECTORY, &readings.paths[readings.count++]);
	} else {
		readings_add_podman(&readings,
		                    &(struct podman_reader){ &setup->stage, .rootless = false });
		readings_add_podman(&readings,
		                    &(struct podman_reader){ &setup->stage, .rootless = true });
	}
	return readings;
}

void hooks_dir_list_configs(const struct setup *setup, struct strv *paths)
{
	cleanup_readings struct readings readings = readings_of(setup);

	for (size_t i = 0; i < readings.count; i++)
		strv_foreach(path, &readings.paths[i])
			if (!strv_has(paths, path))
				strv_add(paths, path);
}

static const struct layout *layout_of(const struct setup *setup)
{
	const struct layout *layout = layouts;

	while (!text_equal(layout->name, setup->target->name))
		layout++;
	return layout;
}

static char *hook_path(const struct layout *layout)
{
	return text_new("%s/shmrun.json", layout->directory);
}

static struct json *hook_file(const struct setup *setup)
{
	struct json *file = json_add(NULL, NULL, JSON_OBJECT);

	json_add_string(file, "version", "1.0.0");
	oci_hook_fill(json_add(file, "hook", JSON_OBJECT), setup);
	json_add_bool(json_add(file, "when", JSON_OBJECT), "always", true);
	json_add_string(json_add(file, "stages", JSON_ARRAY), NULL, HOOK_STAGE);
	return file;
}

/* Adds the directories in effect. Reads the file that sets them into setter, if one does. */
static int read_setting(const struct setup *setup, const struct strv *paths, const char *skipped,
                        struct toml_file *setter, struct strv *directories, struct error *err)
{
	for (size_t i = paths->count; i-- > 0;) {
		if (text_equal(paths->items[i], skipped))
			continue;
		if (stage_read_toml(&setup->stage, paths->items[i], setter, err) < 0)
			return -1;
		if (toml_file_get(setter, layout_of(setup)->table, KEY, directories))
			return 0;
		free(take_pointer(setter->text));
	}
	strv_add(directories, DEFAULT_DIRECTORY);
	return 0;
}

/* Adds shmrun's hooks to programs. Returns a file of them that install did not write, or NULL. */
static char *find_hooks(const struct setup *setup, const struct strv *directories,
                        struct strv *programs)
{
	cleanup_free char *own = hook_path(layout_of(setup));
	cleanup_strv struct strv paths = { 0 };
	const char *other = NULL;

	strv_foreach(directory, directories) {
		cleanup_free char *pattern = text_new("%s/*.json", directory);

		stage_glob(&setup->stage, pattern, &paths);
	}
	strv_foreach(path, &paths) {
		cleanup_json struct json *file = stage_read_json(&setup->stage, path, DROP_ERROR);
		const char *program = oci_hook_program(json_get(file, "hook"));

		if (program && !strv_has(programs, program))
			strv_add(programs, program);
		if (program && !text_equal(path, own))
			other = path;
	}
	return other ? text_new("%s", other) : NULL;
}

static int put_drop_in(struct setup *setup, const struct strv *directories, struct error *err)
{
	const struct layout *layout = layout_of(setup);
	cleanup_free char *text = NULL;
	size_t length;
	FILE *out = must(open_memstream(&text, &length));

	fprintf(out,
	        "# Written by shmrun install %s. Run that again after setting " KEY " elsewhere.\n"
	        "%s\n" KEY " = [\"%s\"",
	        layout->name, layout->header, layout->directory);
	strv_foreach(directory, directories)
		fprintf(out, ", \"%s\"", directory);
	fputs("]\n", out);
	fclose(out);
	return stage_put(&setup->stage, layout->drop_in, must(text), err);
}

/* Returns 1 if these files need the drop-in, with the directories; 0 if they do not; or -1. */
static int add_to_reading(struct setup *setup, const struct strv *paths, struct strv *directories,
                          struct error *err)
{
	const struct layout *layout = layout_of(setup);
	cleanup_strv struct strv programs = { 0 };
	cleanup_toml struct toml_file setter = { 0 };

	if (read_setting(setup, paths, layout->drop_in, &setter, directories, err) < 0)
		return -1;

	cleanup_free char *other = find_hooks(setup, directories, &programs);

	if (other)
		return error_set(err, 0, "%s runs shmrun already; delete it first", other);
	/* Files under /usr are the distribution's, and are not edited. */
	if (setter.text && text_matches(setter.path, "/usr/*.conf.d/*"))
		return error_set(
			err, 0,
			"%s sets " KEY
			", and would override shmrun's; copy it to /etc/containers/containers.conf.d",
			setter.path);
	if (!setter.text || text_after(setter.path, "/usr/"))
		return 1;
	if (toml_file_add_item(&setter, layout->table, KEY, layout->directory, err) < 0)
		return -1;
	return stage_put_toml(&setup->stage, &setter, err);
}

int hooks_dir_add(struct setup *setup, struct error *err)
{
	const struct layout *layout = layout_of(setup);
	cleanup_readings struct readings readings = readings_of(setup);
	cleanup_json struct json *hook = hook_file(setup);
	cleanup_free char *path = hook_path(layout);
	bool has_drop_in = false;

	if (stage_put_json(&setup->stage, path, hook, err) < 0)
		return -1;
	for (size_t i = 0; i < readings.count; i++) {
		cleanup_strv struct strv directories = { 0 };
		int needs_drop_in = add_to_reading(setup, &readings.paths[i], &directories, err);

		if (needs_drop_in < 0 ||
		    (needs_drop_in && !has_drop_in && put_drop_in(setup, &directories, err) < 0))
			return -1;
		has_drop_in |= needs_drop_in;
	}
	return has_drop_in ? 0 : stage_put(&setup->stage, layout->drop_in, NULL, err);
}

static int remove_from_config(struct setup *setup, const char *path, struct error *err)
{
	const struct layout *layout = layout_of(setup);
	cleanup_toml struct toml_file file = { 0 };

	if (text_equal(path, layout->drop_in))
		return stage_put(&setup->stage, path, NULL, err);
	if (stage_read_toml(&setup->stage, path, &file, err) < 0)
		return -1;
	toml_file_remove_item(&file, layout->table, KEY, layout->directory);
	return stage_put_toml(&setup->stage, &file, err);
}

int hooks_dir_remove(struct setup *setup, struct error *err)
{
	cleanup_readings struct readings readings = readings_of(setup);
	cleanup_strv struct strv paths = { 0 }, directories = { 0 };
	cleanup_free char *own = hook_path(layout_of(setup));

	for (size_t i = 0; i < readings.count; i++) {
		cleanup_toml struct toml_file setter = { 0 };

		if (read_setting(setup, &readings.paths[i], NULL, &setter, &directories, err) < 0)
			return -1;
	}
	setup->by_hand = find_hooks(setup, &directories, &setup->found);
	if (setup->by_hand)
		setup_note(setup, "%s still runs shmrun; install did not write it, so it is kept.",
		           setup->by_hand);
	hooks_dir_list_configs(setup, &paths);
	strv_foreach(path, &paths)
		if (remove_from_config(setup, path, err) < 0)
			return -1;
	return stage_put(&setup->stage, own, NULL, err);
}

/* Fails if a file of this user's own, which install does not edit, leaves the hook out. */
static int review_users_files(const struct setup *setup, struct error *err)
{
	cleanup_readings struct readings readings = { 0 };
	cleanup_strv struct strv systems = { 0 };

	hooks_dir_list_configs(setup, &systems);
	readings_add_podman(&readings, &(struct podman_reader){ &setup->stage, geteuid() != 0,
	                                                        &(struct strv){ 0 } });
	for (size_t i = 0; i < readings.count; i++) {
		cleanup_strv struct strv directories = { 0 }, programs = { 0 };
		cleanup_toml struct toml_file setter = { 0 };

		/* podman itself reports a file that is broken. */
		if (read_setting(setup, &readings.paths[i], NULL, &setter, &directories,
		                 DROP_ERROR) < 0 ||
		    !setter.text || strv_has(&systems, setter.path))
			continue;
		free(find_hooks(setup, &directories, &programs));
		if (!programs.count)
			return error_set(err, 0,
			                 "registered, but " KEY " in %s leaves the hook out",
			                 setter.path);
	}
	return 0;
}

int podman_review(const struct setup *setup, const char *runtime, struct error *err,
                  struct error *fix)
{
	const struct setup on_disk = { .target = setup->target, .stage.root = "" };
	const struct layout *layout = layout_of(setup);
	cleanup_free char *own = hook_path(layout);
	struct stat status;

	(void)runtime;
	if (*setup->stage.root || stat(own, &status) < 0)
		return 0;
	if (review_users_files(&on_disk, err) < 0)
		return error_set(fix, 0, "add \"%s\" to that list", layout->directory);

	pid_t service = daemon_find_podman_service();

	if (!service || !setup_started_before(service, status.st_mtim))
		return 0;
	error_set(fix, 0, "restart it, as with: systemctl [--user] restart podman.service");
	return error_set(err, 0,
	                 "registered, but podman's service (pid %d) has not been restarted since",
	                 service);
}
