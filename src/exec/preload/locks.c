#include "exec/preload/locks.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>

#include "exec/preload/kernel.h"
#include "util/cleanup.h"

#define LABEL "lock:"

bool locks_read(struct locks *locks, int fd)
{
	char path[48];

	snprintf(path, sizeof(path), "/proc/self/fdinfo/%d", fd);

	cleanup_close int file = open(path, O_RDONLY | O_CLOEXEC);
	const ssize_t length = read(file, locks->text, sizeof(locks->text) - 1);

	locks->text[length < 0 ? 0 : length] = '\0';
	return strstr(locks->text, LABEL);
}

/* The line is like "lock: 1: POSIX  ADVISORY  WRITE 301 00:1c:5 0 EOF", with a range at its end. */
static int take_one(const char *line, int fd)
{
	const bool is_write = strstr(line, " WRITE ");
	const char *at = strchr(strrchr(line, ':'), ' ');
	struct flock range = { .l_type = is_write ? F_WRLCK : F_RDLCK };

	if (strstr(line, " FLOCK "))
		return flock(fd, is_write ? LOCK_EX : LOCK_SH);
	if (!at || strstr(line, " LEASE "))
		return 0;
	at++;
	range.l_start = (off_t)kernel_read_number(&at, 10);
	if (*at != 'E')
		range.l_len = (off_t)kernel_read_number(&at, 10) - range.l_start + 1;
	return fcntl(fd, strstr(line, " OFDLCK ") ? F_OFD_SETLKW : F_SETLKW, &range);
}

void locks_take(struct locks *locks, int fd)
{
	for (char *line = locks->text, *end;
	     (line = strstr(line, LABEL)) && (end = strchr(line, '\n')); line = end + 1) {
		*end = '\0';
		while (take_one(line, fd) < 0 && errno == EINTR)
			continue;
	}
}
