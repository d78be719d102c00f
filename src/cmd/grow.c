/* shmrun grow: enlarges a running container's /dev/shm, and raises its nofile. */
#include <errno.h>
#include <sys/param.h>

#include "cmd/verbs.h"
#include "monitor/status.h"
#include "oci/limits.h"
#include "oci/resize.h"
#include "store/policy_files.h"
#include "sys/child.h"
#include "sys/host.h"
#include "sys/inside.h"
#include "util/text.h"

static int leave_larger(const struct container *container, uint64_t size)
{
	printf("%s: /dev/shm is already %s, and is never shrunk\n", container->name,
	       size_show(size).text);
	return 0;
}

static int refuse_from_inside(const struct container *container, uint64_t wanted, struct error *err)
{
	uint64_t size, free_bytes;

	host_shm(&size, &free_bytes);
	if (wanted <= size)
		return leave_larger(container, size);
	return error_set(err, 0,
	                 "this runs inside the container, whose /dev/shm of %s only its host can "
	                 "resize; run shmrun grow there, or start the job here with: "
	                 "shmrun exec --shm %s -- COMMAND",
	                 size_show(size).text, size_show_exact(wanted).text);
}

static int report(const struct container *container, const struct decision *decision,
                  uint64_t wanted, struct error *err)
{
	const struct shm_state *had = &decision->request.shm;
	const struct shm_plan *shm = &decision->plan.shm;

	if (had->owner == OWNER_HOST)
		return error_set(err, 0,
		                 "its /dev/shm is the host's, which shmrun never resizes; "
		                 "start it without --ipc=host or a mount on /dev/shm");
	if (had->owner != OWNER_ENGINE)
		return error_set(err, 0,
		                 "its /dev/shm is not one that the engine made (%s); "
		                 "resize that at its source",
		                 had->why);
	if (wanted <= had->size)
		return leave_larger(container, had->size);
	if (shm->action != ACTION_SET)
		return error_set(
			err, 0, "/dev/shm is %s and is capped at %s (%s); raise that cap first",
			size_show(had->size).text, size_show(shm->cap).text, shm->cap_reason);
	if (shm->size < wanted)
		fprintf(stderr, "shmrun: warning: %s is capped at %s (%s)\n",
		        size_show(wanted).text, size_show(shm->size).text, shm->cap_reason);
	printf("%s: /dev/shm grown from %s to %s\n"
	       "A restart undoes this, and inspect still shows the old size. "
	       "To keep it, start the container with %s%s.\n",
	       container->name, size_show(had->size).text, size_show(shm->size).text,
	       *container->pod ? "the annotation shmrun/shm: " : "shmrun --shm ",
	       size_show(shm->size).text);
	return 0;
}

/* So that explain knows the size once the container has ended. */
static void log_size(const struct bundle *bundle, const struct policy *policy,
                     struct decision *decision)
{
	plan_keep_to_shm(&decision->plan, "this entry is of the size alone");
	decision->plan.warnings.count = 0;
	bundle_describe(bundle, policy, decision);
	if (decision->plan.shm.action == ACTION_SET)
		decision_log(decision, policy->log, NULL);
}

static int grow_shm(const struct container *container, const struct bundle *bundle,
                    const struct policy *policy, uint64_t wanted, struct error *err)
{
	struct user_settings stated = { .ipc = IPC_UNSET, .demanded = true };
	struct decision decision = { .way_in = "grow", .about.name = "shmrun grow" };

	if (inside_container_of(container->pid))
		return refuse_from_inside(container, wanted, err);
	hints_set(&stated.hints, HINT_SHM, wanted, ORIGIN_OPTION, "shmrun grow");
	if (resize_apply(bundle, &stated, policy, &decision, err) == 0) {
		log_size(bundle, policy, &decision);
		return report(container, &decision, wanted, err);
	}
	return err->code == EACCES
	               ? error_set(err, 0, "only root may resize its /dev/shm; use sudo")
	               : -1;
}

