#include "sys/child.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "sys/clock.h"
#include "sys/file.h"
#include "util/text.h"

enum {
	OUTPUT_MOST = 64 << 20
};

static bool redirect(const struct child_setup *setup)
{
	if (dup2(setup->output, STDOUT_FILENO) < 0 || dup2(setup->errors, STDERR_FILENO) < 0)
		return false;

	int nothing = open("/dev/null", O_RDONLY);

	return nothing == STDIN_FILENO || (dup2(nothing, STDIN_FILENO) >= 0 && close(nothing) == 0);
}

/* Returns only on failure. */
static void become(const struct child_setup *setup)
{
	if (setup->redirected && !redirect(setup))
		return;
	if (setup->own_group)
		setpgid(0, 0);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	sigprocmask(SIG_SETMASK, &setup->blocked, NULL);
	execv(setup->path, setup->argv);
}

void child_keep_statuses(void)
{
	signal(SIGCHLD, SIG_DFL);
}

pid_t child_start(const struct child_setup *setup, struct error *err)
{
	int failure[2], code = 0;

	if (pipe2(failure, O_CLOEXEC) < 0)
		return error_set(err, errno, "cannot run %s", setup->path);
	child_keep_statuses();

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

int child_exit_status(int wait_status)
{
	return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

static char *read_back(int fd, struct error *err)
{
	lseek(fd, 0, SEEK_SET);
	return file_read_descriptor(fd, OUTPUT_MOST, NULL, err);
}

/* Returns false if the child had to be killed. */
static bool wait_or_kill(pid_t pid, unsigned seconds, int *status)
{
	for (double end = clock_now() + seconds; clock_now() < end; usleep(2000))
		if (waitpid(pid, status, WNOHANG) != 0)
			return true;
	if (seconds)
		kill(pid, SIGKILL);
	TEMP_FAILURE_RETRY(waitpid(pid, status, 0));
	return !seconds;
}

int child_capture(char *const argv[], unsigned seconds, struct capture *capture, struct error *err)
{
	/* Files in memory, since a child could fill one pipe while the other is being read. */
	cleanup_close int output = memfd_create("output", MFD_CLOEXEC);
	cleanup_close int errors = memfd_create("errors", MFD_CLOEXEC);
	const struct child_setup setup = { .path = argv[0],
		                           .argv = argv,
		                           .redirected = true,
		                           .output = output,
		                           .errors = errors };
	pid_t pid = child_start(&setup, err);
	int status = 0;

	if (pid < 0)
		return -1;
	if (!wait_or_kill(pid, seconds, &status))
		return error_set(err, 0, "%s gave no answer in %u seconds", text_basename(argv[0]),
		                 seconds);
	if (!(capture->output = read_back(output, err)) ||
	    !(capture->errors = read_back(errors, err)))
		return error_wrap(err, "the output of %s", argv[0]);
	return child_exit_status(status);
}

const char *capture_last_line(const struct capture *capture)
{
	const char *text = text_trim(capture->errors);

	if (!*text)
		text = text_trim(capture->output);
	return strrchr(text, '\n') ? strrchr(text, '\n') + 1 : text;
}

void capture_free(struct capture *capture)
{
	free(take_pointer(capture->output));
	free(take_pointer(capture->errors));
}
