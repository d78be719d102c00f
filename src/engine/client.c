#include "engine/client.h"

#include <string.h>
#include <sys/param.h>

#include "engine/defaults.h"
#include "engine/identity.h"
#include "sys/child.h"
#include "sys/executable.h"
#include "util/text.h"

enum {
	PATIENCE_SECONDS = 10,
	INSPECT_MOST = 64 /* containers in one call, so that the answer fits JSON_MAX_BYTES */
};

static bool is_stopped(char *program)
{
	cleanup_command struct command command =
		identity_parse_command(program, (char *[]){ program, NULL });

	return defaults_docker_is_stopped(&command);
}

int engine_clients_find(struct engine_clients *clients, const char *name, struct error *err)
{
	const struct engine *named = name ? engine_find(name) : NULL;

	if (name && !named)
		return error_set(err, 0, "--engine: \"%s\" is not one of docker, podman, nerdctl",
		                 name);
	for (const struct engine *engine = engines; engine < engines + ENGINE_COUNT; engine++) {
		char *program = named && engine != named
		                        ? NULL
		                        : executable_find(name ? name : engine->name, SEARCH_PATH);

		if (program) {
			clients->items[clients->count] = (struct engine_client){
				engine, { 0 }, PATIENCE_SECONDS, is_stopped(program)
			};
			strv_take(&clients->items[clients->count++].words, program);
		}
	}
	return name && !clients->count ? error_set(err, 0, "--engine: %s is not installed", name)
	                               : 0;
}

void engine_clients_free(struct engine_clients *clients)
{
	while (clients->count)
		strv_free(&clients->items[--clients->count].words);
}

static int ask(const struct engine_client *client, const struct strv *argv, struct capture *answer,
               struct error *err)
{
	if (!client->stopped)
		return child_capture(argv->items, client->patience, answer, err);
	error_set(err, 0, "%s: its daemon is not running", client->engine->name);
	return -1;
}

static int set_engines_error(const struct engine_client *client, const struct capture *answer,
                             struct error *err)
{
	const char *said = capture_last_line(answer);

	return error_set(err, 0, "%s: %s", client->engine->name,
	                 *said && !text_equal(said, "[]") ? said : "it gave no usable answer");
}

struct json *engine_inspect(const struct engine_client *client, char *const *names, size_t count,
                            struct error *err)
{
	cleanup_strv struct strv argv = { 0 };
	cleanup_capture struct capture answer = { 0 };

	strv_add_all(&argv, client->words.items);
	strv_split(&argv, "container inspect --", " ");
	for (size_t i = 0; i < count; i++)
		strv_add(&argv, names[i]);

	/* If one of several has just ended, the status is 1 and the others are still printed. */
	int status = ask(client, &argv, &answer, err);
	cleanup_json struct json *array =
		status < 0 ? NULL : json_parse(answer.output, strlen(answer.output), err);

	if (json_is(array, JSON_ARRAY) && json_first(array))
		return take_pointer(array);
	if (status >= 0)
		set_engines_error(client, &answer, err);
	return NULL;
}

int engine_finish_removal(const struct engine_client *client, char *id, struct error *err)
{
	cleanup_json struct json *array = engine_inspect(client, &id, 1, err);
	const struct json *inspected = json_first(array);
	cleanup_strv struct strv argv = { 0 };
	cleanup_capture struct capture answer = { 0 };
	uint64_t exit_status = 0;

	if (!array)
		return -1;
	if (!json_true(json_path(inspected, "HostConfig.AutoRemove")) ||
	    !json_true(json_path(inspected, "State.Dead")) ||
	    !json_count(json_path(inspected, "State.ExitCode"), &exit_status))
		return error_set(err, 0, "%.12s is not half removed", id);
	strv_add_all(&argv, client->words.items);
	strv_add_all(&argv, (char *[]){ "rm", "--volumes", id, NULL });

	int status = ask(client, &argv, &answer, err);

	if (status > 0)
		set_engines_error(client, &answer, err);
	return status ? -1 : (int)MIN(exit_status, UINT8_MAX);
}

pid_t inspected_pid(const struct json *inspected)
{
	uint64_t pid = 0;

	json_count(json_path(inspected, "State.Pid"), &pid);
	if (pid > INT32_MAX ||
	    !container_id_has_process((pid_t)pid, json_string(json_get(inspected, "Id"))))
		return 0;
	return (pid_t)pid;
}

static void add_inspected(struct containers *list, const struct engine *engine,
                          const struct json *inspected)
{
	const char *id = json_string(json_get(inspected, "Id"));
	const char *name = json_string(json_get(inspected, "Name"));
	struct container container = {
		.pid = inspected_pid(inspected),
		.engine = engine->name,
		.config = (char *)json_string(json_get(inspected, "OCIConfigPath")),
	};

	if (!container_id_is_valid(id) || !json_true(json_path(inspected, "State.Running")))
		return;
	TEXT_SET(container.id.text, "%s", id);
	TEXT_SET(container.name, "%s", name && *name ? name + (*name == '/') : id);
	containers_add(list, &container);
}

static int list_ids(const struct engine_client *client, char *const *flags, struct strv *ids,
                    struct error *err)
{
	cleanup_strv struct strv argv = { 0 };
	cleanup_capture struct capture answer = { 0 };

	strv_add_all(&argv, client->words.items);
	strv_split(&argv, "ps --quiet --no-trunc", " ");
	strv_add_all(&argv, flags);

	int status = ask(client, &argv, &answer, err);

	if (status != 0)
		return status < 0 ? -1 : set_engines_error(client, &answer, err);
	strv_split(ids, answer.output, "\n");
	return 0;
}

/*
 * `inspect` also fails for a container that has gone since `ps` listed it. So each that it left out
 * is a fault only if `ps` still lists it.
 */
static struct json *inspect_all(const struct engine_client *client, char *const *flags,
                                const struct strv *ids, struct error *err)
{
	cleanup_json struct json *all = json_add(NULL, NULL, JSON_ARRAY);
	cleanup_strv struct strv answered = { 0 }, remaining = { 0 };

	error_set(err, 0, "%s: it left that one out", client->engine->name);
	for (size_t at = 0; at < ids->count; at += INSPECT_MOST) {
		cleanup_json struct json *array = engine_inspect(
			client, ids->items + at, MIN(INSPECT_MOST, ids->count - at), err);

		json_foreach(inspected, array) {
			json_add_copy(all, NULL, inspected);
			strv_add(&answered, json_text_at(inspected, "Id"));
		}
	}
	if (answered.count < ids->count && list_ids(client, flags, &remaining, err) < 0)
		return NULL;
	strv_foreach(id, &remaining) {
		if (strv_has(ids, id) && !strv_has(&answered, id)) {
			error_wrap(err, "cannot inspect the container %.12s", id);
			return NULL;
		}
	}
	return take_pointer(all);
}

struct json *engine_inspect_listed(const struct engine_client *client, char *const *flags,
                                   struct error *err)
{
	cleanup_strv struct strv ids = { 0 };

	return list_ids(client, flags, &ids, err) < 0 ? NULL
	                                              : inspect_all(client, flags, &ids, err);
}

int engine_list(const struct engine_client *client, struct containers *list, struct error *err)
{
	cleanup_strv struct strv ids = { 0 };

	if (list_ids(client, NULL, &ids, err) < 0)
		return 0;

	cleanup_json struct json *array = inspect_all(client, NULL, &ids, err);

	json_foreach(inspected, array)
		add_inspected(list, client->engine, inspected);
	return array ? 1 : -1;
}
