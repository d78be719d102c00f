/* shmrun ENGINE ARGS...: adds the planned flags, or Compose's relay; then becomes the engine. */
#include <errno.h>
#include <string.h>

#include "cmd/verbs.h"
#include "compose/preview.h"
#include "compose/redirect.h"
#include "compose/relay.h"
#include "core/plan.h"
#include "engine/identity.h"
#include "monitor/watch.h"
#include "oci/limits.h"
#include "store/policy_files.h"
#include "sys/executable.h"
#include "sys/service.h"
#include "util/text.h"

static void tune_host(struct plan *plan, const struct options *options)
{
	if (!options->dry_run)
		limits_raise_map_count(plan, &plan->warnings);
}

static void print_plan(const struct plan *plan, const char *subject, FILE *out,
                       const struct options *options)
{
	if (options->quiet)
		return;
	/* Of a project's many services, those that are left alone get no line. */
	if (plan->applies || !*subject) {
		fprintf(out, "shmrun: %s%s\n", subject, plan_summarize(plan).text);
		if (options->verbose)
			plan_print_table(plan, out);
	}
	for (size_t i = 0; i < plan->warnings.count; i++)
		fprintf(out, "shmrun: warning: %s%s\n", subject, plan->warnings.text[i]);
}

static int hand_over(const char *program, char **words, const struct options *options)
{
	/* Only a dry run gets this far without a program. */
	if (options->dry_run || !program) {
		cleanup_strv struct strv argv = { 0 };

		strv_add_all(&argv, words);
		strv_print_quoted(stdout, &argv);
		return 0;
	}
	execv(program, words);
	fprintf(stderr, "shmrun: cannot run %s: %s\n", program, strerror(errno));
	return EXIT_CANNOT_RUN;
}

static int wrap_run(const struct launch *launch, const struct options *options, struct error *err)
{
	cleanup_strv struct strv argv = { 0 };
	struct plan plan;

	if (launch_plan(launch, &plan, &argv, err) < 0)
		return -1;
	if (options->watch && plan.remote)
		return error_set(err, 0,
		                 "--watch reads /proc, so it needs an engine on this machine");
	tune_host(&plan, options);
	print_plan(&plan, "", stderr, options);
	if (options->watch && !options->dry_run)
		return watch_launch(launch, &argv, &plan, err);
	return hand_over(launch->program, argv.items, options);
}

static void report_service(struct plan *plan, const char *service, FILE *out, const void *options)
{
	char subject[80];

	TEXT_SET(subject, "%.70s: ", service);
	tune_host(plan, options);
	print_plan(plan, subject, out, options);
}

static int report_preview(struct compose *compose, const struct options *options, struct error *err)
{
	cleanup_preview struct preview preview = { 0 };

	if (preview_make(&preview, compose, err) < 0)
		return -1;
	for (size_t i = 0; i < preview.count; i++)
		if (!preview.services[i].kept)
			report_service(&preview.services[i].plan, preview.services[i].name, stderr,
			               options);
	return 0;
}

/* Returns -1 if the command cannot be sent through a relay. */
static int run_relayed(struct compose *compose, const struct options *options, struct error *err)
{
	const struct relay_reporter reporter = { report_service, options, options->quiet };
	cleanup_redirect struct redirect redirect = { 0 };
	struct compose_relay relay;

	if (compose_relay_start(&relay, compose, &reporter, err) < 0)
		return -1;
	if (redirect_make(&redirect, compose, relay.socket, err) < 0) {
		compose_relay_cancel(&relay);
		return -1;
	}
	strv_foreach(variable, &redirect.variables)
		putenv(xstrdup(variable));
	return hand_over(compose->launch.program, redirect.argv.items, options);
}

static int wrap_compose(const struct launch *typed, const struct options *options,
                        struct error *err)
{
	cleanup_strv struct strv words = { 0 };

	redirect_unwrap(typed->program, typed->command->words, &words);

	cleanup_free char *program =
		words.count ? executable_find(words.items[0], SEARCH_PATH) : NULL;
	cleanup_command struct command command =
		program ? identity_parse_command(program, words.items) : (struct command){ 0 };
	cleanup_compose struct compose compose = { 0 };
	struct launch launch = *typed;

	if (compose_creates_containers(&command)) {
		launch.command = &command;
		launch.program = program;
	}

	int status = compose_begin(&compose, &launch, err);

	if (status == 0)
		status = (options->dry_run ? report_preview : run_relayed)(&compose, options, err);
	if (status > 0)
		return status;
	if (status < 0 && !options->quiet)
		fprintf(stderr, "shmrun: warning: nothing sized: %s\n", err->message);
	return hand_over(typed->program, typed->command->words, options);
}

typedef int wrapping(const struct launch *launch, const struct options *options, struct error *err);

/* Returns how to size the command, or NULL if it is passed on as it is. */
static wrapping *choose_wrapping(const struct command *command, const struct options *options)
{
	if (launch_is_opted_out() && !options->watch)
		return NULL;
	if (launch_is_sized(command, &options->stated))
		return wrap_run;
	return compose_creates_containers(command) ? wrap_compose : NULL;
}

/* Whether the command runs a job that hints cannot reach. */
static bool drops_hints(const struct command *command)
{
	const char *verb = command->verb_at ? command->words[command->verb_at] : NULL;

	if (command->kind == COMMAND_COMPOSE) {
		cleanup_compose_call struct compose_call call = compose_call_parse(command);

		verb = call.verb;
	}
	return verb && text_in_list(verb, "exec start restart build bake");
}

static void warn_of_passing_on(const struct command *command, const struct options *options)
{
	char warning[300] = "";

	if (command->unknown_flag)
		TEXT_SET(warning, "cannot tell whether %s takes a value; write it with =",
		         command->unknown_flag);
	else if (hints_any(&options->stated.hints, ORIGIN_OPTION) && drops_hints(command))
		TEXT_SET(warning, "this command takes no size, so the hints have no effect; "
		                  "for a running container, use shmrun grow");
	if (*warning)
		fprintf(stderr, "shmrun: warning: nothing sized: %s\n", warning);
}

int cmd_wrap(const struct options *options, struct error *err)
{
	const char *name = options->args[0];
	cleanup_free char *program = executable_find(name, SEARCH_PATH);
	cleanup_command struct command command = identity_parse_command(program, options->args);
	wrapping *wrap = choose_wrapping(&command, options);

	service_survive_failed_writes();
	if (!program && !options->dry_run) {
		error_set(err, 0, "%s: not found; install it, or add its directory to PATH", name);
		fprintf(stderr, "shmrun: %s\n", err->message);
		return EXIT_NOT_FOUND;
	}
	if (options->watch && command.kind != COMMAND_RUN)
		return error_set(err, 0,
		                 "--watch goes with ENGINE run; for a container that is already "
		                 "running, use shmrun watch");
	if (wrap) {
		cleanup_policy struct policy policy = policy_load(options->policy);
		const struct launch launch = { &command, program, &options->stated, &policy,
			                       !options->dry_run };

		if (policy_usable(&policy, err) == 0)
			return wrap(&launch, options, err);
		if (!policy.is_being_written || options->watch)
			return -1;
		fprintf(stderr, "shmrun: warning: nothing sized: %s\n", err->message);
	} else if (!options->quiet) {
		warn_of_passing_on(&command, options);
	}
	return hand_over(program, options->args, options);
}
