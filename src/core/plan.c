#include "core/plan.h"

#include "core/share.h"
#include "util/text.h"

const char *action_name(enum action action)
{
	static const char *const names[] = { "skip", "keep", "set", "would_set" };

	return names[action];
}

const char *cap_kind_name(enum cap_kind kind)
{
	static const char *const names[] = { "host", "memory_limit", "shm_max" };

	return names[kind];
}

void plan_keep_to_shm(struct plan *plan, const char *reason)
{
	plan->map_count = (struct map_count_plan){ .action = ACTION_SKIP };
	TEXT_SET(plan->map_count.reason, "%s", reason);
	for (enum limit limit = 0; limit < LIMIT_COUNT; limit++) {
		plan->limits[limit] = (struct limit_plan){ .action = ACTION_SKIP };
		TEXT_SET(plan->limits[limit].reason, "%s", reason);
	}
}

void plan_leave_shm(struct plan *plan, enum shm_owner owner, const char *reason)
{
	plan->shm.owner = owner;
	plan->shm.action = plan->joblib.action = ACTION_SKIP;
	plan->shm.size = 0;
	plan->shm.is_enlarged = plan->awaits_image = false;
	TEXT_SET(plan->shm.reason, "%s", reason);
	if (plan->huge.action)
		plan_forgo_huge_pages(plan, reason);
}

static void skip_all(struct plan *plan, const char *reason)
{
	TEXT_SET(plan->shm.reason, "%s", reason);
	plan_keep_to_shm(plan, reason);
}

struct plan plan_nothing(const char *reason)
{
	struct plan plan = {
		.shm = { .owner = OWNER_NONE, .cap = UNLIMITED, .cap_reason = "no cap" }
	};

	estimate_assume(&plan.inputs);
	skip_all(&plan, reason);
	plan_forgo_huge_pages(&plan, reason);
	return plan;
}

/* For an audit. Every way in acts on ACTION_SET alone, so this leaves it nothing to do. */
static void turn_into_audit(struct plan *plan)
{
	enum action *actions[] = { &plan->shm.action,
		                   &plan->limits[LIMIT_NOFILE].action,
		                   &plan->limits[LIMIT_MEMLOCK].action,
		                   &plan->map_count.action,
		                   &plan->joblib.action,
		                   &plan->huge.action };

	for (size_t i = 0; i < ARRAY_SIZE(actions); i++)
		if (*actions[i] == ACTION_SET)
			*actions[i] = ACTION_WOULD_SET;
}

/*
 * In /dev/shm, joblib's copy of an array counts against the memory limit, which can kill a job
 * that fits while the copy is on disk. A pod's /dev/shm can pass joblib's threshold later.
 */
static void keep_joblib_on_disk(struct plan *plan, const struct request *request)
{
	const struct joblib_state *joblib = &request->joblib;

	if (!request->memory_limit || joblib->is_set || !joblib->can_be_set || !*joblib->folder ||
	    !(plan->shm.is_enlarged || plan->shm.host_ipc) ||
	    (plan->shm.size < JOBLIB_THRESHOLD && !request->pod.base))
		return;
	plan->joblib.action = ACTION_SET;
	TEXT_SET(plan->joblib.value, "%s", joblib->folder);
}

struct strv plan_variables(const struct plan *plan)
{
	struct strv variables = { 0 };

	if (plan->joblib.action == ACTION_SET)
		strv_take(&variables, text_new(JOBLIB_VARIABLE "=%s", plan->joblib.value));
	if (plan_huge_variable(plan))
		strv_add(&variables, plan_huge_variable(plan));
	return variables;
}

/* Returns a plan that says what the container is taken for, and has yet to decide anything. */
static struct plan plan_begin(const struct request *request, const struct assessment *known)
{
	struct plan plan = {
		.exemption = known->exemption,
		.evidence = known->evidence,
		.applies = !known->exemption,
		.shm_only = !known->exemption && known->evidence < EVIDENCE_SIGN,
		.audit = known->audit,
		.ignores_hints = request->disabled || request->shm.chosen || known->audit ||
		                 known->settings.of[SETTING_APPLY] == APPLY_NONE,
		.remote = request->host.remote,
		.inputs = known->inputs,
		.need = estimate_make(&known->inputs, request),
		.shm.owner = request->shm.owner,
		.warnings = request->notes,
	};

	TEXT_SET(plan.rule, "%s", known->rule ? known->rule->name : "");
	plan_shm_cap(&plan.shm, request, &known->settings);
	return plan;
}

struct plan plan_make(const struct request *request, const struct policy *policy)
{
	const struct assessment known = assess(request, policy);
	struct plan plan = plan_begin(request, &known);

	if (plan.exemption)
		skip_all(&plan, exemption_specs[plan.exemption].reason);
	else if (plan.shm_only)
		plan_keep_to_shm(&plan, "it shows no sign of an ML job");
	plan_shm(&plan, request, &known.settings);
	if (!known.exemption && !plan.shm_only)
		plan_limits(&plan, request, &known.settings, policy->max_map_count);
	if (!known.exemption)
		keep_joblib_on_disk(&plan, request);
	plan_huge_pages(&plan, request);
	if (plan.audit)
		turn_into_audit(&plan);
	return plan;
}
