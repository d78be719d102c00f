/*
 * A segment moves to a file that is called by its inode number. Its name becomes a link to that
 * file, and the new file takes the old one's place under this process's descriptors and mappings.
 *
 * Another process may have the old file open. It follows when it next sizes, maps, reads or writes
 * it, and finds the new file by the name. Since the name can go first, the file has a second one,
 * NUMBER.held, until the last such process has followed. A process that has mapped the old file
 * cannot be made to follow, so then the segment stays.
 */
#include "exec/preload/move.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/sendfile.h>
#include <sys/sysmacros.h>

#include "exec/preload/library.h"
#include "exec/preload/names.h"
#include "util/cleanup.h"

#define DELETED " (deleted)"
#define LEFT_MARK S_ISVTX /* on the old file; it means nothing else on a regular one */

/* A directory has two links, and one more for each directory in it. */
enum {
	LINKS_OF_ONE_THREAD = 3
};

static const char *path_of_descriptor(struct path *path, int fd)
{
	return path_set(path, "/proc/self/fd/%d", fd);
}

static const char *path_of_moved(struct path *path, const struct stat *segment, const char *suffix)
{
	return path_set(path, "%s/%ju%s", library_directory(), (uintmax_t)segment->st_ino, suffix);
}

/* Its path, or the one that it had last. */
static bool find_name(struct path *name, int fd, const struct stat *segment)
{
	struct path link;

	if (!path_read_link(name, AT_FDCWD, path_of_descriptor(&link, fd)))
		return false;
	if (!segment->st_nlink && strlen(name->text) > strlen(DELETED))
		name->text[strlen(name->text) - strlen(DELETED)] = '\0';
	return true;
}

static int reopen(int fd, int flags)
{
	struct path link;

	return open(path_of_descriptor(&link, fd), flags | O_CLOEXEC);
}

static bool is_same(int fd, const char *path, const struct stat *segment)
{
	struct stat status;

	return kernel_stat(fd, path, &status) == 0 && status.st_ino == segment->st_ino &&
	       status.st_dev == segment->st_dev;
}

/*
 * The kernel grants a lease only if the file has been opened just this once, and whoever opens it
 * meanwhile waits. The holder is then sent a signal, by default a fatal one.
 */
static int take_lease(int fd)
{
	return fcntl(fd, F_SETSIG, SIGURG) < 0 ? -1 : fcntl(fd, F_SETLEASE, F_WRLCK);
}

static bool is_open_elsewhere(int fd)
{
	if (take_lease(fd) < 0)
		return errno == EAGAIN;
	fcntl(fd, F_SETLEASE, F_UNLCK);
	return false;
}

/* How /proc/PID/maps shows a file. */
struct map_key {
	char text[48];
};

static struct map_key map_key_of(const struct stat *file)
{
	struct map_key key;

	snprintf(key.text, sizeof(key.text), " %02x:%02x %ju ", major(file->st_dev),
	         minor(file->st_dev), (uintmax_t)file->st_ino);
	return key;
}

/* Maps fd over this process's shared mappings of the segment. Returns whether there are any. */
static bool replace_mappings(const struct stat *segment, int fd)
{
	const struct map_key key = map_key_of(segment);
	FILE *maps = fopen("/proc/self/maps", "re");
	char line[512];
	bool found = false;

	if (!maps)
		return true;
	/* START-END rwxs OFFSET DEVICE INODE PATH */
	for (bool is_start = true; fgets(line, sizeof(line), maps); is_start = strchr(line, '\n')) {
		if (!is_start || !strstr(line, key.text))
			continue;

		const char *at = line;
		const uint64_t start = kernel_read_number(&at, 16),
			       end = kernel_read_number(&at, 16);
		const char *const mode = at;
		const int protection = (mode[0] == 'r' ? PROT_READ : 0) |
		                       (mode[1] == 'w' ? PROT_WRITE : 0) |
		                       (mode[2] == 'x' ? PROT_EXEC : 0);

		if (mode[3] != 's')
			continue;
		found = true;
		at += strlen("rwxs ");

		void *address = (void *)(uintptr_t)start; /* NOLINT(performance-no-int-to-ptr) */

		(void)HIDDEN(mmap)(address, end - start, protection, MAP_SHARED | MAP_FIXED, fd,
		                   (off_t)kernel_read_number(&at, 16));
	}
	fclose(maps);
	return found;
}

/*
 * Whether nothing can write to it while it is copied. This process's own mappings may stem from an
 * earlier open, which would stand in the way of the lease. A child's may stem from this one.
 */
static bool is_used_only_here(int fd, const struct stat *segment)
{
	const bool is_mapped = replace_mappings(segment, fd);
	struct stat threads;

	return take_lease(fd) == 0 &&
	       kernel_find_in_others("maps", map_key_of(segment).text) != SEEN &&
	       kernel_stat(AT_FDCWD, "/proc/self/task", &threads) == 0 &&
	       (!is_mapped || threads.st_nlink == LINKS_OF_ONE_THREAD);
}

/* The new file gets the descriptor's number, flags and offset. */
static void replace_descriptor(int fd, int moved)
{
	const int flags = fcntl(fd, F_GETFL);

	fcntl(moved, F_SETFL, flags);
	lseek(moved, lseek(fd, 0, SEEK_CUR), SEEK_SET);
	dup3(moved, fd, fcntl(fd, F_GETFD) & FD_CLOEXEC ? O_CLOEXEC : 0);
}

