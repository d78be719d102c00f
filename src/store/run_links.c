#include "store/run_links.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#include "sys/file.h"
#include "util/text.h"

static const char *const suffixes[RUN_LINK_COUNT] = { "", ".runtime", ".policy" };

/* The caller frees it. */
static char *link_path(struct run_key key, enum run_link link)
{
	const char *own = getenv("XDG_RUNTIME_DIR");
	bool is_dockers = text_equal(key.id, RUN_KEY_DOCKER.id);
	cleanup_free char *name = text_new("%s@%s", key.id, key.root ? key.root : "");

	for (char *slash = name; (slash = strchr(slash, '/'));)
		*slash = ':';
	return text_new("%s/shmrun/%s%s", own && !is_dockers ? own : "/run", name, suffixes[link]);
}

int run_link_set(struct run_key key, enum run_link link, const char *target, struct error *err)
{
	cleanup_free char *path = link_path(key, link);

	if (symlink(target, path) == 0)
		return 0;
	unlink(path);
	if (file_make_parents(path, 0755, err) < 0)
		return -1;
	return symlink(target, path) < 0 ? error_set(err, errno, "cannot make %s", path) : 0;
}

/* A link may name a program to run, and sudo can leave root with a user's XDG_RUNTIME_DIR. */
static char *read_own_link(const char *path)
{
	cleanup_close int fd = open(path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	char target[PATH_MAX] = "";
	struct stat status;

	if (fstat(fd, &status) < 0 || status.st_uid != geteuid() ||
	    readlinkat(fd, "", target, sizeof(target) - 1) < 0)
		return NULL;
	return xstrdup(target);
}

char *run_link_get(struct run_key key, enum run_link link)
{
	cleanup_free char *path = link_path(key, link);

	return read_own_link(path);
}

char *run_link_find(const char *id, enum run_link link)
{
	cleanup_strv struct strv found = file_glob("/run/shmrun/%s@*%s", id, suffixes[link]);

	return *id && found.count ? read_own_link(found.items[0]) : NULL;
}

void run_links_remove(struct run_key key)
{
	for (enum run_link link = 0; link < RUN_LINK_COUNT; link++) {
		cleanup_free char *path = link_path(key, link);

		unlink(path);
	}
}
