#include "nri/sizing.h"

#include <math.h>
#include <poll.h>

#include "nri/pod_config.h"
#include "nri/reply.h"
#include "oci/limits.h"
#include "oci/resize.h"
#include "store/log_entry.h"
#include "store/log_file.h"
#include "store/policy_files.h"
#include "util/text.h"
#include "workload/spec.h"

/* In seconds. A container that takes longer to catch up with goes on beside the next ones. */
#define CATCH_UP_PATIENCE 0.05

/* If the plugin's pod has not mounted the node's cgroups, the root would show its own limit. */
static void add_cgroup(struct json *config, const Nri__Pod *pod)
{
	const char *parent = pod->system ? pod->system->cgroup_parent : "";

	if (access(cgroup_named(CGROUP_MOUNT, 0, parent).path, F_OK) == 0 &&
	    !text_equal(parent, "/"))
		json_add_string(json_get(config, "linux"), "cgroupsPath", parent);
}

/* Growing the node's tmpfs would not reach it. */
static int plan_for_guest(const struct bundle *bundle, const struct user_settings *stated,
                          const struct policy *policy, struct decision *decision, struct error *err)
{
	struct shm_plan *shm = &decision->plan.shm;

	if (resize_plan(bundle, stated, policy, decision, err) < 0)
		return -1;
	if (shm->action == ACTION_SET && !decision->plan.shm_only)
		notes_add(&decision->not_applied, NOTE_SHM,
		          "/dev/shm %s: under Kata or gVisor, the pod's own kernel has made it "
		          "already; mount an emptyDir with `medium: Memory` there",
		          size_show(shm->size).text);
	if (decision->plan.applies && shm->owner == OWNER_ENGINE)
		plan_leave_shm(&decision->plan, OWNER_USER, "it is the guest kernel's");
	return 0;
}

static bool has_decision(const Nri__Container *container)
{
	for (size_t i = 0; i < container->n_env; i++)
		if (text_after(container->env[i], DECISION_VARIABLE "="))
			return true;
	return false;
}

static struct bundle bundle_of(const struct sizing *sizing, const Nri__Pod *pod,
                               const Nri__Container *container, enum moment moment)
{
	const struct peer *peer = sizing->peer;
	struct bundle bundle = {
		.config = pod_config(peer->cri, pod, container),
		.engine = peer->cri == CRI_CRIO ? "cri-o" : "containerd",
		.moment = moment,
		.nri_pid = peer->pid && moment != MOMENT_CREATING ? (pid_t)container->pid : 0,
		.sets_variables = moment == MOMENT_CREATING || has_decision(container),
		.is_guest = peer_runs_in_guest(peer, pod),
		.vendor_runtime = gpus_runtime_is_vendors(pod->handler),
	};

	TEXT_SET(bundle.id, "%s", container->id);
	add_cgroup(bundle.config, pod);
	return bundle;
}

static int size_container(const struct sizing *sizing, const struct bundle *bundle,
                          struct decision *decision, struct error *err)
{
	struct user_settings stated = NO_USER_SETTINGS;

	stated.lacks_host_shm = getenv("KUBERNETES_SERVICE_HOST");
	bundle_describe(bundle, sizing->policy, decision);
	if (policy_usable(sizing->policy, err) < 0)
		return -1;
	if (bundle->is_guest)
		return plan_for_guest(bundle, &stated, sizing->policy, decision, err);

	int result = resize_apply(bundle, &stated, sizing->policy, decision, err);

	if (decision->planned)
		limits_raise_map_count(&decision->plan, &decision->not_applied);
	return result;
}

/* A pod's log is its stdout, and kubectl shows that. */
static void record(const struct decision *decision, const struct policy *policy,
                   const struct error *fault)
{
	decision_log(decision, policy->log, fault);
	if (fault || (decision->plan.applies && decision->plan.evidence != EVIDENCE_NONE) ||
	    decision->plan.warnings.count)
		dprintf(STDOUT_FILENO, "%s/%s/%s: %s\n", decision->about.namespace,
		        decision->about.pod, decision->about.name,
		        decision_line(decision, fault).text);
}

