#include <signal.h>
#include <sys/resource.h>

#include "oci/worker.h"
#include "plans.h"
#include "store/log_entry.h"

#define FAILS "[defaults]\non_error = fail\n"
#define SPARES_SYSTEM FAILS "[rule system]\nmatch_namespace = kube-system\non_error = continue\n"

struct fate {
	const struct policy *policy;
	const char *namespace; /* that the worker tells, or NULL */
	int signal;            /* with which it then ends; 0 to hang */
};

static int meet_fate(struct decision *decision, const void *context, struct error *err)
{
	const struct fate *fate = context;

	if (fate->namespace) {
		decision->about = (struct decision_subject){ "told", .is_described = true };
		TEXT_SET(decision->about.namespace, "%s", fate->namespace);
		worker_tell(decision, fate->policy);
	}
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 });
	signal(fate->signal, SIG_DFL);
	if (!fate->signal)
		worker_allow(0);
	raise(fate->signal ? fate->signal : SIGSTOP);
	return error_set(err, 0, "outlived its signal");
}

/* The last worker in the list may be one that logs this one's fault. */
static void await_logger(struct worker *worker)
{
	if (worker->next)
		ck_assert(worker_await(worker->next, WORKER_SECONDS));
}

static struct worker *run(worker_job *job, const struct fate *fate)
{
	struct worker *worker = worker_start(
		&(struct worker_order){ "hook", job, fate, "known", .policy = fate->policy });

	ck_assert(worker_await(worker, WORKER_SECONDS));
	await_logger(worker);
	return worker;
}

static void assert_logged(const char *container, const char *fault, const char *outcome)
{
	cleanup_json struct json *entries = json_add(NULL, NULL, JSON_ARRAY);

	log_entries_find(entries, "log", "container", container);
	ck_assert_ptr_eq(entries->first, entries->last);
	assert_contains(json_text_at(entries->first, "error"), fault);
	assert_contains(json_text_at(entries->first, "summary"), outcome);
}

static const struct {
	int signal;
	const char *logged;
} deaths[] = {
	{ SIGKILL, "was killed" }, { SIGSEGV, "crashed" }, { SIGABRT, "crashed" }, { 0, "deadline" }
};

START_TEST(any_death_is_logged_with_the_container_and_stops_none)
{
	scratch_enter();

	cleanup_policy struct policy policy = policy_of("");

	for (size_t i = 0; i < ARRAY_SIZE(deaths); i++) {
		unlink("log");
		ck_assert(!worker_refuses(
			run(meet_fate, &(struct fate){ &policy, "team", deaths[i].signal })));
		assert_logged("told", deaths[i].logged, "unknown");
	}
	run(meet_fate, &(struct fate){ &policy, NULL, SIGKILL });
	assert_logged("known", "was killed", "unknown");
	unlink("log");
	/* A runtime may leave it so. */
	signal(SIGCHLD, SIG_IGN);
	run(meet_fate, &(struct fate){ &policy, NULL, SIGKILL });
	assert_logged("known", "was killed", "unknown");
}
END_TEST

static const struct {
	const char *policy, *namespace;
	bool refuses;
} rules[] = {
	{ FAILS, NULL, true },
	{ FAILS, "", true },
	{ SPARES_SYSTEM, "kube-system", false },
	{ SPARES_SYSTEM, "team", true },
	{ SPARES_SYSTEM, "", true },
	{ SPARES_SYSTEM, NULL, false },
	{ "[rule strict]\nmatch_namespace = team\non_error = fail\n", "team", true },
	{ "[rule strict]\nmatch_namespace = team\non_error = fail\n", "other", false },
	{ "[rule strict]\nmatch_gpus = 8\non_error = fail\n", "team", false },
	{ FAILS "[rule lax]\nmatch_image = cni*\non_error = continue\n", "team", false },
};

START_TEST(a_container_is_refused_only_if_its_own_rule_must_say_so)
{
	scratch_enter();
	for (size_t i = 0; i < ARRAY_SIZE(rules) * ARRAY_SIZE(deaths); i++) {
		size_t rule = i / ARRAY_SIZE(deaths);
		cleanup_policy struct policy policy = policy_of(rules[rule].policy);
		const struct fate fate = { &policy, rules[rule].namespace,
			                   deaths[i % ARRAY_SIZE(deaths)].signal };

		ck_assert_msg(worker_refuses(run(meet_fate, &fate)) == rules[rule].refuses,
		              "row %zu", rule);
	}
}
END_TEST

static int answer_and_note(struct decision *decision, const void *context, struct error *err)
{
	(void)decision, (void)context;
	return worker_answer((const uint8_t *)"reply", 6, NULL) ? 0
	                                                        : error_set(err, 0, "undelivered");
}

START_TEST(a_worker_learns_whether_its_answer_was_delivered)
{
	scratch_enter();

	cleanup_policy struct policy policy = policy_of("");

	for (int is_delivered = 0; is_delivered < 2; is_delivered++) {
		struct worker *worker = run(answer_and_note, &(struct fate){ .policy = &policy });

		ck_assert_str_eq((const char *)worker->report.reply, "reply");
		worker_confirm(worker, is_delivered);
		ck_assert(worker_await(worker, WORKER_SECONDS));
		ck_assert_str_eq(worker->report.fault.message, is_delivered ? "" : "undelivered");
	}
	ck_assert_uint_eq(workers_tend(), 0);
	ck_assert_int_lt(access("log", F_OK), 0);
}
END_TEST

START_TEST(stuck_workers_are_bounded)
{
	scratch_enter();

	cleanup_policy struct policy policy = policy_of("");
	const struct fate fate = { .policy = &policy };

	for (int i = 0; i < WORKERS_MOST; i++)
		ck_assert(run(answer_and_note, &fate)->report.has_answer);
	ck_assert(!run(answer_and_note, &fate)->report.has_answer);
	assert_logged("known", "still stuck", "nothing changed");
}
END_TEST

int main(void)
{
	return run_suite("worker",
	                 (const TTest *[]){ any_death_is_logged_with_the_container_and_stops_none,
	                                    a_container_is_refused_only_if_its_own_rule_must_say_so,
	                                    a_worker_learns_whether_its_answer_was_delivered,
	                                    stuck_workers_are_bounded, NULL });
}
