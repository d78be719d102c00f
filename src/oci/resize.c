#include "oci/resize.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/param.h>

#include "engine/defaults.h"
#include "engine/image_name.h"
#include "engine/shm_owner.h"
#include "oci/config.h"
#include "oci/image.h"
#include "oci/pod_shm.h"
#include "oci/worker.h"
#include "sys/file.h"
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

/* The process shows where it really is; a config's path may be a relative one. */
static struct cgroup find_cgroup(const struct bundle *bundle, const struct request *request)
{
	cleanup_free char *table = bundle->pid ? process_read(bundle->pid, "cgroup") : NULL;

	return bundle->pid ? cgroup_locate(CGROUP_MOUNT, table, bundle->id)
	                   : cgroup_named(CGROUP_MOUNT, 0, request->cgroup);
}

static void add_process_cgroup(struct request *request, const struct bundle *bundle)
{
	struct cgroup cgroup = find_cgroup(bundle, request);

	/* A running container's limit may have been changed since its config was written. */
	if (cgroup.is_own && is_running(bundle))
		request->memory_limit = 0;
	facts_add_cgroup(request, &cgroup);
	request->limit_is_parents &= !is_running(bundle);
}

static int open_image(const struct bundle *bundle)
{
	const pid_t pid = bundle->pid ? bundle->pid : bundle->nri_pid;

	if (!pid) {
		cleanup_free char *path = bundle_rootfs(bundle);

		errno = ENOENT;
		return path ? open(path, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;
	}

	cleanup_close int root = process_open(pid, "root", O_PATH | O_DIRECTORY);

	return root < 0 ? -1
	                : file_open_inside(root, bundle->rootfs ? bundle->rootfs : "/", O_PATH);
}

static void add_image(struct request *request, const struct bundle *bundle)
{
	if (request_states_a_job(request) || request->service || request->disabled ||
	    request->sandbox || request->demanded || request->shm.owner != OWNER_ENGINE ||
	    request->shm.chosen || bundle->is_guest)
		return;
	request->installed.is_pending = bundle->moment == MOMENT_CREATING;

	cleanup_close int root = open_image(bundle);

	if (root >= 0)
		request->installed = image_examine(root, json_get(bundle->config, "process"));
	else if (errno == EACCES)
		notes_add(&request->notes, NOTE_OTHER,
		          "no framework in its image could be seen; that takes CAP_SYS_PTRACE");
}

/* All but those of the mount. */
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
	if (bundle->pid)
		*request->cgroup = '\0';
	request->rootless = !bundle->pid && !process_is_host_root();
	request->catching_up = bundle->moment == MOMENT_CATCH_UP;
	request->joblib.can_be_set = bundle->sets_variables;
	facts_finish(request, stated);
	if (bundle->pid)
		add_process_cgroup(request, bundle);
	if (bundle->is_guest)
		request->host.max_map_count = 0;
	if (bundle->is_guest || bundle->has_sandboxed_runtime)
		request->huge.obstacle = HUGE_IN_SANDBOX;
	else if (bundle->moment == MOMENT_RUNNING || bundle->moment == MOMENT_CATCH_UP)
		request->huge.obstacle = "they are turned on only as a container starts";
	add_image(request, bundle);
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
	request->huge.is_on = shm->has_huge_pages;
	TEXT_SET(request->shm.grown_for, "%s", shm->grown_for);
	if (!request->shm.chosen && !shm_size_is_default(shm->size) && !shm->grown_by_shmrun) {
		request->shm.chosen = true;
		TEXT_SET(request->shm.why, "whoever made the container or its pod");
	}
	return 0;
}

/* A container that is left alone costs no look at its mount, unless it is one of a pod's. */
static bool needs_mount(const struct bundle *bundle, const struct request *request,
                        const struct assessment *known)
{
	if (request->shm.owner != OWNER_ENGINE || bundle->is_guest)
		return false;
	if (known->exemption == EXEMPT_NO_SIGN || known->exemption == EXEMPT_OPTED_OUT)
		return oci_is_pod_member(bundle->config) && oci_shm_bind_source(bundle->config) &&
		       known->settings.of[SETTING_APPLY] != APPLY_NONE;
	return !known->exemption &&
	       (!request->shm.chosen || is_running(bundle) || oci_shm_bind_source(bundle->config) ||
	        known->inputs.of[HINT_HUGE_PAGES].value == SWITCH_ON);
}

