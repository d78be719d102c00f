/* shmrun hook: sizes a container that the runtime has created but not yet started. */
#include <poll.h>

#include "cmd/verbs.h"
#include "oci/config.h"
#include "oci/limits.h"
#include "oci/resize.h"
#include "oci/worker.h"
#include "store/policy_files.h"
#include "sys/confine.h"
#include "sys/process.h"
#include "sys/service.h"
#include "util/cleanup.h"

enum {
	STATE_WAIT_SECONDS = 8
};

static struct error unconfined; /* why the hook is, or empty */

static int read_container(struct bundle *bundle, const struct policy *policy,
                          struct decision *decision, struct error *err)
{
	uint64_t timeout = 0;

	if (poll(&(struct pollfd){ STDIN_FILENO, POLLIN, 0 }, 1, STATE_WAIT_SECONDS * 1000) == 0)
		return error_set(err, 0, "no state came on stdin in %d seconds",
		                 STATE_WAIT_SECONDS);

	int result = bundle_read_state(bundle, STDIN_FILENO, err);

	bundle_describe(bundle, policy, decision);
	if (result < 0 || bundle_read_created(bundle, err) < 0)
		return -1;
	bundle_describe(bundle, policy, decision);
	/* At a timeout that the admin gave the hook, the runtime would fail the container. */
	json_count(json_get(oci_own_hook(bundle->config), "timeout"), &timeout);
	if (timeout && timeout <= WORKER_SECONDS)
		worker_allow((double)timeout * 0.75);
	return 0;
}

static int size_container(const struct options *options, const struct policy *policy,
                          struct decision *decision, struct error *err)
{
	cleanup_bundle struct bundle bundle = { .engine = options->engine,
		                                .moment = MOMENT_STARTING };

	if (read_container(&bundle, policy, decision, err) < 0)
		return -1;
	if (*options->mistake.message)
		return error_set(err, 0, "the hook's arguments: %s", options->mistake.message);
	if (policy_usable(policy, err) < 0)
		return -1;

	int result = resize_apply(&bundle, &options->stated, policy, decision, err);

	if (decision->planned) {
		limits_raise_map_count(&decision->plan, &decision->not_applied);
		limits_raise_for_process(&bundle, decision);
	}
	return result;
}

static int size_and_log(struct decision *decision, const void *context, struct error *err)
{
	const struct options *options = context;
	cleanup_policy struct policy policy = policy_load(options->policy);

	worker_tell(decision, &policy);
	if (*unconfined.message)
		notes_add(&decision->not_applied, NOTE_CONFINEMENT, "confinement: %s",
		          unconfined.message);

	int result = size_container(options, &policy, decision, err);

	decision_log(decision, policy.log, result < 0 ? err : NULL);
	return result;
}

int cmd_hook(const struct options *options, struct error *err)
{
	service_survive_failed_writes();
	clearenv();
	/* Times are logged in UTC, for which libc would still read the host's zone. */
	setenv("TZ", ":", 1);
	/* An old kernel or an outer filter may refuse this; the container still needs its size. */
	if (confine(process_is_host_root() ? CONFINE_HOOK : CONFINE_ROOTLESS_HOOK, err) < 0)
		unconfined = *err;

	struct worker *worker = worker_start(&(struct worker_order){
		.way_in = "hook", .job = size_and_log, .context = options });

	worker_await(worker, WORKER_SECONDS);
	if (*worker->report.fault.message)
		fprintf(stderr, "shmrun: %s\n", worker->report.fault.message);
	return worker_refuses(worker);
}
