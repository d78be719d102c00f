/* Checks a registration by staging an uninstall and an install, and committing neither. */
#include <errno.h>

#include "doctor/doctor.h"
#include "engine/daemon.h"
#include "install/docker_config.h"
#include "install/preflight.h"
#include "install/record.h"
#include "install/removal.h"
#include "store/policy_files.h"
#include "sys/executable.h"
#include "util/text.h"

static void describe_absence(const struct setup *setup, struct check_result *result)
{
	const struct target *target = setup->target;
	cleanup_free char *engine = executable_find(target->engine, SEARCH_PATH_AND_SYSTEM);

	if (removal_awaits_restart(setup))
		TEXT_SET(result->detail, "uninstalled, but %s calls shmrun until you run: %s",
		         target->engine, target->restart);
	else if (engine || *setup->stage.root)
		TEXT_SET(result->detail, "not registered; shmrun install %s would do that",
		         target->name);
	else
		TEXT_SET(result->detail, "no %s on this host", target->engine);
}

static int check_programs(const struct setup *setup, struct error *err)
{
	if (!setup->found.count)
		return error_set(err, 0, "was registered, but its config no longer runs shmrun");
	strv_foreach(program, &setup->found) {
		cleanup_free char *real = stage_locate(&setup->stage, program);

		if (access(real, X_OK) < 0)
			return error_set(err, errno, "no container can start, for want of %s",
			                 program);
	}
	return 0;
}

/* Repeats the recorded install, which must change nothing. */
static int check_current(struct setup *setup, const struct record *record, struct error *err)
{
	const struct change *change = NULL;

	stage_clear(&setup->stage);
	setup->program = json_string(json_get(record->json, "program"));
	setup->policy = json_string(json_get(record->json, "policy"));
	/* Docker's entry may lack --runtime, and then works by the policy's runtime. */
	if (!setup->program ||
	    (text_equal(setup->target->program, "shmrun-runtime") && !setup->handover))
		return 0;
	if (setup->target->add(setup, err) < 0)
		return -1;
	if (stage_next(&setup->stage, &change))
		return error_set(err, 0, "%s is out of date", change->path);
	return 0;
}

/* A reload leaves no trace on the daemon's process, so Docker is asked. */
static bool docker_has_other_default(void)
{
	cleanup_free char *name = docker_ask("--format={{.DefaultRuntime}}");

	return name && !text_equal(name, DOCKER_OWN_NAME);
}

/* The engine may be registered with another policy than the one that doctor's other checks read. */
static void check_own_policy(const struct setup *setup, struct check_result *result)
{
	cleanup_free char *real = stage_locate(&setup->stage, setup->policy);
	cleanup_policy struct policy policy = policy_load(real);
	struct error err;

	TEXT_APPEND(result->detail, ", under the policy %s", setup->policy);
	if (policy_usable(&policy, &err) == 0)
		return;
	TEXT_APPEND(result->detail, ", and sizes nothing: %s", err.message);
	TEXT_SET(result->fix, "mend what shmrun check %s lists", real);
}

static void note_unsized(const struct setup *setup, struct check_result *result)
{
	cleanup_docker struct docker_config config = { 0 };

	if (docker_config_read(&config, setup, &setup->stage, DROP_ERROR) < 0)
		return;

	size_t count = docker_config_count_users(&config, setup).others_running;

	if (count)
		TEXT_APPEND(
			result->detail,
			"; not for the running containers that were created with another runtime (%zu)",
			count);
}

static void check_in_effect(const struct doctor *doctor, const struct setup *setup,
                            const struct record *record, struct check_result *result)
{
	const struct target *target = setup->target;
	const char *name = setup->handover ? setup->handover : doctor->policy->runtime;
	cleanup_free char *runtime = executable_find(name, SEARCH_PATH_AND_SYSTEM);
	bool hands_over = text_equal(target->program, "shmrun-runtime");
	pid_t daemon = target->restart && record->json ? setup_daemon(setup) : 0;
	struct error err;

	TEXT_SET(result->detail, "runs %s", setup->found.items[0]);
	if (setup->handover && !text_equal(doctor->policy->runtime, "runc") &&
	    !text_equal(doctor->policy->runtime, name))
		TEXT_APPEND(result->detail,
		            ", and so %s; the policy's runtime counts only at install", name);
	if (setup->policy)
		check_own_policy(setup, result);
	if (hands_over)
		note_unsized(setup, result);
	if (hands_over && !runtime && !*doctor->root) {
		TEXT_APPEND(result->detail, ", which cannot find %s", name);
		TEXT_SET(result->fix, "install it; or correct its name, and run shmrun install %s",
		         target->name);
	} else if (setup_check_reach(setup, &err) < 0) {
		TEXT_SET(result->detail, "registered, but %s", err.message);
		TEXT_SET(result->fix, "shmrun uninstall %s", target->name);
	} else if (setup_verify(setup, &err) < 0) {
		TEXT_SET(result->detail, "registered, but %s", err.message);
		TEXT_SET(result->fix, "shmrun uninstall %s && shmrun install %s", target->name,
		         target->name);
	} else if (daemon && (target->reload ? docker_has_other_default()
	                                     : setup_started_before(daemon, record->saved))) {
		TEXT_SET(result->detail, "registered, but %s has not been %s since", target->engine,
		         target->reload ? "reloaded" : "restarted");
		TEXT_SET(result->fix, "%s", target->reload ? target->reload : target->restart);
	}
}

void doctor_check_engine(struct doctor *doctor, const struct target *target,
                         struct check_result *result)
{
	cleanup_setup struct setup setup = { .target = target, .stage.root = doctor->root };
	cleanup_record struct record record = { 0 };
	struct error err = { 0 }, harm, fix;

	if (record_read(&record, &setup, &err) < 0 && err.code != EACCES) {
		TEXT_SET(result->detail, "%s", err.message);
		TEXT_SET(result->fix, "rm -r %s && shmrun install %s", record.directory,
		         target->name);
		return;
	}

	bool is_read = target->remove(&setup, &err) == 0;

	if (target->review && target->review(&setup, doctor->policy->runtime, &harm, &fix) < 0) {
		TEXT_SET(result->detail, "%s", harm.message);
		TEXT_SET(result->fix, "%s", fix.message);
	} else if (!is_read && (!record.json || err.code == EACCES)) {
		TEXT_SET(result->detail, "not checked: %s", err.message);
	} else if (!record.json && !setup.found.count) {
		describe_absence(&setup, result);
	} else if (!is_read || check_programs(&setup, &err) < 0 ||
	           check_current(&setup, &record, &err) < 0) {
		const char *policy = json_string(json_get(record.json, "policy"));

		TEXT_SET(result->detail, "%s", err.message);
		TEXT_SET(result->fix, "shmrun install %s%s%s", target->name,
		         policy ? " --policy " : "", policy ? policy : "");
	} else {
		check_in_effect(doctor, &setup, &record, result);
	}
	doctor->is_registered = doctor->is_registered || (setup.found.count && !*doctor->root);
	if (target->runs_as_users)
		doctor->has_podman_hook = setup.found.count && !*doctor->root;
}
