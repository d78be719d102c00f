#include "oci/resize.h"

#include <string.h>
#include <sys/param.h>

#include "engine/defaults.h"
#include "engine/image_name.h"
#include "engine/shm_owner.h"
#include "oci/config.h"
#include "oci/leftovers.h"
#include "oci/worker.h"
#include "sys/process.h"
#include "sys/shm.h"
#include "util/text.h"

static bool is_running(const struct bundle *bundle)
{
	return bundle->pid && !bundle->rootfs;
}

/* A limit that the config omits is inherited. The runtime may have raised its own for a while. */
static void add_inherited_limits(struct request *request, const struct bundle *bundle)
{
	for (enum limit i = 0; i < LIMIT_COUNT; i++) {
		struct process_limit had;

		if (!oci_limit_entry(json_get(bundle->config, "process"), i) &&
		    process_get_limit(bundle->pid, limit_specs[i].resource, &had))
			request->limits[i].soft = MIN(request->limits[i].soft, had.soft);
	}
}

/* A running container's limit may have been changed since its config was written. */
static void add_process_cgroup(struct request *request, const struct bundle *bundle)
{
	cleanup_free char *table = process_read(bundle->pid, "cgroup");
	struct cgroup cgroup = cgroup_locate(CGROUP_MOUNT, table, bundle->id);
	uint64_t limit = cgroup.is_own && is_running(bundle) ? cgroup_room(&cgroup) : 0;

	if (limit)
		request->memory_limit = limit == UNLIMITED ? 0 : limit;
	else
		facts_add_cgroup(request, &cgroup);
}

static int gather_facts(struct request *request, const struct bundle *bundle,
                        const struct user_settings *stated, const struct policy *policy,
                        struct error *err)
{
	bool has_id = container_id_is_valid(bundle->id);
	cleanup_free char *image =
		has_id && bundle->config ? image_name_find(bundle->id, bundle->config, bundle->path)
					 : NULL;
	struct oci_context context = { .id = has_id ? bundle->id : NULL,
		                       .image = image,
		                       .vendor_runtime = bundle->vendor_runtime };

	if (bundle_cri(bundle, policy, &context.cri, err) < 0)
		return -1;
	facts_begin(request, stated);
	request->tune_host = !is_running(bundle);
	facts_add_host(request, stated);
	if (!bundle->limits)
		defaults_inherit_limits(request, 0);
	if (bundle->config)
		oci_read(bundle->config, &context, request);
	if (bundle->limits)
		memcpy(request->limits, bundle->limits, sizeof(request->limits));
	if (bundle->rootfs)
		add_inherited_limits(request, bundle);
	/* The process shows where it really is; a config's path may be a relative one. */
	if (bundle->pid)
		*request->cgroup = '\0';
	request->rootless = !bundle->pid && !process_is_host_root();
	facts_finish(request, stated, policy);
	if (bundle->pid && plan_applies(request, policy))
		add_process_cgroup(request, bundle);
	return 0;
}

static int open_mount(struct shm_mount *shm, const struct bundle *bundle, struct error *err)
{
	const char *source = oci_shm_bind_source(bundle->config);

	if (is_running(bundle))
		return shm_open_running(shm, bundle->pid, shm_path_is_engines, err);
	if (source)
		return shm_open_bind(shm, source, shm_path_is_engines, err);
	if (bundle->rootfs)
		return shm_open_starting(shm, bundle->pid, bundle->rootfs, err);
	return error_set(err, 0, "its /dev/shm is not mounted yet");
}

/* Only a starting container's private tmpfs needs no lock: nothing else knows of it yet. */
static int lock_mount(struct shm_mount *shm, const struct bundle *bundle, enum shm_intent intent,
                      struct error *err)
{
	const char *beside = *shm->host_path ? shm->host_path : oci_shm_bind_source(bundle->config);

	if (!beside && is_running(bundle))
		beside = bundle->path;
	return beside ? shm_lock(shm, beside, intent, err) : 0;
}

