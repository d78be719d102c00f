/* The size of a /dev/shm that the containers of a pod share. */
#include <sys/param.h>

#include "core/share.h"
#include "util/text.h"

/*
 * Nothing says which of a pod's containers is the main one, so the one with the best evidence of
 * its own decides. Between equals, one that is bounded decides, so that a sidecar with no memory
 * limit cannot lift the job's cap.
 */
enum rank {
	RANK_NO_JOB,
	RANK_OPTED_OUT,
	RANK_JOB_BY_POD, /* by its pod's annotations or the policy, as every container there is */
	RANK_SIGN,
	RANK_BOUNDED_SIGN,
	RANK_STATED,
	RANK_BOUNDED_STATED,
};

static enum rank rank_of(const struct plan *plan, const struct request *request)
{
	enum origin asker = plan->inputs.of[HINT_SHM].origin;
	bool is_bounded =
		asker == ORIGIN_VARIABLE || (request->memory_limit && asker != ORIGIN_ANNOTATION);

	if (!plan->applies || plan->shm_only)
		return request->disabled ? RANK_OPTED_OUT : RANK_NO_JOB;
	if (request_states_a_job(request))
		return is_bounded ? RANK_BOUNDED_STATED : RANK_STATED;
	if (*request->ml_sign || *request->installed.framework)
		return is_bounded ? RANK_BOUNDED_SIGN : RANK_SIGN;
	return RANK_JOB_BY_POD;
}

/* Returns the size that the claims and the pod's history give, and corrects the reason to fit. */
static uint64_t settle_claims(struct shm_plan *shm, const struct pod_state *pod)
{
	const struct claim *decider = claim_stronger(&shm->claim, &pod->standing);
	uint64_t size = decider->size;

	if (decider != &shm->claim)
		TEXT_SET(shm->reason, "its pod's size, which container %s decides", decider->name);
	else if (size <= pod->base)
		TEXT_APPEND(shm->reason, "; so the engine's own size");
	if (pod->floor > MAX(size, pod->base)) {
		size = pod->floor;
		TEXT_SET(shm->reason, "its pod was given this earlier, and may rely on it");
	}
	if (pod->ceiling && size > pod->ceiling && !decider->is_asked_for) {
		TEXT_SET(shm->reason,
		         "lowered from %s, on which its pod was OOM-killed again and again",
		         size_show(size).text);
		size = pod->ceiling;
		shm->is_lowered = true;
	}
	return MAX(size, pod->base);
}

void plan_pod_shm(struct plan *plan, const struct request *request)
{
	const struct pod_state *pod = &request->pod;
	struct shm_plan *shm = &plan->shm;
	uint64_t had = request->shm.size;

	shm->claim.rank = rank_of(plan, request);
	shm->claim.is_asked_for =
		plan->applies && plan->inputs.of[HINT_SHM].origin >= ORIGIN_VARIABLE;
	shm->size = settle_claims(shm, pod);
	/* A full /dev/shm would be worse than the engine's empty one. */
	if (shm->size < had && shm->size < pod->used) {
		shm->size = MIN(had, size_round_up(pod->used, MIB) + pod->base);
		TEXT_APPEND(shm->reason, "; but %s is in use", size_show(pod->used).text);
	}
	shm->action = shm->size == had ? ACTION_KEEP : ACTION_SET;
	shm->is_enlarged = shm->size > pod->base;
	if (shm->size < had)
		TEXT_APPEND(shm->reason, "; it was %s", size_show(had).text);
}
