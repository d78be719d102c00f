#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "suite.h"
#include "sys/confine.h"
#include "util/cleanup.h"

static bool refused(long result)
{
	return result < 0 && errno == ENOSYS;
}

/* Returns the number of the first expectation that fails. check itself cannot run confined. */
static int try_calls(enum confinement kind)
{
	struct error err;

	if (confine(kind, &err) < 0)
		return 1;
	if (!refused(execl("/bin/false", "false", NULL)))
		return 2;
	if (!refused(socket(AF_INET, SOCK_STREAM, 0)))
		return 3;
	if (!refused(syscall(SYS_mount, "none", "/nonexistent", "tmpfs", 0, NULL)))
		return 4;
	if (refused(connect(-1, NULL, 0)) == (kind == CONFINE_PLUGIN))
		return 5;
	if (refused(setns(-1, 0)) == (kind == CONFINE_ROOTLESS_HOOK))
		return 6;
	return open("/", O_RDONLY) < 0 ? 7 : 0;
}

START_TEST(an_unlisted_call_fails_and_does_not_kill)
{
	for (enum confinement kind = 0; kind < CONFINE_REPORTER; kind++) {
		pid_t child = fork();
		int status = -1;

		if (child == 0)
			_exit(try_calls(kind));
		ck_assert_int_eq(waitpid(child, &status, 0), child);
		ck_assert(WIFEXITED(status));
		ck_assert_int_eq(WEXITSTATUS(status), 0);
	}
}
END_TEST

/* As try_calls, for the reporter. canary is a file, and target a process, of the test's own. */
static int try_as_reporter(const char *canary, pid_t target)
{
	struct error err;
	int pair[2];

	if (confine(CONFINE_REPORTER, &err) < 0)
		return 1;

	int fd = open(canary, O_RDONLY);
	const bool expectations[] = {
		fd >= 0,
		kill(target, 0) == 0,
		socket(AF_INET, SOCK_STREAM, 0) >= 0,
		refused(open(canary, O_WRONLY)),
		refused(open(canary, O_RDWR)),
		refused(open(canary, O_RDONLY | O_TRUNC)),
		refused(open(canary, O_RDONLY | O_CREAT, 0600)),
		refused(syscall(SYS_openat2, AT_FDCWD, canary, NULL, 0)),
		refused(fchmod(fd, 0600)),
		refused(rename(canary, canary)),
		refused(unlinkat(AT_FDCWD, canary, 0)),
		refused(fcntl(fd, F_SETOWN, target)),
		refused(socket(AF_UNIX, SOCK_STREAM, 0)),
		refused(socketpair(AF_UNIX, SOCK_DGRAM, 0, pair)),
		refused(bind(-1, NULL, 0)),
		refused(ptrace(PTRACE_SEIZE, target, 0, 0)),
		refused(syscall(SYS_process_vm_writev, target, NULL, 0, NULL, 0, 0)),
		refused(syscall(SYS_pidfd_getfd, -1, 0, 0)),
		refused(kill(target, SIGCONT)),
		refused(prlimit(target, RLIMIT_CORE, &(struct rlimit){ 0 }, NULL)),
		refused(execl("/bin/false", "false", NULL)),
		refused(fork()),
	};

	for (size_t i = 0; i < ARRAY_SIZE(expectations); i++)
		if (!expectations[i])
			return 2 + (int)i;
	return 0;
}

START_TEST(the_reporter_reads_but_cannot_write_trace_or_run)
{
	char canary[] = "/tmp/shmrun-canary-XXXXXX";

	ck_assert_int_eq(close(mkstemp(canary)), 0);

	pid_t child = fork();
	int status = -1;

	if (child == 0)
		_exit(try_as_reporter(canary, getppid()));
	ck_assert_int_eq(waitpid(child, &status, 0), child);
	ck_assert_int_eq(unlink(canary), 0);
	ck_assert(WIFEXITED(status));
	ck_assert_int_eq(WEXITSTATUS(status), 0);
}
END_TEST

START_TEST(abort_raises_its_own_signal)
{
	pid_t child = fork();
	struct error err;
	int status = -1;

	if (child == 0 && confine(CONFINE_HOOK, &err) < 0)
		_exit(1);
	if (child == 0)
		abort();
	ck_assert_int_eq(waitpid(child, &status, 0), child);
	ck_assert(WIFSIGNALED(status));
	ck_assert_int_eq(WTERMSIG(status), SIGABRT);
}
END_TEST

/* Given a canary and a target, it tries only those: report_pods.bats runs it so in a pod. */
int main(int argc, char **argv)
{
	if (argc == 3)
		_exit(try_as_reporter(argv[1], (pid_t)strtol(argv[2], NULL, 10)));
	return run_suite("confine",
	                 (const TTest *[]){ an_unlisted_call_fails_and_does_not_kill,
	                                    the_reporter_reads_but_cannot_write_trace_or_run,
	                                    abort_raises_its_own_signal, NULL });
}
