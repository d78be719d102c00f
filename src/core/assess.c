#include "core/assess.h"

#include <sys/param.h>

#include "core/estimate.h"
#include "util/text.h"

const char *const evidence_names[EVIDENCE_COUNT] = { "none", "framework", "accelerators",
	                                             "sign", "assumed",   "stated" };

const struct exemption_spec exemption_specs[EXEMPTION_COUNT] = {
	[EXEMPT_OPTED_OUT] = { "opted_out", "opted out with SHMRUN_DISABLE or shmrun/disable",
	                       "remove that variable or annotation" },
	[EXEMPT_BY_POLICY] = { "apply_none", "the policy says apply = none",
	                       "have the admin change `apply` for it in the policy" },
	[EXEMPT_NO_SIGN] = { "no_sign", "no GPUs, hints or other sign of an ML job",
	                     "give it a hint, such as the variable `SHMRUN_SHM=8G` or the annotation "
	                     "`shmrun/shm: 8Gi`, or have the admin set `apply = all` in the policy" },
	[EXEMPT_SANDBOX] = { "sandbox",
	                     "a pod's sandbox runs no workload; its containers size the pod",
	                     "give its containers a hint" },
};

/* Only the engines whose ranks are on this machine keep their caches here. */
static void keep_local_caches(struct hints *inputs, uint64_t local_ranks, uint64_t ranks)
{
	uint64_t engines = MAX(inputs->cache_engines, 1);

	inputs->cache_engines = (engines * local_ranks + ranks - 1) / ranks;
	inputs->caches = inputs->caches / engines * inputs->cache_engines;
}

/* Resolves "all", and what depends on the count of GPUs. */
static void count_gpus(struct hints *inputs, const struct host *host)
{
	struct input *gpus = &inputs->of[HINT_GPUS], *ranks = &inputs->of[HINT_RANKS];
	bool is_guess = gpus->value == EVERY_GPU && !host->gpus;

	if (gpus->value == EVERY_GPU)
		gpus->value = MAX(host->gpus, 1);
	if (is_guess)
		TEXT_APPEND(gpus->source, " (count unknown)");
	if (inputs->attached_gpus == EVERY_GPU)
		inputs->attached_gpus = host->gpus;
	if (gpus->origin != ORIGIN_WORKLOAD || inputs->attached_gpus < gpus->value)
		inputs->attached_gpus = gpus->value;
	if (ranks->value == EVERY_GPU)
		ranks->value = MAX(gpus->value, 1);
	if (inputs->ranks_may_span && ranks->origin == ORIGIN_WORKLOAD && !is_guess &&
	    gpus->value && gpus->value < ranks->value) {
		keep_local_caches(inputs, gpus->value, ranks->value);
		ranks->value = gpus->value;
		TEXT_SET(ranks->source, "one for each GPU; the rest are on other machines");
	}
}

/* The request's hints, with the accelerators that it can use though it did not ask for them. */
static struct hints with_usable_gpus(const struct request *request)
{
	const struct usable_gpus *usable = &request->usable;
	struct hints hints = request->hints;

	if (usable->attached && hints.of[HINT_GPUS].origin == ORIGIN_ASSUMED)
		hints_set(&hints, HINT_GPUS, usable->gpus.value, ORIGIN_WORKLOAD,
		          usable->gpus.source);
	hints.attached_gpus = MAX(hints.attached_gpus, usable->attached);
	return hints;
}

static enum evidence weigh_evidence(const struct request *request, const struct assessment *known,
                                    bool can_use_gpus)
{
	if (request->hints.of[HINT_GPUS].value || request->trainer ||
	    hints_any(&request->hints, ORIGIN_VARIABLE) ||
	    (known->rule && hints_any(&known->rule->settings.hints, ORIGIN_POLICY)))
		return EVIDENCE_STATED;
	if (request->wrapped || request->demanded)
		return EVIDENCE_ASSUMED;
	if (*request->ml_sign)
		return EVIDENCE_SIGN;
	if (known->settings.of[SETTING_APPLY] == APPLY_ALL)
		return EVIDENCE_ASSUMED;
	if (can_use_gpus)
		return EVIDENCE_ACCELERATORS;
	return *request->installed.framework && !request->service ? EVIDENCE_FRAMEWORK
	                                                          : EVIDENCE_NONE;
}

/*
 * A sandbox has its pod's annotations, but not the GPUs and the memory limit that go with them.
 * So it is sized only for hints that were given to the sandbox itself.
 */
static bool only_holds_a_pod(const struct request *request)
{
	for (enum hint hint = 0; hint < HINT_COUNT; hint++)
		if (request->hints.of[hint].origin == ORIGIN_VARIABLE ||
		    request->hints.of[hint].origin == ORIGIN_OPTION)
			return false;
	return request->sandbox;
}

static enum exemption find_exemption(const struct request *request, const struct assessment *known)
{
	const uint64_t *settings = known->settings.of;

	if (request->demanded)
		return EXEMPT_NOT;
	if (request->disabled)
		return EXEMPT_OPTED_OUT;
	if (settings[SETTING_APPLY] == APPLY_NONE)
		return EXEMPT_BY_POLICY;
	if (only_holds_a_pod(request))
		return EXEMPT_SANDBOX;
	if (settings[SETTING_APPLY] == APPLY_ML
	            ? known->evidence <= EVIDENCE_FRAMEWORK
	            : known->evidence == EVIDENCE_NONE &&
	                      settings[SETTING_SHM_OTHERS] == SETTING_AUTO)
		return EXEMPT_NO_SIGN;
	return EXEMPT_NOT;
}

struct assessment assess(const struct request *request, const struct policy *policy)
{
	struct assessment known = { .inputs = with_usable_gpus(request) };
	struct hints own = known.inputs;

	count_gpus(&own, &request->host);
	known.rule =
		policy_match(policy, request->namespace, request->image, own.of[HINT_GPUS].value);
	known.settings = policy_settings(policy, known.rule);
	hints_merge(&known.inputs, &known.settings.hints);
	if (known.settings.hints.of[HINT_HUGE_PAGES].value == SWITCH_NEVER)
		known.inputs.of[HINT_HUGE_PAGES] = known.settings.hints.of[HINT_HUGE_PAGES];
	count_gpus(&known.inputs, &request->host);
	estimate_assume(&known.inputs);

	known.evidence = weigh_evidence(request, &known, own.attached_gpus);
	known.exemption = find_exemption(request, &known);
	known.leftovers = request->states_leftovers
	                          ? request->leftovers
	                          : (enum leftovers)known.settings.of[SETTING_LEFTOVERS];
	known.audit = known.settings.of[SETTING_MODE] == MODE_AUDIT && !request->demanded;
	/* Room that nobody asked for is no reason to refuse a container. */
	known.fail_on_error =
		settings_fail_on_error(&known.settings) && known.evidence >= EVIDENCE_SIGN;
	return known;
}
