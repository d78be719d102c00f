#include "oci/runtime.h"

#include <errno.h>

#include "oci/config.h"
#include "oci/limits.h"
#include "oci/resize.h"
#include "oci/worker.h"
#include "store/policy_files.h"
#include "store/run_links.h"
#include "sys/executable.h"
#include "sys/file.h"
#include "sys/shm.h"
#include "util/text.h"

static void remember(const struct runtime_call *call, const char *config_path,
                     struct decision *decision)
{
	cleanup_free char *target = realpath(config_path, NULL);
	struct error err;

	if (target && run_link_set((struct run_key){ call->id, call->root }, RUN_LINK_CONFIG,
	                           target, &err) < 0)
		notes_add(&decision->not_applied, NOTE_EXEC_LIMITS, "limits for a later exec: %s",
		          err.message);
}

static void list_hook_args(const char *policy_path, struct strv *args, struct decision *decision)
{
	cleanup_free char *hook = executable_beside_self("shmrun");

	/* A hook that is missing would stop the container. */
	if (access(hook, X_OK) < 0) {
		notes_add(&decision->not_applied, NOTE_SHM,
		          "the size of /dev/shm: %s is missing; reinstall it", hook);
		return;
	}
	strv_add_all(args, (char *[]){ hook, "hook", NULL });
	if (policy_path)
		strv_add_all(args, (char *[]){ "--policy", (char *)policy_path, NULL });
}

static bool needs_hook(const struct json *config, const struct decision *decision)
{
	const struct request *request = &decision->request;
	const struct plan *plan = &decision->plan;

	/* By the time that a hook runs, the container's slice has started and shows its limit. */
	if (!oci_shm_bind_source(config))
		return plan->shm.action == ACTION_SET && request->limit_is_unread &&
		       shm_kernel_is_recent();
	/* A pod's size can also fall, or be held down by a container that has opted out. */
	return plan->shm.action == ACTION_SET ||
	       (oci_is_pod_member(config) && request->shm.owner == OWNER_ENGINE &&
	        !request->shm.chosen &&
	        (plan->applies || request->disabled || !shm_size_is_default(request->shm.size)));
}

static int write_json(const char *path, const struct json *json, struct error *err)
{
	cleanup_free char *text = json_format(json, JSON_ONE_LINE);

	return file_replace(path, text, 0600, FILE_VOLATILE, err);
}

static int edit_bundle(const struct runtime_setup *setup, const struct policy *policy,
                       struct decision *decision, struct error *err)
{
	const struct runtime_call *call = setup->call;
	cleanup_free char *policy_path = setup->policy ? realpath(setup->policy, NULL) : NULL;
	const char *name = call->config ? call->config : "config.json";
	const char *directory = call->bundle ? call->bundle : ".";
	cleanup_free char *path = text_new("%s/%s", *name == '/' ? "" : directory, name);
	cleanup_bundle struct bundle bundle = { .vendor_runtime = setup->vendor_runtime,
		                                .sets_variables = true };
	cleanup_strv struct strv hook_args = { 0 };

	TEXT_SET(bundle.id, "%s", call->id);
	if (policy_path)
		run_link_set((struct run_key){ call->id, call->root }, RUN_LINK_POLICY, policy_path,
		             DROP_ERROR);
	if (bundle_read(&bundle, path, err) < 0)
		return -1;
	bundle_describe(&bundle, policy, decision);
	if (policy_usable(policy, err) < 0 ||
	    resize_plan(&bundle, &NO_USER_SETTINGS, policy, decision, err) < 0)
		return -1;
	if (decision->plan.audit)
		return 0;
	limits_raise_map_count(&decision->plan, &decision->not_applied);
	if (needs_hook(bundle.config, decision))
		list_hook_args(policy_path, &hook_args, decision);
	if (oci_edit_config(bundle.config, &decision->plan, &hook_args) &&
	    write_json(path, bundle.config, err) < 0)
		return -1;
	if (hook_args.count)
		TEXT_APPEND(decision->plan.shm.reason, "; left to the hook");
	if ((decision->plan.applies && !decision->plan.shm_only) || decision->plan.joblib.action)
		remember(call, path, decision);
	return 0;
}

static int edit_process(const struct runtime_call *call, struct error *err)
{
	cleanup_free char *path =
		run_link_get((struct run_key){ call->id, call->root }, RUN_LINK_CONFIG);
	cleanup_json struct json *config = path ? file_read_json(path, err) : NULL;

	if (!config)
		return !path || err->code == ENOENT || err->code == ENOTDIR ? 0 : -1;

	cleanup_json struct json *process = file_read_json(call->process, err);

	if (!process)
		return -1;
	return oci_edit_process(process, config) ? write_json(call->process, process, err) : 0;
}

static int edit_and_log(struct decision *decision, const void *context, struct error *err)
{
	const struct runtime_setup *setup = context;
	cleanup_policy struct policy policy = policy_load(setup->policy);
	bool is_exec = text_equal(setup->call->verb, "exec");

	worker_tell(decision, &policy);

	int result = is_exec ? edit_process(setup->call, err)
	                     : edit_bundle(setup, &policy, decision, err);

	if (!is_exec || result < 0)
		decision_log(decision, policy.log, result < 0 ? err : NULL);
	return result;
}

int runtime_prepare(const struct runtime_setup *setup, struct error *err)
{
	const struct runtime_call *call = setup->call;

	if (!call->id ||
	    !text_in_list(call->verb, call->process ? "create run exec" : "create run"))
		return 0;

	struct worker *worker = worker_start(&(struct worker_order){ .way_in = "runtime",
	                                                             .job = edit_and_log,
	                                                             .context = setup,
	                                                             .container = call->id });

	worker_await(worker, WORKER_SECONDS);
	*err = worker->report.fault;
	return worker_refuses(worker) ? -1 : 0;
}
