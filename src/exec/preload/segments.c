/*
 * POSIX shared memory. libc makes each segment in /dev/shm, as always. One moves only when it is
 * given a size that does not fit there, which room.c decides.
 */
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "exec/preload/library.h"
#include "exec/preload/locks.h"
#include "exec/preload/move.h"
#include "exec/preload/names.h"
#include "exec/preload/reach.h"
#include "exec/preload/room.h"
#include "util/cleanup.h"

/*
 * Tells a segment from a file that was opened by path, whose owner would not expect it to become a
 * link. libc adds the first flag. The second does nothing on a tmpfs, and goes wherever a
 * descriptor goes.
 */
#define SEGMENT_FLAGS (O_NOFOLLOW | O_DSYNC)

static bool is_in_shm(const struct stat *file)
{
	return library_directory() && S_ISREG(file->st_mode) && name_is_in_shm(file);
}

/* Whether fd is a segment that is in /dev/shm, and may be sized. */
static bool is_segment(int fd, struct stat *segment)
{
	return reach_includes(REACH_FILES) &&
	       (fcntl(fd, F_GETFL) & (SEGMENT_FLAGS | O_ACCMODE)) == (SEGMENT_FLAGS | O_RDWR) &&
	       kernel_stat(fd, "", segment) == 0 && is_in_shm(segment);
}

static bool may_have_moved(int fd, struct stat *file)
{
	return kernel_stat(fd, "", file) == 0 && move_is_marked(file) && is_in_shm(file);
}

/*
 * As move_follow, for any descriptor. It lets go of *lock while it waits for the program's own
 * locks, whose holder may need it.
 */
static int follow(int fd, int *lock)
{
	struct stat file;
	struct locks locks;

	if (!may_have_moved(fd, &file))
		return 0;

	const bool has_locks = locks_read(&locks, fd);

	if (move_follow(fd, &file) < 0)
		return -1;
	if (has_locks) {
		names_unlock(lock);
		locks_take(&locks, fd);
		*lock = names_lock();
	}
	return 0;
}

static bool spill(int fd, const struct stat *segment, off_t size)
{
	struct locks locks;

	locks_read(&locks, fd);
	if (!move_segment(fd, segment, size))
		return false;
	locks_take(&locks, fd);
	room_note_spill();
	return true;
}

/* One with no name takes its pages now, since they could not be counted as promised. */
static void place(int fd, const struct stat *segment, off_t size)
{
	if (!room_fits(segment, (uint64_t)size))
		spill(fd, segment, size);
	else if (!segment->st_nlink)
		HIDDEN(fallocate)(fd, FALLOC_FL_KEEP_SIZE, 0, size);
}

/*
 * Puts fd where it has room for this size. The caller sizes it, and then unlocks *lock, which stays
 * -1 for any other file. Returns -1 if the segment has moved out of this process's reach.
 */
static int make_room(int fd, off_t size, int *lock)
{
	const int before = errno;
	struct stat segment;

	if (is_segment(fd, &segment) && (size > segment.st_size || move_is_marked(&segment))) {
		*lock = names_lock();
		if (follow(fd, lock) < 0)
			return -1;
		if (is_segment(fd, &segment) && size > segment.st_size)
			place(fd, &segment, size);
	}
	errno = before;
	return 0;
}

/* After a call has found /dev/shm full. Returns whether it is worth another try. */
static bool spill_after_failure(int fd)
{
	const int before = errno;
	struct stat segment;
	bool has_moved = false;

	if (is_segment(fd, &segment)) {
		cleanup_unlock int lock = names_lock();

		has_moved = follow(fd, &lock) == 0 &&
		            (!is_segment(fd, &segment) || spill(fd, &segment, 0));
	}
	errno = before;
	return has_moved;
}

