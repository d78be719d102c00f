/* What shmrun watch and --watch share: a monitor, the log that feeds it, and its output. */
#pragma once

#include "engine/client.h"
#include "engine/container_log.h"
#include "monitor/monitor.h"

struct watcher {
	struct monitor monitor;
	const struct engine_client *client; /* NULL for a pod or a process */
	struct container_id id;

	struct container_log log;
	bool has_log, log_is_cut; /* some of it has come; the engine failed to give it all */
	double reopen_at, reopen_pause;
	bool has_spoken; /* a verdict, while the job ran */
};

/* Call before the job starts, if it has not. */
void watcher_begin(struct watcher *watcher);
void watcher_free(struct watcher *watcher);

/* Prints a line on stderr, which may be a terminal that the engine has made raw. */
void watcher_say(const char *format, ...) __attribute__((format(printf, 1, 2)));

/*
 * Check before running a client, which would have systemd start a daemon that the admin has
 * stopped.
 */
bool watcher_engine_is_stopped(const struct watcher *watcher);

/* Opens the log, and again if the engine has dropped it. Returns whether it did so just now. */
bool watcher_follow_log(struct watcher *watcher);

/* Polls the monitor, then waits a moment for the log or for fd. Returns whether fd is readable. */
bool watcher_wait(struct watcher *watcher, int fd, double seconds);

/* Reads until the log ends, or has been silent for that many seconds. */
void watcher_drain(struct watcher *watcher, double patience);

/* Prints the peaks, and a verdict unless the job ended well. exit_status is -1 if unknown. */
void watcher_report(struct watcher *watcher, int exit_status, bool saw_whole_run);