static int grow_nofile(const struct container *container, const struct bundle *bundle,
                       const struct policy *policy, uint64_t wanted, struct error *err)
{
	struct decision decision = { 0 };

	if (resize_plan(bundle, &NO_USER_SETTINGS, policy, &decision, err) < 0)
		return -1;

	const struct request *request = &decision.request;
	const struct rule *rule = policy_match(policy, request->namespace, request->image,
	                                       decision.plan.inputs.of[HINT_GPUS].value);
	uint64_t most = policy_settings(policy, rule).of[SETTING_NOFILE];

	if (most && most < wanted)
		fprintf(stderr,
		        "shmrun: warning: nofile %s is capped at %s (the policy's nofile)\n",
		        count_show(wanted).text, count_show(most).text);

	struct nofile_tally tally =
		limits_raise_nofile(container, most ? MIN(most, wanted) : wanted);

	if (!tally.raised && !tally.enough)
		return error_set(err, 0, "nofile was not raised: %s",
		                 tally.refused ? tally.cause.message : "it has ended");
	if (tally.refused)
		fprintf(stderr, "shmrun: warning: %s\n", tally.cause.message);
	printf("%s: nofile is at least %s; raised for %u of its processes. Their children inherit it, "
	       "but a restart or a later exec does not.\n",
	       container->name, count_show(tally.lowest).text, tally.raised);
	return 0;
}

/* Prints the error. Returns 1, to add to a count of failures. */
static unsigned complain(const struct container *container, const struct error *err)
{
	fflush(stdout);
	fprintf(stderr, "shmrun: %s: %s\n", container->name, err->message);
	return 1;
}

/* Tries each part, whatever became of the other, and returns how many failed. size may be NULL. */
static unsigned grow(const struct container *container, const struct options *options,
                     const uint64_t *size)
{
	cleanup_bundle struct bundle bundle = { 0 };
	unsigned failures = 0;
	struct error err;

	if (!container->pid) {
		error_set(&err, 0,
		          "its processes are not visible from here; run shmrun on its host");
		return complain(container, &err);
	}
	bundle_read_running(&bundle, container);

	cleanup_policy struct policy policy = bundle_load_policy(&bundle, options->policy);

	if (policy_usable(&policy, &err) < 0)
		return complain(container, &err);
	if (options->nofile && grow_nofile(container, &bundle, &policy, options->nofile, &err) < 0)
		failures += complain(container, &err);
	if (size && grow_shm(container, &bundle, &policy,
	                     size_round_up(*size, (uint64_t)getpagesize()), &err) < 0)
		failures += complain(container, &err);
	return failures;
}

int cmd_grow(const struct options *options, struct error *err)
{
	cleanup_containers struct containers all = { 0 };
	cleanup_containers struct containers chosen = { 0 };
	const char *size_text = options->args[1];
	struct error complaint;
	unsigned failures = 0;
	uint64_t size = 0;

	if (!size_text && !options->nofile)
		return error_set(err, 0,
		                 "usage: shmrun grow [OPTIONS] CONTAINER SIZE; or give --nofile N");
	if (size_text && shm_size_parse(size_text, &size, &complaint) < 0)
		return error_set(err, 0, "\"%s\" %s", size_text, complaint.message);
	if (status_survey(&all, options->engine, err) < 0)
		return -1;
	if (containers_choose(&all, options->args[0], &chosen, err) < 0) {
		if (!chosen.count && size_text)
			TEXT_APPEND(err->message,
			            ". If it has stopped, it has lost any grown size: start it and "
			            "grow it again, or create it anew with shmrun --shm %s",
			            size_show_exact(size).text);
		return -1;
	}
	/* A child resizes a rootless container. */
	child_keep_statuses();
	/* Only a pod's name chooses several containers, and they share one /dev/shm. */
	for (size_t i = 0; i < (options->nofile ? chosen.count : 1); i++)
		failures += grow(&chosen.items[i], options, size_text && i == 0 ? &size : NULL);
	return failures ? EXIT_OWN_ERROR : 0;
}
