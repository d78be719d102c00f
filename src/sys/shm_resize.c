#include "sys/shm.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/mount.h>
#include <sched.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <sys/wait.h>
#include <sys/xattr.h>

#include "sys/file.h"
#include "sys/process.h"
#include "util/size.h"
#include "util/text.h"

enum {
	LOCK_WAIT_SECONDS = 60,
	MARK_UNIT = 4096
};

/*
 * Marks are attributes of the tmpfs itself. A rootless engine may write only the second kind, and
 * before Linux 6.6 neither; the length of the lock then stands for the size, in MARK_UNITs.
 */
static const char *const mark_prefixes[] = { "trusted.shmrun.", "user.shmrun." };

static void read_mark(int fd, const char *name, char *text, size_t size)
{
	char value[128] = "", key[32];

	for (size_t i = 0; i < ARRAY_SIZE(mark_prefixes) && !*value; i++) {
		TEXT_SET(key, "%s%s", mark_prefixes[i], name);
		fgetxattr(fd, key, value, sizeof(value) - 1);
	}
	text_format(text, size, "%s", value);
}

static bool write_mark(int fd, const char *name, const char *text)
{
	char key[32];

	for (size_t i = 0; i < ARRAY_SIZE(mark_prefixes); i++) {
		TEXT_SET(key, "%s%s", mark_prefixes[i], name);
		if (fsetxattr(fd, key, text, strlen(text), 0) == 0)
			return true;
	}
	return false;
}

int shm_lock(struct shm_mount *shm, const char *beside, enum shm_intent intent, struct error *err)
{
	cleanup_free char *path =
		text_new("%.*sshmrun.lock", (int)(text_basename(beside) - beside), beside);
	int creation = intent == SHM_TO_GROW ? O_CREAT | O_WRONLY : O_RDONLY;

	/* If it cannot be made, as on a full disk, a size without a lock is better than none. */
	shm->lock_fd = open(path, O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC | creation, 0600);
	if (shm->lock_fd >= 0 && !file_lock(shm->lock_fd, LOCK_WAIT_SECONDS * 1000) &&
	    errno == EWOULDBLOCK)
		return error_set(err, 0, "gave up after waiting %d seconds for %s",
		                 LOCK_WAIT_SECONDS, path);
	return 0;
}

int shm_measure(struct shm_mount *shm, struct error *err)
{
	struct statfs filesystem;
	struct size_text marked;
	struct stat lock;

	if (fstatfs(shm->fd, &filesystem) < 0)
		return error_set(err, errno, "cannot examine /dev/shm");
	shm->size = filesystem.f_blocks ? filesystem.f_blocks * (uint64_t)filesystem.f_bsize
	                                : UNLIMITED;
	shm->used = (filesystem.f_blocks - filesystem.f_bfree) * (uint64_t)filesystem.f_bsize;
	read_mark(shm->fd, "size", marked.text, sizeof(marked.text));
	shm->grown_by_shmrun = text_equal(marked.text, count_show(shm->size).text) ||
	                       (fstat(shm->lock_fd, &lock) == 0 &&
	                        (uint64_t)lock.st_size == shm->size / MARK_UNIT);
	if (shm->grown_by_shmrun)
		read_mark(shm->fd, "for", shm->grown_for, sizeof(shm->grown_for));
	return 0;
}

/* Not mount(MS_REMOUNT): through a read-only bind it would make the whole pod's shm read-only. */
static int reconfigure(int fd, const char *size, struct error *err)
{
	cleanup_close int context =
		(int)syscall(SYS_fspick, fd, "", FSPICK_CLOEXEC | FSPICK_EMPTY_PATH);
	char complaint[200] = "";

	if (context >= 0 &&
	    syscall(SYS_fsconfig, context, FSCONFIG_SET_STRING, "size", size, 0) == 0 &&
	    syscall(SYS_fsconfig, context, FSCONFIG_CMD_RECONFIGURE, NULL, NULL, 0) == 0)
		return 0;

	int code = errno;

	if (context >= 0 && read(context, complaint, sizeof(complaint) - 1) > 2)
		return error_set(err, code, "cannot resize /dev/shm (%s)",
		                 text_trim(complaint + 2));
	return error_set(err, code, "cannot resize /dev/shm");
}

/* Before Linux 5.2: only through the engine's own read-write mount, repeating its flags. */
static int remount(const struct shm_mount *shm, const char *size, struct error *err)
{
	cleanup_free char *option = text_new("size=%s", size);
	struct mount_entry entry;

	if (shm_find_host_mount(shm, &entry, err) <= 0 || (entry.flags & MS_RDONLY))
		return error_set(
			err, 0,
			"this kernel can resize only an engine's read-write mount on the host; "
			"use shmrun-runtime or --shm-size");
	if (syscall(SYS_mount, NULL, entry.target, NULL, MS_REMOUNT | entry.flags, option) < 0)
		return error_set(err, errno, "cannot resize %s", entry.target);
	return 0;
}

/* A user has every capability in the namespaces of their own rootless container. */
static bool enter_namespaces(pid_t pid)
{
	cleanup_close int user = process_open(pid, "ns/user", O_RDONLY);
	cleanup_close int mounts = process_open(pid, "ns/mnt", O_RDONLY);

	return setns(user, CLONE_NEWUSER) == 0 && setns(mounts, CLONE_NEWNS) == 0;
}

/* Joining a namespace cannot be undone, so a child does that. Its exit status is errno's value. */
static int reconfigure_inside(const struct shm_mount *shm, const char *size, struct error *err)
{
	pid_t child = fork();
	int status = 0;

	if (child == 0)
		_exit(!enter_namespaces(shm->pid)           ? EPERM
		      : reconfigure(shm->fd, size, err) < 0 ? err->code
		                                            : 0);
	if (child < 0 || TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0)
		return error_set(err, errno, "cannot resize /dev/shm");
	return status ? error_set(err, WEXITSTATUS(status), "cannot resize /dev/shm") : 0;
}

int shm_resize(struct shm_mount *shm, uint64_t size, const char *container, struct error *err)
{
	size = size_round_up(size, (uint64_t)getpagesize());

	struct size_text digits = count_show(size);
	int result = reconfigure(shm->fd, digits.text, err);

	if (result < 0 && err->code == ENOSYS)
		result = remount(shm, digits.text, err);
	else if (result < 0 && err->code == EPERM && shm->pid && !process_is_host_root())
		result = reconfigure_inside(shm, digits.text, err);
	if (result < 0)
		return -1;
	shm->size = size;
	if (!write_mark(shm->fd, "size", digits.text) &&
	    ftruncate(shm->lock_fd, (off_t)(size / MARK_UNIT)) < 0)
		error_set(DROP_ERROR, errno, "cannot mark the size as shmrun's own");
	write_mark(shm->fd, "for", container);
	return 0;
}
