#include "sys/executable.h"

#include <libgen.h>
#include <string.h>
#include <sys/stat.h>

#include "util/text.h"

#define SYSTEM_PATH "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

char *executable_beside_self(const char *name)
{
	cleanup_free char *self = realpath("/proc/self/exe", NULL);

	return text_new("%s/%s", self ? dirname(self) : BINDIR, name);
}

static bool is_other_program(const char *path)
{
	struct stat file, self;

	if (stat(path, &file) < 0 || !S_ISREG(file.st_mode) || access(path, X_OK) < 0)
		return false;
	if (stat("/proc/self/exe", &self) == 0 && self.st_dev == file.st_dev &&
	    self.st_ino == file.st_ino)
		return false;

	cleanup_free char *real = realpath(path, NULL);

	return real && !text_in_list(text_basename(real), "shmrun shmrun-runtime");
}

static char *find_in(const char *name, const char *directories)
{
	cleanup_free char *copy = xstrdup(directories);
	char *rest = copy;

	for (const char *directory; (directory = strsep(&rest, ":"));) {
		cleanup_free char *path = text_new("%s/%s", *directory ? directory : ".", name);

		if (is_other_program(path))
			return take_pointer(path);
	}
	return NULL;
}

char *executable_find(const char *name, enum search search)
{
	const char *directories = getenv("PATH");

	if (strchr(name, '/'))
		return is_other_program(name) ? xstrdup(name) : NULL;

	char *path = directories && *directories ? find_in(name, directories) : NULL;

	if (!path && (!directories || search == SEARCH_PATH_AND_SYSTEM))
		path = find_in(name, SYSTEM_PATH);
	return path;
}
