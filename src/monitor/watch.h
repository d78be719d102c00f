/* The monitor on a terminal: shmrun watch, and --watch. */
#pragma once

#include "monitor/job.h"
#include "wrap/launch.h"

/*
 * Runs the engine as a child. launch is a run on a local engine, and planned is that command with
 * the plan's flags. Returns the engine's exit status, or -1 if it was not started.
 */
int watch_launch(const struct launch *launch, const struct strv *planned, const struct plan *plan,
                 struct error *err);

/* Returns when the container ends, or at SIGINT or SIGTERM, which leave it running. */
int watch_running(const struct job *job, struct error *err);
