#include "sys/file.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <linux/openat2.h>
#include <string.h>
#include <sys/file.h> /* NOLINT(readability-duplicate-include): the C library's, for flock */
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/xattr.h>

#include "util/size.h"
#include "util/text.h"

char *file_read_descriptor(int fd, size_t most, size_t *length, struct error *err)
{
	cleanup_free char *text = NULL;
	size_t used = 0, capacity = 0;
	ssize_t got;

	do {
		if (used == capacity) {
			capacity = MIN(capacity * 4 + 8192, most + 1);
			text = must(realloc(text, capacity + 1));
		}
		got = TEMP_FAILURE_RETRY(read(fd, text + used, capacity - used));
		if (got < 0) {
			error_set(err, errno, "cannot be read");
			return NULL;
		}
		used += (size_t)got;
		if (used > most) {
			error_set(err, 0, "larger than %s, which is the limit",
			          size_show(most).text);
			return NULL;
		}
	} while (got > 0);
	text[used] = '\0';
	if (length)
		*length = used;
	return take_pointer(text);
}

struct strv file_glob(const char *format, ...)
{
	cleanup_free char *pattern = NULL;
	struct strv paths = { 0 };
	glob_t found = { 0 };
	va_list args;

	va_start(args, format);
	if (vasprintf(&pattern, format, args) < 0)
		abort();
	va_end(args);
	glob(pattern, GLOB_BRACE | GLOB_MARK, NULL, &found);
	strv_add_all(&paths, found.gl_pathv);
	globfree(&found);
	return paths;
}

int file_open_regular(const char *path, struct error *err)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	struct stat status;

	if (fd < 0)
		return error_set(err, errno, "%s", path);
	if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode))
		return fd;
	close(fd);
	return error_set(err, 0, "%s: not a regular file", path);
}

int file_open_inside(int root, const char *path, int flags)
{
	struct open_how how = { .flags = (unsigned)flags | O_DIRECTORY | O_CLOEXEC,
		                .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS };
	long fd = -1;

	/* EAGAIN means that some rename or mount happened meanwhile, anywhere on the host. */
	errno = EAGAIN;
	for (int tries = 0; fd < 0 && errno == EAGAIN && tries < 16; tries++)
		fd = syscall(SYS_openat2, root, path, &how, sizeof(how));
	return (int)fd;
}

char *file_read(const char *path, size_t most, size_t *length, struct error *err)
{
	cleanup_close int fd = file_open_regular(path, err);
	char *text = fd < 0 ? NULL : file_read_descriptor(fd, most, length, err);

	if (fd >= 0 && !text)
		error_wrap(err, "%s", path);
	return text;
}

struct json *file_read_json(const char *path, struct error *err)
{
	size_t length;
	cleanup_free char *text = file_read(path, JSON_MAX_BYTES, &length, err);
	struct json *json = text ? json_parse(text, length, err) : NULL;

	if (text && !json)
		error_wrap(err, "%s", path);
	return json;
}

uint64_t file_read_count(const char *path)
{
	cleanup_free char *text = file_read(path, 64, NULL, DROP_ERROR);
	uint64_t count = 0;

	if (text)
		count_parse(text_trim(text), &count);
	return count;
}

/* These two hold a digest of the content, which the kernel works out anew. */
#define DERIVED_ATTRIBUTES "security.ima security.evm"

/* With an ACL, the mode's group bits are its mask: without it, the group would gain them. */
static int copy_attributes(const char *path, int fd)
{
	cleanup_free char *names = must(malloc(XATTR_LIST_MAX)),
			  *value = must(malloc(XATTR_SIZE_MAX));
	ssize_t length = listxattr(path, names, XATTR_LIST_MAX);

	/* The new file may have inherited one from its directory. */
	if (length >= 0)
		fremovexattr(fd, "system.posix_acl_access");
	for (ssize_t at = 0; at < length; at += (ssize_t)strlen(names + at) + 1) {
		ssize_t size = getxattr(path, names + at, value, XATTR_SIZE_MAX);

		if (!text_in_list(names + at, DERIVED_ATTRIBUTES) &&
		    (size < 0 || fsetxattr(fd, names + at, value, (size_t)size, 0) < 0))
			return -1;
	}
	return 0;
}

static int fill(int fd, const char *text, const struct stat *like)
{
	for (size_t left = strlen(text); left > 0;) {
		ssize_t put = TEMP_FAILURE_RETRY(write(fd, text, left));

		if (put < 0)
			return -1;
		text += put;
		left -= (size_t)put;
	}
	/* Only root can keep another user's ownership. */
	if ((fchown(fd, like->st_uid, like->st_gid) < 0 && errno != EPERM && errno != EINVAL) ||
	    fchmod(fd, like->st_mode & 07777) < 0)
		return -1;
	return 0;
}

int file_replace(const char *path, const char *text, mode_t mode, enum durability durability,
                 struct error *err)
{
	/* With this suffix, no engine reads a leftover as a *.json, *.toml or *.conf file. */
	cleanup_free char *temporary = text_new("%s.shmrun-XXXXXX", path);
	cleanup_close int fd = mkostemp(temporary, O_CLOEXEC);
	struct stat like = { .st_mode = mode, .st_uid = (uid_t)-1, .st_gid = (gid_t)-1 };

	if (fd < 0)
		return error_set(err, errno, "cannot write beside %s", path);
	stat(path, &like);
	if (fill(fd, text, &like) == 0 &&
	    (durability == FILE_VOLATILE || (copy_attributes(path, fd) == 0 && fsync(fd) == 0)) &&
	    rename(temporary, path) == 0)
		return 0;
	error_set(err, errno, "cannot write %s", path);
	unlink(temporary);
	return -1;
}

bool file_lock(int fd, unsigned milliseconds)
{
	for (unsigned waited = 0; flock(fd, LOCK_EX | LOCK_NB) < 0; waited += 5, usleep(5000))
		if (errno != EWOULDBLOCK || waited >= milliseconds)
			return false;
	return true;
}

int file_make_parents(const char *path, mode_t mode, struct error *err)
{
	char copy[PATH_MAX];

	snprintf(copy, sizeof(copy), "%s", path);
	for (char *slash = copy; *slash && (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		if (mkdir(copy, mode) < 0 && errno != EEXIST)
			return error_set(err, errno, "cannot make %s", copy);
		*slash = '/';
	}
	return 0;
}
