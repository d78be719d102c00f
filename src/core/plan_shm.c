/* The part of a plan that concerns /dev/shm. */
#include <sys/param.h>

#include "core/profile.h"
#include "core/share.h"
#include "util/text.h"

void plan_shm_cap(struct shm_plan *shm, const struct request *request,
                  const struct settings *settings)
{
	struct allowance cap = share_cap(request, settings);
	uint64_t most = settings->of[SETTING_SHM_MAX];

	shm->cap_kind =
		request_memory(request) == request->host.memory ? CAP_OF_HOST : CAP_OF_LIMIT;
	if (most != UNLIMITED && most <= cap.bytes) {
		cap = (struct allowance){ most - most % request_page(request),
			                  "the policy's shm_max" };
		shm->cap_kind = CAP_SHM_MAX;
	}
	shm->cap = cap.bytes;
	TEXT_SET(shm->cap_reason, "%s", cap.reason);
}

static bool has_loaders(const struct plan *plan)
{
	return profiles[plan->inputs.of[HINT_PROFILE].value].queues > 0;
}

/* Returns an ML job's size before caps, and gives the reason for it. */
static uint64_t size_of_job(struct plan *plan, const struct request *request,
                            const struct settings *settings)
{
	const struct input *of = plan->inputs.of;
	struct shm_plan *shm = &plan->shm;

	if (of[HINT_SHM].origin != ORIGIN_ASSUMED) {
		TEXT_SET(shm->reason, "asked for by %s", of[HINT_SHM].source);
		return size_round_up(of[HINT_SHM].value, request_page(request));
	}

	uint64_t headroom = settings->of[SETTING_HEADROOM];
	uint64_t size = size_round_up(size_percent(plan->need.shm, 100 + headroom), MIB);
	struct allowance floor = share_floor(request, &plan->inputs, settings);

	TEXT_SET(shm->reason, "need %s + %s%%", size_show(plan->need.shm).text,
	         count_show(headroom).text);
	if (size < settings->of[SETTING_SHM_MIN]) {
		size = settings->of[SETTING_SHM_MIN];
		TEXT_SET(shm->reason, "shm_min; need %s", size_show(plan->need.shm).text);
	}
	/* A share that is the whole cap settles the size, whatever the need is. */
	if (!estimate_is_exact(&plan->inputs) && (floor.bytes >= size || floor.bytes == shm->cap)) {
		size = floor.bytes;
		TEXT_SET(shm->reason, "%s", floor.reason);
	}
	return size_round_up(size, request_page(request));
}

/* Likewise, for a container that is not taken for a job. */
static uint64_t size_of_other(struct plan *plan, const struct request *request,
                              const struct settings *settings)
{
	uint64_t stated = settings->of[SETTING_SHM_OTHERS];
	struct allowance modest = share_modest(request);

	if (plan->evidence == EVIDENCE_NONE || (stated != SETTING_AUTO && stated > modest.bytes)) {
		TEXT_SET(plan->shm.reason, "no sign of an ML job, so shm_others");
		return size_round_up(stated, request_page(request));
	}
	TEXT_SET(plan->shm.reason, "its image has %s, so %s", request->installed.framework,
	         modest.reason);
	return modest.bytes;
}

/* Whether only a sign or the policy makes it a job, so that its real need may be small. */
static bool is_vague_job(const struct plan *plan, const struct request *request)
{
	return plan->evidence >= EVIDENCE_SIGN && plan->evidence < EVIDENCE_STATED &&
	       !request->wrapped && !request->demanded && !plan->inputs.attached_gpus &&
	       plan->inputs.of[HINT_SHM].origin == ORIGIN_ASSUMED;
}

/* Returns a program in its image that would move from the disk into a large /dev/shm, or NULL. */
static const char *unsteered_program(const struct request *request)
{
	if (request->installed.has_ray)
		return "Ray";
	return request->installed.has_joblib && !request->joblib.is_set &&
	                       !request->joblib.can_be_set
	               ? "joblib"
	               : NULL;
}

/* Returns any container's size before caps. Unless hints settle it, the host must have it to spare.
 */
static uint64_t wanted_size(struct plan *plan, const struct request *request,
                            const struct settings *settings)
{
	struct shm_plan *shm = &plan->shm;
	struct allowance modest = share_modest(request), spare = share_spare(request, settings);
	char otherwise[REASON_SIZE];

	if (plan->evidence <= EVIDENCE_FRAMEWORK)
		return size_of_other(plan, request, settings);
	if (request->memory_limit && is_vague_job(plan, request) && unsteered_program(request)) {
		TEXT_SET(shm->reason,
		         "its image has %s, which would fill a larger one with what it keeps on "
		         "disk, so %s; a hint gives more",
		         unsteered_program(request), modest.reason);
		return modest.bytes;
	}

	uint64_t size = size_of_job(plan, request, settings);

	if (plan->inputs.of[HINT_SHM].origin != ORIGIN_ASSUMED ||
	    estimate_is_exact(&plan->inputs) || MIN(size, shm->cap) <= spare.bytes)
		return size;
	TEXT_SET(otherwise, "%s", shm->reason);
	TEXT_SET(shm->reason, "%s; else %s: %s", spare.reason, size_show(size).text, otherwise);
	return size_round_up(spare.bytes, request_page(request));
}

