#include "compose/preview.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#include "compose/service.h"
#include "sys/child.h"
#include "util/text.h"

#define LABEL "com.docker.compose."

/*
 * Runs the user's words up to the one at end, and then more. input names Compose's stdin. Returns
 * its output, which the caller frees, or NULL.
 */
static char *ask_compose(const struct launch *launch, size_t end, const struct strv *more,
                         int input, struct error *err)
{
	cleanup_strv struct strv argv = { 0 };
	cleanup_capture struct capture answer = { 0 };

	strv_split(&argv, "/bin/sh -c", " ");
	strv_take(&argv, input < 0 ? text_new("exec \"$0\" \"$@\"")
	                           : text_new("exec \"$0\" \"$@\" </dev/fd/%d", input));
	strv_add(&argv, launch->program);
	for (size_t i = 1; i < end; i++)
		strv_add(&argv, launch->command->words[i]);
	strv_add_all(&argv, more->items);

	int status = child_capture(argv.items, 0, &answer, err);

	if (status > 0)
		error_set(err, 0, "%.300s", capture_last_line(&answer));
	return status ? NULL : take_pointer(answer.output);
}

/* Naming services turns their profiles on, and leaves only them and what they depend on. */
static struct json *read_project(const struct compose *compose, struct error *err)
{
	const struct compose_call *call = &compose->call;
	cleanup_strv struct strv more = { 0 };
	cleanup_close int input = -1;

	strv_foreach(flag, &call->command.globals)
		if (input < 0 && text_matches(flag, "*=- *=/dev/stdin"))
			input = dup(STDIN_FILENO);
	strv_split(&more, "config --format json", " ");
	strv_add_all(&more, call->services.items);

	cleanup_free char *text = ask_compose(&compose->launch, call->verb_at, &more, input, err);
	struct json *project = text ? json_parse(text, strlen(text), err) : NULL;

	if (!project)
		error_wrap(err, "Compose's \"config --format json\" fails");
	return project;
}

static const char *label_of(const struct json *container, const char *name)
{
	return json_string(json_get(json_get(container, "Labels"), name));
}

static const struct json *find_container(const struct json *containers, const char *service)
{
	json_foreach(container, containers)
		if (text_equal(label_of(container, LABEL "service"), service))
			return container;
	return NULL;
}

static struct json *list_containers(const struct endpoint *endpoint, const struct json *project,
                                    struct error *err)
{
	/* The filter is {"label":["...project=NAME","...oneoff=False"]}. No name needs escaping. */
	cleanup_free char *path =
		text_new("/containers/json?all=1&filters=%%7B%%22label%%22:%%5B%%22" LABEL
	                 "project=%s%%22,%%22" LABEL "oneoff=False%%22%%5D%%7D",
	                 json_text_at(project, "name"));
	struct json *containers = endpoint_get(endpoint, path, err);

	if (!containers)
		error_wrap(err, "cannot list the project's containers");
	return containers;
}

/* Before it takes a hash, Compose replaces each "service:NAME" with that service's container. */
static void resolve_references(struct json *project, const struct json *containers)
{
	json_foreach(service, json_get(project, "services"))
		json_foreach(setting, service) {
			const char *name = text_after(json_string(setting), "service:");
			const struct json *other = find_container(containers, name);

			if (!other || !text_in_list(setting->key, "network_mode ipc pid"))
				continue;

			cleanup_free char *reference =
				text_new("container:%s", json_text_at(other, "Id"));

			json_set_string(setting, reference);
		}
}

/* Returns lines of "SERVICE HASH", or NULL. Compose gets the project as it printed it. */
static char *ask_hashes(const struct launch *launch, const struct json *project,
                        const struct json *containers, struct error *err)
{
	cleanup_json struct json *resolved = json_add_copy(NULL, NULL, project);
	cleanup_strv struct strv more = { 0 };
	cleanup_close int input = memfd_create("project", 0);

	resolve_references(resolved, containers);

	cleanup_free char *text = json_format(resolved, JSON_ONE_LINE);

	if (write(input, text, strlen(text)) < 0) {
		error_set(err, errno, "cannot hold the project in memory");
		return NULL;
	}
	strv_split(&more, "--file - --profile * config --hash *", " ");
	return ask_compose(launch, launch->command->verb_at + 1, &more, input, err);
}

