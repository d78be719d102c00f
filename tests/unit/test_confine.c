#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "suite.h"
#include "sys/confine.h"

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
	for (enum confinement kind = 0; kind < CONFINE_COUNT; kind++) {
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

int main(void)
{
	return run_suite("confine", (const TTest *[]){ an_unlisted_call_fails_and_does_not_kill,
	                                               abort_raises_its_own_signal, NULL });
}
