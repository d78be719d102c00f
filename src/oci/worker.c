#include "oci/worker.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <syslog.h>

#include "store/log_file.h"
#include "sys/child.h"
#include "sys/clock.h"
#include "util/text.h"

/* In seconds. */
#define LINGER_SECONDS 5.0  /* for a worker to write its entry in the log */
#define LOGGER_PATIENCE 0.2 /* for the entry about a worker that failed; the engine is waiting */

static struct worker *workers; /* those that this process has started */
static struct worker *self;    /* NULL unless this process is a worker */

/* Copies what the parent must know into the report. Returns whether any of it is new. */
static bool update_report(struct worker_report *report, const struct decision *decision,
                          const struct policy *policy)
{
	const bool fails_on_error = decision_fails_on_error(decision, policy);
	const bool is_same = report->fails_on_error == fails_on_error &&
	                     text_equal(report->log, policy->log) &&
	                     memcmp(&report->about, &decision->about, sizeof(report->about)) == 0;

	report->about = decision->about;
	report->fails_on_error = fails_on_error;
	memcpy(report->log, policy->log, sizeof(report->log));
	return !is_same;
}

static bool send_report(void)
{
	return send(self->link, &self->report, sizeof(self->report), MSG_NOSIGNAL) > 0;
}

void worker_tell(const struct decision *decision, const struct policy *policy)
{
	/* Each report wakes the parent, and the container's start waits for that. */
	if (self && update_report(&self->report, decision, policy))
		send_report();
}

void worker_allow(double seconds)
{
	if (!self)
		return;
	self->report.seconds = seconds;
	send_report();
}

bool worker_answer(const uint8_t *reply, size_t length, const struct error *fault)
{
	bool is_delivered = false;

	if (!self)
		return false;
	self->report.has_answer = true;
	self->report.fault = fault ? *fault : (struct error){ 0 };
	self->report.reply_length = length;
	memcpy(self->report.reply, reply, length);
	return send_report() && read(self->link, &is_delivered, 1) == 1 && is_delivered;
}

void worker_log(const struct decision *decision, const char *setting, const struct error *fault)
{
	struct worker_report *report = &self->report;

	report->fault = fault ? *fault : (struct error){ 0 };
	report->is_done = true;
	report->seconds = MIN(report->seconds, clock_now() - self->start + LINGER_SECONDS);
	prctl(PR_SET_PDEATHSIG, 0);
	/* A runtime waits for its hook's output to be closed, and an engine for its runtime's. */
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fd != self->link)
			close(fd);
	send_report();
	decision_log(decision, setting, fault);
	_exit(0);
}

_Noreturn static void work(struct worker *worker, struct decision *decision,
                           const struct worker_order *order)
{
	struct error err;

	self = worker;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	for (; workers; workers = workers->next)
		close_descriptor(&workers->link);
	if (order->unshared)
		close(order->unshared);
	if (order->job(decision, order->context, &err) < 0)
		self->report.fault = err;
	self->report.is_done = true;
	send_report();
	_exit(0);
}

static struct worker *worker_new(const struct worker_order *order)
{
	struct worker *worker = must(malloc(sizeof(*worker)));

	*worker = (struct worker){ .report.seconds = WORKER_SECONDS,
		                   .way_in = order->way_in,
		                   .unshared = order->unshared,
		                   .pid = -1,
		                   .link = -1,
		                   .start = clock_now() };
	return worker;
}

/* Adds it at the end, so that a loop over the list can start another. */
static void enlist(struct worker *worker)
{
	struct worker **end = &workers;

	while (*end)
		end = &(*end)->next;
	*end = worker;
}

static int spawn(struct worker *worker, struct decision *decision, const struct worker_order *order)
{
	int ends[2] = { -1, -1 };

	child_keep_statuses();
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0 ||
	    (worker->pid = fork()) < 0)
		error_set(&worker->report.fault, errno, "cannot start a worker");
	worker->link = ends[worker->pid == 0];
	close_descriptor(&ends[worker->pid != 0]);
	if (worker->pid == 0)
		work(worker, decision, order);
	if (worker->pid < 0)
		close_descriptor(&worker->link);
	return worker->pid < 0 ? -1 : 0;
}

static int log_fault(struct decision *decision, const void *report, struct error *err)
{
	const struct worker_report *failed = report;

	(void)err;
	worker_log(decision, failed->log, &failed->fault);
}

