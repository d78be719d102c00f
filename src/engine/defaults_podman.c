/* podman's defaults, from containers.conf. It has no daemon, so its limits are this process's. */
#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "engine/config_files.h"
#include "engine/defaults.h"
#include "engine/shm_owner.h"
#include "engine/ulimit.h"
#include "sys/file.h"
#include "util/text.h"
#include "util/toml.h"

#define PODMAN_NOFILE UINT64_C(1048576)

/* What the files say when they are read in one order. */
struct configuration {
	struct shm_state shm;
	bool remote;
	char runtime[256];
	struct strv ulimits, hooks_dirs;
};

static void read_setting(const struct toml *toml, const char *path, struct configuration *read)
{
	cleanup_strv struct strv values = { 0 };

	toml_values(toml, &values);

	const char *value = values.count ? values.items[0] : "";

	if (text_equal(toml->path, "containers/default_ulimits")) {
		cleanup_free char *list = xstrndup(toml->text + toml->value_start,
		                                   toml->value_end - toml->value_start);

		if (!text_matches(list, "*{*append*=*true*}*"))
			strv_free(&read->ulimits);
		strv_add_all(&read->ulimits, values.items);
	} else if (text_equal(toml->path, "containers/shm_size")) {
		if (size_parse(value, &read->shm.size) && !read->shm.size)
			read->shm.size = UNLIMITED;
	} else if (text_equal(toml->path, "containers/ipcns")) {
		shm_state_set_owner(&read->shm, shm_owner_of_ipc(value), "ipcns = %s in %s", value,
		                    path);
	} else if (text_equal(toml->path, "engine/hooks_dir")) {
		strv_free(&read->hooks_dirs);
		strv_add_all(&read->hooks_dirs, values.items);
	} else if (text_equal(toml->path, "engine/remote")) {
		read->remote = text_equal(value, "true");
	} else if (text_equal(toml->path, "engine/runtime")) {
		TEXT_SET(read->runtime, "%s", value);
	}
}

static void read_file(const char *path, struct configuration *read, struct request *request)
{
	struct error err;
	cleanup_free char *text = file_read(path, MIB, NULL, &err);
	struct toml toml = { .text = text };
	int found = 0;

	while (text && (found = toml_next(&toml, &err)) > 0)
		if (!toml.is_header)
			read_setting(&toml, path, read);
	if (found < 0)
		error_wrap(&err, "%s", path);
	if (found < 0 || (!text && err.code != ENOENT))
		defaults_note_unread(request, &err);
}

static bool same_lists(const struct strv *a, const struct strv *b)
{
	for (size_t i = 0; i < a->count && a->count == b->count; i++)
		if (!text_equal(a->items[i], b->items[i]))
			return false;
	return a->count == b->count;
}

/* The flag replaces the directories that the files name. */
static bool runs_hook(const struct strv *globals, const struct strv *configured)
{
	cleanup_strv struct strv directories = { 0 };

	strv_foreach(flag, globals)
		if (text_after(flag, "hooks-dir="))
			strv_add(&directories, text_after(flag, "hooks-dir="));
	strv_foreach(directory, directories.count ? &directories : configured) {
		cleanup_free char *path = text_new("%s/shmrun.json", directory);

		if (access(path, R_OK) == 0)
			return true;
	}
	return false;
}

/* Asking podman for its version is slow, so this takes values that are safe under every order. */
static void merge(struct configuration *read, bool is_first, struct request *request,
                  struct defaults *defaults)
{
	uint64_t size = is_first ? read->shm.size : MAX(read->shm.size, request->shm.size);

	if (is_first || request->shm.owner == OWNER_ENGINE)
		request->shm = read->shm;
	request->shm.size = size;
	request->host.remote = request->host.remote || read->remote;
	if (*read->runtime && !defaults->runtime)
		defaults->runtime = xstrdup(read->runtime);
	if (is_first)
		strv_add_all(&defaults->podman_ulimits, read->ulimits.items);
	else if (!same_lists(&read->ulimits, &defaults->podman_ulimits))
		defaults_leave_limits(
			request,
			"podman's releases read different default_ulimits here; use --ulimit");
}

void defaults_read_containers_conf(const struct strv *globals, bool rootless,
                                   struct request *request, struct defaults *defaults)
{
	struct strv paths[PODMAN_ORDER_COUNT] = { 0 };

	podman_list_files(&(struct podman_reader){ THIS_SYSTEM, rootless, globals }, paths);
	for (enum podman_order order = 0; order < PODMAN_ORDER_COUNT; order++) {
		struct configuration read = { .shm.owner = OWNER_ENGINE,
			                      .shm.size = SHM_DEFAULT_PODMAN };

		if (order > 0 && same_lists(&paths[order], &paths[order - 1]))
			continue;
		strv_foreach(path, &paths[order])
			read_file(path, &read, request);
		merge(&read, order == 0, request, defaults);
		defaults->has_hook =
			(order == 0 || defaults->has_hook) && runs_hook(globals, &read.hooks_dirs);
		strv_free(&read.ulimits);
		strv_free(&read.hooks_dirs);
	}
	for (enum podman_order order = 0; order < PODMAN_ORDER_COUNT; order++)
		strv_free(&paths[order]);
}

static bool asks_for_remote(const struct command *command)
{
	static const char *const flags[] = { "url", "connection", "context", "host" };
	bool remote = flag_is_on(&command->globals, "remote") ||
	              flag_is_on(&command->flags, "remote") || getenv("CONTAINER_HOST") ||
	              getenv("CONTAINER_CONNECTION") ||
	              text_matches(command->words[0], "*podman-remote*");

	for (size_t i = 0; i < ARRAY_SIZE(flags); i++)
		remote |= strv_value(&command->globals, flags[i]) ||
		          strv_value(&command->flags, flags[i]);
	return remote;
}

void defaults_of_podman(const struct command *command, struct request *request,
                        struct defaults *defaults)
{
	struct limit_state *nofile = &request->limits[LIMIT_NOFILE];

	defaults_read_containers_conf(&command->globals, geteuid() != 0, request, defaults);
	if (request->host.remote || asks_for_remote(command)) {
		defaults_set_remote(request);
		return;
	}
	request->rootless = geteuid() != 0;
	defaults_inherit_limits(request, 0);
	nofile->soft = nofile->hard = MIN(PODMAN_NOFILE, nofile->grantable);
	strv_foreach(entry, &defaults->podman_ulimits)
		for (enum limit i = 0; i < LIMIT_COUNT; i++)
			ulimit_parse(entry, i, &request->limits[i]);
}
