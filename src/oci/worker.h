/*
 * Each container is sized in a forked worker, and only the worker reads what tenants write. Its
 * parent keeps the deadline, logs any death, and decides whether the container starts.
 *
 * A write to a frozen disk blocks, and not even SIGKILL ends it. So it is workers that write the
 * log, and the parent can stop waiting for one.
 */
#pragma once

#include <sys/types.h>

#include "store/decision.h"

enum {
	/* A late start beats an unsized one, but a kubelet waits only two minutes for a start. */
	WORKER_SECONDS = 90,
	WORKERS_MOST = 128,
	WORKER_REPLY_BYTES = 4096
};

/* Runs in the worker, and logs its own decision. Returns -1 after a fault. */
typedef int worker_job(struct decision *decision, const void *context, struct error *err);

struct worker_order {
	const char *way_in;
	worker_job *job;
	const void *context;
	const char *container;       /* its id, if the parent knows that */
	const struct policy *policy; /* or NULL if the job loads it */
	int unshared;                /* a descriptor for the worker to close, or 0 */
};

/* All that the parent knows of the container. */
struct worker_report {
	struct decision_subject about;
	char log[POLICY_MAX_LINE]; /* the policy's setting */
	bool fails_on_error, has_answer;
	bool is_done;       /* at most its entry in the log is left to do */
	double seconds;     /* that the worker may take */
	struct error fault; /* or empty */
	size_t reply_length;
	uint8_t reply[WORKER_REPLY_BYTES];
};

struct worker {
	struct worker_report report;
	const char *way_in;
	pid_t pid;
	int link; /* -1 once it has ended */
	double start, answered;
	int unshared;
	bool is_abandoned; /* killed, or left to write its entry; it has no deadline any more */
	struct worker *next;
};

/* For the parent */

/* The result lasts until the next start or workers_tend. If it cannot start, it has a fault. */
struct worker *worker_start(const struct worker_order *order);

/* Returns whether it answered, ended or reached its deadline within that many seconds. */
bool worker_await(struct worker *worker, double seconds);

/* Stops waiting, and logs that. The worker goes on, unless its container is now refused. */
void worker_give_up(struct worker *worker, double seconds);

/* Tells it whether its answer reached the engine. */
void worker_confirm(const struct worker *worker, bool is_delivered);

/* Whether there was a fault, and the container's rule says that it must then not start. */
bool worker_refuses(const struct worker *worker);

/* Whether workers that have answered fail to end, as they do when the log's disk hangs. */
bool workers_linger(void);

/*
 * Reaps the workers that nothing waits for, and keeps their deadlines. Returns how many are left.
 */
size_t workers_tend(void);

/* For the worker */

/*
 * Ends the job: tells the parent its result, and then logs the decision. If the log's disk hangs,
 * the parent lets the container start after a few seconds, and the worker outlives it.
 */
_Noreturn void worker_log(const struct decision *decision, const char *setting,
                          const struct error *fault);

/* In any process but a worker, these do nothing. */

/* Call whenever more is known of the container or of its rule. */
void worker_tell(const struct decision *decision, const struct policy *policy);

/* Sets the deadline, in seconds from the worker's start. */
void worker_allow(double seconds);

/* Hands over a reply before the job has ended. Returns whether it reached the engine. */
bool worker_answer(const uint8_t *reply, size_t length, const struct error *fault);
