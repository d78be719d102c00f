#include "sys/mounts.h"

#include <errno.h>
#include <fcntl.h>
#include <libmount.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "sys/host.h"
#include "sys/process.h"
#include "util/size.h"
#include "util/text.h"

struct query {
	const char *clue; /* some text that a matching line of mountinfo must contain */
	const dev_t *device;
	mount_test *test;
	const void *context;
};

#ifdef PORTABLE
/* Distributions ship no static libmount. The portable shmrun is for use inside a container. */
static int find(pid_t pid, const struct query *query, struct mount_entry *found, struct error *err)
{
	(void)pid, (void)query, (void)found;
	return error_set(
		err, 0,
		"the portable shmrun cannot read mount tables; on a host, install its package");
}
#else
static uint64_t size_option(struct libmnt_fs *fs)
{
	char *value = NULL, text[32];
	size_t length = 0;
	uint64_t size;

	mnt_fs_get_option(fs, "size", &value, &length);
	/* The kernel leaves out a size that equals its default: half of the RAM's pages. */
	if (!value && text_equal(mnt_fs_get_fstype(fs), "tmpfs"))
		return host_memory() / (uint64_t)getpagesize() / 2 * (uint64_t)getpagesize();
	TEXT_SET(text, "%.*s", (int)length, value ? value : "");
	if (!size_parse(text, &size))
		return 0;
	return size ? size : UNLIMITED;
}

static void describe(struct libmnt_fs *fs, struct mount_entry *entry)
{
	const char *source = mnt_fs_get_source(fs);

	entry->device = mnt_fs_get_devno(fs);
	snprintf(entry->target, sizeof(entry->target), "%s", mnt_fs_get_target(fs));
	snprintf(entry->root, sizeof(entry->root), "%s", mnt_fs_get_root(fs));
	TEXT_SET(entry->source, "%s", source ? source : "");
	entry->size = size_option(fs);
	entry->has_huge_pages = mnt_fs_get_option(fs, "huge", NULL, NULL) == 0;
	entry->flags = 0;
	mnt_optstr_get_flags(mnt_fs_get_vfs_options(fs), &entry->flags,
	                     mnt_get_builtin_optmap(MNT_LINUX_MAP));
}

/* Returns only the lines with the clue, since parsing thousands of mounts is slow. */
static char *read_candidates(const char *path, const char *clue, size_t *length)
{
	cleanup_free char *line = NULL;
	FILE *file = fopen(path, "re");
	char *text = NULL, buffer[BUFSIZ];

	if (!file)
		return NULL;
	/* stdio would read a file in /proc 1 KiB at a time. */
	setvbuf(file, buffer, _IOFBF, sizeof(buffer));

	FILE *candidates = must(open_memstream(&text, length));

	for (size_t size = 0; getline(&line, &size, file) > 0;)
		if (strstr(line, clue))
			fputs(line, candidates);
	fclose(candidates);
	fclose(file);
	return text;
}

static bool find_in_table(struct libmnt_table *table, const struct query *query,
                          struct mount_entry *found)
{
	struct libmnt_iter *iterator = must(mnt_new_iter(MNT_ITER_BACKWARD));
	bool matches = false;

	for (struct libmnt_fs *fs; !matches && mnt_table_next_fs(table, iterator, &fs) == 0;) {
		describe(fs, found);
		matches = (!query->device || *query->device == found->device) &&
		          (!query->test || query->test(found, query->context));
	}
	mnt_free_iter(iterator);
	return matches;
}

static int find(pid_t pid, const struct query *query, struct mount_entry *found, struct error *err)
{
	cleanup_free char *path =
		pid ? text_new("/proc/%d/mountinfo", pid) : text_new("/proc/self/mountinfo");
	size_t length = 0;
	cleanup_free char *text = read_candidates(path, query->clue, &length);

	if (!text)
		return error_set(err, errno, "%s", path);
	if (!length)
		return 0;

	struct libmnt_table *table = must(mnt_new_table());
	FILE *stream = must(fmemopen(text, length, "r"));
	int result = mnt_table_parse_stream(table, stream, "mountinfo") == 0
	                     ? find_in_table(table, query, found)
	                     : error_set(err, 0, "%s is not a mount table", path);

	fclose(stream);
	mnt_unref_table(table);
	return result;
}
#endif

int mounts_find(pid_t pid, dev_t device, mount_test *test, const void *context,
                struct mount_entry *found, struct error *err)
{
	cleanup_free char *clue = text_new(" %u:%u ", major(device), minor(device));

	return find(pid, &(struct query){ clue, &device, test, context }, found, err);
}

static bool is_on(const struct mount_entry *entry, const void *target)
{
	return text_equal(entry->target, target);
}

int mounts_find_on(pid_t pid, const char *target, struct mount_entry *found, struct error *err)
{
	/* The options follow the target, and start with "rw" or "ro". */
	cleanup_free char *clue = text_new(" %s r", target);

	return find(pid, &(struct query){ clue, NULL, is_on, target }, found, err);
}

bool mount_is_tmpfs_root(int fd)
{
	struct statx status;

	/* Each tmpfs numbers its own inodes, and its root is the first. */
	return statx(fd, "", AT_EMPTY_PATH, STATX_INO, &status) == 0 &&
	       (status.stx_attributes & STATX_ATTR_MOUNT_ROOT) && status.stx_ino == 1;
}

bool mount_is_younger_than(int fd, pid_t pid)
{
	struct statx status;
	double started = process_start_time(pid);

	return started > 0 && statx(fd, "", AT_EMPTY_PATH, STATX_BTIME, &status) == 0 &&
	       (status.stx_mask & STATX_BTIME) &&
	       (double)status.stx_btime.tv_sec + status.stx_btime.tv_nsec / 1e9 >= started;
}
