/* Makes shmrun-runtime Docker's default runtime, in front of the one that was. */
#include <string.h>

#include "engine/command.h"
#include "engine/config_files.h"
#include "engine/daemon.h"
#include "install/docker_config.h"
#include "store/run_links.h"
#include "sys/executable.h"
#include "util/text.h"

/* dockerd pastes a runtime's arguments into a shell script without quotes. */
#define SHELL_CHARACTERS " \t\n\"'`$&;|<>()\\*?[#"

static int check_config(const struct setup *setup, const struct docker_config *config,
                        struct error *err)
{
	cleanup_free char *flag = daemon_flag(setup_daemon(setup), "default-runtime add-runtime");
	const struct json *runtimes = json_get(config->json, "runtimes");

	if (flag)
		return error_set(err, 0,
		                 "dockerd is running with --default-runtime or --add-runtime, and "
		                 "refuses to start if %s has those settings too; move them there",
		                 config->path);
	if (runtimes && runtimes->type != JSON_OBJECT && runtimes->type != JSON_NULL)
		return error_set(err, 0, "%s: \"runtimes\" is not an object", config->path);
	if (config->entry == DOCKER_ENTRY_FOREIGN)
		return error_set(err, 0,
		                 "%s already has a runtime named " DOCKER_OWN_NAME ", "
		                 "which is not shmrun-runtime; rename it",
		                 config->path);
	return 0;
}

/* Chooses the program to hand over to: Docker's former default, or else the policy's runtime. */
static int choose_runtime(const struct setup *setup, const struct docker_config *config,
                          const char **runtime, struct error *err)
{
	const char *named = setup->runtime ? setup->runtime : config->registration.runtime;

	*runtime = named ? named : "runc";
	if (!config->former) {
		cleanup_free char *found = executable_find(*runtime, SEARCH_PATH_AND_SYSTEM);

		if (found || *setup->stage.root || text_equal(*runtime, "runc"))
			return 0;
		return error_set(err, 0, "the runtime %s is not a program on this host", *runtime);
	}
	*runtime = json_string(json_get(docker_config_runtime(config, config->former), "path"));
	if (!*runtime)
		return error_set(
			err, 0,
			"Docker's default runtime, %s, has no \"path\" under \"runtimes\", "
			"so shmrun-runtime cannot hand over to it",
			config->former);
	if (text_equal(text_basename(*runtime), "shmrun-runtime"))
		return error_set(err, 0,
		                 "Docker's default runtime, %s, is shmrun-runtime already; "
		                 "rename it to " DOCKER_OWN_NAME,
		                 config->former);
	if (config->entry == DOCKER_ENTRY_REGISTERED || !setup->runtime ||
	    text_equal(setup->runtime, "runc") ||
	    text_equal(text_basename(setup->runtime), text_basename(*runtime)))
		return 0;
	return error_set(err, 0,
	                 "Docker's default runtime is %s, but the policy hands over to %s; "
	                 "set runtime = %s in its [host] section",
	                 *runtime, setup->runtime, *runtime);
}

/* The entry's arguments are shmrun-runtime's own, followed by those of the former default. */
static int add_entry(struct docker_config *config, const struct setup *setup, const char *runtime,
                     struct error *err)
{
	cleanup_strv struct strv args = { 0 };

	registration_add_words(&(struct registration){ runtime, config->former, setup->policy },
	                       &args);
	strv_foreach(word, &args)
		if (strpbrk(word, SHELL_CHARACTERS))
			return error_set(
				err, 0,
				"Docker cannot pass \"%s\" to a runtime, for its spaces or signs",
				word);
	json_collect(json_get(docker_config_runtime(config, config->former), "runtimeArgs"), &args);
	docker_config_set_entry(config, setup->program, &args);
	json_add_string(config->json, "default-runtime", DOCKER_OWN_NAME);
	return 0;
}

int docker_add(struct setup *setup, struct error *err)
{
	cleanup_docker struct docker_config config = { 0 };
	const char *runtime;

	if (docker_config_read(&config, setup, &setup->stage, err) < 0 ||
	    check_config(setup, &config, err) < 0 ||
	    choose_runtime(setup, &config, &runtime, err) < 0 ||
	    add_entry(&config, setup, runtime, err) < 0 ||
	    stage_put_json(&setup->stage, config.path, config.json, err) < 0)
		return -1;
	setup_note(
		setup,
		"A container keeps the runtime that it was created with, so older ones are not sized.");
	return stage_put(&setup->stage, OLD_DROP_IN, NULL, err);
}