/* Logs the fault of a worker that cannot do so itself. Another worker writes to the disk. */
static void log_failure(const struct worker *worker)
{
	const struct worker_report *report = &worker->report;
	const struct worker_order order = { worker->way_in, log_fault, report,
		                            .unshared = worker->unshared };
	struct decision decision = { .way_in = worker->way_in,
		                     .about = report->about,
		                     .is_unfinished = true };
	struct worker *logger = worker_new(&order);

	/* So that no failure of its own starts yet another. */
	logger->report.is_done = true;
	/* After its answer, a worker can be stuck only on the log's disk. */
	if ((worker->is_abandoned && report->has_answer) || spawn(logger, &decision, &order) < 0)
		decision_log(&decision, "off", &report->fault);
	enlist(logger);
	worker_await(logger, LOGGER_PATIENCE);
}

/* A process that is stuck in the kernel does not die at once, so it is not waited for. */
static void kill_worker(struct worker *worker)
{
	worker->is_abandoned = true;
	kill(worker->pid, SIGKILL);
}

static void handle_deadline(struct worker *worker)
{
	struct decision_line line;

	if (!worker->report.is_done) {
		error_set(&worker->report.fault, 0, "gave up at its deadline");
		kill_worker(worker);
		log_failure(worker);
		return;
	}
	worker->is_abandoned = true;
	TEXT_SET(line.text,
	         "%s %s: the log's disk does not answer; the entry is written once it does",
	         worker->way_in, worker->report.about.container);
	log_to_syslog(LOG_WARNING, line.text);
}

struct worker *worker_start(const struct worker_order *order)
{
	struct worker *worker = worker_new(order);
	struct decision decision = { .way_in = order->way_in };

	TEXT_SET(decision.about.container, "%s", order->container ? order->container : "");
	worker->report.about = decision.about;
	if (order->policy)
		update_report(&worker->report, &decision, order->policy);
	if (workers_tend() >= WORKERS_MOST)
		error_set(&worker->report.fault, 0, "%d earlier requests are still stuck",
		          WORKERS_MOST);
	if (*worker->report.fault.message || spawn(worker, &decision, order) < 0)
		decision_log(&decision, worker->report.log, &worker->report.fault);
	enlist(worker);
	return worker;
}

static void read_report(struct worker *worker)
{
	struct worker_report *report = &worker->report, next;
	ssize_t length = read(worker->link, &next, sizeof(next));
	int status = 0;

	if (length == sizeof(next))
		*report = next;
	if (report->has_answer && worker->answered == 0)
		worker->answered = clock_now();
	/* If a worker ends with a confirmation unread, ECONNRESET comes before its last report. */
	if (length > 0 || (length < 0 && errno == ECONNRESET))
		return;
	close_descriptor(&worker->link);
	TEMP_FAILURE_RETRY(waitpid(worker->pid, &status, 0));
	if (report->is_done || worker->is_abandoned)
		return;
	if (WTERMSIG(status) == SIGKILL)
		error_set(&report->fault, 0, "its worker was killed (SIGKILL)");
	else
		error_set(&report->fault, 0, "its worker crashed (%s); please report this",
		          WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "it ended early");
	log_failure(worker);
}

bool worker_await(struct worker *worker, double seconds)
{
	const double patience = clock_now() + seconds;
	const bool had_answer = worker->report.has_answer;

	while (worker->link >= 0 && worker->report.has_answer == had_answer) {
		double deadline = worker->start + worker->report.seconds;
		double wait = MAX(MIN(patience, deadline) - clock_now(), 0);

		if (poll(&(struct pollfd){ worker->link, POLLIN, 0 }, 1,
		         (int)(wait * 1000 + 0.999)) > 0) {
			read_report(worker);
		} else if (!worker->is_abandoned && clock_now() >= deadline) {
			handle_deadline(worker);
			break;
		} else if (clock_now() >= patience) {
			return false;
		}
	}
	return true;
}

void worker_give_up(struct worker *worker, double seconds)
{
	error_set(&worker->report.fault, 0, "no plan was ready in %.0f ms", seconds * 1000);
	if (worker_refuses(worker))
		kill_worker(worker);
	log_failure(worker);
}

void worker_confirm(const struct worker *worker, bool is_delivered)
{
	send(worker->link, &is_delivered, 1, MSG_NOSIGNAL | MSG_DONTWAIT);
}

bool worker_refuses(const struct worker *worker)
{
	return *worker->report.fault.message && worker->report.fails_on_error;
}

bool workers_linger(void)
{
	size_t count = 0;

	for (const struct worker *worker = workers; worker; worker = worker->next)
		if (worker->link >= 0 && worker->report.has_answer && !worker->report.is_done &&
		    (++count >= WORKERS_MOST / 2 ||
		     clock_now() - worker->answered > LINGER_SECONDS))
			return true;
	return false;
}

size_t workers_tend(void)
{
	size_t left = 0;

	for (struct worker **at = &workers, *worker; (worker = *at);) {
		worker_await(worker, 0);
		if (worker->link >= 0) {
			at = &worker->next;
			left++;
		} else {
			*at = worker->next;
			free(worker);
		}
	}
	return left;
}
