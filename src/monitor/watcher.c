#include "monitor/watcher.h"

#include <poll.h>
#include <sys/param.h>
#include <termios.h>
#include <unistd.h>

#include "diagnose/job_facts.h"
#include "diagnose/verdict.h"
#include "engine/defaults.h"
#include "monitor/container_facts.h"
#include "sys/clock.h"
#include "util/text.h"

/* In seconds. */
#define REOPEN_LEAST 0.25
#define REOPEN_MOST 8.0
#define DRAIN_MOST 10.0

void watcher_say(const char *format, ...)
{
	struct termios terminal;
	bool raw = tcgetattr(STDERR_FILENO, &terminal) == 0 && !(terminal.c_oflag & OPOST);
	char line[1024];
	va_list args;

	va_start(args, format);
	text_vformat(line, sizeof(line), format, args);
	va_end(args);
	fprintf(stderr, "shmrun: %s%s", line, raw ? "\r\n" : "\n");
}

static void say_verdict(const struct verdict *verdict)
{
	cleanup_strv struct strv lines = { 0 };
	cleanup_free char *text = NULL;
	size_t length;
	FILE *out = must(open_memstream(&text, &length));

	verdict_print(out, verdict);
	fclose(out);
	strv_split(&lines, text, "\n");
	strv_foreach(line, &lines)
		watcher_say("%s", line);
}

static void print_finding(struct monitor *monitor, const struct finding *finding)
{
	struct watcher *watcher = monitor->owner;
	struct job_facts facts = monitor->facts;
	char fix[FIX_SIZE];

	if (finding->kind != FINDING_VERDICT) {
		facts.limit[meter_causes[finding->meter]] = finding->gauge->limit;
		remedy_for_now(&facts, meter_causes[finding->meter], fix);
		watcher_say("warning: %s", finding_describe(finding, fix).text);
	} else if (facts.running) {
		watcher->has_spoken = true;
		watcher_say("the job has met a limit; it is still running, and may be hung");
		say_verdict(finding->verdict);
	}
}

static const struct monitor_setup setup = {
	.probes = &monitor_real_probes,
	.tell = print_finding,
	.interval = { [METER_SHM] = 0.05,
	              [METER_NOFILE] = 0.25,
	              [METER_MAPS] = 0.5,
	              [METER_MEMORY] = 0.5,
	              [POLL_LOG] = 0.25 },
	.share = 0.002,
	/* A smaller rise is usual while a program starts. */
	.climb = { [METER_NOFILE] = 40, [METER_MAPS] = 1500 },
};

void watcher_begin(struct watcher *watcher)
{
	*watcher = (struct watcher){ .monitor = monitor_new(&setup, watcher),
		                     .log = CONTAINER_LOG_NONE };
	watcher->monitor.facts.running = true;
	monitor_count_host_kills(&watcher->monitor);
}

void watcher_free(struct watcher *watcher)
{
	container_log_close(&watcher->log, false);
	monitor_free(&watcher->monitor);
}

/* The engine sends the log from its first line each time, so nothing is missed. */
static bool open_log(struct watcher *watcher, enum log_extent extent)
{
	if (watcher->monitor.scan)
		scan_rewind(watcher->monitor.scan);
	return container_log_open(&watcher->log, &watcher->client->words, watcher->id.text, extent,
	                          DROP_ERROR) == 0;
}

static void put_off_reopening(struct watcher *watcher)
{
	watcher->reopen_pause = MIN(MAX(2 * watcher->reopen_pause, REOPEN_LEAST), REOPEN_MOST);
	watcher->reopen_at = clock_now() + watcher->reopen_pause;
}

bool watcher_engine_is_stopped(const struct watcher *watcher)
{
	cleanup_command struct command command =
		command_parse(watcher->client->engine, watcher->client->words.items);

	return defaults_docker_is_stopped(&command);
}

bool watcher_follow_log(struct watcher *watcher)
{
	if (!watcher->client || watcher->log.pid || clock_now() < watcher->reopen_at ||
	    (watcher->has_log && !monitor_is_measuring(&watcher->monitor)))
		return false;
	watcher->log_is_cut |= watcher->has_log;
	if (!watcher_engine_is_stopped(watcher) && open_log(watcher, LOG_FOLLOW))
		return true;
	put_off_reopening(watcher);
	return false;
}

static void read_log(struct watcher *watcher)
{
	char text[64 << 10];
	ssize_t got = read(watcher->log.fd, text, sizeof(text));

	if (got > 0 && !watcher->has_log && container_log_is_refusal(text, (size_t)got))
		return;
	if (got > 0) {
		watcher->has_log = true;
		monitor_feed(&watcher->monitor, text, (size_t)got);
		return;
	}
	watcher->log_is_cut = !container_log_close(&watcher->log, true);
	put_off_reopening(watcher);
}

