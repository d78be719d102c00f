/* shmrun watch: follows a container that is already running, and leaves it running. */
#include <poll.h>
#include <signal.h>
#include <sys/param.h>

#include "monitor/watch.h"
#include "monitor/watcher.h"
#include "util/text.h"

/* In seconds. */
#define END_PATIENCE 2.0
#define INTERRUPT_PATIENCE 0.1

enum {
	STATUS_WAIT_MS = 10000
};

static volatile sig_atomic_t is_interrupted;

static void interrupt(int number)
{
	(void)number;
	is_interrupted = true;
}

/* ending is the engine's `wait`, which this closes. Returns -1 if the engine does not say. */
static int read_exit_status(struct container_log *ending)
{
	char text[16] = "";
	uint64_t status;
	bool has_said = ending->pid &&
	                poll(&(struct pollfd){ ending->fd, POLLIN, 0 }, 1, STATUS_WAIT_MS) > 0 &&
	                read(ending->fd, text, sizeof(text) - 1) > 0 &&
	                count_parse(text_trim(text), &status);

	container_log_close(ending, false);
	return has_said ? (int)MIN(status, UINT8_MAX) : -1;
}

static void ask_for_exit_status(const struct watcher *watcher, struct container_log *ending)
{
	if (watcher->client && !ending->pid && !watcher_engine_is_stopped(watcher))
		container_log_open(ending, &watcher->client->words, watcher->id.text,
		                   LOG_EXIT_STATUS, DROP_ERROR);
}

/* Returns the exit status, or -1 if that is unknown or the job goes on. */
static int follow_to_end(struct watcher *watcher, struct container_log *ending)
{
	struct job_facts *facts = &watcher->monitor.facts;
	int status = -1;

	while (!is_interrupted && facts->running) {
		if (watcher_follow_log(watcher))
			ask_for_exit_status(watcher, ending);
		if (!watcher_wait(watcher, ending->fd, END_PATIENCE))
			continue;
		/* `wait` also ends when the daemon does. So a visible process decides instead. */
		status = read_exit_status(ending);
		facts->running &= watcher->monitor.usage.pid != 0;
	}
	if (status >= 0 || facts->running)
		return status;
	/* A daemon that was starting may have refused the question, and then served the log. */
	ask_for_exit_status(watcher, ending);
	return read_exit_status(ending);
}

int watch_running(const struct job *job, struct error *err)
{
	struct container_log ending = CONTAINER_LOG_NONE;
	struct watcher watcher;
	struct monitor *monitor = &watcher.monitor;

	if (!job->facts.running)
		return error_set(err, 0, "it is not running; use shmrun explain --container");
	if (job->running.count > 1)
		return error_set(err, 0, "that pod has several containers; name one, such as %s",
		                 job->running.items[0].name);
	/* Asked now, since a container that is removed as it ends takes its status along. */
	if (job->client && container_log_open(&ending, &job->client->words, job->id.text,
	                                      LOG_EXIT_STATUS, err) < 0)
		return -1;
	signal(SIGINT, interrupt);
	signal(SIGTERM, interrupt);
	watcher_begin(&watcher);
	watcher.client = job->client;
	watcher.id = job->id;
	monitor->facts = job->facts;
	if (job->running.count)
		monitor_attach(monitor, usage_open(job->running.items[0].pid, job->id.text));
	if (job->log_files.count)
		monitor->log_file = tail_open(job->log_files.items[job->log_files.count - 1], NULL);
	watcher_follow_log(&watcher);
	watcher_say("watching %s; Ctrl-C ends this and leaves the job running",
	            job->facts.start.id);

	int status = follow_to_end(&watcher, &ending);

	watcher_drain(&watcher, monitor->facts.running ? INTERRUPT_PATIENCE : END_PATIENCE);
	watcher_report(&watcher, status, false);
	container_log_close(&ending, false);
	watcher_free(&watcher);
	return 0;
}
