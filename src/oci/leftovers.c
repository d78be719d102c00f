/*
 * An entry is a leftover unless one of these holds. It was staged: it is in the list made at a
 * first start, by its inode, since a tenant can change names and times. A process has it open or
 * mapped, which a refused lease shows. Or a container that still runs wrote it, which its pages'
 * cgroup shows.
 */
#include "oci/leftovers.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "sys/file.h"
#include "util/hash.h"
#include "util/size.h"
#include "util/text.h"

/* With this bit, a directory's inode says that the list has all that was in it. */
#define LISTED_WHOLE (UINT64_C(1) << 63)

#define FREED_AT_ONCE GIB

enum {
	STAGED_MOST = 1 << 16,
	UNITS_MOST = 1 << 16,
	DEPTH_MOST = 32,
	HELD_MOST = 512
};

struct staged {
	struct hash container; /* that was starting */
	fsid_t mount;
	uint64_t count, inodes[];
};

/* A leftover that is not inside another one. It goes whole, so that no half of a data set stays. */
struct unit {
	char *path;
	uint64_t bytes;
};

struct walk {
	const struct sweep_order *order;
	const struct staged *staged;
	struct unit *units;
	size_t count, held, removals;
	struct sweep result;
};

#define cleanup_directory __attribute__((cleanup(close_directory)))

static void close_directory(DIR **directory)
{
	if (*directory)
		closedir(*directory);
}

