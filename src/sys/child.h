/* Starts another program as a child, which dies with this process. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <sys/types.h>

#include "util/error.h"

/* With only path and argv set, the child has this process's streams and no blocked signal. */
struct child_setup {
	const char *path;
	char *const *argv;
	sigset_t blocked;
	bool own_group;  /* so that signals to this process's group pass it by */
	bool redirected; /* it reads nothing, and writes to these two */
	int output, errors;
};

/*
 * Call before a fork. If SIGCHLD was inherited as ignored, the kernel discards each child's exit
 * status, and a child that failed would look like one that passed.
 */
void child_keep_statuses(void);

/* Returns its pid, or -1 if it could not be run. */
pid_t child_start(const struct child_setup *setup, struct error *err);

/* Turns what waitpid gave into an exit status, which is 128 + N after a signal. */
int child_exit_status(int wait_status);

/* What a child wrote. */
struct capture {
	char *output, *errors;
};

#define cleanup_capture __attribute__((cleanup(capture_free)))

/*
 * Runs argv[0], a path, to its end. Returns its exit status, with both texts set; or -1. Unless
 * seconds is 0, the child is killed after that long.
 */
int child_capture(char *const argv[], unsigned seconds, struct capture *capture, struct error *err);

/* Returns the last line of its errors, or else of its output; it may be empty. */
const char *capture_last_line(const struct capture *capture);

void capture_free(struct capture *capture);