static void adjust(struct reply *reply, const Nri__Container *container,
                   const struct decision *decision, const struct error *fault)
{
	struct decision_line line = decision_line(decision, fault);
	Nri__Pair removal = NRI__PAIR__INIT, variable = NRI__PAIR__INIT, joblib = NRI__PAIR__INIT;
	Nri__Pair *env[3];
	Nri__Rlimit entries[LIMIT_COUNT], *rlimits[LIMIT_COUNT];
	Nri__Adjustment adjustment = NRI__ADJUSTMENT__INIT;
	Nri__CreationReply whole = NRI__CREATION_REPLY__INIT;

	/* Without the removal, a second copy of the plugin would conflict with the first. */
	removal.key = "-" DECISION_VARIABLE;
	variable.key = DECISION_VARIABLE;
	variable.value = line.text;
	joblib.key = JOBLIB_VARIABLE;
	joblib.value = (char *)decision->plan.joblib.value;
	adjustment.env = env;
	if (has_decision(container))
		env[adjustment.n_env++] = &removal;
	env[adjustment.n_env++] = &variable;
	if (decision->plan.joblib.action == ACTION_SET)
		env[adjustment.n_env++] = &joblib;
	adjustment.rlimits = rlimits;
	for (enum limit i = 0; i < LIMIT_COUNT; i++) {
		const struct limit_plan *limit = &decision->plan.limits[i];

		if (limit->action != ACTION_SET)
			continue;
		nri__rlimit__init(&entries[i]);
		entries[i].type = (char *)limit_specs[i].oci_name;
		entries[i].soft = limit->soft;
		entries[i].hard = limit->hard;
		rlimits[adjustment.n_rlimits++] = &entries[i];
	}
	whole.adjust = &adjustment;
	reply_with(reply, &whole.base);
}

static void withdraw_limits(struct decision *decision, const char *why)
{
	if (decision->plan.joblib.action == ACTION_SET)
		decision->plan.joblib.action = ACTION_SKIP;
	for (enum limit i = 0; i < LIMIT_COUNT; i++) {
		struct limit_plan *limit = &decision->plan.limits[i];

		if (limit->action != ACTION_SET)
			continue;
		notes_add(&decision->not_applied, limit_specs[i].note, "%s %s: %s",
		          limit_specs[i].name, count_show(limit->soft).text, why);
		*limit = (struct limit_plan){ ACTION_SKIP, 0, 0, "" };
		TEXT_SET(limit->reason, "%s", why);
	}
}

int sizing_new_container(struct decision *decision, const void *context, struct error *err)
{
	const struct sizing *sizing = context;
	cleanup_unpacked Nri__Creation *creation =
		nri__creation__unpack(NULL, sizing->request.len, sizing->request.data);
	struct limit_state limits[LIMIT_COUNT];
	struct reply reply = { 0 };

	if (!creation || !creation->pod || !creation->container) {
		error_set(err, 0, "CreateContainer is malformed");
		record(decision, sizing->policy, err);
		return -1;
	}
	for (enum limit i = 0; i < LIMIT_COUNT; i++)
		limits[i] = peer_limit(sizing->peer, creation->pod, creation->container, i);

	cleanup_bundle struct bundle bundle =
		bundle_of(sizing, creation->pod, creation->container, MOMENT_CREATING);

	bundle.limits = limits;

	int result = size_container(sizing, &bundle, decision, err);
	const struct error *fault = result < 0 ? err : NULL;

	if (sizing->peer->drops_limits)
		withdraw_limits(decision,
		                "containerd takes limits from a plugin only from 1.7.7 on");
	if (!decision->plan.audit)
		adjust(&reply, creation->container, decision, fault);
	if (!worker_answer(reply.bytes, reply.length, fault))
		withdraw_limits(decision, "the plan came too late for the engine");
	record(decision, sizing->policy, fault);
	return result;
}

static Nri__Pod *find_pod(const Nri__Sync *sync, const char *id)
{
	for (const ProtobufCBinaryData *pod = sync->pods; pod < sync->pods + sync->n_pods; pod++) {
		cleanup_unpacked Nri__Identity *known =
			nri__identity__unpack(NULL, pod->len, pod->data);

		if (known && text_equal(known->id, id))
			return nri__pod__unpack(NULL, pod->len, pod->data);
	}
	return NULL;
}

/* Whether an entry for it would be a repeat, or have no file to go to. */
static bool is_logged(const struct policy *policy, const char *id)
{
	cleanup_free char *path = log_path(policy->log);
	cleanup_json struct json *entries = json_add(NULL, NULL, JSON_ARRAY);

	log_entries_find(entries, path, "container", id);
	return !path || entries->first;
}

