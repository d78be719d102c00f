/*
 * No process stays behind to watch the job, so the directory's users must be recognised by what
 * they have. Each one that loads the library has a shared lock on OUTER/lock, which unlike a pid
 * means the same in every container that shares a volume. The library keeps no descriptor, so it
 * holds the lock through a mapping. That is lost during an execve, and on overlayfs it holds no
 * lock at all. So where the lock is free, /proc is searched too, for the directory's name.
 */
#include "exec/preload/directory.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/file.h>
#include <sys/vfs.h>

#include "exec/preload/kernel.h"
#include "util/cleanup.h"

#define LOCK "lock"

enum {
	OUTER_MODE = S_IRWXU | S_IXGRP | S_IXOTH,
	INNER_MODE = S_ISVTX | ACCESSPERMS, /* as /dev/shm's own */
	LOCK_MODE = S_IRUSR | S_IRGRP | S_IROTH,
	HOLD_ATTEMPTS = 100 /* a millisecond apart, while another process removes it */
};

static bool make_directory(const char *path, mode_t mode)
{
	return mkdir(path, S_IRWXU) == 0 ? chmod(path, mode) == 0 : errno == EEXIST;
}

/* Once it has been removed, any user could make a directory of that name in /tmp. */
static int open_lock(const char *outer)
{
	cleanup_close int directory = open(outer, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	struct stat status;

	if (directory < 0 || kernel_stat(directory, "", &status) < 0)
		return -1;
	if (status.st_uid != geteuid() && status.st_uid != 0) {
		errno = EPERM;
		return -1;
	}
	return openat(directory, LOCK, O_RDONLY | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC,
	              LOCK_MODE);
}

int directory_hold(const char *outer, const char *inner)
{
	for (int attempt = 0; attempt < HOLD_ATTEMPTS; attempt++) {
		struct stat status;
		int fd = make_directory(outer, OUTER_MODE) ? open_lock(outer) : -1;

		if (fd < 0 && (errno != ENOENT || attempt))
			return -1;
		/* Where locks do not work, nothing is removed either. */
		if (fd >= 0 && (flock(fd, LOCK_SH | LOCK_NB) == 0 || errno != EWOULDBLOCK) &&
		    kernel_stat(fd, "", &status) == 0 && status.st_nlink) {
			if ((status.st_mode & ALLPERMS) != LOCK_MODE)
				fchmod(fd, LOCK_MODE);
			if (!make_directory(inner, INNER_MODE))
				close_descriptor(&fd);
			return fd;
		}
		close_descriptor(&fd);
		usleep(1000);
	}
	return -1;
}

static bool mappings_hold_locks(const char *outer)
{
	struct statfs system;

	return statfs(outer, &system) == 0 && system.f_type != OVERLAYFS_SUPER_MAGIC;
}

static bool is_seen_in_use(const char *outer)
{
	const char *name = strrchr(outer, '/');

	if (mappings_hold_locks(outer))
		return kernel_find_in_others("environ", name) == SEEN;
	/* A program may have written its title over its environment. */
	return kernel_find_in_others("environ", name) != SEEN_NOWHERE ||
	       kernel_find_in_others("maps", name) != SEEN_NOWHERE;
}

static void remove_names(const char *outer)
{
	cleanup_listing struct listing names;
	const size_t length = strlen(outer);
	char target[SPILL_INNER_SIZE];

	listing_open(&names, AT_FDCWD, REAL_SHM "/");
	for (const struct dirent64 *entry; (entry = listing_next(&names));)
		if (readlinkat(names.fd, entry->d_name, target, sizeof(target)) > (ssize_t)length &&
		    memcmp(target, outer, length) == 0)
			unlinkat(names.fd, entry->d_name, 0);
}

static void remove_inner(int outer, const char *name)
{
	cleanup_listing struct listing files;

	listing_open(&files, outer, name);
	for (const struct dirent64 *entry; (entry = listing_next(&files));)
		unlinkat(files.fd, entry->d_name, 0);
	unlinkat(outer, name, files.fd < 0 ? 0 : AT_REMOVEDIR);
}

static void remove_files(const char *outer)
{
	cleanup_listing struct listing entries;

	listing_open(&entries, AT_FDCWD, outer);
	for (const struct dirent64 *entry; (entry = listing_next(&entries));)
		if (strcmp(entry->d_name, LOCK) != 0)
			remove_inner(entries.fd, entry->d_name);
	unlinkat(entries.fd, LOCK, 0);
	rmdir(outer);
}

void directory_remove_if_unused(const char *outer)
{
	/* Or else each process that ends would get the lock, and hold up those that start. */
	if (!mappings_hold_locks(outer) && is_seen_in_use(outer))
		return;

	cleanup_close int lock = open_lock(outer);

	/* On a full disk it may never have got its lock, and is then empty. */
	if (lock < 0) {
		rmdir(outer);
	} else if (flock(lock, LOCK_EX | LOCK_NB) == 0 && !is_seen_in_use(outer)) {
		remove_names(outer);
		remove_files(outer);
	}
}
