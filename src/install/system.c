#include "install/system.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "store/policy_files.h"
#include "sys/file.h"
#include "util/text.h"

#define LOCK_PATH RUN_DIRECTORY "/install.lock"

enum {
	LOCK_WAIT_SECONDS = 300
};

char *system_root(const char *given, struct error *err)
{
	const char *typed = given ? given : "/";
	cleanup_free char *directory = text_new("%s%s", typed, *typed ? "/" : "");
	char *root = realpath(directory, NULL);

	if (!root)
		error_set(err, errno, "--root %s", typed);
	else if (text_equal(root, "/"))
		*root = '\0';
	return root;
}

char *system_path(const char *root, const char *path)
{
	cleanup_free char *current = *path == '/' ? NULL : getcwd(NULL, 0);
	cleanup_free char *absolute = current ? text_new("%s/%s", current, path) : NULL;
	const char *whole = absolute ? absolute : path, *inside = text_after(whole, root);

	return xstrdup(inside && *inside == '/' ? inside : whole);
}

struct policy system_policy(const char *root, const char *path)
{
	return path ? policy_load(path) : policy_load_under(root);
}

int system_lock(const char *root, struct error *err)
{
	/* Rootless podman must be able to enter each directory that is made from here on. */
	umask(022);
	if (!*root && file_make_parents(LOCK_PATH, 0755, err) < 0)
		return -1;

	/* Any user could lock "/", and an image must be left with no file of ours. */
	const char *path = *root ? root : LOCK_PATH;
	int fd = open(path, O_RDONLY | O_CLOEXEC | (*root ? 0 : O_CREAT), 0600);

	if (fd < 0)
		return error_set(err, errno, "%s", path);
	if (file_lock(fd, LOCK_WAIT_SECONDS * 1000))
		return fd;
	error_set(err, errno, "cannot lock %s, which another install or uninstall may hold", path);
	close(fd);
	return -1;
}
