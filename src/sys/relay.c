#include "sys/relay.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include "sys/child.h"
#include "util/cleanup.h"

static bool has_terminal(void)
{
	cleanup_close int fd = open("/dev/tty", O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	return fd >= 0;
}

int relay_start(struct relay *relay, const char *path, char *const argv[], struct error *err)
{
	/*
	 * Only the foreground group may read a terminal, so there the child stays in this one.
	 * Elsewhere it gets its own, so that a signal to the group reaches it once, not twice.
	 */
	struct child_setup setup = { .path = path, .argv = argv, .own_group = !has_terminal() };
	sigset_t all;

	sigfillset(&all);
	*relay = (struct relay){ .fd = signalfd(-1, &all, SFD_CLOEXEC | SFD_NONBLOCK) };
	if (relay->fd < 0)
		return error_set(err, errno, "signalfd");
	sigprocmask(SIG_BLOCK, &all, &setup.blocked);
	relay->pid = child_start(&setup, err);
	if (relay->pid > 0)
		return 0;
	sigprocmask(SIG_SETMASK, &setup.blocked, NULL);
	close(relay->fd);
	return -1;
}

static bool is_for_child(const struct relay *relay, const struct signalfd_siginfo *info)
{
	pid_t sender = (pid_t)info->ssi_pid;

	/* A terminal signals the whole group, but a hang-up only the session's leader. */
	if (info->ssi_code == SI_KERNEL)
		return info->ssi_signo == SIGALRM ||
		       (info->ssi_signo == SIGHUP && getsid(0) == getpid());
	return info->ssi_signo != SIGCHLD && sender != getpid() && sender != relay->pid;
}

void relay_pump(struct relay *relay)
{
	struct signalfd_siginfo info;
	int status;

	while (read(relay->fd, &info, sizeof(info)) > 0)
		if (!relay->ended && is_for_child(relay, &info))
			kill(relay->pid, (int)info.ssi_signo);
	if (relay->ended || waitpid(relay->pid, &status, WNOHANG | WUNTRACED) <= 0)
		return;
	if (WIFSTOPPED(status)) {
		raise(SIGSTOP);
		return;
	}
	relay->ended = true;
	relay->wait_status = status;
}

void relay_finish(struct relay *relay)
{
	sigset_t fatal;

	close(relay->fd);
	if (!WIFSIGNALED(relay->wait_status))
		return;

	int number = WTERMSIG(relay->wait_status);

	prctl(PR_SET_DUMPABLE, 0);
	signal(number, SIG_DFL);
	sigemptyset(&fatal);
	sigaddset(&fatal, number);
	sigprocmask(SIG_UNBLOCK, &fatal, NULL);
	raise(number);
}
