/*
 * libmount is loaded on first use. With the libraries that it brings, linking it would more than
 * double the start-up time of every wrapped command and of every container that is not sized.
 */
#include "sys/mounts.h"

#include <dlfcn.h>
#include <errno.h>
#include <libmount.h>
#include <string.h>
#include <sys/sysmacros.h>

#include "util/cleanup.h"
#include "util/text.h"

#define FUNCTIONS(X)                                                                               \
	X(mnt_new_table)                                                                           \
	X(mnt_table_parse_stream)                                                                  \
	X(mnt_unref_table)                                                                         \
	X(mnt_new_iter)                                                                            \
	X(mnt_free_iter)                                                                           \
	X(mnt_table_next_fs)                                                                       \
	X(mnt_fs_get_devno)                                                                        \
	X(mnt_fs_get_target)                                                                       \
	X(mnt_fs_get_source)                                                                       \
	X(mnt_fs_get_fstype)                                                                       \
	X(mnt_fs_get_root)                                                                         \
	X(mnt_fs_get_vfs_options)                                                                  \
	X(mnt_optstr_get_flags)                                                                    \
	X(mnt_get_builtin_optmap)

#define DECLARE(name) __typeof__(name) *(name);
#define RESOLVE(name) complete &= (lib.name = dlsym(library, #name)) != NULL;

static struct {
	FUNCTIONS(DECLARE)
} lib;

int mounts_load(struct error *err)
{
	static bool complete;
	void *library = complete ? NULL : dlopen("libmount.so.1", RTLD_LAZY);

	if (library) {
		complete = true;
		FUNCTIONS(RESOLVE)
	}
	return complete ? 0 : error_set(err, 0, "%s; install libmount", dlerror());
}

static void describe(struct libmnt_fs *fs, struct mount_entry *entry)
{
	const char *source = lib.mnt_fs_get_source(fs);

	snprintf(entry->target, sizeof(entry->target), "%s", lib.mnt_fs_get_target(fs));
	TEXT_SET(entry->source, "%s", source ? source : "");
	entry->is_tmpfs = text_equal(lib.mnt_fs_get_fstype(fs), "tmpfs");
	entry->is_whole = text_equal(lib.mnt_fs_get_root(fs), "/");
	entry->flags = 0;
	lib.mnt_optstr_get_flags(lib.mnt_fs_get_vfs_options(fs), &entry->flags,
	                         lib.mnt_get_builtin_optmap(MNT_LINUX_MAP));
}

/* Returns the lines that may be of device: on a host with thousands of mounts, parsing is the cost.
 */
static char *read_candidates(const char *path, dev_t device, size_t *length)
{
	cleanup_free char *number = text_new(" %u:%u ", major(device), minor(device));
	cleanup_free char *line = NULL;
	FILE *file = fopen(path, "re");
	char *text = NULL;

	if (!file)
		return NULL;

	FILE *candidates = must(open_memstream(&text, length));

	for (size_t size = 0; getline(&line, &size, file) > 0;)
		if (strstr(line, number))
			fputs(line, candidates);
	fclose(candidates);
	fclose(file);
	return text;
}

int mounts_find(pid_t pid, dev_t device, mount_test *test, const void *context,
                struct mount_entry *found, struct error *err)
{
	cleanup_free char *path =
		pid ? text_new("/proc/%d/mountinfo", pid) : text_new("/proc/self/mountinfo");
	size_t length = 0;
	cleanup_free char *text = read_candidates(path, device, &length);

	if (!text)
		return error_set(err, errno, "%s", path);
	if (!length)
		return 0;
	if (mounts_load(err) < 0)
		return -1;

	struct libmnt_table *table = must(lib.mnt_new_table());
	struct libmnt_iter *iterator = must(lib.mnt_new_iter(MNT_ITER_FORWARD));
	FILE *stream = must(fmemopen(text, length, "r"));
	int result = lib.mnt_table_parse_stream(table, stream, "mountinfo") == 0
	                     ? 0
	                     : error_set(err, 0, "%s is not a mount table", path);

	fclose(stream);
	for (struct libmnt_fs *fs; !result && lib.mnt_table_next_fs(table, iterator, &fs) == 0;) {
		if (lib.mnt_fs_get_devno(fs) != device)
			continue;
		describe(fs, found);
		result = !test || test(found, context);
	}
	lib.mnt_free_iter(iterator);
	lib.mnt_unref_table(table);
	return result;
}
