/* Starts a program that runs beside this one, and dies with it. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <sys/types.h>

#include "util/error.h"

struct child_setup {
	const char *path;
	char *const *argv;
	sigset_t blocked;
	bool own_group; /* so that signals to this process's group pass it by */
	int output;     /* its stdout and stderr, or -1 for this process's own */
};

/* Returns its pid, or -1 if it could not be run. */
pid_t child_start(const struct child_setup *setup, struct error *err);
