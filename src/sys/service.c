#include "sys/service.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>

#include "util/text.h"

static void end(int number)
{
	(void)number;
	_exit(0);
}

void service_handle_signals(void)
{
	/* As a container's process 1, it would ignore these by default. */
	signal(SIGTERM, end);
	signal(SIGINT, end);
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
}

/* A handler, unlike SIG_IGN, does not pass on to a program that this one becomes. */
static void carry_on(int number)
{
	(void)number;
}

void service_survive_failed_writes(void)
{
	if (signal(SIGPIPE, carry_on) == SIG_IGN)
		signal(SIGPIPE, SIG_IGN);
	if (signal(SIGXFSZ, carry_on) == SIG_IGN)
		signal(SIGXFSZ, SIG_IGN);
}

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

void service_never_wait_for_output(void)
{
	never_wait(STDOUT_FILENO);
	never_wait(STDERR_FILENO);
}
