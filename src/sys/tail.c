#include "sys/tail.h"

#include <fcntl.h>
#include <stdbool.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "util/cleanup.h"

#define FLAGS (O_RDONLY | O_CLOEXEC | O_NONBLOCK)

struct tail tail_open(const char *path, const char *older)
{
	return (struct tail){ .path = xstrdup(path), .fd = open(older ? older : path, FLAGS) };
}

void tail_close(struct tail *tail)
{
	if (tail->path)
		close_descriptor(&tail->fd);
	free(take_pointer(tail->path));
}

size_t tail_read(struct tail *tail, char *bytes, size_t size)
{
	struct stat named, held;

	while (tail->fd >= 0 || (tail->fd = open(tail->path, FLAGS)) >= 0) {
		/*
		 * Check this before reading: once the new file has text, the old one is complete.
		 */
		bool is_written = stat(tail->path, &named) == 0 && named.st_size;

		if (fstat(tail->fd, &held) < 0)
			break;
		if (held.st_size < tail->offset)
			tail->offset = 0;
		if (tail->most)
			tail->offset = MAX(tail->offset, held.st_size - tail->most);

		ssize_t got = tail->offset < held.st_size
		                      ? pread(tail->fd, bytes, size, tail->offset)
		                      : 0;

		if (got > 0) {
			tail->offset += got;
			tail->changed = held.st_mtime;
			return (size_t)got;
		}
		if (!is_written || named.st_ino == held.st_ino)
			break;
		close_descriptor(&tail->fd);
		tail->offset = 0;
	}
	return 0;
}