/* The engine tells of every container again and again, so only a change is worth an entry. */
static bool is_news(const struct decision *decision, enum moment moment)
{
	const struct plan *plan = &decision->plan;

	/* An audit would repeat its entry from the creation, unless the image has added something.
	 */
	if (plan->audit && moment == MOMENT_STARTING)
		return plan->shm.action == ACTION_WOULD_SET &&
		       (*decision->request.installed.framework ||
		        decision->request.installed.has_joblib);
	return plan->shm.action >= ACTION_SET || plan->map_count.action == ACTION_SET ||
	       (plan->audit && plan->limits[LIMIT_NOFILE].action == ACTION_WOULD_SET);
}

static int size_existing(const struct sizing *sizing, const Nri__Pod *pod,
                         const Nri__Container *container, enum moment moment,
                         struct decision *decision, struct error *err)
{
	const struct limit_state settled = { .obstacle =
		                                     "it was settled when the container was made" };
	struct limit_state limits[LIMIT_COUNT];

	if (!pod || !container)
		return 0;

	cleanup_bundle struct bundle bundle = bundle_of(sizing, pod, container, moment);
	bool was_missed = sizing->sync && !has_decision(container);

	if (container->state == NRI__STATE__STOPPED || sizing->event == EVENT_STOP) {
		resize_note_end(&bundle);
		return 0;
	}
	for (enum limit i = 0; i < LIMIT_COUNT; i++)
		limits[i] = was_missed ? peer_limit(sizing->peer, pod, container, i) : settled;
	bundle.limits = limits;

	int result = size_container(sizing, &bundle, decision, err);

	withdraw_limits(decision,
	                "the container started before the plugin could set it; restart the pod");
	if (!sizing->sync)
		worker_answer((const uint8_t *)"", 0, NULL);
	/* A fault at the start is logged only if it is new, not a repeat of one at the creation. */
	if (result < 0 ? moment != MOMENT_STARTING || decision->plan.evidence == EVIDENCE_FRAMEWORK
	               : is_news(decision, moment)) {
		record(decision, sizing->policy, result < 0 ? err : NULL);
	} else if (sizing->sync && !is_logged(sizing->policy, container->id)) {
		/* The reporter needs each container's cap, even if its owner has had the notes. */
		if (!was_missed)
			decision->plan.warnings.count = decision->not_applied.count = 0;
		decision_log(decision, sizing->policy->log, NULL);
	}
	return result;
}

static int catch_up_with_one(struct decision *decision, const void *context, struct error *err)
{
	const struct sizing *sizing = context;
	cleanup_unpacked Nri__Container *container =
		nri__container__unpack(NULL, sizing->request.len, sizing->request.data);
	cleanup_unpacked Nri__Pod *pod =
		container ? find_pod(sizing->sync, container->pod_id) : NULL;

	return size_existing(sizing, pod, container, MOMENT_CATCH_UP, decision, err);
}

int sizing_changed_container(struct decision *decision, const void *context, struct error *err)
{
	struct sizing sizing = *(const struct sizing *)context;
	const ProtobufCBinaryData *request = &sizing.request;
	cleanup_unpacked Nri__StateChange *change =
		sizing.event ? NULL : nri__state_change__unpack(NULL, request->len, request->data);
	cleanup_unpacked Nri__Creation *call =
		sizing.event ? nri__creation__unpack(NULL, request->len, request->data) : NULL;

	if (!change && !call)
		return 0;
	if (change)
		sizing.event = (enum event_number)change->event;
	return size_existing(&sizing, change ? change->pod : call->pod,
	                     change ? change->container : call->container,
	                     sizing.event == EVENT_START ? MOMENT_STARTING : MOMENT_RUNNING,
	                     decision, err);
}

int sizing_catch_up(struct decision *decision, const void *context, struct error *err)
{
	struct sizing each = *(const struct sizing *)context;
	cleanup_unpacked Nri__Sync *sync =
		nri__sync__unpack(NULL, each.request.len, each.request.data);
	const struct worker_order order = { decision->way_in, catch_up_with_one, &each,
		                            .policy = each.policy };

	if (!sync)
		return error_set(err, 0, "Synchronize is malformed");
	/* This process only keeps its own workers' deadlines, and needs none itself. */
	worker_allow(INFINITY);
	each.sync = sync;
	for (size_t next = 0, busy; (busy = workers_tend()) || next < sync->n_containers;) {
		if (next == sync->n_containers || busy == WORKERS_MOST) {
			poll(NULL, 0, (int)(CATCH_UP_PATIENCE * 1000));
			continue;
		}
		each.request = sync->containers[next++];
		worker_await(worker_start(&order), CATCH_UP_PATIENCE);
	}
	return 0;
}
