#include "monitor/job.h"

#include <errno.h>

#include "engine/containers.h"
#include "monitor/container_facts.h"
#include "oci/resize.h"
#include "store/log_entry.h"
#include "store/log_file.h"
#include "util/stamp.h"
#include "util/text.h"

/* Leaves *found NULL, and the reason in err, if no engine has it. Returns -1 if several do. */
static int inspect_anywhere(struct job *job, const char *name, struct json **found,
                            struct error *err)
{
	struct error answer;

	error_set(err, 0, "no container is called \"%s\"", name);
	for (size_t i = 0; i < job->clients.count; i++) {
		const struct engine_client *client = &job->clients.items[i];
		cleanup_json struct json *array =
			engine_inspect(client, (char *[]){ (char *)name }, 1, &answer);
		const char *id = json_text_at(json_first(array), "Id");

		if (!container_id_is_valid(id)) {
			TEXT_APPEND(err->message, " (%s)", array ? "no id" : answer.message);
			error_drop(err);
		} else if (!job->client) {
			TEXT_SET(job->id.text, "%s", id);
			job->client = client;
			*found = take_pointer(array);
		} else if (!text_equal(id, job->id.text)) {
			return error_set(err, 0,
			                 "%s and %s both have a \"%s\"; choose with --engine",
			                 job->client->engine->name, client->engine->name, name);
		}
	}
	return 0;
}

/* Whether the engine is local, which shows in its files being here, readable or not. */
static bool ran_here(const struct json *inspected)
{
	const char *path = json_text_at(
		inspected, json_get(inspected, "StaticDir") ? "StaticDir" : "HostnamePath");

	return *path && (access(path, F_OK) == 0 || (errno == EACCES && !getenv("DOCKER_HOST")));
}

static void add_inspected(struct job *job, const struct json *inspected)
{
	struct container container = { .id = job->id,
		                       .pid = inspected_pid(inspected),
		                       .engine = "" };

	container.config = (char *)json_string(json_get(inspected, "OCIConfigPath"));
	if (container.pid)
		containers_add(&job->running, &container);
}

/* A pod that has ended has left only its logs. */
static int find_pod_or_process(struct job *job, const char *name, const char *engine,
                               struct error *err)
{
	cleanup_containers struct containers all = { 0 };
	struct error other; /* err already says what each engine answered */

	if (survey_containers(&all, engine, &other) < 0)
		return error_set(err, 0, "%s", other.message);
	if (containers_choose(&all, name, &job->running, &other) < 0) {
		if (job->running.count)
			return error_set(err, 0, "%s", other.message);
		if (container_log_find_files(name, &job->log_files, err) < 0)
			return -1;
		TEXT_APPEND(
			err->message,
			", nor is a pod on this node; for one elsewhere, use: "
			"kubectl logs POD | shmrun explain. A container that ran with --rm has gone "
			"with its log, so next time leave that out, or run it under shmrun --watch");
		job->facts.start.launcher = LAUNCHER_POD;
		job->facts.end_unknown = true;
		return job->log_files.count ? 0 : -1;
	}

	const struct container *first = &job->running.items[0];
	cleanup_free char *pod = text_new("%s/%s", first->namespace, first->pod);
	bool is_whole = text_equal(name, pod) || text_equal(name, first->pod);

	job->id = first->id;
	job->facts.running = true;
	job->facts.start.launcher = *first->pod ? LAUNCHER_POD : LAUNCHER_UNKNOWN;
	return *first->pod ? container_log_find_files(is_whole ? pod : first->name, &job->log_files,
	                                              err)
	                   : 0;
}

/* What shmrun would allow the container now. */
static struct plan plan_anew(const struct job_facts *facts, const struct bundle *bundle,
                             const struct policy *policy, const char *image)
{
	struct user_settings stated = { .ipc = IPC_UNSET, .demanded = true };
	struct decision decision = { 0 };
	struct request *request = &decision.request;
	uint64_t memory = facts->limit[CAUSE_CGROUP_OOM];

	if (!bundle->config || resize_plan(bundle, &stated, policy, &decision, DROP_ERROR) < 0) {
		facts_begin(request, &stated);
		facts_add_host(request, &stated);
		request->memory_limit = memory == UNLIMITED ? 0 : memory;
		TEXT_SET(request->image, "%s", image);
		decision.plan = plan_make(request, policy);
	}
	return decision.plan;
}

