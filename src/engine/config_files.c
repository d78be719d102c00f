#include "engine/config_files.h"

#include <string.h>

#include "engine/daemon.h"
#include "util/text.h"

enum {
	IMPORTS_MOST = 256
};

/* Returns the user's own directory of configs, which the caller frees. */
static char *users_directory(void)
{
	const char *config = getenv("XDG_CONFIG_HOME"), *home = getenv("HOME");

	return config && *config ? text_new("%s", config)
	                         : text_new("%s/.config", home ? home : "");
}

char *docker_config_path(pid_t pid, bool rootless)
{
	cleanup_free char *given = daemon_flag(pid, "config-file");
	cleanup_free char *link = text_new("/proc/%d/cwd", pid), *users = users_directory();

	if (!given)
		return rootless ? text_new("%s/docker/daemon.json", users)
		                : text_new(DOCKER_CONFIG);
	if (*given == '/')
		return take_pointer(given);

	cleanup_free char *directory = realpath(link, NULL);

	return text_new("%s/%s", directory ? directory : link, given);
}

/* Adds the files that an import names, but for those whose real paths are in seen. */
static void add_import(const struct stage *system, const char *import, const char *importer,
                       struct strv *paths, struct strv *seen)
{
	cleanup_free char *directory =
		xstrndup(importer, (size_t)(text_basename(importer) - importer));
	cleanup_free char *literal = text_escape_glob(*import == '/' ? "" : directory);
	cleanup_free char *pattern = text_new("%s%s", literal, import);
	cleanup_strv struct strv found = { 0 };

	stage_glob(system, pattern, &found);
	strv_foreach(path, &found) {
		cleanup_free char *real = stage_locate(system, path);

		if (!strv_has(seen, real)) {
			strv_add(seen, real);
			strv_add(paths, path);
		}
	}
}

int containerd_add_imports(const struct stage *system, const struct strv *default_imports,
                           struct strv *paths, struct error *err)
{
	cleanup_strv struct strv seen = { 0 };

	strv_take(&seen, stage_locate(system, paths->items[0]));
	for (size_t i = 0; i < paths->count; i++) {
		cleanup_toml struct toml_file file = { 0 };
		cleanup_strv struct strv imports = { 0 };

		if (i == IMPORTS_MOST)
			return error_set(err, 0, "%s: more than %d imports, the limit",
			                 paths->items[0], IMPORTS_MOST);
		if (stage_read_toml(system, paths->items[i], &file, err) < 0)
			return -1;
		if (!toml_file_get(&file, "", "imports", &imports) && i == 0)
			strv_add_all(&imports, default_imports->items);
		strv_foreach(import, &imports)
			add_import(system, import, file.path, paths, &seen);
	}
	return 0;
}

void crio_list_files(const struct stage *system, const char *directory, struct strv *paths)
{
	cleanup_free char *literal = text_escape_glob(directory);
	cleanup_free char *pattern = text_new("%s/{crio.conf,crio.conf.d/*}", literal);

	stage_glob(system, pattern, paths);
}

/* The directories in which podman looks, in rising order of precedence. */
enum place {
	PLACE_VENDOR,
	PLACE_SYSTEM,
	PLACE_USER,
	PLACE_COUNT
};

enum {
	IN_4 = 1 << PODMAN_ORDER_4,
	IN_5 = 1 << PODMAN_ORDER_5,
	IN_6 = 1 << PODMAN_ORDER_6,
	FOR_ROOT = 1 << PODMAN_ORDER_COUNT,
	FOR_USERS = FOR_ROOT << 1,
	FOR_ALL = FOR_ROOT | FOR_USERS
};

/* For each place, which users' podman of which releases reads it. '@' stands for the user's id. */
static const struct source {
	const char *name, *files;
	unsigned readers[PLACE_COUNT];
} sources[] = {
	{ "containers.conf",
	  "",
	  { FOR_ALL | IN_4 | IN_5 | IN_6, FOR_ALL | IN_4 | IN_5 | IN_6,
	    FOR_ALL | IN_4 | IN_5 | IN_6 } },
	{ "containers.conf.d",
	  "/*.conf",
	  { FOR_ALL | IN_6, FOR_ALL | IN_4 | IN_5 | IN_6, FOR_ALL | IN_4 | IN_5 | IN_6 } },
	{ "containers.rootful.conf.d", "/*.conf", { FOR_ROOT | IN_6, FOR_ROOT | IN_6 } },
	{ "containers.rootless.conf", "", { 0, FOR_USERS | IN_5 } },
	{ "containers.rootless.conf.d", "/*.conf", { FOR_USERS | IN_6, FOR_USERS | IN_5 | IN_6 } },
	{ "containers.rootless.conf.d",
	  "/@/*.conf",
	  { FOR_USERS | IN_6, FOR_USERS | IN_5 | IN_6 } },
};

