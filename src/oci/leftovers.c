#include "oci/leftovers.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "core/share.h"
#include "sys/file.h"
#include "util/hash.h"
#include "util/text.h"

/* Freeing a file's pages takes time, so past this much they are freed when the worker ends. */
#define FREED_AT_ONCE GIB

enum {
	FILES_MOST = 1 << 16,
	HELD_MOST = 512
};

/*
 * What a container found at its first start, kept in the engine's directory for the pod. Files are
 * known by their inodes, since a tenant can set a file's times and change its name.
 */
struct first_start {
	struct hash container;
	fsid_t mount;
	uint64_t count, inodes[];
};

struct found {
	uint64_t files, bytes, removed_files, removed_bytes;
	unsigned held;
	int failure; /* of a removal, as errno */
};

static int compare_inodes(const void *left, const void *right)
{
	uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;

	return (a > b) - (a < b);
}

static size_t length_of(const struct first_start *start)
{
	return sizeof(*start) + start->count * sizeof(*start->inodes);
}

/* A note that is cut short does not read back, and then no file counts as left over. */
static void note_first_start(DIR *top, const char *path, const char *id, fsid_t mount)
{
	cleanup_free struct first_start *start =
		must(malloc(sizeof(*start) + FILES_MOST * sizeof(uint64_t)));
	cleanup_close int fd =
		open(path, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600);
	const struct dirent *entry;

	memset(start, 0, sizeof(*start));
	start->container = hash_of(id);
	start->mount = mount;
	while ((entry = readdir(top)) && start->count < FILES_MOST)
		start->inodes[start->count++] = entry->d_ino;
	qsort(start->inodes, start->count, sizeof(uint64_t), compare_inodes);
	if (entry || write(fd, start, length_of(start)) < 0)
		error_set(DROP_ERROR, entry ? E2BIG : errno, "%s", path);
}

static void remove_one(int top, const char *name, uint64_t bytes, struct found *found,
                       struct decision *decision)
{
	if (found->removed_bytes + bytes > FREED_AT_ONCE && found->held < HELD_MOST)
		found->held += openat(top, name, O_PATH | O_NOFOLLOW | O_CLOEXEC) >= 0;
	if (unlinkat(top, name, 0) < 0) {
		found->failure = errno;
		return;
	}
	TEXT_APPEND(decision->removed, "%s%s", found->removed_files++ ? ", " : "", name);
	found->removed_bytes += bytes;
}

/* Only plain files at the top count: no link is followed, and no directory is entered. */
static struct found find_leftovers(DIR *top, const struct first_start *start, bool removes,
                                   struct decision *decision)
{
	struct found found = { 0 };
	struct stat status;

	for (const struct dirent *entry; found.files < FILES_MOST && (entry = readdir(top));) {
		if (entry->d_type != DT_REG ||
		    bsearch(&(uint64_t){ entry->d_ino }, start->inodes, start->count,
		            sizeof(uint64_t), compare_inodes) ||
		    fstatat(dirfd(top), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) < 0)
			continue;

		uint64_t bytes = (uint64_t)status.st_blocks * S_BLKSIZE;

		found.files++;
		found.bytes += bytes;
		if (removes)
			remove_one(dirfd(top), entry->d_name, bytes, &found, decision);
	}
	return found;
}

static void report(const struct found *found, uint64_t used, bool may_remove,
                   struct decision *decision)
{
	uint64_t room = MIN(decision->request.shm.size, request_memory(&decision->request));
	char removed[64] = "";

	if (found->removed_files)
		TEXT_SET(removed, "; shmrun removed %s of that",
		         size_show(found->removed_bytes).text);
	if (used > room / 2 || found->removed_files)
		notes_add(
			&decision->plan.warnings, NOTE_LEFTOVERS,
			"it restarts with %s in use in /dev/shm, which counts against its memory; leftovers of "
			"earlier runs are %s, in %s file%s%s. To clear them, delete the pod; or give it the "
			"annotation `shmrun/leftovers: remove`, and %s removes them at each restart",
			size_show(used).text, size_show(found->bytes).text,
			count_show(found->files).text, found->files == 1 ? "" : "s", removed,
			may_remove ? "shmrun" : "shmrun-nri, where it runs,");
	if (found->failure || (found->files && decision->plan.removes_leftovers && !may_remove))
		notes_add(&decision->not_applied, NOTE_REMOVAL, "leftovers were not removed: %s",
		          found->failure ? strerror(found->failure) : "only shmrun-nri does that");
}

void leftovers_handle(const struct shm_mount *shm, bool may_remove, struct decision *decision)
{
	const struct decision_subject *about = &decision->about;
	cleanup_free char *path = text_new("%.*sshmrun.%s.start",
	                                   (int)(text_basename(shm->host_path) - shm->host_path),
	                                   shm->host_path, hash_of(about->name).text);
	size_t length = 0;
	cleanup_free struct first_start *start = (void *)file_read(path, MIB, &length, DROP_ERROR);
	DIR *top = fdopendir(openat(shm->fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
	struct statfs filesystem = { 0 };

	if (!top)
		return;

	bool is_whole = start && length >= sizeof(*start) && length == length_of(start);

	fstatfs(shm->fd, &filesystem);
	if (!is_whole || memcmp(&start->mount, &filesystem.f_fsid, sizeof(fsid_t)) != 0) {
		note_first_start(top, path, about->container, filesystem.f_fsid);
	} else if (!text_equal(start->container.text, hash_of(about->container).text)) {
		/* Compared by its id, since with both the plugin and the hook one start is seen
		 * twice. */
		struct found found = find_leftovers(
			top, start, may_remove && decision->plan.removes_leftovers, decision);

		report(&found,
		       (filesystem.f_blocks - filesystem.f_bfree) * (uint64_t)filesystem.f_bsize,
		       may_remove, decision);
	}
	closedir(top);
}
