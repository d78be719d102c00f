/* shmrun-report's life: one round a second, and an HTTP server for what the last one found. */
#pragma once

#include "util/error.h"

struct reporter_settings {
	const char *listen; /* [HOST]:PORT */
	const char *decision_log, *node;
};

/* Confines the process first. Returns only if it cannot start. */
int reporter_run(const struct reporter_settings *settings, struct error *err);
