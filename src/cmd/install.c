/* shmrun install and shmrun uninstall: register shmrun with an engine, and take that back. */
#include <errno.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>

#include "cmd/verbs.h"
#include "doctor/doctor.h"
#include "install/commit.h"
#include "install/preflight.h"
#include "install/removal.h"
#include "install/system.h"
#include "store/policy_files.h"
#include "sys/executable.h"
#include "util/diff.h"
#include "util/text.h"

/* A root that never exists. */
#define EMPTY_SYSTEM "/proc/self/none"

enum {
	NEW_LINES_SHOWN = 24
};

static void print_changes(const struct setup *setup, const struct options *options)
{
	for (const struct change *change = NULL; stage_next(&setup->stage, &change);)
		diff_print(stdout, change->real, change->before, change->after,
		           options->dry_run ? SIZE_MAX : NEW_LINES_SHOWN);
	if (stage_has_changes(&setup->stage))
		putchar('\n');
	strv_foreach(note, &setup->notes)
		puts(note);
}

static void print_next_step(const char *command, const struct options *options)
{
	if (options->dry_run)
		puts("This was a dry run: nothing was changed.");
	else if (command)
		printf("To bring this into effect, run: %s\n", command);
	else
		puts("This holds for each container started from now on; nothing needs a restart.");
}

static int advise_root(struct error *err)
{
	if (err->code == EACCES && geteuid() != 0)
		TEXT_APPEND(err->message, "; run this as root");
	return -1;
}

/* A dry run writes nothing, and any user may make one. */
static int lock_unless_dry_run(int *lock, const char *root, const struct options *options,
                               struct error *err)
{
	return options->dry_run || (*lock = system_lock(root, err)) >= 0 ? 0 : advise_root(err);
}

/* An engine fails every container whose hook or runtime it cannot run. */
static int check_program(struct setup *setup, const char *program, struct error *err)
{
	cleanup_free char *copy = xstrdup(program);
	struct stat status;

	if (access(program, X_OK) < 0)
		return error_set(err, errno, "%s must be beside shmrun: %s", setup->target->program,
		                 program);
	if (!setup->target->runs_as_users || *setup->stage.root)
		return 0;
	for (char *path = copy; strlen(path) > 1; path = dirname(path))
		if (stat(path, &status) == 0 && !(status.st_mode & S_IXOTH))
			setup_note(setup,
			           "Warning: other users cannot reach %s, so their rootless "
			           "containers will fail to start. Run: chmod o+x %s",
			           setup->target->program, path);
	return 0;
}

/* Shows what install would write on a system that has no files yet. */
static void print_by_hand(const struct setup *failed)
{
	cleanup_setup struct setup setup = { .target = failed->target,
		                             .stage.root = EMPTY_SYSTEM,
		                             .program = failed->program,
		                             .policy = failed->policy,
		                             .runtime = failed->runtime };

	if (setup.target->add(&setup, DROP_ERROR) < 0)
		return;
	printf("Nothing was changed. To register shmrun with %s by hand, merge these into its\n"
	       "files. shmrun-install(8) says how, and the whole files are in " DATADIR
	       "/shmrun/hooks.\n\n",
	       setup.target->name);
	for (const struct change *change = NULL; stage_next(&setup.stage, &change);)
		diff_print(stdout, change->path, NULL, change->after, NEW_LINES_SHOWN);
	putchar('\n');
	fflush(stdout);
}

static int stage_install(struct setup *setup, const struct options *options, struct error *err)
{
	int staged = setup_check_reach(setup, err) < 0 ? -1 : setup->target->add(setup, err);

	if (staged == 0 && !options->dry_run)
		staged = stage_check_access(&setup->stage, err) < 0 ? -1
		                                                    : setup_validate(setup, err);
	if (staged == 0)
		return 0;
	if (err->code != EACCES)
		print_by_hand(setup);
	return advise_root(err);
}

static int install(struct setup *setup, const struct policy *policy, const struct options *options,
                   struct error *err)
{
	cleanup_record struct record record = { 0 };
	cleanup_close int lock = -1;