/* It goes round again only when a spilled name has just been removed. */
static int open_segment(const char *name, const char *path, int flags, mode_t mode)
{
	for (;;) {
		int fd = HIDDEN(shm_open)(name, flags | O_DSYNC, mode);
		struct path target;

		/* In a sticky directory, another user's link gives EACCES before it gives ELOOP. */
		if (fd >= 0 || (errno != ELOOP && errno != EACCES))
			return fd;

		const int code = errno;

		if (code == EACCES && !name_is_spilled(path, &target)) {
			errno = code;
			return -1;
		}

		/* Whoever has moved it may not have taken the program's own locks yet. */
		int lock = names_lock();

		names_unlock(&lock);
		fd = name_open_spilled(path, flags);
		if (fd >= 0 || errno != ENOENT || !(flags & O_CREAT) || !name_remove_if_stale(path))
			return fd;
	}
}

EXPORTED int shm_open(const char *name, int flags, mode_t mode)
{
	const int before = errno;
	struct path path;
	struct stat segment;

	if (!name_find(&path, "", name))
		return HIDDEN(shm_open)(name, flags, mode);

	int fd = name_rehouse(&path) ? open(path.text, flags | O_NOFOLLOW | O_CLOEXEC, mode)
	                             : open_segment(name, path.text, flags, mode);

	if (fd < 0)
		return -1;
	reach_set(REACH_TRANSFERS);
	if (may_have_moved(fd, &segment) || library_spills_all()) {
		cleanup_unlock int lock = names_lock();

		if (follow(fd, &lock) == 0 && library_spills_all() && (flags & O_CREAT) &&
		    is_segment(fd, &segment) && !segment.st_size)
			spill(fd, &segment, 0);
	}
	errno = before;
	return fd;
}

/* Without its name, its untouched part could not be counted as promised. */
static void take_pages(const char *path)
{
	struct stat file;

	if (kernel_stat(AT_FDCWD, path, &file) < 0 || !S_ISREG(file.st_mode) ||
	    file.st_size <= file.st_blocks * S_BLKSIZE ||
	    (uint64_t)(file.st_size - file.st_blocks * S_BLKSIZE) > kernel_room(REAL_SHM))
		return;

	cleanup_close int fd = open(path, O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);

	HIDDEN(fallocate)(fd, FALLOC_FL_KEEP_SIZE, 0, file.st_size);
}

EXPORTED int shm_unlink(const char *name)
{
	const int before = errno;
	struct path path;

	if (!name_find(&path, "", name))
		return HIDDEN(shm_unlink)(name);

	cleanup_unlock int lock = names_lock();

	take_pages(path.text);
	if (name_remove(&path, name, HIDDEN(shm_unlink)) < 0)
		return -1;
	errno = before;
	return 0;
}

EXPORTED int ftruncate(int fd, off_t size)
{
	cleanup_unlock int lock = -1;

	return make_room(fd, size, &lock) < 0 ? -1 : HIDDEN(ftruncate)(fd, size);
}
ALSO_AS_64(ftruncate)

/* Returns 0 for a range that the kernel will refuse. */
static off_t end_of(off_t offset, off_t length)
{
	off_t end;

	return offset < 0 || length <= 0 || __builtin_add_overflow(offset, length, &end) ? 0 : end;
}

EXPORTED int fallocate(int fd, int mode, off_t offset, off_t length)
{
	int lock = -1;
	int result = make_room(fd, mode ? 0 : end_of(offset, length), &lock) < 0
	                     ? -1
	                     : HIDDEN(fallocate)(fd, mode, offset, length);

	names_unlock(&lock);
	return result < 0 && errno == ENOSPC && spill_after_failure(fd)
	               ? HIDDEN(fallocate)(fd, mode, offset, length)
	               : result;
}
ALSO_AS_64(fallocate)

EXPORTED int posix_fallocate(int fd, off_t offset, off_t length)
{
	int lock = -1;
	int code = make_room(fd, end_of(offset, length), &lock) < 0
	                   ? errno
	                   : HIDDEN(posix_fallocate)(fd, offset, length);

	names_unlock(&lock);
	return code == ENOSPC && spill_after_failure(fd)
	               ? HIDDEN(posix_fallocate)(fd, offset, length)
	               : code;
}
ALSO_AS_64(posix_fallocate)