/* The caller frees it. */
static char *directory_of(enum place place)
{
	cleanup_free char *users = users_directory();
	const char *parents[PLACE_COUNT] = { "/usr/share", "/etc", users };

	return text_new("%s/containers", parents[place]);
}

static void find_files(const struct stage *system, const char *directory,
                       const struct source *source, struct strv *found)
{
	cleanup_free char *literal = text_escape_glob(directory);
	const char *after_id = text_after(source->files, "/@");
	cleanup_free char *pattern =
		after_id ? text_new("%s/%s/%u%s", literal, source->name, geteuid(), after_id)
			 : text_new("%s/%s%s", literal, source->name, source->files);

	stage_glob(system, pattern, found);
}

/* The main file stays first and the drop-ins in name order. Each replaces one of its name. */
static void add_by_name(struct strv *paths, const char *path, bool is_main)
{
	size_t at = 0;

	while (!is_main && at < paths->count &&
	       (!strstr(paths->items[at], ".conf.d/") ||
	        strcmp(text_basename(paths->items[at]), text_basename(path)) < 0))
		at++;
	if (at < paths->count && text_equal(text_basename(paths->items[at]), text_basename(path))) {
		free(paths->items[at]);
		paths->items[at] = xstrdup(path);
		return;
	}
	strv_add(paths, path);

	char *added = paths->items[paths->count - 1];

	memmove(paths->items + at + 1, paths->items + at, (paths->count - 1 - at) * sizeof(added));
	paths->items[at] = added;
}

static void list_place(const struct podman_reader *reader, enum place place,
                       struct strv paths[PODMAN_ORDER_COUNT])
{
	cleanup_free char *directory = directory_of(place);
	const bool rootless = reader->rootless;

	for (const struct source *source = sources; source < sources + ARRAY_SIZE(sources);
	     source++) {
		unsigned readers = source->readers[place];
		cleanup_strv struct strv found = { 0 };

		if (readers & (rootless ? FOR_USERS : FOR_ROOT))
			find_files(reader->system, directory, source, &found);
		strv_foreach(path, &found) {
			if ((readers & IN_4) && (rootless || place != PLACE_USER))
				strv_add(&paths[PODMAN_ORDER_4], path);
			if (readers & IN_5)
				strv_add(&paths[PODMAN_ORDER_5], path);
			if (readers & IN_6)
				add_by_name(&paths[PODMAN_ORDER_6], path, !*source->files);
		}
	}
}

/* Returns the module's path, which the caller frees. */
static char *find_module(const char *name)
{
	for (enum place place = PLACE_COUNT; *name != '/' && place-- > 0;) {
		cleanup_free char *directory = directory_of(place);
		cleanup_free char *path =
			text_new("%s/containers.conf.modules/%s", directory, name);

		if (access(path, F_OK) == 0)
			return take_pointer(path);
	}
	return xstrdup(name);
}

void podman_list_files(const struct podman_reader *reader, struct strv paths[PODMAN_ORDER_COUNT])
{
	const char *only = getenv("CONTAINERS_CONF"), *last = getenv("CONTAINERS_CONF_OVERRIDE");
	cleanup_strv struct strv more = { 0 }, modules = { 0 };

	if (!reader->globals) {
		list_place(reader, PLACE_VENDOR, paths);
		list_place(reader, PLACE_SYSTEM, paths);
		return;
	}
	if (only && *only)
		strv_add(&more, only);
	else
		for (enum place place = 0; place < PLACE_COUNT; place++)
			list_place(reader, place, paths);
	strv_foreach(flag, reader->globals)
		if (text_after(flag, "module="))
			strv_split(&modules, text_after(flag, "module="), ",");
	strv_foreach(module, &modules)
		strv_take(&more, find_module(module));
	if (last && *last)
		strv_add(&more, last);
	for (enum podman_order order = 0; order < PODMAN_ORDER_COUNT; order++)
		strv_add_all(&paths[order], more.items);
}
