#include "compose/compose.h"

#include <errno.h>

#include "compose/claims.h"
#include "compose/files.h"
#include "compose/keep.h"
#include "compose/override.h"
#include "compose/service.h"
#include "util/text.h"

bool compose_starts_containers(const struct command *command)
{
	if (command->kind != COMMAND_COMPOSE)
		return false;

	cleanup_compose_call struct compose_call call = compose_call_parse(command);

	return compose_call_creates(&call);
}

/*
 * The hints are for the services that the user named. With none named, they are for those that
 * are sized anyway: as evidence, they would make a trainer of the database too.
 */
static int plan_service(struct compose_service *service, struct request request,
                        const struct run_context *context, const struct compose_call *call,
                        const struct launch *launch, struct error *err)
{
	const char *name = service->config->key;

	request.hints = (struct hints){ 0 };
	request.wrapped = strv_has(&call->services, name);
	if (service_read(service->config, call, context, &request, err) < 0)
		return error_wrap(err, "service %s", name);
	if (request.wrapped ||
	    (!call->services.count && assess(&request, launch->policy).evidence >= EVIDENCE_SIGN))
		hints_merge(&request.hints, &launch->stated->hints);
	facts_finish(&request, launch->stated);
	service->plan = plan_make(&request, launch->policy);
	service->planned = override_from_plan(&service->plan);
	override_label(service->planned);
	return 0;
}

static int plan_services(struct compose *compose, const struct compose_project *project,
                         const struct launch *launch, struct error *err)
{
	const struct compose_call *call = project->call;
	bool only_named = call->services.count && flag_is_on(&call->flags, "no-deps");
	cleanup_defaults struct defaults defaults = { 0 };
	const struct strv none = { 0 };
	struct request blank;

	launch_begin(launch, &blank, &defaults);

	const struct run_context context = { &none, &none, .default_runtime = defaults.runtime };

	json_foreach(config, json_get(project->config, "services")) {
		if (!config->key || json_get(config, "provider") ||
		    (only_named && !strv_has(&call->services, config->key)))
			continue;
		compose->services = must(reallocarray(compose->services, compose->count + 1,
		                                      sizeof(*compose->services)));

		struct compose_service *service = &compose->services[compose->count++];

		*service = (struct compose_service){ .config = config };
		if (plan_service(service, blank, &context, call, launch, err) < 0)
			return -1;
	}
	return 0;
}

/* With no override, Compose would replace whatever shmrun has sized, so it is told not to. */
static int pass_on(struct compose *compose, const struct compose_project *project,
                   struct error *why)
{
	struct error unlisted = { 0 };
	cleanup_json struct json *containers = compose_project_containers(project, &unlisted);
	bool at_risk =
		containers ? compose_keep_has_sized(project, containers) : unlisted.code != ENOENT;
	const char *flag = at_risk ? compose_call_sparing_flag(project->call) : "";
	size_t verb_at = project->call->verb_at;

	if (!flag) {
		TEXT_APPEND(why->message, "; so this could replace a container that shmrun sized; "
		                          "to run it anyway, set SHMRUN_DISABLE=1");
		return -1;
	}
	TEXT_SET(compose->obstacle, "%s", why->message);
	compose->sparing = *flag ? flag : NULL;
	compose_drop_services(compose);
	for (size_t i = 0; i <= verb_at; i++)
		strv_add(&compose->argv, project->outer->words[i]);
	if (*flag)
		strv_add(&compose->argv, flag);
	strv_add_all(&compose->argv, project->outer->words + verb_at + 1);
	return 0;
}

static int build_argv(struct compose *compose, struct compose_project *project, bool for_real,
                      struct error *err)
{
	cleanup_json struct json *override = compose_override(compose);
	bool adds = json_first(json_get(override, "services"));
	cleanup_free char *path = adds ? compose_files_save(override, err) : NULL;

	/* A command that is only printed needs a file that lasts, and so do unlabelled settings. */
	if (adds && !path && for_real && override_is_labelled(override))
		path = compose_files_hold(override, err);
	if ((adds && !path) || compose_project_words(project, path, &compose->argv, err) < 0)
		return -1;
	strv_add_all(&compose->argv, project->outer->words + project->call->verb_at);
	return 0;
}

/* Sets kept for the services that exist, or soon will. Returns as compose_keep does. */
static int keep_services(struct compose *compose, struct compose_project *project, bool for_real,
                         struct error *err)
{
	cleanup_claims struct compose_claims claims =
		for_real ? compose_claims_open(project) : (struct compose_claims){ .fd = -1 };
	cleanup_json struct json *containers = compose_project_containers(project, err);

	/* A plan can be shown with no daemon, as for a project that has no containers. */
	if (!containers && for_real)
		return 0;
	if (!containers)
		error_drop(err);

	int sure = compose_keep(compose, project, containers, err);

	if (sure > 0)
		compose_claims_settle(&claims, compose, project->call, containers);
	return sure;
}

static bool any_is_job(const struct compose *compose)
{
	for (size_t i = 0; i < compose->count; i++)
		if (compose->services[i].plan.applies && !compose->services[i].plan.shm_only)
			return true;
	return false;
}

int compose_plan(struct compose *compose, const struct launch *launch, struct error *err)
{
	cleanup_compose_call struct compose_call call = compose_call_parse(launch->command);
	cleanup_compose_project struct compose_project project = {
		.outer = launch->command, .program = launch->program, .call = &call, .input = -1
	};

	compose->policy = launch->policy;
	compose->one_off = call.command.kind == COMMAND_RUN;
	/* Docker's client connects even to read a project, and a plan must not start the daemon. */
	if (!launch->for_real && defaults_docker_is_stopped(launch->command))
		setenv("DOCKER_HOST", "unix:///dev/null", true);
	if (compose_project_read(&project, err) < 0)
		return pass_on(compose, &project, err);
	if (plan_services(compose, &project, launch, err) < 0)
		return -1;

	int sure = keep_services(compose, &project, launch->for_real, err);

	if (sure < 0)
		return -1;
	if (!sure || build_argv(compose, &project, launch->for_real, err) < 0)
		return pass_on(compose, &project, err);
	compose->config = take_pointer(project.config);
	if (!call.services.count && !any_is_job(compose) &&
	    hints_any(&launch->stated->hints, ORIGIN_OPTION))
		TEXT_SET(compose->obstacle,
		         "no service shows a sign of an ML job; "
		         "name the one that the hints are for, as in: compose up SERVICE");
	return 0;
}