/* Gathers the facts that need no lock, and tells a worker's parent what a fault would now mean. */
static int begin(const struct bundle *bundle, const struct user_settings *stated,
                 const struct policy *policy, struct decision *decision, struct assessment *known,
                 struct error *err)
{
	if (gather_facts(&decision->request, bundle, stated, policy, err) < 0)
		return -1;
	*known = assess(&decision->request, policy);
	decision->is_assessed = true;
	decision->fails_on_error = known->fail_on_error;
	worker_tell(decision, policy);
	return 0;
}

int resize_plan(const struct bundle *bundle, const struct user_settings *stated,
                const struct policy *policy, struct decision *decision, struct error *err)
{
	cleanup_shm struct shm_mount shm = SHM_MOUNT_NONE;
	struct assessment known;

	if (begin(bundle, stated, policy, decision, &known, err) < 0)
		return -1;
	if (needs_mount(bundle, &decision->request, &known))
		add_mount(&decision->request, &shm, bundle, SHM_TO_READ, DROP_ERROR);
	decision->plan = plan_make(&decision->request, policy);
	decision->planned = true;
	return 0;
}

static int set_size(struct shm_mount *shm, struct decision *decision, struct error *err)
{
	struct shm_plan *plan = &decision->plan.shm;
	const bool shrinks = plan->size < shm->size;

	if (plan->action != ACTION_SET ||
	    shm_resize(shm, plan->size, decision_name(&decision->about).text, err) == 0)
		return 0;
	TEXT_SET(plan->reason, "it could not be %s to %s", shrinks ? "lowered" : "grown",
	         size_show(plan->size).text);
	plan->action = ACTION_KEEP;
	plan->is_enlarged = shm->grown_by_shmrun;
	plan->size = shm->size;
	/* Its use may have grown meanwhile, and the room that it keeps is no fault. */
	return shrinks ? 0 : -1;
}

static void set_huge_pages(struct shm_mount *shm, struct plan *plan)
{
	struct error err;

	if (plan->huge.action == ACTION_SET && shm_use_huge_pages(shm, &err) < 0)
		plan_forgo_huge_pages(plan, err.message);
}

int resize_apply(const struct bundle *bundle, const struct user_settings *stated,
                 const struct policy *policy, struct decision *decision, struct error *err)
{
	cleanup_shm struct shm_mount shm = SHM_MOUNT_NONE;
	struct request *request = &decision->request;
	struct assessment known;

	if (begin(bundle, stated, policy, decision, &known, err) < 0)
		return -1;

	const bool has_mount = needs_mount(bundle, request, &known);
	int result = has_mount ? add_mount(request, &shm, bundle,
	                                   known.audit ? SHM_TO_READ : SHM_TO_GROW, err)
	                       : 0;
	const bool is_pods = has_mount && result == 0 && !known.audit && !request->shm.chosen &&
	                     *shm.host_path && oci_is_pod_member(bundle->config);
	struct pod_visit visit = { .shm = &shm, .leftovers = known.leftovers };

	if (is_pods) {
		struct cgroup cgroup = find_cgroup(bundle, request);

		visit.cgroup = cgroup_of_pod(&cgroup);
		pod_visit_begin(&visit, bundle, decision);
	}
	decision->plan = plan_make(request, policy);
	decision->planned = true;
	if (result < 0 && decision->plan.huge.action == ACTION_SET)
		plan_forgo_huge_pages(&decision->plan, err->message);
	/* With no size to set, a mount that cannot be opened is no fault. */
	if (result < 0 && decision->plan.shm.action != ACTION_SET && !is_running(bundle))
		return 0;
	if (result < 0) {
		plan_leave_shm(&decision->plan, OWNER_NONE, "not confirmed as the engine's own");
		return -1;
	}
	result = set_size(&shm, decision, err);
	set_huge_pages(&shm, &decision->plan);
	if (is_pods)
		pod_visit_end(&visit, decision);
	return result;
}

void resize_note_end(const struct bundle *bundle)
{
	cleanup_shm struct shm_mount shm = SHM_MOUNT_NONE;
	const char *source = oci_shm_bind_source(bundle->config);

	if (source && oci_shm_state(bundle->config, bundle->id).owner == OWNER_ENGINE &&
	    open_mount(&shm, bundle, DROP_ERROR) == 0 &&
	    lock_mount(&shm, bundle, SHM_TO_READ, DROP_ERROR) == 0)
		pod_note_end(&shm, bundle->id);
}