/* Every read and write comes here. The flags come first, since on NFS a stat waits for the disk. */
static int prepare_to_transfer(int fd)
{
	const int before = errno;
	struct stat file;

	if (reach_includes(REACH_TRANSFERS) &&
	    (fcntl(fd, F_GETFL) & SEGMENT_FLAGS) == SEGMENT_FLAGS && may_have_moved(fd, &file)) {
		cleanup_unlock int lock = names_lock();

		if (follow(fd, &lock) < 0)
			return -1;
	}
	errno = before;
	return 0;
}

EXPORTED ssize_t read(int fd, void *bytes, size_t count)
{
	/* An allocator may read its settings early, as map_early explains. */
	if (!library_has_started())
		return syscall(SYS_read, fd, bytes, count);
	return prepare_to_transfer(fd) < 0 ? -1 : HIDDEN(read)(fd, bytes, count);
}

EXPORTED ssize_t pread(int fd, void *bytes, size_t count, off_t offset)
{
	return prepare_to_transfer(fd) < 0 ? -1 : HIDDEN(pread)(fd, bytes, count, offset);
}
ALSO_AS_64(pread)

/* A program may give a segment no size, and just write to it. */
static bool spill_after_write(int fd, ssize_t written, size_t count)
{
	return (written < 0 ? errno == ENOSPC : (size_t)written < count) && spill_after_failure(fd);
}

static ssize_t add_written(ssize_t first, ssize_t second)
{
	return first <= 0 ? second : second < 0 ? first : first + second;
}

EXPORTED ssize_t write(int fd, const void *bytes, size_t count)
{
	const ssize_t written = prepare_to_transfer(fd) < 0 ? -1 : HIDDEN(write)(fd, bytes, count);
	const size_t done = written < 0 ? 0 : (size_t)written;

	if (!spill_after_write(fd, written, count))
		return written;
	return add_written(written, HIDDEN(write)(fd, (const char *)bytes + done, count - done));
}

EXPORTED ssize_t pwrite(int fd, const void *bytes, size_t count, off_t offset)
{
	const ssize_t written =
		prepare_to_transfer(fd) < 0 ? -1 : HIDDEN(pwrite)(fd, bytes, count, offset);

	return spill_after_write(fd, written, count) ? HIDDEN(pwrite)(fd, bytes, count, offset)
	                                             : written;
}
ALSO_AS_64(pwrite)

/* One that is mapped before it has a size gets a page, so that it is not taken for unused. */
static int prepare_to_map(int fd)
{
	const int before = errno;
	struct stat segment;

	if (reach_includes(REACH_FILES) && kernel_stat(fd, "", &segment) == 0 &&
	    (move_is_marked(&segment) || !segment.st_size) && is_in_shm(&segment)) {
		cleanup_unlock int lock = names_lock();

		if (follow(fd, &lock) < 0)
			return -1;
		if (is_segment(fd, &segment) && !segment.st_size &&
		    HIDDEN(fallocate)(fd, FALLOC_FL_KEEP_SIZE, 0, 1) < 0)
			spill(fd, &segment, 0);
	}
	errno = before;
	return 0;
}

/* An allocator may call before the constructor has run, when looking up mmap would call it back. */
static void *map_early(void *address, size_t length, int protection, int flags)
{
#if defined(__s390x__)
	const long all[] = { (long)address, (long)length, protection, flags, -1, 0 };
	const long result = syscall(SYS_mmap, all);
#elif defined(SYS_mmap2)
	const long result = syscall(SYS_mmap2, address, length, protection, flags, -1L, 0L);
#else
	const long result = syscall(SYS_mmap, address, length, protection, flags, -1L, 0L);
#endif

	return (void *)result; /* NOLINT(performance-no-int-to-ptr) */
}

EXPORTED void *mmap(void *address, size_t length, int protection, int flags, int fd, off_t offset)
{
	if (!(flags & MAP_ANONYMOUS) && prepare_to_map(fd) < 0)
		return MAP_FAILED;
	if ((flags & MAP_ANONYMOUS) && !library_has_started())
		return map_early(address, length, protection, flags);
	return HIDDEN(mmap)(address, length, protection, flags, fd, offset);
}
ALSO_AS_64(mmap)