static bool is_kept(const struct compose_call *call, const char *name, const struct json *container,
                    const struct json *image, const char *hashes)
{
	const char *hash = label_of(container, LABEL "config-hash");
	bool is_named = !call->services.count || strv_has(&call->services, name);

	if (!hash || compose_call_runs(call, name) ||
	    (is_named && flag_is_on(&call->flags, "force-recreate")) ||
	    (!is_named && flag_is_on(&call->flags, "always-recreate-deps")))
		return false;
	return flag_is_on(&call->flags, "no-recreate") ||
	       (strstr(hashes, hash) &&
	        text_equal(json_text_at(container, "ImageID"), json_text_at(image, "Id")));
}

/* An image that is not here yet, as before a pull or a build, adds nothing. */
static struct json *find_image(const struct endpoint *endpoint, const struct json *project,
                               const struct json *service)
{
	const char *given = json_string(json_get(service, "image"));
	cleanup_free char *built = text_new("%s-%s", json_text_at(project, "name"), service->key);

	return endpoint_get_image(endpoint, given ? given : built, DROP_ERROR);
}

static int plan_service(struct compose *compose, const struct json *service,
                        const struct json *image, struct plan *plan, struct error *err)
{
	cleanup_defaults struct defaults defaults = { 0 };
	struct request request;

	compose_begin_request(compose, service->key, &request, &defaults);
	if (service_read(service, json_get(image, "Config"), &compose->call, &defaults, &request,
	                 err) < 0)
		return error_wrap(err, "service %s", service->key);
	*plan = compose_plan(compose, &request);
	return 0;
}

/* containers is NULL if there is no engine to ask. */
static int add_services(struct preview *preview, struct compose *compose,
                        const struct json *containers, const char *hashes, struct error *err)
{
	const struct compose_call *call = &compose->call;
	bool only_named = call->services.count && flag_is_on(&call->flags, "no-deps");

	json_foreach(service, json_get(preview->project, "services")) {
		if (!service->key || json_get(service, "provider") ||
		    (only_named && !strv_has(&call->services, service->key)))
			continue;
		preview->services = must(reallocarray(preview->services, preview->count + 1,
		                                      sizeof(*preview->services)));

		struct preview_service *entry = &preview->services[preview->count++];
		const struct json *container = find_container(containers, service->key);
		cleanup_json struct json *image =
			containers ? find_image(&compose->endpoint, preview->project, service)
				   : NULL;

		entry->name = service->key;
		entry->exists = container;
		entry->kept = is_kept(call, service->key, container, image, hashes);
		if (plan_service(compose, service, image, &entry->plan, err) < 0)
			return -1;
	}
	return 0;
}

static bool is_reachable(const struct endpoint *endpoint)
{
	cleanup_json struct json *version = endpoint_get(endpoint, "/version", DROP_ERROR);

	return version;
}

int preview_make(struct preview *preview, struct compose *compose, struct error *err)
{
	bool is_stopped = defaults_docker_is_stopped(&compose->endpoint.command);
	cleanup_json struct json *containers = NULL;
	cleanup_free char *hashes = NULL;

	/* Docker's client connects even to read a project, and a plan must not start the daemon. */
	if (is_stopped)
		setenv("DOCKER_HOST", "unix:///dev/null", true);
	if (!(preview->project = read_project(compose, err)))
		return -1;
	if (!is_stopped && is_reachable(&compose->endpoint) &&
	    !(containers = list_containers(&compose->endpoint, preview->project, err)))
		return -1;
	if (json_first(containers) &&
	    !(hashes = ask_hashes(&compose->launch, preview->project, containers, err)))
		return error_wrap(err, "Compose's \"config --hash\" fails");
	return add_services(preview, compose, containers, hashes ? hashes : "", err);
}

void preview_free(struct preview *preview)
{
	json_free(preview->project);
	free(preview->services);
}
