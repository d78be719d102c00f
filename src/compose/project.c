#include "compose/project.h"

#include <errno.h>
#include <string.h>

#include "compose/files.h"
#include "engine/client.h"
#include "sys/child.h"
#include "sys/executable.h"
#include "util/text.h"

/* Those of the user's flags that decide which containers are recreated. */
#define FORECAST_FLAGS                                                                             \
	"no-deps=* no-recreate=* force-recreate=* always-recreate-deps=* renew-anon-volumes=* scale=*"

static void add_leading_words(const struct compose_project *project, struct strv *words)
{
	for (size_t i = 0; i < project->call->verb_at; i++)
		strv_add(words, project->outer->words[i]);
	strv_add_all(words, project->files.items);
}

/* words starts with the program's name, as the user typed it. */
static int run(const struct compose_project *project, const struct strv *words,
               struct capture *answer, struct error *err)
{
	if (!project->program)
		return error_set(err, 0, "%s is not installed", words->items[0]);

	cleanup_free char *script = text_new("exec \"$0\" \"$@\" </dev/fd/%d", project->input);
	cleanup_strv struct strv argv = { 0 };

	if (project->input >= 0)
		strv_add_all(&argv, (char *[]){ "/bin/sh", "-c", script, NULL });
	/* Compose lets this variable win over its flag. */
	strv_split(&argv, "/usr/bin/env COMPOSE_ANSI=never", " ");
	strv_add(&argv, project->program);
	strv_add_all(&argv, words->items + 1);

	int status = child_capture(argv.items, 0, answer, err);

	return status > 0 ? error_set(err, 0, "%.300s", capture_last_line(answer)) : status;
}

/* Naming services turns their profiles on, and leaves only them and what they depend on. */
static struct json *resolve(const struct compose_project *project, struct error *err)
{
	cleanup_strv struct strv words = { 0 };
	cleanup_capture struct capture answer = { 0 };

	add_leading_words(project, &words);
	strv_split(&words, "config --format json", " ");
	strv_add_all(&words, project->call->services.items);

	const char *text = run(project, &words, &answer, err) < 0 ? NULL : answer.output;
	struct json *config = text ? json_parse(text, strlen(text), err) : NULL;

	if (!config)
		error_wrap(err, "Compose's \"config --format json\" fails");
	return config;
}

int compose_project_read(struct compose_project *project, struct error *err)
{
	const struct strv *globals = &project->call->command.globals;
	bool has_directory = compose_call_directory(project->call);

	strv_foreach(flag, globals) {
		if (!text_matches(flag, "f=* file=*"))
			continue;
		project->files_known = true;
		has_directory = has_directory || !text_matches(flag, "f=- file=-");
	}
	/* Compose would take the project's directory from the first file with a path: shmrun's. */
	if (project->files_known && !has_directory)
		strv_split(&project->files, "--project-directory .", " ");
	if (compose_files_buffer(project->call, &project->input, err) < 0)
		return -1;
	project->config = resolve(project, err);
	return project->config ? 0 : -1;
}

void compose_project_free(struct compose_project *project)
{
	json_free(project->config);
	strv_free(&project->files);
}

/* docker-compose has no ps that prints enough, so docker is asked, about the same daemon. */
static int add_client_words(const struct compose_project *project, struct strv *words,
                            struct error *err)
{
	const struct command *outer = project->outer;
	char *program = outer->verb_at ? must(strdup(project->program))
	                               : executable_find("docker", SEARCH_PATH);

	if (!program)
		return error_set(err, ENOENT, "docker");
	strv_take(words, program);
	for (size_t i = 1; i < outer->verb_at; i++)
		strv_add(words, outer->words[i]);
	strv_foreach(flag, &project->call->command.globals)
		if (text_matches(flag, "host=* context=* config=* tls*"))
			strv_take(words, text_new("--%s", flag));
	return 0;
}

char *compose_project_identity(const struct compose_project *project)
{
	const char *host = getenv("DOCKER_HOST"), *context = getenv("DOCKER_CONTEXT");
	cleanup_strv struct strv words = { 0 };

	strv_foreach(flag, &project->outer->globals)
		if (text_matches(flag, "host=* context=*"))
			strv_add(&words, flag);
	strv_add(&words, host ? host : "");
	strv_add(&words, context ? context : "");
	strv_add(&words, json_text_at(project->config, "name"));
	return strv_join(&words, "\n");
}

/* Returns NULL if Compose has not said it, and neither has the user. */
static const char *project_name(const struct compose_project *project)
{
	const struct strv *globals = &project->call->command.globals;
	const char *names[] = { json_string(json_get(project->config, "name")),
		                strv_value(globals, "p"), strv_value(globals, "project-name"),
		                getenv("COMPOSE_PROJECT_NAME") };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (names[i] && *names[i])
			return names[i];
	return NULL;
}

