#include "sys/output.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "util/text.h"

static void never_wait(int fd)
{
	cleanup_free char *path = text_new("/proc/self/fd/%d", fd);
	struct stat status;

	if (fstat(fd, &status) < 0 || S_ISREG(status.st_mode))
		return;

	/* Reopen it, since a shell may share this one's flags. A socket cannot be reopened. */
	cleanup_close int own = open(path, O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);

	if (own < 0 || dup2(own, fd) < 0)
		fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) | O_NONBLOCK);
}

void output_never_wait(void)
{
	never_wait(STDOUT_FILENO);
	never_wait(STDERR_FILENO);
}