/* Warns, if room is below the need, with both numbers and what would fit. */
static void warn_if_short(struct plan *plan, const struct request *request, uint64_t room,
                          enum note_kind kind, const char *fact, const char *remedy)
{
	if (room >= plan->need.shm)
		return;

	uint64_t workers = estimate_largest_fit(&plan->inputs, request, HINT_WORKERS, room);
	uint64_t batch = estimate_largest_fit(&plan->inputs, request, HINT_BATCH_SIZE, room);
	bool guessed = has_loaders(plan) && !estimate_knows_batch(&plan->inputs);
	char advice[120] = "";

	if (workers)
		TEXT_APPEND(advice, "%s worker%s", count_show(workers).text,
		            workers == 1 ? "" : "s");
	if (batch)
		TEXT_APPEND(advice, "%sa batch size of %s", workers ? " or " : "",
		            count_show(batch).text);
	if (*advice)
		TEXT_APPEND(advice, " %s, or ",
		            guessed ? "might fit (a guess, as the batch's bytes are assumed)"
		                    : "would fit");
	notes_add(&plan->warnings, kind, "%s but the job %s about %s; %s%s", fact,
	          guessed ? "may need" : "needs", size_show(plan->need.shm).text, advice, remedy);
}

static void skip_foreign_mount(struct plan *plan, const struct request *request, bool warn)
{
	const struct host *host = &request->host;
	char fact[120];

	plan->shm.action = ACTION_SKIP;
	TEXT_SET(plan->shm.reason, "%s", request->shm.why);
	if (!warn || request->shm.owner != OWNER_HOST || !host->shm_size)
		return;
	TEXT_SET(fact, "the host's /dev/shm has %s free", size_show(host->shm_free).text);
	warn_if_short(plan, request, host->shm_free, NOTE_TOO_LOW, fact,
	              "give the container a private /dev/shm");
}

static void keep_choice(struct plan *plan, const struct request *request, bool warn)
{
	char fact[200];

	plan->shm.action = ACTION_KEEP;
	plan->shm.size = request->shm.size;
	TEXT_SET(plan->shm.reason, "set by %s", request->shm.why);
	TEXT_SET(fact, "/dev/shm is %s (%s)", size_show(plan->shm.size).text, plan->shm.reason);
	if (warn && plan->shm.size)
		warn_if_short(plan, request, plan->shm.size, NOTE_TOO_LOW, fact,
		              "remove that setting");
}

static bool choose_host_ipc(struct plan *plan, const struct request *request,
                            const struct settings *settings)
{
	enum ipc ipc =
		request->ipc == IPC_UNSET ? (enum ipc)settings->of[SETTING_IPC] : request->ipc;
	uint64_t need = plan->need.shm, room = MAX(plan->shm.cap, request->shm.size);

	if (!request->wrapped || ipc == IPC_PRIVATE ||
	    (ipc == IPC_AUTO && (need <= room || need > request->host.shm_free)))
		return false;
	if (request->host_ipc_obstacle) {
		notes_add(&plan->warnings, NOTE_OTHER,
		          "not adding --ipc=host, which conflicts with %s",
		          request->host_ipc_obstacle);
		return false;
	}

	struct request joined = *request;

	if (ipc == IPC_AUTO)
		shm_state_set_owner(&joined.shm, OWNER_HOST, "the need of %s fits there, not in %s",
		                    size_show(need).text, size_show(room).text);
	else
		shm_state_set_owner(&joined.shm, OWNER_HOST, "ipc is set to host");
	skip_foreign_mount(plan, &joined, true);
	plan->shm.action = ACTION_SET;
	plan->shm.host_ipc = true;
	plan->shm.size = request->host.shm_size;
	return true;
}

/* wanted is the size before caps. If a cap cuts a size that was asked for, warn is not needed. */
static void warn_of_size(struct plan *plan, const struct request *request, uint64_t wanted,
                         bool warn)
{
	const struct shm_plan *shm = &plan->shm;
	bool is_capped = wanted >= shm->cap && shm->size >= shm->claim.size;
	bool is_cut = plan->inputs.of[HINT_SHM].origin != ORIGIN_ASSUMED && is_capped &&
	              wanted > shm->size;
	char fact[REASON_SIZE + 40], remedy[80];

	if (is_capped)
		TEXT_SET(fact, "/dev/shm capped at %s (%s)", size_show(shm->size).text,
		         shm->cap_reason);
	else
		TEXT_SET(fact, "/dev/shm is %s (%s)", size_show(shm->size).text, shm->reason);
	TEXT_SET(remedy, "%s", is_capped ? "raise that cap" : "ask for more");
	if (is_cut)
		TEXT_APPEND(remedy, " to the %s that was asked for", size_show(wanted).text);
	if (is_cut && shm->size >= plan->need.shm)
		notes_add(&plan->warnings, NOTE_CAPPED,
		          "%s, below the %s that was asked for; raise that cap", fact,
		          size_show(wanted).text);
	else if (warn)
		warn_if_short(plan, request, shm->size, is_capped ? NOTE_CAPPED : NOTE_TOO_LOW,
		              fact, remedy);
}

