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

/* A pod that lacks the node's cgroups has its own at their root, whose limit is not the job's. */
static void add_cgroup(struct json *config, const Nri__Pod *pod)
{
	const char *parent = pod->system ? pod->system->cgroup_parent : "";

	if (access(cgroup_named(CGROUP_MOUNT, 0, parent).path, F_OK) == 0 &&
	    !text_equal(parent, "/"))
		json_add_string(json_get(config, "linux"), "cgroupsPath", parent);
}

/* Growing the node's tmpfs would not reach it, and nor does the node's vm.max_map_count. */
static int plan_for_guest(const struct bundle *bundle, const struct user_settings *stated,
                          const struct policy *policy, struct decision *decision, struct error *err)
{
	struct request *request = &decision->request;

	if (resize_plan(bundle, stated, policy, decision, err) < 0)
		return -1;
	if (decision->plan.shm.action == ACTION_SET && !decision->plan.shm_only)
		notes_add(&decision->not_applied, NOTE_SHM,
		          "/dev/shm %s: under Kata or gVisor, the pod's own kernel has made it "
		          "already; mount an emptyDir with `medium: Memory` there",
		          size_show(decision->plan.shm.size).text);
	if (request->shm.owner == OWNER_ENGINE)
		shm_state_set_owner(&request->shm, OWNER_USER, "it is the guest kernel's");
	request->host.max_map_count = 0;
	decision->plan = plan_make(request, policy);
	return 0;
}

static int size_container(const struct sizing *sizing, const Nri__Pod *pod,
                          const Nri__Container *container, const struct limit_state *limits,
                          bool is_new, struct decision *decision, struct error *err)
{
	enum cri cri = sizing->peer->cri;
	cleanup_bundle struct bundle bundle = { .config = pod_config(cri, pod, container),
		                                .engine = cri == CRI_CRIO ? "cri-o" : "containerd",
		                                .is_new = is_new,
		                                .may_remove = true,
		                                .vendor_runtime =
		                                        gpus_runtime_is_vendors(pod->handler),
		                                .limits = limits };
	struct user_settings stated = NO_USER_SETTINGS;

	stated.lacks_host_shm = getenv("KUBERNETES_SERVICE_HOST");
	TEXT_SET(bundle.id, "%s", container->id);
	add_cgroup(bundle.config, pod);
	bundle_describe(&bundle, sizing->policy, decision);
	if (policy_usable(sizing->policy, err) < 0)
		return -1;
	if (peer_runs_in_guest(sizing->peer, pod))
		return plan_for_guest(&bundle, &stated, sizing->policy, decision, err);

	int result = resize_apply(&bundle, &stated, sizing->policy, decision, err);

	if (decision->planned)
		limits_raise_map_count(&decision->plan, &decision->not_applied);
	return result;
}

/* A pod's log is its stdout, and kubectl shows that. */
static void record(const struct decision *decision, const struct policy *policy,
                   const struct error *fault)
{
	decision_log(decision, policy->log, fault);
	if (fault || (decision->plan.applies && !decision->plan.shm_only) ||
	    decision->plan.warnings.count)
		dprintf(STDOUT_FILENO, "%s/%s/%s: %s\n", decision->about.namespace,
		        decision->about.pod, decision->about.name,
		        decision_line(decision, fault).text);
}

static bool has_decision(const Nri__Container *container)
{
	for (size_t i = 0; i < container->n_env; i++)
		if (text_after(container->env[i], DECISION_VARIABLE "="))
			return true;
	return false;
}

static void adjust(struct reply *reply, const Nri__Container *container,
                   const struct decision *decision, const struct error *fault)
{
	struct decision_line line = decision_line(decision, fault);
	Nri__Pair removal = NRI__PAIR__INIT, variable = NRI__PAIR__INIT;
	Nri__Pair *env[] = { &removal, &variable };
	Nri__Rlimit entries[LIMIT_COUNT], *rlimits[LIMIT_COUNT];
	Nri__Adjustment adjustment = NRI__ADJUSTMENT__INIT;
	Nri__CreationReply whole = NRI__CREATION_REPLY__INIT;

	/* Without the removal, a second copy of the plugin would conflict with the first. */
	removal.key = "-" DECISION_VARIABLE;
	variable.key = DECISION_VARIABLE;
	variable.value = line.text;
	adjustment.n_env = has_decision(container) ? 2 : 1;
	adjustment.env = env + ARRAY_SIZE(env) - adjustment.n_env;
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

	int result = size_container(sizing, creation->pod, creation->container, limits, true,
	                            decision, err);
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

static int size_running(const struct sizing *sizing, const Nri__Pod *pod,
                        const Nri__Container *container, struct decision *decision,
                        struct error *err)
{
	const struct limit_state settled = { .obstacle = "the container was already there" };
	struct limit_state limits[LIMIT_COUNT];

	if (!pod || !container || container->state == NRI__STATE__STOPPED)
		return 0;

	bool was_missed = sizing->sync && !has_decision(container);

	for (enum limit i = 0; i < LIMIT_COUNT; i++)
		limits[i] = was_missed ? peer_limit(sizing->peer, pod, container, i) : settled;

	int result = size_container(sizing, pod, container, limits, false, decision, err);

	withdraw_limits(decision,
	                "the container started before the plugin could set it; restart the pod");
	/* Every connection lists every container, so only news is worth an entry. */
	if (result < 0 || decision->plan.shm.action >= ACTION_SET ||
	    decision->plan.map_count.action == ACTION_SET) {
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

	return size_running(sizing, pod, container, decision, err);
}

int sizing_updated_container(struct decision *decision, const void *context, struct error *err)
{
	const struct sizing *sizing = context;
	const ProtobufCBinaryData *request = &sizing->request;
	cleanup_unpacked Nri__StateChange *change =
		sizing->is_state_change
			? nri__state_change__unpack(NULL, request->len, request->data)
			: NULL;
	cleanup_unpacked Nri__Creation *update =
		change ? NULL : nri__creation__unpack(NULL, request->len, request->data);

	if (change)
		return size_running(sizing, change->pod, change->container, decision, err);
	return update ? size_running(sizing, update->pod, update->container, decision, err) : 0;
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