bool watcher_wait(struct watcher *watcher, int fd, double seconds)
{
	struct pollfd fds[] = { { fd, POLLIN, 0 }, { watcher->log.fd, POLLIN, 0 } };

	monitor_poll(&watcher->monitor);
	/* Waking up costs more than a reading, so wake only as often as the shm is read. */
	poll(fds, ARRAY_SIZE(fds),
	     (int)(MIN(MAX(seconds, 0), setup.interval[METER_SHM]) * 1000) + 1);
	if (fds[1].revents)
		read_log(watcher);
	return fds[0].revents;
}

void watcher_drain(struct watcher *watcher, double patience)
{
	double end = clock_now() + DRAIN_MOST;

	if (watcher->client && !watcher->log.pid && (!watcher->has_log || watcher->log_is_cut) &&
	    !watcher_engine_is_stopped(watcher))
		open_log(watcher, LOG_SO_FAR);
	/* A pod's log file never signals its end, so poll waits out the whole patience for it. */
	while ((watcher->log.pid || watcher->monitor.log_file.path) && clock_now() < end &&
	       poll(&(struct pollfd){ watcher->log.fd, POLLIN, 0 }, 1, (int)(patience * 1000)) > 0)
		read_log(watcher);
}

/* Without root, the cgroup's shared memory stands in for /dev/shm's. */
static uint64_t shm_peak(const struct monitor *monitor)
{
	return monitor->facts.measured[CAUSE_SHM] && !monitor->usage.shm_is_hosts
	               ? monitor->facts.peak[CAUSE_SHM]
	               : monitor->shmem_peak;
}

static void print_peaks(const struct monitor *monitor)
{
	char line[320] = "", unread[80] = "";

	for (enum meter meter = 0; meter < METER_COUNT; meter++) {
		uint64_t limit = monitor->facts.limit[meter_causes[meter]];
		uint64_t peak = meter == METER_SHM ? shm_peak(monitor)
		                                   : monitor->facts.peak[meter_causes[meter]];
		bool exact = monitor->facts.measured[meter_causes[meter]] &&
		             (meter != METER_SHM || !monitor->usage.shm_is_hosts);

		if (!exact && !peak) {
			TEXT_APPEND(unread, "%s%s",
			            *unread ? ", " : "; not measured: ", meter_name(meter));
			continue;
		}
		TEXT_APPEND(line, "%s%s %s%s", *line ? ", " : "", meter_name(meter),
		            exact ? "" : "about ", meter_show(meter, peak).text);
		if (limit && limit != UNLIMITED)
			TEXT_APPEND(line, " of %s", meter_show(meter, limit).text);
	}
	watcher_say("peaks: %s%s%s", *line ? line : "none", unread,
	            geteuid() && !monitor->facts.measured[CAUSE_SHM] ? " (root can read more)"
	                                                             : "");
}

/* A smaller size is never advised: one pause in the job fills queues that a run left empty. */
static void print_passed(const struct monitor *monitor)
{
	uint64_t had = monitor->facts.limit[CAUSE_SHM];

	if (had && had != UNLIMITED && monitor->facts.start.shm_owner == OWNER_ENGINE)
		watcher_say(
			"the size of /dev/shm was enough; keep it, since a pause in the job can fill "
			"its queues far above this peak");
}

void watcher_report(struct watcher *watcher, int exit_status, bool saw_whole_run)
{
	struct monitor *monitor = &watcher->monitor;
	struct verdict verdict = monitor_conclude(monitor, exit_status);
	const struct job_facts *facts = &monitor->facts;

	if (monitor->usage.pid)
		print_peaks(monitor);
	else
		watcher_say(
			"no peaks: the container ended at once, or its processes are not on this host");
	if (facts->running) {
		watcher_say("the job is still running");
	} else if (facts->end_unknown) {
		watcher_say("the job has ended");
	} else if (facts->exit_status) {
		watcher_say("the job failed, with exit status %d", facts->exit_status);
	} else if (!watcher->has_spoken) {
		print_passed(monitor);
		return;
	}
	if (!saw_whole_run)
		verdict_note_unseen(&verdict, facts);
	if (watcher->log_is_cut && !verdict_is_failure(&verdict))
		TEXT_APPEND(
			verdict.unseen,
			"%sthe job's log, which the engine did not give in full; pipe the job's output into `shmrun explain`",
			*verdict.unseen ? "; " : "");
	say_verdict(&verdict);
}