static DIR *open_directory(int parent, const char *name)
{
	return fdopendir(openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
}

/* directory may be NULL. */
static const struct dirent *next_entry(DIR *directory)
{
	const struct dirent *entry = directory ? readdir(directory) : NULL;

	while (entry && (text_equal(entry->d_name, ".") || text_equal(entry->d_name, "..")))
		entry = readdir(directory);
	return entry;
}

static int compare_inodes(const void *left, const void *right)
{
	uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;

	return (a > b) - (a < b);
}

static size_t length_of(const struct staged *staged)
{
	return sizeof(*staged) + staged->count * sizeof(*staged->inodes);
}

static fsid_t mount_of(const struct shm_mount *shm)
{
	struct statfs filesystem = { 0 };

	fstatfs(shm->fd, &filesystem);
	return filesystem.f_fsid;
}

/* Returns NULL for a note that is cut short, or is of an earlier mount. */
static struct staged *read_staged(const struct shm_mount *shm, const char *note)
{
	size_t length = 0;
	cleanup_free struct staged *staged = (void *)file_read(note, MIB, &length, DROP_ERROR);
	fsid_t mount = mount_of(shm);

	if (!staged || length < sizeof(*staged) || length != length_of(staged) ||
	    memcmp(&staged->mount, &mount, sizeof(mount)) != 0)
		return NULL;
	return take_pointer(staged);
}

static bool was_staged(const struct staged *staged, uint64_t inode)
{
	return bsearch(&inode, staged->inodes, staged->count, sizeof(inode), compare_inodes);
}

/* Returns whether all of the directory's own entries fitted. Those below them come second. */
static bool list_staged(struct staged *staged, int parent, const char *name, unsigned depth)
{
	cleanup_directory DIR *directory = open_directory(parent, name);
	const size_t first = staged->count;
	const struct dirent *entry;

	while ((entry = next_entry(directory)) && staged->count < STAGED_MOST)
		staged->inodes[staged->count++] = entry->d_ino;
	if (entry || !directory) {
		staged->count = first;
		return false;
	}
	rewinddir(directory);
	while (depth < DEPTH_MOST && (entry = next_entry(directory)))
		if (entry->d_type == DT_DIR &&
		    list_staged(staged, dirfd(directory), entry->d_name, depth + 1) &&
		    staged->count < STAGED_MOST)
			staged->inodes[staged->count++] = entry->d_ino | LISTED_WHOLE;
	return true;
}

void leftovers_note_staged(const struct shm_mount *shm, const char *note, const char *id)
{
	cleanup_free struct staged *staged = read_staged(shm, note);

	if (staged)
		return;
	staged = must(calloc(1, sizeof(*staged) + STAGED_MOST * sizeof(uint64_t)));
	staged->container = hash_of(id);
	staged->mount = mount_of(shm);
	if (!list_staged(staged, shm->fd, ".", 0))
		return;
	qsort(staged->inodes, staged->count, sizeof(uint64_t), compare_inodes);

	cleanup_close int fd =
		open(note, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600);

	if (write(fd, staged, length_of(staged)) < 0)
		error_set(DROP_ERROR, errno, "%s", note);
}

/* A directory takes no lease, so the pod's processes are searched for one that has it open. */
static bool is_directory_held(const struct cgroup *pod, const struct stat *directory)
{
	cleanup_strv struct strv pids = { 0 };
	struct stat status;

	if (!*pod->path)
		return true;
	cgroup_processes(pod, &pids);
	strv_foreach(pid, &pids) {
		cleanup_strv struct strv links = file_glob("/proc/%s/{cwd,fd/*}", pid);

		strv_foreach(link, &links)
			if (stat(link, &status) == 0 && status.st_dev == directory->st_dev &&
			    status.st_ino == directory->st_ino)
				return true;
	}
	return false;
}

static bool remove_name(struct walk *walk, int parent, const char *name, int flags)
{
	if (unlinkat(parent, name, flags) == 0) {
		walk->removals++;
		return true;
	}
	if (errno != ENOTEMPTY && errno != ENOENT)
		walk->result.failure = errno;
	return false;
}

/* This and visit return the bytes of leftovers there; with removes, those that were removed. */
static uint64_t visit_file(struct walk *walk, int parent, const char *name, bool removes)
{
	const struct cgroup *pod = walk->order->pod;
	cleanup_close int fd = openat(parent, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	struct stat status;

	/* A process that opens it meanwhile sends a signal. Unlike SIGIO, this one is ignored. */
	if (fcntl(fd, F_SETSIG, SIGURG) < 0 || fcntl(fd, F_SETLEASE, F_WRLCK) < 0 ||
	    fstat(fd, &status) < 0 || (pod && !(status.st_blocks && cgroup_pod_inherited(pod, fd))))
		return 0;

	uint64_t bytes = (uint64_t)status.st_blocks * S_BLKSIZE;

	if (!removes)
		return bytes / status.st_nlink;
	if (fcntl(fd, F_GETLEASE) != F_WRLCK || !remove_name(walk, parent, name, 0))
		return 0;
	/* Freeing pages takes time, and happens when the last descriptor is closed. */
	if (walk->order->is_hurried && walk->result.removed + bytes > FREED_AT_ONCE &&
	    walk->held++ < HELD_MOST)
		fd = -1; /* NOLINT(clang-analyzer-deadcode.DeadStores): the cleanup reads it */
	return status.st_nlink == 1 ? bytes : 0;
}

static uint64_t visit(struct walk *walk, int parent, const char *name, unsigned depth, bool removes)
{
	const struct cgroup *pod = walk->order->pod;
	const size_t removals = walk->removals;
	struct stat status;
	uint64_t bytes = 0;

	if (fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) < 0 ||
	    was_staged(walk->staged, status.st_ino))
		return 0;
	if (S_ISREG(status.st_mode))
		return visit_file(walk, parent, name, removes);

	cleanup_directory DIR *directory =
		S_ISDIR(status.st_mode) && depth < DEPTH_MOST ? open_directory(parent, name) : NULL;

	for (const struct dirent *entry; (entry = next_entry(directory));)
		bytes += visit(walk, dirfd(directory), entry->d_name, depth + 1, removes);
	/* Nothing shows who made an entry with no data, except that leftovers were in it. */
	if (removes && (!pod || (walk->removals > removals && !is_directory_held(pod, &status))))
		remove_name(walk, parent, name, S_ISDIR(status.st_mode) ? AT_REMOVEDIR : 0);
	return bytes;
}

static void find_units(struct walk *walk, int parent, const char *path, unsigned depth)
{
	cleanup_directory DIR *directory = open_directory(parent, text_basename(path));

	for (const struct dirent *entry;
	     walk->count < UNITS_MOST && (entry = next_entry(directory));) {
		cleanup_free char *below = text_new("%s/%s", path, entry->d_name);

		if (depth < DEPTH_MOST && was_staged(walk->staged, entry->d_ino | LISTED_WHOLE)) {
			find_units(walk, dirfd(directory), below, depth + 1);
		} else if (!was_staged(walk->staged, entry->d_ino)) {
			uint64_t bytes = visit(walk, dirfd(directory), entry->d_name, 0, false);

			walk->units[walk->count++] = (struct unit){ take_pointer(below), bytes };
			walk->result.found += bytes;
		}
	}
}

/* A running container may have put a link in the path since it was listed. */
static void remove_unit(struct walk *walk, int top, char *path)
{
	cleanup_free char *above = xstrndup(path, (size_t)(text_basename(path) - path));
	cleanup_close int parent = text_equal(above, "./") ? fcntl(top, F_DUPFD_CLOEXEC, 0)
	                                                   : file_open_inside(top, above, O_PATH);
	const size_t removals = walk->removals;

	walk->result.removed += visit(walk, parent, text_basename(path), 0, true);
	if (walk->removals > removals)
		TEXT_APPEND(walk->result.names, "%s%s", removals ? ", " : "", path + strlen("./"));
}

static int compare_units(const void *left, const void *right)
{
	return compare_inodes(&((const struct unit *)right)->bytes,
	                      &((const struct unit *)left)->bytes);
}

struct sweep leftovers_sweep(const struct shm_mount *shm, const struct sweep_order *order)
{
	cleanup_free struct staged *staged = read_staged(shm, order->note);
	cleanup_free struct unit *units = must(calloc(UNITS_MOST, sizeof(*units)));
	struct walk walk = { order, staged, .units = units };

	if (staged)
		find_units(&walk, shm->fd, ".", 0);
	qsort(units, walk.count, sizeof(*units), compare_units);
	for (size_t i = 0; i < walk.count; i++) {
		uint64_t left = walk.result.found - MIN(walk.result.found, walk.result.removed);

		if (!order->spared || left > order->spared)
			remove_unit(&walk, shm->fd, units[i].path);
		free(units[i].path);
	}
	return walk.result;
}
