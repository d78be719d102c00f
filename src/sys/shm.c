#include "sys/shm.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>

#include "sys/file.h"
#include "sys/host.h"
#include "sys/mounts.h"
#include "sys/process.h"
#include "util/text.h"

bool shm_kernel_is_recent(void)
{
	return syscall(SYS_openat2, -1, "", NULL, 0) < 0 && errno != ENOSYS &&
	       syscall(SYS_fspick, -1, "", ~0U) < 0 && errno != ENOSYS;
}

static int open_in_process(struct shm_mount *shm, pid_t pid, const char *rootfs, struct error *err)
{
	cleanup_close int process_root = process_open(pid, "root", O_PATH | O_DIRECTORY);
	cleanup_close int root =
		process_root < 0 ? -1 : file_open_inside(process_root, rootfs, O_PATH);

	shm->pid = pid;
	shm->fd = root < 0 ? -1 : file_open_inside(root, "dev/shm", O_RDONLY);
	if (shm->fd < 0 && errno == ENOSYS)
		return error_set(
			err, 0,
			"a /dev/shm that only the container has mounted can be resized from Linux "
			"5.6 on; use shmrun-runtime or --shm-size");
	if (shm->fd >= 0)
		return 0;
	error_set(err, errno, "cannot open the /dev/shm of process %d", pid);
	if (err->code == EACCES)
		TEXT_APPEND(err->message, "; that takes root, or else shmrun-runtime");
	return -1;
}

/* Returns 0 for a tmpfs other than the host's /dev/shm, and gives its device. */
static int check_device(const struct shm_mount *shm, dev_t *device, struct error *err)
{
	struct stat status;
	struct statfs filesystem;

	if (fstat(shm->fd, &status) < 0 || fstatfs(shm->fd, &filesystem) < 0)
		return error_set(err, errno, "cannot examine /dev/shm");
	*device = status.st_dev;
	if (host_shm_is(status.st_dev))
		return error_set(err, 0, "its /dev/shm is the host's");
	if (filesystem.f_type != TMPFS_MAGIC)
		return error_set(err, 0, "its /dev/shm is not a tmpfs");
	return 0;
}

static bool is_whole_at(const struct mount_entry *entry, const void *path)
{
	return text_equal(entry->root, "/") && text_equal(entry->target, path);
}

int shm_find_host_mount(const struct shm_mount *shm, struct mount_entry *entry, struct error *err)
{
	dev_t device = 0;

	if (check_device(shm, &device, err) < 0)
		return -1;
	return mounts_find(0, device, is_whole_at, shm->host_path, entry, err);
}

int shm_open_bind(struct shm_mount *shm, const char *source, shm_path_test *is_engines,
                  struct error *err)
{
	struct mount_entry entry;
	dev_t device = 0;

	if (!realpath(source, shm->host_path) ||
	    (shm->fd = open(shm->host_path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)) < 0)
		return error_set(err, errno, "%s", source);
	if (check_device(shm, &device, err) < 0)
		return -1;

	int found = mount_is_tmpfs_root(shm->fd) ? 1 : shm_find_host_mount(shm, &entry, err);

	if (found < 0)
		return -1;
	if (!found || !is_engines(shm->host_path))
		return error_set(err, 0, "%s is not a tmpfs that an engine mounted", source);
	return 0;
}

static bool is_runtimes(const struct mount_entry *entry, const void *unused)
{
	(void)unused;
	return text_equal(entry->root, "/") && text_equal(entry->source, "shm");
}

/* A tmpfs that the runtime made has the source "shm", and is mounted nowhere on the host. */
static int check_private(const struct shm_mount *shm, dev_t device, struct error *err)
{
	struct mount_entry entry;
	int found = mounts_find(0, device, NULL, NULL, &entry, err);

	if (found > 0)
		return error_set(err, 0, "its /dev/shm is a volume, from %s", entry.target);
	if (found == 0)
		found = mounts_find(shm->pid, device, is_runtimes, NULL, &entry, err);
	if (found == 0)
		return error_set(err, 0, "its /dev/shm is a tmpfs that the user mounted");
	return found < 0 ? -1 : 0;
}

int shm_open_starting(struct shm_mount *shm, pid_t pid, const char *rootfs, struct error *err)
{
	dev_t device = 0;

	if (open_in_process(shm, pid, rootfs, err) < 0 || check_device(shm, &device, err) < 0)
		return -1;
	/* Whatever a volume leads to was mounted before the runtime started this process. */
	if (mount_is_tmpfs_root(shm->fd) && mount_is_younger_than(shm->fd, pid) &&
	    mount_has_source(shm->fd, pid, "shm"))
		return 0;
	return check_private(shm, device, err);
}

static bool is_whole_and_engines(const struct mount_entry *entry, const void *is_engines)
{
	return text_equal(entry->root, "/") && (*(shm_path_test *const *)is_engines)(entry->target);
}

int shm_open_running(struct shm_mount *shm, pid_t pid, shm_path_test *is_engines, struct error *err)
{
	struct mount_entry entry;
	dev_t device = 0;

	if (open_in_process(shm, pid, "/", err) < 0 || check_device(shm, &device, err) < 0)
		return -1;

	int found = mounts_find(0, device, is_whole_and_engines, &is_engines, &entry, err);

	if (found < 0 || (!found && check_private(shm, device, err) < 0))
		return -1;
	if (found)
		memcpy(shm->host_path, entry.target, sizeof(shm->host_path));
	return 0;
}

void shm_close(struct shm_mount *shm)
{
	close_descriptor(&shm->fd);
	close_descriptor(&shm->lock_fd);
}
