/*
 * How /dev/shm is shared out.
 *
 * A size takes no pages until they are touched, so several segments that each fit could end in
 * SIGBUS together. Taking the pages at once would take them from programs that open /dev/shm by
 * path, even where a segment stays nearly empty. So the untouched part of every file there counts
 * as promised, and a segment stays if it fits beside those promises. Only a segment with no name,
 * which cannot be counted, takes its pages at once.
 *
 * What opens /dev/shm by path cannot spill, so segments leave it a sixteenth. A job that has had to
 * spill does not fit anyway, and leaves half. That lasts while the process that spilled lives, so
 * the next job from the same shell starts afresh.
 *
 * The check, the sizing and any move happen under one lock on /dev/shm. Of two processes that size
 * one name at once, the second therefore finds either the first one's size, or that the segment has
 * moved, and follows it.
 */
#include "exec/preload/room.h"

#include <fcntl.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "exec/preload/kernel.h"
#include "exec/preload/library.h"

enum {
	BLOCK = 512,
	/* A loader can have thousands of tiny segments, so not each of them brings a new count. */
	RECOUNT_AFTER = 256 * 1024
};

static bool has_spilled_here;

static uint64_t untouched(const struct stat *file, uint64_t size, uint64_t page)
{
	const uint64_t wanted = (size + page - 1) / page * page;
	const uint64_t taken = (uint64_t)file->st_blocks * BLOCK;

	return wanted > taken ? wanted - taken : 0;
}

/* A file that is larger than /dev/shm was never meant to be filled. */
static uint64_t count_promised(ino_t except, uint64_t most, uint64_t page)
{
	cleanup_listing struct listing files;
	struct stat file;
	uint64_t bytes = 0;

	listing_open(&files, AT_FDCWD, REAL_SHM "/");
	for (const struct dirent64 *entry; (entry = listing_next(&files));)
		if (entry->d_type == DT_REG && kernel_stat(files.fd, entry->d_name, &file) == 0 &&
		    file.st_ino != except && (uint64_t)file.st_size <= most)
			bytes += untouched(&file, (uint64_t)file.st_size, page);
	return bytes;
}

/* A link to the directory in /proc of a process that has spilled. */
static const char *path_of_spiller(struct path *path)
{
	return path_set(path, "%s/../spiller", library_directory());
}

static bool job_has_spilled(void)
{
	struct path link;

	return has_spilled_here || access(path_of_spiller(&link), F_OK) == 0;
}

bool room_fits(const struct stat *segment, uint64_t size)
{
	static uint64_t uncounted = RECOUNT_AFTER;
	struct statfs system;

	if (statfs(REAL_SHM, &system) < 0 || !system.f_blocks)
		return true;

	const uint64_t page = (uint64_t)system.f_bsize, bytes = untouched(segment, size, page);
	struct shm_room room = { system.f_blocks * page, system.f_bavail * page, 0,
		                 job_has_spilled() };

	if (!bytes)
		return true;
	if (!room_allows(&room, bytes))
		return false;
	uncounted += bytes;
	if (uncounted < RECOUNT_AFTER)
		return true;
	room.promised = count_promised(segment->st_ino, room.size, page);
	if (!room_allows(&room, bytes))
		return false;
	uncounted = 0;
	return true;
}

void room_note_spill(void)
{
	struct path link, process;

	if (has_spilled_here)
		return;
	has_spilled_here = true;
	unlink(path_of_spiller(&link));
	/* Where it fails, as for another user, the job's other processes each find out for
	 * themselves. */
	(void)!symlink(path_set(&process, "/proc/%d", getpid()), link.text);
}