/* Returns the size within the caps, and gives the reason for it. */
static uint64_t capped_size(struct shm_plan *shm, uint64_t wanted)
{
	char otherwise[REASON_SIZE];

	if (wanted > shm->cap) {
		TEXT_SET(otherwise, "%s", shm->reason);
		TEXT_SET(shm->reason, "capped at %s; else %s: %s", shm->cap_reason,
		         size_show(wanted).text, otherwise);
	}
	/* With no cap at all, absurd hints must still give a size that every engine accepts. */
	return MIN(MIN(wanted, shm->cap), GIB * GIB);
}

/* For a /dev/shm that is this container's alone, which is never lowered. */
static void raise_to_claim(struct shm_plan *shm, const struct request *request)
{
	uint64_t had = request->shm.size;

	shm->action = shm->claim.size > had ? ACTION_SET : ACTION_KEEP;
	shm->size = MAX(shm->claim.size, had);
	shm->is_enlarged = shm->action == ACTION_SET || *request->shm.grown_for;
	if (shm->action == ACTION_KEEP)
		TEXT_SET(shm->reason, "it already has at least the %s planned%s%s",
		         size_show(shm->claim.size).text,
		         shm->claim.size == shm->cap ? ", capped at " : "",
		         shm->claim.size == shm->cap ? shm->cap_reason : "");
	if (*request->shm.grown_for)
		TEXT_APPEND(shm->reason, "; %s%s was set for %s",
		            shm->action == ACTION_SET ? "the former " : "the ", size_show(had).text,
		            request->shm.grown_for);
}

static void choose_size(struct plan *plan, const struct request *request,
                        const struct settings *settings)
{
	struct shm_plan *shm = &plan->shm;
	uint64_t wanted = wanted_size(plan, request, settings);

	shm->claim.size = capped_size(shm, wanted);
	if (plan->evidence == EVIDENCE_SIGN)
		TEXT_APPEND(shm->reason, "; taken for an ML job by %s", request->ml_sign);
	/* Only jobs are grown while they run: any other may fill the room and be OOM-killed. */
	if (request->catching_up && plan->shm_only) {
		shm->claim.size = plan->audit ? shm->claim.size : 0;
		TEXT_APPEND(shm->reason, ", from its next start");
	}
	if (request->pod.base)
		plan_pod_shm(plan, request);
	else
		raise_to_claim(shm, request);
	if (request->limit_is_unread)
		TEXT_APPEND(shm->reason,
		            "; its slice is inactive, so any memory limit there could not be read");
	if (!plan->shm_only)
		warn_of_size(plan, request, wanted, plan->evidence == EVIDENCE_STATED);
	if (plan->inputs.unsized_flag && plan->inputs.of[HINT_SHM].origin == ORIGIN_ASSUMED)
		notes_add(&plan->warnings, NOTE_TOO_LOW,
		          "%s keeps a model's weights in /dev/shm, and the need leaves them out; "
		          "state a size that holds them with --shm, or the annotation shmrun/shm",
		          plan->inputs.unsized_flag);
}

/* A container that is left alone can still be the reason that its pod's /dev/shm shrinks. */
static void leave_alone(struct plan *plan, const struct request *request)
{
	if (plan->exemption == EXEMPT_SANDBOX && request->shm.owner == OWNER_ENGINE) {
		plan->shm.action = ACTION_KEEP;
		plan->shm.size = request->shm.size;
	}
	if (!request->pod.base)
		return;

	struct plan for_pod = *plan;

	plan_pod_shm(&for_pod, request);
	plan->shm.claim = for_pod.shm.claim;
	plan->shm.is_enlarged = for_pod.shm.is_enlarged;
	if (for_pod.shm.action != ACTION_SET)
		return;
	plan->shm = for_pod.shm;
	plan->exemption = EXEMPT_NOT;
	plan->applies = plan->shm_only = true;
}

static bool image_could_decide(const struct plan *plan, const struct request *request,
                               const struct settings *settings)
{
	if (plan->evidence != EVIDENCE_NONE)
		return plan->applies && request->memory_limit && is_vague_job(plan, request);
	return !request->service && !request->disabled && settings->of[SETTING_APPLY] == APPLY_AUTO;
}

void plan_shm(struct plan *plan, const struct request *request, const struct settings *settings)
{
	bool warns = plan->evidence == EVIDENCE_STATED;

	plan->awaits_image = request->installed.is_pending && request->shm.owner == OWNER_ENGINE &&
	                     !request->shm.chosen && image_could_decide(plan, request, settings);
	if (plan->exemption)
		leave_alone(plan, request);
	else if (request->shm.owner != OWNER_ENGINE)
		skip_foreign_mount(plan, request, warns);
	else if (request->shm.chosen && !request->demanded)
		keep_choice(plan, request, warns);
	else if (!choose_host_ipc(plan, request, settings))
		choose_size(plan, request, settings);
}