static void replace_other_descriptors(const struct stat *segment, int except, int moved)
{
	cleanup_listing struct listing descriptors;

	listing_open(&descriptors, AT_FDCWD, "/proc/self/fd");
	for (const struct dirent64 *entry; (entry = listing_next(&descriptors));) {
		const char *digits = entry->d_name;
		const int fd = (int)kernel_read_number(&digits, 10);

		if (fd == except || !is_same(fd, "", segment))
			continue;

		cleanup_close int copy = reopen(moved, fcntl(fd, F_GETFL) & O_ACCMODE);

		replace_descriptor(fd, copy);
	}
}

/* Returns whether another process still has the old file. */
static bool switch_over(int fd, const struct stat *segment, int moved)
{
	cleanup_close int old = reopen(fd, O_RDONLY);

	replace_descriptor(fd, moved);
	if (old < 0 || !is_open_elsewhere(old))
		return false;
	replace_other_descriptors(segment, old, moved);
	return is_open_elsewhere(old);
}

static bool copy_segment(int fd, const struct stat *segment, int moved, off_t size)
{
	for (off_t at = 0; segment->st_blocks && at < segment->st_size;)
		if (sendfile(moved, fd, &at, (size_t)(segment->st_size - at)) <= 0)
			return false;
	return fchmod(moved, segment->st_mode & ALLPERMS) == 0 &&
	       (segment->st_uid == geteuid() ||
	        fchown(moved, segment->st_uid, segment->st_gid) == 0) &&
	       HIDDEN(ftruncate)(moved, size) == 0;
}

static bool redirect_name(int fd, const struct stat *segment, const char *target)
{
	struct path name, draft;

	path_set(&draft, REAL_SHM "/." SPILL_PREFIX "%ju", (uintmax_t)segment->st_ino);
	if (!find_name(&name, fd, segment) || !is_same(AT_FDCWD, name.text, segment) ||
	    HIDDEN(symlink)(target, draft.text) < 0)
		return false;
	if (lchown(draft.text, segment->st_uid, (gid_t)-1) == 0 &&
	    rename(draft.text, name.text) == 0)
		return true;
	unlink(draft.text);
	return false;
}

/* Returns the new file's descriptor once the name leads there, or -1. */
static int make_copy(int fd, const struct stat *segment, const char *target, off_t size)
{
	int moved =
		open(target, O_RDWR | O_CREAT | O_EXCL | O_NOFOLLOW | O_CLOEXEC, S_IRUSR | S_IWUSR);

	if (moved >= 0 && (!copy_segment(fd, segment, moved, size) ||
	                   fchmod(fd, segment->st_mode | LEFT_MARK) < 0 ||
	                   (segment->st_nlink && !redirect_name(fd, segment, target)))) {
		fchmod(fd, segment->st_mode);
		unlink(target);
		close_descriptor(&moved);
	}
	return moved;
}

bool move_segment(int fd, const struct stat *segment, off_t size)
{
	const bool is_new = !segment->st_size && !segment->st_blocks;
	struct path target, held;

	size = MAX(size, segment->st_size);
	if (!library_make_directory() ||
	    kernel_room(library_directory()) <= MIN((uint64_t)size, kernel_room(REAL_SHM)))
		return false;
	path_of_moved(&target, segment, "");

	cleanup_close int moved = is_new || is_used_only_here(fd, segment)
	                                  ? make_copy(fd, segment, target.text, size)
	                                  : -1;

	if (!is_new)
		fcntl(fd, F_SETLEASE, F_UNLCK);
	if (moved < 0)
		return false;
	if (!is_new)
		replace_mappings(segment, moved);
	/* For a process that has the old file, and waits until it has a size. */
	HIDDEN(ftruncate)(fd, size);
	if (switch_over(fd, segment, moved))
		linkat(AT_FDCWD, target.text, AT_FDCWD, path_of_moved(&held, segment, ".held"), 0);
	if (!segment->st_nlink)
		unlink(target.text);
	return true;
}

bool move_is_marked(const struct stat *file)
{
	return !file->st_nlink && (file->st_mode & LEFT_MARK);
}

int move_follow(int fd, const struct stat *segment)
{
	const int flags = fcntl(fd, F_GETFL) & O_ACCMODE;
	struct path path, target;
	cleanup_close int moved =
		open(path_of_moved(&path, segment, ".held"), flags | O_NOFOLLOW | O_CLOEXEC);

	if (moved < 0 && access(path.text, F_OK) == 0)
		return -1;
	if (moved < 0) {
		if (!find_name(&path, fd, segment) || !name_is_spilled(path.text, &target))
			return 0;

		const char *number = strrchr(target.text, '/') + 1;

		/* The name may have been given to another segment since. */
		if (kernel_read_number(&number, 10) != segment->st_ino)
			return 0;
		moved = name_open_spilled(path.text, flags);
		if (moved < 0)
			return -1;
		path_set(&path, "%s.held", target.text);
	}
	if (!switch_over(fd, segment, moved))
		unlink(path.text);
	return 0;
}
