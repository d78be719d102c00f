#include "sys/child.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "util/cleanup.h"

/* Returns only on failure. */
static void become(const struct child_setup *setup)
{
	if (setup->output >= 0 &&
	    (dup2(setup->output, STDOUT_FILENO) < 0 || dup2(setup->output, STDERR_FILENO) < 0))
		return;
	if (setup->own_group)
		setpgid(0, 0);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	sigprocmask(SIG_SETMASK, &setup->blocked, NULL);
	execv(setup->path, setup->argv);
}

pid_t child_start(const struct child_setup *setup, struct error *err)
{
	int failure[2], code = 0;

	if (pipe2(failure, O_CLOEXEC) < 0)
		return error_set(err, errno, "cannot run %s", setup->path);

	pid_t pid = fork();

	if (pid == 0) {
		become(setup);
		code = errno;
		_exit(write(failure[1], &code, sizeof(code)) > 0 ? EXIT_FAILURE : EXIT_SUCCESS);
	}
	if (pid < 0)
		code = errno;
	close(failure[1]);
	/* A successful exec closes the pipe with nothing in it. */
	if (pid > 0 && read(failure[0], &code, sizeof(code)) > 0)
		waitpid(pid, NULL, 0);
	close(failure[0]);
	return code ? error_set(err, code, "cannot run %s", setup->path) : pid;
}