static int add_mount(struct request *request, struct shm_mount *shm, const struct bundle *bundle,
                     enum shm_intent intent, struct error *err)
{
	if (open_mount(shm, bundle, err) < 0 || lock_mount(shm, bundle, intent, err) < 0 ||
	    shm_measure(shm, err) < 0)
		return -1;
	request->shm.size = shm->size;
	TEXT_SET(request->shm.grown_for, "%s", shm->grown_for);
	if (!request->shm.chosen && !shm_size_is_default(shm->size) && !shm->grown_by_shmrun) {
		request->shm.chosen = true;
		TEXT_SET(request->shm.why, "whoever made the container or its pod");
	}
	return 0;
}

/* Plans from the config alone, so that a container which is left alone costs no more than that. */
static int plan_from_config(const struct bundle *bundle, const struct user_settings *stated,
                            const struct policy *policy, struct decision *decision,
                            struct error *err)
{
	if (gather_facts(&decision->request, bundle, stated, policy, err) < 0)
		return -1;
	decision->plan = plan_make(&decision->request, policy);
	decision->planned = true;
	worker_tell(decision, policy);
	return 0;
}

/* A config tells nothing of a bind's size, and is out of date once the container runs. */
static bool needs_mount(const struct bundle *bundle, const struct decision *decision)
{
	return decision->plan.applies && decision->request.shm.owner == OWNER_ENGINE &&
	       (decision->plan.shm.action >= ACTION_SET || is_running(bundle) ||
	        oci_shm_bind_source(bundle->config));
}

int resize_plan(const struct bundle *bundle, const struct user_settings *stated,
                const struct policy *policy, struct decision *decision, struct error *err)
{
	cleanup_shm struct shm_mount shm = SHM_MOUNT_NONE;

	if (plan_from_config(bundle, stated, policy, decision, err) < 0)
		return -1;
	if (needs_mount(bundle, decision) &&
	    add_mount(&decision->request, &shm, bundle, SHM_TO_READ, DROP_ERROR) == 0)
		decision->plan = plan_make(&decision->request, policy);
	return 0;
}

static int grow(struct shm_mount *shm, struct decision *decision, struct error *err)
{
	struct shm_plan *plan = &decision->plan.shm;
	const struct decision_subject *about = &decision->about;
	char name[sizeof(shm->grown_for)];

	TEXT_SET(name, *about->name ? "%s" : "%.12s",
	         *about->name ? about->name : about->container);
	if (plan->action != ACTION_SET || shm_grow(shm, plan->size, name, err) == 0)
		return 0;
	TEXT_SET(plan->reason, "it could not be grown to %s", size_show(plan->size).text);
	plan->action = ACTION_KEEP;
	plan->is_enlarged = shm->grown_by_shmrun;
	plan->size = shm->size;
	return -1;
}

int resize_apply(const struct bundle *bundle, const struct user_settings *stated,
                 const struct policy *policy, struct decision *decision, struct error *err)
{
	cleanup_shm struct shm_mount shm = SHM_MOUNT_NONE;

	if (plan_from_config(bundle, stated, policy, decision, err) < 0)
		return -1;
	if (!needs_mount(bundle, decision))
		return 0;
	if (add_mount(&decision->request, &shm, bundle,
	              decision->plan.audit ? SHM_TO_READ : SHM_TO_GROW, err) == 0) {
		decision->plan = plan_make(&decision->request, policy);
		if (bundle->is_new && *shm.host_path && *decision->about.name &&
		    !decision->plan.audit)
			leftovers_handle(&shm, bundle->may_remove, decision);
		return grow(&shm, decision, err);
	}
	/* The mount was wanted only for the log. */
	if (decision->plan.shm.action != ACTION_SET && !is_running(bundle)) {
		error_drop(err);
		return 0;
	}
	shm_state_set_owner(&decision->request.shm, OWNER_NONE,
	                    "not confirmed as the engine's own");
	decision->plan = plan_make(&decision->request, policy);
	return -1;
}