	if (lock_unless_dry_run(&lock, setup->stage.root, options, err) < 0 ||
	    record_read(&record, setup, err) < 0 || stage_install(setup, options, err) < 0)
		return -1;
	if (policy->max_map_count)
		setup_note(
			setup,
			"vm.max_map_count is host-wide: on sizing a container, shmrun raises it to "
			"%s for every process. To forbid that, set max_map_count = off in the "
			"policy's [host].",
			count_show(policy->max_map_count).text);
	doctor_advise_nri(setup);
	print_changes(setup, options);
	if (!stage_has_changes(&setup->stage)) {
		if (setup_verify(setup, err) < 0)
			return error_wrap(
				err,
				"registered, but with no effect; uninstall, then install again");
		printf("shmrun is already registered with %s; nothing to change.\n",
		       setup->target->name);
		return 0;
	}
	if (!options->dry_run && commit_install(setup, &record, err) < 0)
		return advise_root(err);
	if (!options->dry_run)
		printf("The record and any backups are in %s.\n", record.directory);
	print_next_step(setup->target->reload ? setup->target->reload : setup->target->restart,
	                options);
	return 0;
}

int cmd_install(const struct options *options, struct error *err)
{
	const struct target *target = target_find(options->args[0], err);
	cleanup_free char *root = target ? system_root(options->root, err) : NULL;

	if (!root)
		return -1;

	cleanup_policy struct policy policy = system_policy(root, options->policy);
	cleanup_free char *sibling = executable_beside_self(target->program);
	cleanup_free char *program = system_path(root, sibling);
	cleanup_free char *policy_path =
		options->policy ? system_path(root, options->policy) : NULL;
	cleanup_setup struct setup setup = { .target = target,
		                             .stage.root = root,
		                             .program = program,
		                             .policy = policy_path,
		                             .runtime = policy.runtime };

	if (policy_usable(&policy, err) < 0 || check_program(&setup, sibling, err) < 0)
		return -1;
	return install(&setup, &policy, options, err);
}

struct package {
	struct setup setups[TARGET_COUNT];
	struct record records[TARGET_COUNT];
	size_t count;
};

static void package_free(struct package *package)
{
	for (size_t i = 0; i < TARGET_COUNT; i++) {
		setup_free(&package->setups[i]);
		record_free(&package->records[i]);
	}
}

/* Stages the engine's uninstall, unless it runs another copy of shmrun. */
static int package_add(struct package *package, const struct target *target, const char *root,
                       struct error *err)
{
	struct setup *setup = &package->setups[package->count];
	struct record *record = &package->records[package->count++];

	*setup = (struct setup){ .target = target, .stage.root = root };
	if (record_read(record, setup, err) < 0 || removal_stage(setup, record, err) < 0)
		return advise_root(err);
	if (!removal_is_of_other_copy(setup))
		return removal_check(setup, err);
	setup_free(setup);
	record_free(record);
	*setup = (struct setup){ 0 };
	*record = (struct record){ 0 };
	package->count--;
	return 0;
}

/* All or nothing. Every obstacle is named at once, so that one more attempt is enough. */
static int uninstall_package(const char *root, const struct options *options, struct error *err)
{
	__attribute__((cleanup(package_free))) struct package package = { 0 };
	bool refused = false;

	for (const struct target *target = targets; target < targets + TARGET_COUNT; target++) {
		if (package_add(&package, target, root, err) == 0)
			continue;
		fprintf(stderr, "shmrun: %s\n", err->message);
		refused = true;
	}
	if (refused)
		return error_set(err, 0, "an engine still needs shmrun, so nothing was changed");
	if (!*root && removal_check_containers(err) < 0)
		return -1;
	if (!options->dry_run &&
	    commit_uninstall(package.setups, package.records, package.count, err) < 0)
		return advise_root(err);
	for (size_t i = 0; i < package.count; i++)
		print_changes(&package.setups[i], options);
	if (options->dry_run)
		print_next_step(NULL, options);
	else
		puts("No engine needs shmrun's programs any more.");
	return 0;
}

int cmd_uninstall(const struct options *options, struct error *err)
{
	cleanup_free char *root = system_root(options->root, err);
	cleanup_close int lock = -1;

	if (!root || lock_unless_dry_run(&lock, root, options, err) < 0)
		return -1;
	if (text_same_name(options->args[0], "package"))
		return uninstall_package(root, options, err);

	const struct target *target = target_find(options->args[0], err);
	cleanup_setup struct setup setup = { .target = target, .stage.root = root };
	cleanup_record struct record record = { 0 };

	if (!target || record_read(&record, &setup, err) < 0)
		return -1;
	if (removal_stage(&setup, &record, err) < 0 ||
	    (!options->dry_run && commit_uninstall(&setup, &record, 1, err) < 0))
		return advise_root(err);
	print_changes(&setup, options);
	if (stage_has_changes(&setup.stage))
		print_next_step(target->restart, options);
	else
		printf("There is no registration to take out of %s's files; nothing to change.\n",
		       target->name);
	return 0;
}
