#include "exec/preload/names.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>

#include "exec/preload/library.h"
#include "util/cleanup.h"

/* About 5 s in all. The holder may be stopped, or be a program with its own use for that lock. */
enum {
	LOCK_ATTEMPTS = 1000,
	LOCK_PAUSE_STEP_US = 10
};

bool name_find(struct path *path, const char *prefix, const char *name)
{
	name += strspn(name, "/");
	return library_directory() && *name && !strchr(name, '/') && strcmp(name, ".") != 0 &&
	       strcmp(name, "..") != 0 && strlen(prefix) + strlen(name) <= NAME_MAX &&
	       *path_set(path, REAL_SHM "/%s%s", prefix, name);
}

bool name_rehouse(struct path *path)
{
	struct stat status;

	if (access(REAL_SHM, W_OK) == 0 || kernel_stat(AT_FDCWD, path->text, &status) == 0 ||
	    !library_make_directory())
		return false;

	const struct path before = *path;

	return *path_set(path, "%s%s", library_directory(), strrchr(before.text, '/'));
}

bool name_is_of_file(const char *target)
{
	const char *outer = strstr(target, "/" SPILL_PREFIX);
	const char *file = outer ? strrchr(outer, '/') + 1 : "";

	return *file && !file[strspn(file, "0123456789.")];
}

bool name_is_spilled(const char *path, struct path *target)
{
	return path_read_link(target, AT_FDCWD, path) && name_is_of_file(target->text);
}

bool name_is_in_shm(const struct stat *name)
{
	struct stat shm;

	return kernel_stat(AT_FDCWD, REAL_SHM "/", &shm) == 0 && shm.st_dev == name->st_dev;
}

/* Any user can put a link in /dev/shm. One from a stranger may lead only to that stranger's file.
 */
static bool may_follow(const struct stat *link, const struct stat *file)
{
	return S_ISREG(file->st_mode) &&
	       (link->st_uid == file->st_uid || link->st_uid == geteuid() || link->st_uid == 0);
}

int name_open_spilled(const char *path, int flags)
{
	struct path target;
	struct stat link, file;

	if (kernel_stat(AT_FDCWD, path, &link) < 0)
		return -1;
	if (!S_ISLNK(link.st_mode) || !name_is_spilled(path, &target)) {
		errno = S_ISLNK(link.st_mode) && *target.text ? ELOOP : ENOENT;
		return -1;
	}

	int fd =
		open(target.text, (flags & ~(O_CREAT | O_EXCL | O_TRUNC)) | O_NOFOLLOW | O_CLOEXEC);

	if (fd >= 0 && (kernel_stat(fd, "", &file) < 0 || !may_follow(&link, &file))) {
		close_descriptor(&fd);
		errno = ELOOP;
	}
	if (fd >= 0 && (flags & O_TRUNC))
		HIDDEN(ftruncate)(fd, 0);
	return fd;
}

bool name_remove_if_stale(const char *path)
{
	cleanup_unlock int lock = names_lock();
	struct path target;

	return !name_is_spilled(path, &target) || access(target.text, F_OK) == 0 ||
	       unlink(path) == 0;
}

bool name_find_file(int fd, const char *path, struct path *target)
{
	struct stat link, file;

	return path_read_link(target, fd, path) && name_is_of_file(target->text) &&
	       kernel_stat(fd, path, &link) == 0 && link.st_nlink == 1 && name_is_in_shm(&link) &&
	       kernel_stat(AT_FDCWD, target->text, &file) == 0 && may_follow(&link, &file);
}

int name_remove(struct path *path, const char *name, int (*remove_real)(const char *))
{
	struct path target;
	const bool has_file = name_find_file(AT_FDCWD, path->text, &target);

	if (name_rehouse(path))
		return unlink(path->text);
	if (remove_real(name) < 0)
		return -1;
	if (has_file)
		unlink(target.text);
	return 0;
}

int names_lock(void)
{
	int fd = open(REAL_SHM, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	for (unsigned attempt = 0; attempt < LOCK_ATTEMPTS; attempt++) {
		if (flock(fd, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
			break;
		usleep(attempt * LOCK_PAUSE_STEP_US);
	}
	return fd;
}

/* Closing would not be enough: another thread may have forked. */
void names_unlock(int *lock)
{
	const int code = errno;

	if (*lock >= 0)
		flock(*lock, LOCK_UN);
	close_descriptor(lock);
	errno = code;
}
