/* shmrun plan: shows what the wrapper, or the hook and the runtime, would do. */
#include "core/plan.h"
#include "cmd/verbs.h"
#include "compose/show.h"
#include "engine/identity.h"
#include "oci/resize.h"
#include "store/policy_files.h"
#include "sys/executable.h"
#include "util/text.h"

#define OVERRIDE_USAGE "usage: shmrun plan --override docker compose up [SERVICE...]"

static void print_command(const struct strv *argv)
{
	if (!argv->count)
		return;
	putchar('\n');
	strv_print_quoted(stdout, argv);
}

static int show(const struct plan *plan, const struct strv *argv, const struct options *options)
{
	if (options->json) {
		cleanup_json struct json *object = json_add(NULL, NULL, JSON_OBJECT);

		plan_add_json(plan, object);
		json_add_strings(object, "argv", argv);
		json_print(stdout, object, JSON_INDENTED);
		return 0;
	}
	plan_print_table(plan, stdout);
	for (size_t i = 0; i < plan->warnings.count; i++)
		printf("warning: %s\n", plan->warnings.text[i]);
	print_command(argv);
	return 0;
}

/* With no engine named: a container that has the usual defaults. */
static int plan_hints(const struct options *options, const struct policy *policy)
{
	struct request request;

	facts_begin(&request, &options->stated);
	facts_add_host(&request, &options->stated);
	defaults_inherit_limits(&request, 0);
	request.limits[LIMIT_NOFILE].soft = NOFILE_DEFAULT;
	request.wrapped = true;
	facts_finish(&request, &options->stated);

	struct plan plan = plan_make(&request, policy);

	return show(&plan, &(struct strv){ 0 }, options);
}

static int plan_bundle(const struct options *options, const struct policy *policy,
                       struct error *err)
{
	cleanup_free char *path = text_new("%s/config.json", options->bundle);
	cleanup_bundle struct bundle bundle = { .engine = options->engine };
	struct decision decision = { 0 };

	if (bundle_read(&bundle, path, err) < 0 ||
	    resize_plan(&bundle, &options->stated, policy, &decision, err) < 0)
		return -1;
	return show(&decision.plan, &(struct strv){ 0 }, options);
}

static void print_services_json(const struct compose *compose)
{
	cleanup_json struct json *object = json_add(NULL, NULL, JSON_OBJECT);
	struct json *services = json_add(object, "services", JSON_OBJECT);

	for (size_t i = 0; i < compose->count; i++) {
		const struct compose_service *service = &compose->services[i];

		if (!service->plan.applies)
			continue;

		struct json *entry = json_add(services, service->config->key, JSON_OBJECT);

		plan_add_json(&service->plan, entry);
		json_add_bool(entry, "kept", service->kept);
	}
	json_add_strings(object, "argv", &compose->argv);
	json_print(stdout, object, JSON_INDENTED);
}

static void print_services(const struct compose *compose, const struct options *options)
{
	size_t shown = 0;

	for (size_t i = 0; i < compose->count; i++) {
		if (!compose->services[i].plan.applies)
			continue;
		printf("%sservice %s\n\n", shown++ ? "\n" : "", compose->services[i].config->key);
		show(&compose->services[i].plan, &(struct strv){ 0 }, options);
	}
	compose_print_kept(stdout, "\n", compose);
	if (shown)
		print_command(&compose->argv);
	else
		puts("no service has GPUs, hints or another sign of an ML job");
}

static int plan_compose(const struct launch *launch, const struct options *options,
                        struct error *err)
{
	cleanup_compose struct compose compose = { 0 };

	if (compose_plan(&compose, launch, err) < 0)
		return -1;
	if (*compose.obstacle)
		return error_set(err, 0, "%s", compose.obstacle);
	if (options->override)
		compose_print_override(stdout, stderr, &compose);
	else if (options->json)
		print_services_json(&compose);
	else
		print_services(&compose, options);
	return 0;
}

static int plan_command(const struct options *options, const struct policy *policy,
                        struct error *err)
{
	if (!engine_find(options->args[0]))
		return error_set(err, 0, "\"%s\" is not docker, podman, nerdctl or docker-compose",
		                 options->args[0]);

	cleanup_free char *program = executable_find(options->args[0], SEARCH_PATH);
	cleanup_command struct command command = identity_parse_command(program, options->args);
	const struct launch launch = { &command, program, &options->stated, policy, false };
	cleanup_strv struct strv argv = { 0 };
	struct plan plan;

	if (compose_starts_containers(&command))
		return plan_compose(&launch, options, err);
	if (options->override)
		return error_set(err, 0, OVERRIDE_USAGE);
	if (!launch_is_sized(&command, &options->stated)) {
		plan = plan_nothing(
			"not a run or create with an image, so it is passed on as it is");
		strv_add_all(&argv, options->args);
	} else if (launch_plan(&launch, &plan, &argv, err) < 0) {
		return -1;
	}
	return show(&plan, &argv, options);
}

int cmd_plan(const struct options *options, struct error *err)
{
	cleanup_policy struct policy policy = policy_load(options->policy);

	if (options->bundle && options->arg_count)
		return error_set(err, 0, "give either --bundle or an engine's command, not both");
	if (options->override && (options->json || !options->arg_count))
		return error_set(err, 0, OVERRIDE_USAGE);
	if (policy_usable(&policy, err) < 0)
		return -1;
	if (options->bundle)
		return plan_bundle(options, &policy, err);
	return options->arg_count ? plan_command(options, &policy, err)
	                          : plan_hints(options, &policy);
}
