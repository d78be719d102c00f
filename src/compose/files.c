#include "compose/files.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "compose/override.h"
#include "sys/file.h"
#include "util/hash.h"
#include "util/size.h"
#include "util/text.h"

#define RECORD_KIND "compose"

static const char *const base_names[] = { "compose.yaml", "compose.yml", "docker-compose.yml",
	                                  "docker-compose.yaml", NULL };
static const char *const override_names[] = { "compose.override.yml", "compose.override.yaml",
	                                      "docker-compose.override.yml",
	                                      "docker-compose.override.yaml", NULL };

static bool add_first(const char *directory, const char *const *names, struct strv *flags)
{
	for (; *names; names++) {
		cleanup_free char *path = text_new("%s/%s", directory, *names);

		if (access(path, F_OK) == 0) {
			strv_add_all(flags, (char *[]){ "-f", path, NULL });
			return true;
		}
	}
	return false;
}

/* Adds the files of COMPOSE_FILE, which the project's .env may set too. Returns whether any. */
static bool add_from_variable(const char *env_file, struct strv *flags)
{
	cleanup_free char *text = file_read(env_file, MIB, NULL, DROP_ERROR);
	cleanup_strv struct strv lines = { 0 }, files = { 0 };
	const char *list = getenv("COMPOSE_FILE"), *separator = getenv("COMPOSE_PATH_SEPARATOR");
	cleanup_free char *separators = text_new("\"'%s", separator ? separator : ":");

	strv_split(&lines, text ? text : "", "\r\n");
	if (!list)
		list = strv_value(&lines, "COMPOSE_FILE");
	strv_split(&files, list ? list : "", separators);
	strv_foreach(file, &files)
		strv_add_all(flags, (char *[]){ "-f", file, NULL });
	return files.count > 0;
}

void compose_files_discover(const struct compose_call *call, struct strv *flags)
{
	const char *start = compose_call_directory(call);
	const char *env_file = strv_value(&call->command.globals, "env-file");
	cleanup_free char *directory = realpath(start ? start : ".", NULL);
	cleanup_free char *dot_env = text_new("%s/.env", start ? start : ".");

	if (add_from_variable(env_file ? env_file : dot_env, flags) || !directory)
		return;
	while (!add_first(directory, base_names, flags)) {
		char *slash = strrchr(directory, '/');

		if (!slash)
			return;
		*slash = '\0';
	}
	add_first(directory, override_names, flags);
}

/* Returns a descriptor that the programs run from here inherit, or -1. */
static int memory_file(const char *text, size_t length, struct error *err)
{
	int fd = memfd_create("compose", 0);

	if (fd >= 0 && pwrite(fd, text, length, 0) == (ssize_t)length)
		return fd;
	error_set(err, errno, "cannot hold a file in memory");
	if (fd >= 0)
		close(fd);
	return -1;
}

/* Returns the descriptor of this process's that path names, or -1. */
static int descriptor_of(const char *path)
{
	const char *number = text_after(path, "/dev/fd/");
	uint64_t fd;

	if (text_in_list(path, "- /dev/stdin"))
		return STDIN_FILENO;
	if (!number)
		number = text_after(path, "/proc/self/fd/");
	return count_parse(number, &fd) && fd <= INT32_MAX ? (int)fd : -1;
}

static int buffer_file(const char *path, int *input, struct error *err)
{
	int fd = descriptor_of(path);
	struct stat status;
	size_t length;

	if (fd < 0 && stat(path, &status) == 0 && S_ISFIFO(status.st_mode))
		return error_set(err, 0, "%s can be read only once; name a plain file", path);
	if (fd < 0 || (fd == STDIN_FILENO && *input >= 0))
		return 0;

	cleanup_free char *text = file_read_descriptor(fd, INT32_MAX, &length, err);
	int copy = text ? memory_file(text, length, err) : -1;

	if (copy < 0)
		return error_wrap(err, "%s", path);
	dup2(copy, fd);
	if (fd == STDIN_FILENO)
		*input = copy;
	else
		close(copy);
	return 0;
}

int compose_files_buffer(const struct compose_call *call, int *input, struct error *err)
{
	strv_foreach(flag, &call->command.globals)
		if (text_matches(flag, "f=* file=* env-file=*") &&
		    buffer_file(strchr(flag, '=') + 1, input, err) < 0)
			return -1;
	return 0;
}

char *compose_files_in_cache(const char *kind, const char *key, struct error *err)
{
	const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
	bool has_cache = cache && *cache;

	if (!has_cache && !home) {
		error_set(err, 0, "neither HOME nor XDG_CACHE_HOME is set");
		return NULL;
	}

	cleanup_free char *path = text_new("%s%s/shmrun/%s-%s.json", has_cache ? cache : home,
	                                   has_cache ? "" : "/.cache", kind, hash_of(key).text);

	return file_make_parents(path, 0700, err) < 0 ? NULL : take_pointer(path);
}

/* Named by its content, so that two commands at once never swap their plans. */
char *compose_files_save(const struct json *override, struct error *err)
{
	cleanup_free char *text = json_format(override, JSON_INDENTED);
	cleanup_free char *path = compose_files_in_cache(
		override_is_labelled(override) ? "override" : RECORD_KIND, text, err);

	if (!path || file_replace(path, text, 0600, FILE_VOLATILE, err) < 0)
		return NULL;
	return take_pointer(path);
}

char *compose_files_hold(const struct json *override, struct error *err)
{
	cleanup_free char *text = json_format(override, JSON_INDENTED);
	int fd = memory_file(text, strlen(text), err);

	return fd < 0 ? NULL : text_new("/dev/fd/%d", fd);
}

bool compose_files_is_record(const char *path)
{
	return text_matches(path, "*/shmrun/" RECORD_KIND "-????????????????.json");
}
