/*
 * Each directory has a random number in its name, and its keeper locks the byte of that number in
 * the base directory. Unlike a pid, a lock means the same in every container that shares a volume,
 * and unlike a lock file, it is there before the directory is and leaves nothing behind.
 */
#include "exec/spill.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <inttypes.h>
#include <libgen.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/vfs.h>

#include "exec/preload/layout.h"
#include "util/size.h"
#include "util/text.h"

#define PREFIX "shmrun-spill-"

enum {
	DIGITS = 15 /* hexadecimal ones, so that the number fits an off_t */
};

/* Their pages would cross the network, and another machine would not see the lock. */
static const uint32_t network_types[] = {
	NFS_SUPER_MAGIC,         0xff534d42 /* CIFS */,   0xfe534d42 /* SMB2 */,
	0x00c36400 /* Ceph */,   0x0bd00bd0 /* Lustre */, 0x47504653 /* GPFS */,
	0x19830326 /* BeeGFS */,
};

uint64_t spill_room(const char *path)
{
	struct statfs status;

	if (statfs(path, &status) < 0 || access(path, W_OK) < 0)
		return 0;
	return status.f_blocks ? size_multiply(status.f_bavail, (uint64_t)status.f_bsize)
	                       : UNLIMITED;
}

/* Returns false for a path that spill_make would not have chosen. */
static bool lock_for(const char *outer, short type, struct flock *lock)
{
	const char *digits = text_after(text_basename(outer), PREFIX);

	if (!digits || strspn(digits, "0123456789abcdef") != DIGITS || digits[DIGITS])
		return false;
	*lock = (struct flock){ .l_type = type, .l_start = strtoll(digits, NULL, 16), .l_len = 1 };
	return true;
}

/* Returns F_RDLCK for a directory that is kept, F_UNLCK for one that is not, or -1 if unsure. */
static int lock_state(const char *outer)
{
	cleanup_free char *copy = must(strdup(outer));
	cleanup_close int base = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	struct flock lock;

	return lock_for(outer, F_WRLCK, &lock) && fcntl(base, F_OFD_GETLK, &lock) == 0 ? lock.l_type
	                                                                               : -1;
}

bool spill_is_kept(const char *inner)
{
	cleanup_free char *copy = must(strdup(inner ? inner : ""));

	return lock_state(dirname(copy)) == F_RDLCK;
}

/* Deeper paths would lead through directories that another user could swap for links. */
static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	(void)status;
	(void)type;
	if (walk->level <= 2)
		remove(path);
	return 0;
}

static void remove_tree(const char *outer)
{
	nftw(outer, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

static int examine(struct spill *spill, const char *base, struct error *err)
{
	struct statfs system;
	struct stat status, shm;

	if (!realpath(base, spill->base) || statfs(spill->base, &system) < 0 ||
	    stat(spill->base, &status) < 0 || access(spill->base, W_OK) < 0)
		return error_set(err, errno, "%s", base);
	for (size_t i = 0; i < ARRAY_SIZE(network_types); i++)
		if ((uint32_t)system.f_type == network_types[i])
			return error_set(err, 0, "%s is on a network file system", base);
	if (stat(REAL_SHM, &shm) == 0 && shm.st_dev == status.st_dev)
		return error_set(err, 0, "%s is part of " REAL_SHM, base);
	spill->in_memory = system.f_type == TMPFS_MAGIC || (uint32_t)system.f_type == RAMFS_MAGIC;
	return 0;
}

void spill_sweep(const char *base)
{
	struct spill spill = SPILL_NONE;
	struct stat status;
	glob_t found = { 0 };

	if (examine(&spill, base, DROP_ERROR) < 0)
		return;

	cleanup_free char *escaped = text_escape_glob(spill.base);
	cleanup_free char *pattern = text_new("%s/" PREFIX "*", escaped);

	glob(pattern, GLOB_NOSORT, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++)
		if (lstat(found.gl_pathv[i], &status) == 0 && S_ISDIR(status.st_mode) &&
		    status.st_uid == geteuid() && lock_state(found.gl_pathv[i]) == F_UNLCK)
			remove_tree(found.gl_pathv[i]);
	globfree(&found);
}

static bool make_directory(const char *path, mode_t mode)
{
	return mkdir(path, S_IRWXU) == 0 && chmod(path, mode) == 0;
}

static int make_directories(struct spill *spill, const char *base, struct error *err)
{
	uint64_t numbers[2];
	struct flock lock;

	spill->base_fd = open(spill->base, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (spill->base_fd < 0 || getentropy(numbers, sizeof(numbers)) < 0)
		return error_set(err, errno, "%s", base);
	spill->outer = text_new("%s/" PREFIX "%0*" PRIx64, spill->base, DIGITS, numbers[0] >> 4);
	spill->inner = text_new("%s/%016" PRIx64, spill->outer, numbers[1]);
	/* Where locks do not work, nothing is swept either. */
	if (lock_for(spill->outer, F_RDLCK, &lock))
		fcntl(spill->base_fd, F_OFD_SETLK, &lock);
	if (!make_directory(spill->outer, SPILL_OUTER_MODE) ||
	    !make_directory(spill->inner, SPILL_INNER_MODE))
		return error_set(err, errno, "%s", base);
	return 0;
}

/* Some file systems, such as a bucket's, refuse a shared mapping. The library trusts one owner. */
static int try_out(const struct spill *spill, const char *base, struct error *err)
{
	cleanup_free char *path = text_new("%s/trial", spill->inner);
	cleanup_close int fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
	struct stat status;

	if (fd < 0 || unlink(path) < 0 || write(fd, "", 1) < 0 || stat(spill->outer, &status) < 0)
		return error_set(err, errno, "%s", base);
	if (status.st_uid != geteuid())
		return error_set(err, 0, "%s gives this user's files to another", base);

	void *memory = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (memory == MAP_FAILED)
		return error_set(err, errno, "%s cannot map files", base);
	return munmap(memory, 1);
}

int spill_make(struct spill *spill, const char *base, struct error *err)
{
	if (examine(spill, base, err) < 0)
		return -1;
	spill->room = spill_room(spill->base);
	if (spill->room <= spill_room(REAL_SHM))
		return error_set(err, 0, "%s has only %s free", base, size_show(spill->room).text);
	if (make_directories(spill, base, err) == 0 && try_out(spill, base, err) == 0)
		return 0;
	spill_remove(spill);
	spill_close(spill);
	return -1;
}

bool spill_remove_if_empty(const struct spill *spill)
{
	if (rmdir(spill->inner) < 0 && errno != ENOENT)
		return false;
	rmdir(spill->outer);
	return true;
}

void spill_remove(const struct spill *spill)
{
	if (spill->outer)
		remove_tree(spill->outer);
}

void spill_close(struct spill *spill)
{
	close_descriptor(&spill->base_fd);
	free(spill->outer);
	free(spill->inner);
	*spill = SPILL_NONE;
}
