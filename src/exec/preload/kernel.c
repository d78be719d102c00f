#include "exec/preload/kernel.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/vfs.h>

#include "util/cleanup.h"

#ifndef SYS_newfstatat
#define SYS_newfstatat SYS_fstatat64
#endif

const char *path_set(struct path *path, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	if (vsnprintf(path->text, sizeof(path->text), format, args) >= (int)sizeof(path->text))
		*path->text = '\0';
	va_end(args);
	return path->text;
}

bool path_read_link(struct path *target, int fd, const char *link)
{
	ssize_t length = readlinkat(fd, link, target->text, sizeof(target->text) - 1);

	target->text[length < 0 ? 0 : length] = '\0';
	return length > 0;
}

/* glibc has had no function called fstatat for long enough. */
int kernel_stat(int fd, const char *path, struct stat *status)
{
	return (int)syscall(SYS_newfstatat, fd, path, status,
	                    *path ? AT_SYMLINK_NOFOLLOW : AT_EMPTY_PATH);
}

/* A file system with no size counts no blocks. */
uint64_t kernel_room(const char *path)
{
	struct statfs status;

	if (statfs(path, &status) < 0)
		return 0;
	return status.f_blocks ? status.f_bavail * (uint64_t)status.f_bsize : UINT64_MAX;
}

/* glibc's strtoul has had several names, and musl knows only one. */
uint64_t kernel_read_number(const char **text, unsigned base)
{
	static const char digits[] = "0123456789abcdef";
	uint64_t number = 0;

	for (const char *digit; (digit = memchr(digits, *(*text)++, base));)
		number = number * base + (uint64_t)(digit - digits);
	return number;
}

void listing_open(struct listing *listing, int fd, const char *path)
{
	listing->fd = openat(fd, path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	listing->at = listing->end = 0;
}

const struct dirent64 *listing_next(struct listing *listing)
{
	for (;;) {
		if (listing->at >= listing->end) {
			listing->at = 0;
			listing->end = syscall(SYS_getdents64, listing->fd, listing->buffer,
			                       sizeof(listing->buffer));
		}
		if (listing->end <= 0)
			return NULL;

		const struct dirent64 *entry = (void *)(listing->buffer + listing->at);

		listing->at += entry->d_reclen;
		if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
			return entry;
	}
}

void listing_close(struct listing *listing)
{
	close_descriptor(&listing->fd);
}

/* It has memory, unlike a zombie or a thread of the kernel's, but execve has yet to give it code.
 */
static bool is_starting(int process)
{
	cleanup_close int fd = openat(process, "statm", O_RDONLY | O_CLOEXEC);
	char text[128] = "";
	const char *at = text;

	/* In pages: SIZE RESIDENT SHARED CODE ... */
	if (read(fd, text, sizeof(text) - 8) <= 0 || !kernel_read_number(&at, 10))
		return false;
	kernel_read_number(&at, 10);
	kernel_read_number(&at, 10);
	return !kernel_read_number(&at, 10);
}

static enum sighting find_in_file(int process, const char *file, const char *text)
{
	cleanup_close int fd = openat(process, file, O_RDONLY | O_CLOEXEC);
	const size_t length = strlen(text);
	char buffer[1024] = "";

	if (fd < 0)
		return errno == ENOENT || errno == ESRCH ? SEEN_NOWHERE : SEEN_PERHAPS;
	/* The buffer starts with the end of the read before, since text may lie across two. */
	for (ssize_t got; (got = read(fd, buffer + length, sizeof(buffer) - length)) > 0;) {
		if (memmem(buffer, length + (size_t)got, text, length))
			return SEEN;
		memmove(buffer, buffer + got, length);
	}
	return SEEN_NOWHERE;
}

enum sighting kernel_find_in_others(const char *file, const char *text)
{
	cleanup_listing struct listing processes;
	char self[16] = "";
	enum sighting most = SEEN_NOWHERE;

	listing_open(&processes, AT_FDCWD, "/proc");
	if (readlinkat(processes.fd, "self", self, sizeof(self) - 1) < 0)
		return SEEN_PERHAPS;
	for (const struct dirent64 *entry; most != SEEN && (entry = listing_next(&processes));) {
		if (*entry->d_name < '1' || *entry->d_name > '9' ||
		    strcmp(entry->d_name, self) == 0)
			continue;

		cleanup_close int process = openat(processes.fd, entry->d_name, O_PATH | O_CLOEXEC);

		if (process < 0)
			continue;

		enum sighting here = find_in_file(process, file, text);

		/* The second look is for an execve that has finished since the first. */
		if (here != SEEN)
			here = is_starting(process) ? SEEN : find_in_file(process, file, text);
		if (here > most)
			most = here;
	}
	return most;
}
