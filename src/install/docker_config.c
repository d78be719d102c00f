#include "install/docker_config.h"

#include <string.h>

#include "engine/config_files.h"
#include "engine/daemon.h"
#include "sys/child.h"
#include "sys/executable.h"
#include "util/text.h"

#define BUILT_IN_NAMES "runc io.containerd.runc.v2"

/*
 * Docker runs an entry that has arguments through a script, whose path each running container
 * keeps. A stand-in therefore has arguments too, so that the script stays.
 */
#define STAND_IN_PROGRAM "/usr/bin/env"
#define STAND_IN_MARK "SHMRUN_UNINSTALLED=1"

enum {
	ANSWER_SECONDS = 20
};

struct json *docker_config_runtime(const struct docker_config *config, const char *name)
{
	return json_get(json_get(config->json, "runtimes"), name);
}

static enum docker_entry classify(const struct json *entry, const struct strv *args)
{
	const char *path = json_string(json_get(entry, "path"));

	if (!entry)
		return DOCKER_ENTRY_NONE;
	if (path && text_equal(text_basename(path), "shmrun-runtime"))
		return DOCKER_ENTRY_REGISTERED;
	return strv_has(args, STAND_IN_MARK) ? DOCKER_ENTRY_STAND_IN : DOCKER_ENTRY_FOREIGN;
}

static int read_former(struct docker_config *config, const struct setup *setup, struct error *err)
{
	const struct stage on_disk = { .root = setup->stage.root };
	const char *name = json_string(json_get(config->json, "default-runtime"));
	cleanup_free char *drop_in = NULL;

	if (stage_read(&on_disk, OLD_DROP_IN, &drop_in, err) < 0)
		return -1;

	char *rest =
		(char *)text_after(drop_in, "# Docker's default runtime before shmrun install: ");
	const char *recorded = strsep(&rest, "\r\n");

	if (text_equal(name, DOCKER_OWN_NAME))
		name = config->registration.runtime ? config->registration.former : recorded;
	if (name && *name && !text_in_list(name, BUILT_IN_NAMES))
		config->former = xstrdup(name);
	return 0;
}

int docker_config_read(struct docker_config *config, const struct setup *setup,
                       const struct stage *stage, struct error *err)
{
	pid_t daemon = setup_daemon(setup);

	config->path = docker_config_path(daemon, false);
	config->json = stage_read_json(stage, config->path, err);
	if (!config->json)
		return -1;

	const struct json *entry = docker_config_runtime(config, DOCKER_OWN_NAME);

	daemon_docker_settings(daemon, config->json, &config->settings);
	json_collect(json_get(entry, "runtimeArgs"), &config->args);
	config->entry = classify(entry, &config->args);
	registration_parse(config->args.items, &config->registration);
	return read_former(config, setup, err);
}

void docker_config_free(struct docker_config *config)
{
	free(config->path);
	json_free(config->json);
	strv_free(&config->settings);
	strv_free(&config->args);
	free(config->former);
}

void docker_config_set_entry(struct docker_config *config, const char *program,
                             const struct strv *args)
{
	struct json *entry = json_add(json_ensure(config->json, "runtimes", JSON_OBJECT),
	                              DOCKER_OWN_NAME, JSON_OBJECT);

	json_add_string(entry, "path", program);
	if (args->count)
		json_add_strings(entry, "runtimeArgs", args);
}

void docker_config_set_stand_in(struct docker_config *config, const struct docker_config *was)
{
	const char *former = json_string(json_get(docker_config_runtime(was, was->former), "path"));
	cleanup_strv struct strv args = { 0 };
	struct registration registration;
	size_t own = registration_parse(was->args.items, &registration);

	strv_add(&args, STAND_IN_MARK);
	strv_add(&args, registration.runtime ? registration.runtime : former ? former : "runc");
	strv_add_all(&args, was->args.count ? was->args.items + own : NULL);
	docker_config_set_entry(config, STAND_IN_PROGRAM, &args);
}

char *docker_ask(const char *format)
{
	cleanup_free char *program = executable_find("docker", SEARCH_PATH_AND_SYSTEM);
	cleanup_capture struct capture answer = { 0 };
	char host[] = "--host=unix://" DOCKER_SOCKET;
	char *const argv[] = { program, host, "info", (char *)format, NULL };

	if (!program || child_capture(argv, ANSWER_SECONDS, &answer, DROP_ERROR) != 0)
		return NULL;

	const char *text = text_trim(answer.output);

	/* Some clients that reach no daemon still exit with 0. */
	return *text && !text_equal(text, "null") ? xstrdup(text) : NULL;
}

/* Reads Docker's own files, since its daemon may be stopped. */
struct docker_users docker_config_count_users(const struct docker_config *config,
                                              const struct setup *setup)
{
	const char *set = strv_value(&config->settings, "data-root");

	/* Its former names. */
	if (!set && !(set = strv_value(&config->settings, "graph")))
		set = strv_value(&config->settings, "g");

	cleanup_free char *root = text_escape_glob(set ? set : "/var/lib/docker");
	/* With userns-remap, the files are one level down, in UID.GID. */
	cleanup_free char *pattern =
		text_new("%s%s/containers/*/hostconfig.json", root,
	                 strv_value(&config->settings, "userns-remap") ? "/*.*" : "");
	cleanup_strv struct strv paths = { 0 };
	struct docker_users users = { 0 };

	stage_glob(&setup->stage, pattern, &paths);
	strv_foreach(path, &paths) {
		cleanup_free char *beside =
			text_new("%.*sconfig.v2.json", (int)(text_basename(path) - path), path);
		cleanup_json struct json *host = stage_read_json(&setup->stage, path, DROP_ERROR);
		cleanup_json struct json *container =
			stage_read_json(&setup->stage, beside, DROP_ERROR);
		bool is_user = text_equal(json_text_at(host, "Runtime"), DOCKER_OWN_NAME);
		bool is_running = json_true(json_path(container, "State.Running"));

		users.all += is_user;
		users.running += is_user && is_running;
		users.others_running += !is_user && is_running;
	}
	return users;
}