struct json *compose_project_containers(const struct compose_project *project, struct error *err)
{
	const char *name = project_name(project);
	cleanup_free char *filter = text_new("--filter=label=com.docker.compose.project%s%s",
	                                     name ? "=" : "", name ? name : "");
	char *const flags[] = { "--all", filter, "--filter=label=com.docker.compose.oneoff=False",
		                NULL };
	cleanup_strv struct strv words = { 0 };
	struct json *containers = NULL;

	if (add_client_words(project, &words, err) == 0)
		containers = engine_inspect_listed(
			&(struct engine_client){ .engine = project->outer->engine, .words = words },
			flags, err);
	if (!containers)
		error_wrap(err, "cannot list the project's containers");
	return containers;
}

const char *compose_label(const struct json *container, const char *name)
{
	cleanup_free char *key = text_new("com.docker.compose.%s", name);
	const char *value = json_string(json_get(json_path(container, "Config.Labels"), key));

	return value ? value : "";
}

/* One -f makes Compose look for no files of its own. The guess at those must resolve the same. */
static int find_files(struct compose_project *project, struct error *err)
{
	compose_files_discover(project->call, &project->files);

	cleanup_json struct json *again = project->files.count ? resolve(project, err) : NULL;
	cleanup_free char *found = again ? json_format(again, JSON_ONE_LINE) : NULL;
	cleanup_free char *wanted = json_format(project->config, JSON_ONE_LINE);

	project->files_known = text_equal(found, wanted);
	if (project->files_known)
		return 0;
	strv_free(&project->files);
	return error_set(err, 0, "cannot tell which files Compose reads; name them with -f");
}

int compose_project_words(struct compose_project *project, const char *path, struct strv *words,
                          struct error *err)
{
	if (!path) {
		for (size_t i = 0; i < project->call->verb_at; i++)
			strv_add(words, project->outer->words[i]);
		return 0;
	}
	if (!project->files_known && find_files(project, err) < 0)
		return -1;
	add_leading_words(project, words);
	strv_add_all(words, (char *[]){ "-f", (char *)path, NULL });
	return 0;
}

/* Each event is a line such as "Container NAME Recreate", which may have a prefix. */
static void read_events(const char *text, struct compose_forecast *forecast)
{
	cleanup_strv struct strv words = { 0 };

	strv_split(&words, text, " \r\n");
	for (size_t i = 2; i < words.count; i++) {
		if (!text_equal(words.items[i - 2], "Container"))
			continue;
		if (text_equal(words.items[i], "Recreate"))
			strv_add(&forecast->recreated, words.items[i - 1]);
		if (text_equal(words.items[i], "Stopping"))
			strv_add(&forecast->stopped, words.items[i - 1]);
	}
}

/* Even in a dry run, Compose runs a service's provider and pulls a project's models. */
static bool dry_run_has_effects(const struct json *config)
{
	json_foreach(service, json_get(config, "services"))
		if (json_get(service, "provider") || json_first(json_get(service, "models")))
			return true;
	return json_first(json_get(config, "models"));
}

int compose_project_forecast(struct compose_project *project, const struct json *override,
                             struct compose_forecast *forecast, struct error *err)
{
	const struct compose_call *call = project->call;
	cleanup_strv struct strv words = { 0 };
	cleanup_capture struct capture answer = { 0 };

	if (dry_run_has_effects(project->config))
		return error_set(err, 0, "the project has a provider or models");

	bool adds = json_first(json_get(override, "services"));
	cleanup_free char *path = adds ? compose_files_hold(override, err) : NULL;

	if ((adds && !path) || compose_project_words(project, path, &words, err) < 0)
		return -1;
	if (!flag_is_on(&call->command.globals, "no-ansi"))
		strv_add(&words, "--ansi=never");
	strv_split(&words, "--progress plain --dry-run up --no-start --no-build --pull never", " ");
	strv_foreach(flag, &call->flags)
		if (text_matches(flag, FORECAST_FLAGS))
			strv_take(&words, text_new("--%s", flag));
	if (flag_is_on(&call->flags, "V"))
		strv_add(&words, "--renew-anon-volumes");
	strv_add_all(&words, call->services.items);
	if (run(project, &words, &answer, err) < 0)
		return -1;
	read_events(answer.errors, forecast);
	read_events(answer.output, forecast);
	return 0;
}

void compose_forecast_free(struct compose_forecast *forecast)
{
	strv_free(&forecast->recreated);
	strv_free(&forecast->stopped);
}
