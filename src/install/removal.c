#include "install/removal.h"

#include <string.h>

#include "install/system.h"
#include "sys/executable.h"
#include "sys/file.h"
#include "util/text.h"

int removal_stage(struct setup *setup, const struct record *record, struct error *err)
{
	const char *recorded = json_string(json_get(record->json, "program"));

	/*
	 * Restoring the backups hides the registered program from target->remove, so note it now.
	 */
	if (recorded)
		strv_add(&setup->found, recorded);
	if (record_restore(record, setup, err) < 0)
		return -1;
	if (setup->target->remove(setup, err) == 0)
		return 0;
	if (record->json) {
		TEXT_APPEND(err->message, "; nothing was changed; mend that and run this again");
		return -1;
	}
	/* With no record, a broken config is not shmrun's doing, and must not block a removal. */
	stage_clear(&setup->stage);
	setup_note(setup, "Not searched for shmrun: %s", err->message);
	return 0;
}

static bool is_own_program(const struct stage *stage, const char *word)
{
	const char *name = text_basename(word);

	if (*word != '/' || !text_in_list(name, "shmrun shmrun-runtime"))
		return text_equal(word, "shmrun-runtime");

	cleanup_free char *real = stage_locate(stage, word);
	cleanup_free char *own = executable_beside_self(name);

	return text_equal(real, own);
}

/* Every format is read as bare words, so that a registration by hand is found too. */
static bool names_own_program(const struct stage *stage, const char *text)
{
	cleanup_strv struct strv lines = { 0 }, words = { 0 };

	strv_split(&lines, text ? text : "", "\n");
	strv_foreach(line, &lines)
		if (*text_trim(line) != '#')
			strv_split(&words, line, " \t\"'=,:[]{}");
	strv_foreach(word, &words)
		if (is_own_program(stage, word))
			return true;
	return false;
}

/* Returns a file of the engine's that names one of this copy's programs, for the caller to free. */
static char *file_naming_program(const struct setup *setup, const struct stage *stage)
{
	cleanup_strv struct strv patterns = { 0 }, paths = { 0 };

	strv_split(&patterns, setup->target->files, " ");
	if (setup->target->list_configs)
		setup->target->list_configs(setup, &paths);
	if (setup->by_hand)
		strv_add(&paths, setup->by_hand);
	strv_foreach(pattern, &patterns)
		stage_glob(stage, pattern, &paths);
	strv_foreach(path, &paths) {
		cleanup_free char *text = NULL;

		if (stage_read(stage, path, &text, DROP_ERROR) == 0 &&
		    names_own_program(stage, text))
			return xstrdup(path);
	}
	return NULL;
}

bool removal_is_of_other_copy(const struct setup *setup)
{
	strv_foreach(program, &setup->found)
		if (is_own_program(&setup->stage, program))
			return false;
	return setup->found.count > 0;
}

/* The mark is a file that holds the daemon's pid, and so stops counting at a restart. */
static char *mark_path(const struct target *target)
{
	return text_new(RUN_DIRECTORY "/%s.uninstalled", target->name);
}

static bool is_marked(const struct setup *setup)
{
	cleanup_free char *mark = mark_path(setup->target);
	uint64_t marked = file_read_count(mark);

	return marked && marked == (uint64_t)setup_daemon(setup);
}

/* Returns the engine's daemon if it may call shmrun, whatever its files say from now on; or 0. */
static pid_t calling_daemon(const struct setup *setup)
{
	const struct target *target = setup->target;
	pid_t daemon = target->restart ? setup_daemon(setup) : 0;

	if (!daemon)
		return 0;

	cleanup_free char *loaded = target->ask_runtimes ? target->ask_runtimes() : NULL;

	/* A recent Docker forgets a runtime at a reload, but its running containers do not. */
	if (loaded && !setup->dependents)
		return names_own_program(THIS_SYSTEM, loaded) ? daemon : 0;
	if (is_marked(setup) || names_own_program(THIS_SYSTEM, loaded))
		return daemon;

	cleanup_free char *file = file_naming_program(setup, THIS_SYSTEM);

	return file || setup->found.count ? daemon : 0;
}

bool removal_awaits_restart(const struct setup *setup)
{
	return is_marked(setup) && calling_daemon(setup);
}

int removal_mark_daemon(const struct setup *setup, struct error *err)
{
	pid_t daemon = stage_has_changes(&setup->stage) ? calling_daemon(setup) : 0;
	cleanup_free char *path = mark_path(setup->target), *text = text_new("%d\n", daemon);

	return daemon ? file_replace(path, text, 0644, FILE_VOLATILE, err) : 0;
}

int removal_check(const struct setup *setup, struct error *err)
{
	const struct target *target = setup->target;
	cleanup_free char *file = file_naming_program(setup, &setup->stage);
	pid_t daemon = calling_daemon(setup);
	char steps[120] = "";

	if (stage_has_changes(&setup->stage))
		TEXT_SET(steps, "shmrun uninstall %s", target->name);
	if (daemon)
		TEXT_APPEND(steps, "%s%s", *steps ? " && " : "", target->restart);
	/* Once the programs are gone, nothing could take their entry out of the config. */
	if (setup->dependents && stage_has_changes(&setup->stage))
		return error_set(
			err, 0,
			"Docker has containers that were created with the runtime shmrun (%zu); "
			"delete them, or else uninstall leaves an entry for them; then run: %s",
			setup->dependents, steps);
	if (file && setup->dependents)
		return error_set(err, 0,
		                 "Docker still runs containers through shmrun-runtime; stop them");
	if (file)
		return error_set(err, 0,
		                 "%s names shmrun's program, and uninstall cannot take that out; "
		                 "edit it%s%s",
		                 file, target->restart ? ", then run: " : "",
		                 target->restart ? target->restart : "");
	if (daemon)
		return error_set(err, 0, "%s calls shmrun until it is restarted; run: %s",
		                 target->engine, steps);
	return 0;
}

/* A link is named ID@ROOT.runtime, with colons for slashes. It can outlive a killed engine. */
static bool is_alive(const char *link)
{
	cleanup_free char *name = xstrdup(text_basename(link));
	char *root = name;
	const char *id = strsep(&root, "@");

	*strrchr(root, '.') = '\0';
	for (char *colon = root; (colon = strchr(colon, ':'));)
		*colon = '/';

	cleanup_free char *state = text_new("%s/%s", root, id);

	return !*root || access(state, F_OK) == 0;
}

int removal_check_containers(struct error *err)
{
	cleanup_strv struct strv links = file_glob(RUN_DIRECTORY "/*@*.runtime");

	strv_foreach(link, &links)
		if (is_alive(link))
			return error_set(
				err, 0,
				"the container %.12s runs through shmrun-runtime, as %s shows; stop it",
				text_basename(link), link);
	return 0;
}
