#include "oci/worker.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "sys/clock.h"
#include "util/text.h"

enum {
	LINGER_SECONDS = 5
};

/* In a parent: its workers. In a worker: itself, with the link to its parent. */
static struct worker *workers, *self;

/* Returns whether that changed the report. */
static bool note(struct worker_report *report, const struct decision *decision,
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
	if (self && note(&self->report, decision, policy))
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

/* Logs the report's fault, which the worker cannot; and kills it, if that is asked for. */
static void fail(struct worker *worker, bool kills)
{
	const struct decision dead = { .way_in = worker->way_in, .about = worker->report.about };

	/* One that is stuck in the kernel does not die at once, so it is not waited for. */
	worker->is_killed = kills;
	if (kills)
		kill(worker->pid, SIGKILL);
	/* If it is stuck after its answer, the log is what holds it, and would hold the parent. */
	decision_log(&dead, kills && worker->report.has_answer ? "off" : worker->report.log,
	             &worker->report.fault);
}

struct worker *worker_start(const struct worker_order *order)
{
	struct worker *worker = must(malloc(sizeof(*worker)));
	struct decision decision = { .way_in = order->way_in };
	int ends[2] = { -1, -1 };

	*worker = (struct worker){
		{ .seconds = WORKER_SECONDS }, order->way_in, -1, .start = clock_now()
	};
	TEXT_SET(decision.about.container, "%s", order->container ? order->container : "");
	worker->report.about = decision.about;
	if (order->policy)
		note(&worker->report, &decision, order->policy);
	if (workers_tend() >= WORKERS_MOST)
		error_set(&worker->report.fault, 0, "%d earlier requests are still stuck",
		          WORKERS_MOST);
	else if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0 ||
	         (worker->pid = fork()) < 0)
		error_set(&worker->report.fault, errno, "cannot start a worker");
	worker->link = ends[worker->pid == 0];
	close_descriptor(&ends[worker->pid != 0]);
	if (worker->pid == 0)
		work(worker, &decision, order);
	worker->next = workers;
	workers = worker;
	if (worker->pid < 0) {
		close_descriptor(&worker->link);
		fail(worker, false);
	}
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
	/* A worker that leaves a confirmation unread resets the link, ahead of its last report. */
	if (length > 0 || (length < 0 && errno == ECONNRESET))
		return;
	close_descriptor(&worker->link);
	TEMP_FAILURE_RETRY(waitpid(worker->pid, &status, 0));
	if (report->is_done || worker->is_killed)
		return;
	if (WTERMSIG(status) == SIGKILL)
		error_set(&report->fault, 0, "its worker was killed (SIGKILL)");
	else
		error_set(&report->fault, 0, "its worker crashed (%s); please report this",
		          WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "it ended early");
	fail(worker, false);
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
		} else if (!worker->is_killed && clock_now() >= deadline) {
			error_set(&worker->report.fault, 0, "gave up at its deadline");
			fail(worker, true);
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
	fail(worker, worker_refuses(worker));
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
