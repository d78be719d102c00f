#include "exec/spill.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/random.h>
#include <sys/vfs.h>

#include "exec/preload/directory.h"
#include "exec/preload/kernel.h"
#include "util/size.h"
#include "util/text.h"

enum {
	DIGITS = 15,        /* hexadecimal ones, in the name of OUTER */
	BASE_LONGEST = 320, /* leaves room for OUTER and INNER in SPILL_INNER_SIZE */
	HANDED_ON_FD = 200  /* above those that scripts choose for themselves */
};

/* Their pages would cross the network, and another machine might not see the lock. */
static const uint32_t network_types[] = {
	NFS_SUPER_MAGIC,         0xff534d42 /* CIFS */,   0xfe534d42 /* SMB2 */,
	0x00c36400 /* Ceph */,   0x0bd00bd0 /* Lustre */, 0x47504653 /* GPFS */,
	0x19830326 /* BeeGFS */,
};

uint64_t spill_room(const char *path)
{
	return access(path, W_OK) < 0 ? 0 : kernel_room(path);
}

bool spill_is_private(const char *path)
{
	cleanup_free char *part = xstrdup(path);
	struct stat status;

	for (char *end = strchr(part, '\0'); geteuid() == 0 && end; end = strrchr(part, '/')) {
		*end = '\0';
		if (stat(part, &status) == 0 &&
		    !(status.st_mode & (S_ISDIR(status.st_mode) ? S_IXOTH : S_IROTH)))
			return true;
	}
	return false;
}

static int locate(struct spill_base *base, const char *path, struct error *err)
{
	struct statfs system;
	struct stat status, shm;

	if (!realpath(path, base->path) || statfs(base->path, &system) < 0 ||
	    stat(base->path, &status) < 0 || access(base->path, W_OK) < 0)
		return error_set(err, errno, "%s", path);
	if (strlen(base->path) > BASE_LONGEST)
		return error_set(err, 0, "%s is longer than %d bytes", base->path, BASE_LONGEST);
	for (size_t i = 0; i < ARRAY_SIZE(network_types); i++)
		if ((uint32_t)system.f_type == network_types[i])
			return error_set(err, 0, "%s is on a network file system", path);
	if (stat(REAL_SHM, &shm) == 0 && shm.st_dev == status.st_dev)
		return error_set(err, 0, "%s is part of " REAL_SHM, path);
	base->in_memory = system.f_type == TMPFS_MAGIC || (uint32_t)system.f_type == RAMFS_MAGIC;
	return 0;
}

/* An outer exec's is in use even if this is its only process. */
static bool may_be_left_over(const char *outer)
{
	const char *digits = text_after(text_basename(outer), SPILL_PREFIX);
	struct stat status;

	return strspn(digits, "0123456789abcdef") == DIGITS && !digits[DIGITS] &&
	       lstat(outer, &status) == 0 && S_ISDIR(status.st_mode) &&
	       status.st_uid == geteuid() && !text_after(getenv(SPILL_VARIABLE), outer);
}

void spill_sweep(const char *path)
{
	struct spill_base base;
	glob_t found = { 0 };

	if (locate(&base, path, DROP_ERROR) < 0)
		return;

	cleanup_free char *escaped = text_escape_glob(base.path);
	cleanup_free char *pattern = text_new("%s/" SPILL_PREFIX "*", escaped);

	glob(pattern, GLOB_NOSORT, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++)
		if (may_be_left_over(found.gl_pathv[i]))
			directory_remove_if_unused(found.gl_pathv[i]);
	globfree(&found);
}

int spill_examine(struct spill_base *base, const char *path, uint64_t memory, struct error *err)
{
	*base = (struct spill_base){ .given = path };
	if (locate(base, path, err) < 0)
		return -1;
	base->free = spill_room(base->path);
	if (base->free <= spill_room(REAL_SHM))
		return error_set(err, 0, "%s has only %s free", path, size_show(base->free).text);
	/* A tmpfs counts against the memory limit, and the job's own heap needs its part of that.
	 */
	base->room = base->in_memory && memory ? MIN(base->free, memory / 2) : base->free;
	base->is_private = spill_is_private(base->path);
	return 0;
}

bool spill_is_better(const struct spill_base *base, const struct spill_base *earlier, uint64_t need)
{
	if (earlier->is_named)
		return false;
	if (earlier->room < need && base->room != earlier->room)
		return base->room > earlier->room;
	return earlier->is_private && !base->is_private && base->room >= MIN(need, earlier->room);
}

/*
 * Some file systems, such as a bucket's, refuse a shared mapping, or give a user's files to
 * another. Nothing is written, which would be fatal under ulimit -f 0.
 */
static int try_out(const struct spill *spill, struct error *err)
{
	const char *const base = spill->base.given;
	cleanup_free char *path = text_new("%s/trial", spill->inner);
	cleanup_close int fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
	struct stat status;

	if (fd < 0 || unlink(path) < 0 || stat(spill->outer, &status) < 0)
		return error_set(err, errno, "%s", base);
	if (status.st_uid != geteuid())
		return error_set(err, 0, "%s gives this user's files to another", base);

	void *memory = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (memory == MAP_FAILED)
		return error_set(err, errno, "%s cannot map files", base);
	return munmap(memory, 1);
}

int spill_make(struct spill *spill, const struct spill_base *base, struct error *err)
{
	uint64_t numbers[2];

	if (getentropy(numbers, sizeof(numbers)) < 0)
		return error_set(err, errno, "getentropy");
	spill->base = *base;
	spill->outer =
		text_new("%s/" SPILL_PREFIX "%0*" PRIx64, base->path, DIGITS, numbers[0] >> 4);
	spill->inner = text_new("%s/%016" PRIx64, spill->outer, numbers[1]);
	spill->hold = directory_hold(spill->outer, spill->inner);
	if (spill->hold < 0)
		error_set(err, errno, "%s", base->given);
	else if (try_out(spill, err) == 0)
		return 0;
	spill_remove(spill);
	return -1;
}

void spill_hand_on(const struct spill *spill)
{
	fcntl(spill->hold, F_DUPFD, HANDED_ON_FD);
}

void spill_remove(struct spill *spill)
{
	close_descriptor(&spill->hold);
	if (spill->outer)
		directory_remove_if_unused(spill->outer);
	free(spill->outer);
	free(spill->inner);
	*spill = SPILL_NONE;
}
