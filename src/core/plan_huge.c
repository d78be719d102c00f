/* The part of a plan that concerns huge pages for /dev/shm. */
#include "core/share.h"
#include "util/text.h"

/* A choice, not a measured threshold: a batch of 16 images of 640 pixels is above it. */
#define LARGE_BATCH (48 * MIB)

void plan_forgo_huge_pages(struct plan *plan, const char *reason)
{
	const struct input *asked = &plan->inputs.of[HINT_HUGE_PAGES];

	plan->huge.action = ACTION_SKIP;
	TEXT_SET(plan->huge.reason, "%s", reason);
	if (asked->value == SWITCH_ON && asked->origin > ORIGIN_POLICY)
		notes_add(&plan->warnings, NOTE_HUGE_PAGES, "no huge pages: %s", reason);
}

static const char *find_obstacle(const struct plan *plan, const struct request *request)
{
	const struct huge_state *huge = &request->huge;

	if (plan->shm.host_ipc)
		return "its /dev/shm is the host's";
	if (request->shm.owner != OWNER_ENGINE)
		return "its /dev/shm is not one that the engine makes for it";
	if (request->host.remote)
		return "the engine is on another machine, whose kernel is unknown";
	if (request->host.huge_obstacle || huge->obstacle)
		return huge->obstacle ? huge->obstacle : request->host.huge_obstacle;
	if (huge->way != HUGE_BY_VOLUME)
		return NULL;
	return plan->shm.size ? huge->volume_obstacle : "its size cannot be read";
}

static void offer(struct plan *plan, const struct request *request)
{
	const struct input *stated = &plan->inputs.of[HINT_HUGE_PAGES];

	if (stated->origin != ORIGIN_ASSUMED)
		TEXT_SET(plan->huge.reason, "%s, by %s", hint_word(HINT_HUGE_PAGES, stated->value),
		         stated->source);
	else if (plan->need.batches && plan->need.batch_bytes >= LARGE_BATCH &&
	         !find_obstacle(plan, request))
		TEXT_SET(plan->huge.reason,
		         "not asked for; batches of %s may load faster with --huge-pages on",
		         size_show(plan->need.batch_bytes).text);
	else
		TEXT_SET(plan->huge.reason, "not asked for");
	if (stated->value == SWITCH_NEVER && hints_tell(&request->hints, HINT_HUGE_PAGES))
		notes_add(&plan->warnings, NOTE_HUGE_PAGES, "no huge pages: the policy says never");
}

void plan_huge_pages(struct plan *plan, const struct request *request)
{
	static const char *const ways[] = {
		[HUGE_BY_MOUNT] = "",
		[HUGE_BY_VARIABLE] = "; left to shmrun's runtime or hook",
		[HUGE_BY_VOLUME] = "; through a tmpfs volume",
	};
	const struct input *stated = &plan->inputs.of[HINT_HUGE_PAGES];
	const char *obstacle = find_obstacle(plan, request);
	struct huge_plan *huge = &plan->huge;

	huge->way = request->huge.way;
	if (request->huge.is_on) {
		huge->action = ACTION_KEEP;
		TEXT_SET(huge->reason, "its /dev/shm has them already");
	} else if (!plan->applies || plan->evidence == EVIDENCE_NONE || request->disabled) {
		TEXT_SET(huge->reason, "it is not sized as an ML job");
	} else if (stated->value != SWITCH_ON) {
		offer(plan, request);
	} else if (obstacle) {
		plan_forgo_huge_pages(plan, obstacle);
	} else {
		huge->action = ACTION_SET;
		TEXT_SET(huge->reason, "asked for by %s%s", stated->source, ways[huge->way]);
	}
}

const char *plan_huge_variable(const struct plan *plan)
{
	const struct input *stated = &plan->inputs.of[HINT_HUGE_PAGES];

	if (plan->huge.way != HUGE_BY_VARIABLE || plan->audit || !plan->applies ||
	    stated->origin == ORIGIN_VARIABLE)
		return NULL;
	/* The policy there may turn them on for a container that does not say. */
	if (plan->huge.action == ACTION_SET)
		return HUGE_VARIABLE "=on";
	return stated->origin == ORIGIN_OPTION && stated->value == SWITCH_OFF ? HUGE_VARIABLE "=off"
	                                                                      : NULL;
}

char *plan_huge_volume(const struct plan *plan)
{
	if (plan->huge.way != HUGE_BY_VOLUME || plan->huge.action != ACTION_SET)
		return NULL;
	return text_new("size=%s" HUGE_VOLUME_OPTIONS,
	                plan->shm.size == UNLIMITED ? "0" : count_show(plan->shm.size).text);
}
