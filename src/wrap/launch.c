#include "wrap/launch.h"

#include <errno.h>
#include <string.h>

#include "sys/child.h"
#include "sys/file.h"
#include "util/text.h"
#include "workload/spec.h"
#include "wrap/run.h"

enum {
	INSPECT_SECONDS = 10
};

bool launch_is_opted_out(void)
{
	return spec_opts_out(getenv("SHMRUN_DISABLE"));
}

bool launch_is_sized(const struct command *command, const struct user_settings *stated)
{
	if (command->kind == COMMAND_BUILD)
		return command->engine->id != ENGINE_NERDCTL &&
		       hints_any(&stated->hints, ORIGIN_OPTION);
	return command->kind == COMMAND_RUN || command->kind == COMMAND_CREATE;
}

void launch_begin(const struct launch *launch, struct request *request, struct defaults *defaults)
{
	facts_begin(request, launch->stated);
	request->disabled = launch_is_opted_out();
	defaults->may_start_daemon = launch->for_real;
	defaults_read(launch->command, request, defaults);
	facts_add_host(request, launch->stated);
	if (launch->command->engine_unsure)
		notes_add(&request->notes, NOTE_OTHER,
		          "%s is a script that may run one of several engines; it is taken for %s",
		          launch->program, launch->command->engine->name);
}

/* Only regular files: what is read from a pipe would be lost to the engine. */
static void read_env_files(const struct command *command, struct strv *env, struct notes *notes)
{
	strv_foreach(flag, &command->flags) {
		const char *path = text_after(flag, "env-file=");
		struct error err;
		cleanup_free char *text = path ? file_read(path, MIB, NULL, &err) : NULL;
		const char *after_mark = text_after(text, "\xef\xbb\xbf");
		cleanup_strv struct strv lines = { 0 };

		/* The engine itself refuses a file that is missing. */
		if (path && !text && err.code != ENOENT)
			notes_add(notes, NOTE_OTHER,
			          "any hints in this --env-file were not read: %s", err.message);
		else if (path && !text)
			error_drop(&err);
		if (text)
			strv_split(&lines, after_mark ? after_mark : text, "\r\n");
		strv_foreach(line, &lines)
			strv_add(env, text_trim(line));
	}
}

/* An image that has yet to be pulled adds nothing. */
static void read_image_env(const void *context, struct strv *env)
{
	const struct launch *launch = context;
	const struct command *command = launch->command;
	cleanup_strv struct strv argv = { 0 };
	cleanup_capture struct capture answer = { 0 };

	if (!launch->program || (!launch->for_real && defaults_docker_is_stopped(command)))
		return;
	strv_add(&argv, launch->program);
	for (size_t i = 1; i < command->verb_at; i++)
		if (i + 1 < command->verb_at || !text_equal(command->words[i], "container"))
			strv_add(&argv, command->words[i]);
	strv_add_all(&argv, (char *[]){ "image", "inspect", "--format", "{{json .Config.Env}}",
	                                "--", command->words[command->image_at], NULL });
	if (child_capture(argv.items, INSPECT_SECONDS, &answer, DROP_ERROR) != 0)
		return;

	cleanup_json struct json *list =
		json_parse(answer.output, strlen(answer.output), DROP_ERROR);

	json_collect(list, env);
}

/* On podman 4.3, one --ulimit discards every configured one, so they are repeated. */
static void repeat_limits(const struct plan *plan, const struct strv *configured, struct strv *argv)
{
	strv_foreach(entry, configured) {
		struct limit_state ignored;
		bool replaced = false;

		for (enum limit i = 0; i < LIMIT_COUNT; i++)
			replaced |= plan->limits[i].action == ACTION_SET &&
			            ulimit_parse(entry, i, &ignored);
		if (!replaced)
			strv_take(argv, text_new("--ulimit=%s", entry));
	}
}

static void build_argv(const struct command *command, const struct plan *plan,
                       const struct defaults *defaults, struct strv *argv)
{
	for (size_t i = 0; i <= command->verb_at; i++)
		strv_add(argv, command->words[i]);
	run_add_flags(plan, command->engine->id, argv);
	if (text_after(argv->items[argv->count - 1], "--ulimit") &&
	    !strv_value(&command->flags, "ulimit"))
		repeat_limits(plan, &defaults->podman_ulimits, argv);
	strv_add_all(argv, command->words + command->verb_at + 1);
}

int launch_plan(const struct launch *launch, struct plan *plan, struct strv *argv,
                struct error *err)
{
	cleanup_defaults struct defaults defaults = { 0 };
	cleanup_strv struct strv file_env = { 0 };
	struct strv environment = { .items = environ };
	struct request request;

	while (environ && environ[environment.count])
		environment.count++;
	launch_begin(launch, &request, &defaults);
	read_env_files(launch->command, &file_env, &request.notes);
	request.wrapped = true;

	struct run_context context = { &file_env, &environment, &defaults, read_image_env, launch };
	bool has_bad_hint = false;

	if (launch->command->kind == COMMAND_BUILD)
		run_read_build(launch->command, &request);
	else
		has_bad_hint = run_read(launch->command, &context, &request, err) < 0;
	facts_finish(&request, launch->stated);
	*plan = plan_make(&request, launch->policy);
	if (has_bad_hint && !request.disabled) {
		if (!plan->audit)
			return -1;
		notes_add(&plan->warnings, NOTE_BAD_HINT, "ignored %s", err->message);
	}
	build_argv(launch->command, plan, &defaults, argv);
	return 0;
}