static void remove_entry(struct docker_config *config)
{
	struct json *runtimes = json_get(config->json, "runtimes");
	struct json *chosen = json_get(config->json, "default-runtime");

	if (config->entry == DOCKER_ENTRY_FOREIGN)
		return;
	if (text_equal(json_string(chosen), DOCKER_OWN_NAME)) {
		if (docker_config_runtime(config, config->former))
			json_add_string(config->json, "default-runtime", config->former);
		else
			json_remove(config->json, chosen);
	}
	if (config->entry == DOCKER_ENTRY_NONE)
		return;
	json_remove(runtimes, json_get(runtimes, DOCKER_OWN_NAME));
	if (!runtimes->first)
		json_remove(config->json, runtimes);
}

/*
 * A container records the name of its runtime when it is created, and can neither start nor stop
 * once that entry is gone. So uninstall keeps an entry while any container uses it.
 */
static void keep_for_containers(struct setup *setup, struct docker_config *config,
                                const struct docker_config *was)
{
	const struct docker_users users = docker_config_count_users(was, setup);
	size_t running = users.running, count = users.all;

	if (!count ||
	    (was->entry != DOCKER_ENTRY_REGISTERED && was->entry != DOCKER_ENTRY_STAND_IN))
		return;
	setup->dependents = count;

	/*
	 * Under live-restore, running containers outlive dockerd's restart. That restart deletes
	 * the script of an entry that has changed, and they still need it.
	 */
	bool unchanged = was->entry == DOCKER_ENTRY_STAND_IN ||
	                 (running && flag_is_on(&was->settings, "live-restore"));

	if (unchanged)
		docker_config_set_entry(
			config,
			json_string(json_get(docker_config_runtime(was, DOCKER_OWN_NAME), "path")),
			&was->args);
	else
		docker_config_set_stand_in(config, was);
	setup_note(
		setup,
		"The runtime " DOCKER_OWN_NAME " stays in %s, though not as the default, "
		"for the containers that were created with it (%zu). Once they are gone, run this again or delete it.",
		config->path, count);
	if (running && was->entry == DOCKER_ENTRY_REGISTERED)
		setup_note(setup, "Keep shmrun-runtime until the running ones (%zu) have stopped.",
		           running);
}

static void note_registration(struct setup *setup, const struct docker_config *config)
{
	const struct json *chosen = docker_config_runtime(
		config, json_string(json_get(config->json, "default-runtime")));
	const char *program = json_string(json_get(chosen, "path"));

	if (!program || !text_equal(text_basename(program), "shmrun-runtime"))
		return;
	strv_add(&setup->found, program);
	if (config->registration.runtime)
		setup->handover = xstrdup(config->registration.runtime);
}

int docker_remove(struct setup *setup, struct error *err)
{
	cleanup_docker struct docker_config config = { 0 }, was = { 0 };

	if (docker_config_read(&config, setup, &setup->stage, err) < 0 ||
	    docker_config_read(&was, setup, &(struct stage){ .root = setup->stage.root }, err) < 0)
		return -1;
	/*
	 * A backup that was taken at an upgrade has the old kind of entry, which has no --former.
	 */
	if (!config.former && was.former)
		config.former = xstrdup(was.former);
	note_registration(setup, &config);
	remove_entry(&config);
	keep_for_containers(setup, &config, &was);
	if (stage_put_json(&setup->stage, config.path, config.json, err) < 0)
		return -1;
	return stage_put(&setup->stage, OLD_DROP_IN, NULL, err);
}

/* OLD_DROP_IN is about to go, but the running daemon goes on using the entry that relied on it. */
int docker_keep_handover(const struct setup *setup, struct error *err)
{
	cleanup_docker struct docker_config was = { 0 };

	if (*setup->stage.root || access(OLD_DROP_IN, F_OK) < 0)
		return 0;
	if (docker_config_read(&was, setup, THIS_SYSTEM, err) < 0)
		return -1;

	const char *runtime =
		json_string(json_get(docker_config_runtime(&was, was.former), "path"));

	return runtime ? run_link_set(RUN_KEY_DOCKER, RUN_LINK_RUNTIME, runtime, err) : 0;
}

char *docker_ask_runtimes(void)
{
	return docker_ask("--format={{json .Runtimes}}");
}

void docker_list_configs(const struct setup *setup, struct strv *paths)
{
	strv_take(paths, docker_config_path(setup_daemon(setup), false));
}