/* The chart keeps the decision log out of sight, so a pod's evidence is weighed again. */
static bool is_no_job(const struct bundle *bundle, const struct policy *policy)
{
	struct decision decision = { 0 };

	return bundle->config &&
	       resize_plan(bundle, &(struct user_settings){ .ipc = IPC_UNSET }, policy, &decision,
	                   DROP_ERROR) == 0 &&
	       decision.plan.evidence == EVIDENCE_NONE;
}

/* Fills list from the logs, and returns the entry of the container's latest start; or NULL. */
static const struct json *find_start(const struct job *job, const struct policy *policy,
                                     const struct json *inspected, struct json *list)
{
	cleanup_free char *path = log_path(policy->log);
	cleanup_free char *own = log_users_path();
	const char *logs[] = { path, LOG_SPARE_PATH, own };
	time_t started = stamp_parse(json_text_at(inspected, "State.StartedAt"));
	const struct json *start = NULL;
	struct pod_ref pod = { 0 };

	/* The id of a pod that has ended is unknown, so its entries are found by its name. */
	if (!path ||
	    (!*job->id.text &&
	     (!job->log_files.count ||
	      !container_log_names_pod(job->log_files.items[job->log_files.count - 1], &pod))))
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(logs); i++)
		log_entries_find(list, logs[i], *pod.pod ? "pod" : "container",
		                 *pod.pod ? pod.pod : job->id.text);
	for (struct json *entry = list->first, *next; entry; entry = next) {
		next = entry->next;
		if (stamp_parse(json_text_at(entry, "time")) < started - LOG_START_SECONDS ||
		    (*pod.pod && (!text_equal(json_text_at(entry, "namespace"), pod.namespace) ||
		                  !text_equal(json_text_at(entry, "name"), pod.container))))
			json_remove(list, entry);
		else if (!start || !text_equal(json_text_at(entry, "door"), "grow"))
			start = entry;
	}
	return start;
}

static void gather_facts(struct job *job, const struct json *inspected, const char *policy_path)
{
	cleanup_bundle struct bundle bundle = { 0 };
	cleanup_json struct json *logged = json_add(NULL, NULL, JSON_ARRAY);

	if (job->running.count)
		bundle_read_running(&bundle, &job->running.items[0]);

	cleanup_policy struct policy policy = bundle_load_policy(&bundle, policy_path);
	struct fact_sources sources = { .decisions = find_start(job, &policy, inspected, logged),
		                        .inspected = inspected,
		                        .policy = &policy,
		                        .engine = job->client ? job->client->engine : NULL,
		                        .ran_here = job->running.count || ran_here(inspected) };
	struct kernel_record kernel = { 0 };

	/* For a running container, the cgroup tells the same at less cost. */
	if (inspected && sources.ran_here && !job->running.count)
		kernel = kernel_log_read(job->id.text,
		                         stamp_parse(json_text_at(inspected, "State.StartedAt")));
	sources.kernel = &kernel;
	container_facts_update(&job->facts, &sources);
	if (policy.errors.count || !sources.ran_here ||
	    (json_get(sources.decisions, "cap") && !policy_path))
		return;

	if (!sources.decisions && job->facts.start.launcher == LAUNCHER_POD &&
	    job->running.count == 1)
		job->facts.start.is_no_job = is_no_job(&bundle, &policy);

	const struct plan plan =
		plan_anew(&job->facts, &bundle, &policy, json_text_at(inspected, "Config.Image"));

	container_facts_update(&job->facts, &(struct fact_sources){ .replanned = &plan });
}

int job_find(struct job *job, const char *name, const char *engine, const char *policy_path,
             struct error *err)
{
	cleanup_json struct json *array = NULL;

	if (!text_matches(engine ? engine : "", CRI_ENGINES) &&
	    engine_clients_find(&job->clients, engine, err) < 0)
		return -1;
	if (inspect_anywhere(job, name, &array, err) < 0)
		return -1;
	if (job->client)
		add_inspected(job, json_first(array));
	else if (find_pod_or_process(job, name, engine, err) < 0)
		return -1;
	if (*job->id.text)
		TEXT_SET(job->facts.start.id, "%.12s", job->id.text);
	else if (job->running.count)
		TEXT_SET(job->facts.start.id, "%d", job->running.items[0].pid);
	gather_facts(job, json_first(array), policy_path);
	return 0;
}

void job_free(struct job *job)
{
	containers_free(&job->running);
	engine_clients_free(&job->clients);
	strv_free(&job->log_files);
}
