/* --watch: runs the engine as a child, and finds and follows its container. */
#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/param.h>

#include "monitor/container_facts.h"
#include "monitor/watch.h"
#include "monitor/watcher.h"
#include "sys/child.h"
#include "sys/clock.h"
#include "sys/file.h"
#include "sys/relay.h"
#include "util/text.h"

/* In seconds. */
#define SEARCH_INTERVAL 0.015
#define PULL_INTERVAL_MOST 0.1
#define SEARCH_INTERVAL_MOST 2.0
#define LOG_PATIENCE 2.0

enum {
	EXIT_ENGINES_ERROR = 125,
	ENGINE_PATIENCE_SECONDS = 10
};

struct watch {
	struct relay relay;
	struct watcher watcher;
	struct engine_client client;
	char *directory; /* that holds the id's file, or NULL if that is the user's */
	char *id_file;
	double search_start;
	bool is_starting; /* some process has been seen in the container */
};

static void watch_free(struct watch *watch)
{
	if (watch->directory && watch->id_file) {
		unlink(watch->id_file);
		rmdir(watch->directory);
	}
	watcher_free(&watch->watcher);
	strv_free(&watch->client.words);
	free(watch->directory);
	free(watch->id_file);
}

/* Has the engine write the container's id to a file. Returns the command to run. */
static struct strv ask_for_id(struct watch *watch, const struct command *command,
                              const struct strv *planned)
{
	const char *users = strv_value(&command->flags, "cidfile");
	const char *temporary = getenv("TMPDIR");
	cleanup_free char *pattern =
		text_new("%s/shmrun-XXXXXX", temporary && *temporary ? temporary : "/tmp");
	struct strv argv = { 0 };

	if (users) {
		watch->id_file = text_new("%s", users);
	} else if (mkdtemp(pattern)) {
		watch->directory = take_pointer(pattern);
		watch->id_file = text_new("%s/id", watch->directory);
	} else {
		watcher_say("warning: not watching, as %s cannot be made: %s", pattern,
		            strerror(errno));
	}
	for (size_t i = 0; i < planned->count; i++) {
		strv_add(&argv, planned->items[i]);
		if (i == command->verb_at && watch->directory)
			strv_take(&argv, text_new("--cidfile=%s", watch->id_file));
	}
	return argv;
}

static bool has_id(struct watch *watch)
{
	struct container_id *id = &watch->watcher.id;
	cleanup_free char *text =
		watch->id_file && !*id->text
			? file_read(watch->id_file, 2 * sizeof(*id), NULL, DROP_ERROR)
			: NULL;

	if (text && container_id_is_valid(text_trim(text))) {
		TEXT_SET(id->text, "%s", text_trim(text));
		TEXT_SET(watch->watcher.monitor.facts.start.id, "%.12s", id->text);
		watch->search_start = clock_now();
	}
	return *id->text;
}

static bool is_ours(const struct container_id *id, void *context)
{
	struct watch *watch = context;
	bool matches = text_equal(id->text, watch->watcher.id.text);

	watch->is_starting |= matches;
	return matches;
}

static void attach(const struct container_id *id, pid_t pid, void *context)
{
	struct watch *watch = context;

	monitor_attach(&watch->watcher.monitor, usage_open(pid, id->text));
}

/* Looks for the container, and keeps its log open. Returns when to look again. */
static double search(struct watch *watch)
{
	bool is_made = has_id(watch);
	double waited = clock_now() - watch->search_start;

	if (!is_made)
		return clock_now() + MIN(MAX(SEARCH_INTERVAL, waited / 16), PULL_INTERVAL_MOST);
	if (!watch->watcher.monitor.usage.pid)
		container_scan(&(struct container_scan){ attach, watch, is_ours });
	/* `logs --follow` ends at once for a container that has not begun to start. */
	if (watch->is_starting || waited > LOG_PATIENCE)
		watcher_follow_log(&watch->watcher);
	return clock_now() + MIN(MAX(SEARCH_INTERVAL, waited / 8), SEARCH_INTERVAL_MOST);
}

static void follow_to_end(struct watch *watch, bool measures)
{
	for (double due = 0; !watch->relay.ended;) {
		if (measures && clock_now() >= due)
			due = search(watch);
		if (measures ? watcher_wait(&watch->watcher, watch->relay.fd, due - clock_now())
		             : poll(&(struct pollfd){ watch->relay.fd, POLLIN, 0 }, 1, -1) > 0)
			relay_pump(&watch->relay);
	}
}

/*
 * Asked for the log of a container that is just ending, Docker makes the log's file anew. A --rm
 * then fails, and its error takes the place of the job's status.
 */
static int job_exit_status(struct watch *watch)
{
	int status = child_exit_status(watch->relay.wait_status);

	if (status != EXIT_ENGINES_ERROR || !has_id(watch) ||
	    watcher_engine_is_stopped(&watch->watcher))
		return status;

	int own = engine_finish_removal(&watch->client, watch->watcher.id.text, DROP_ERROR);

	if (own < 0)
		return status;
	watcher_say("the container has now been removed, at a second try");
	return own;
}

/* For a job that ends before it can be measured. */
static void add_plan(struct job_facts *facts, const struct launch *launch, const struct plan *plan)
{
	const char *memory = strv_value(&launch->command->flags, "memory");
	const char *swap = strv_value(&launch->command->flags, "memory-swap");

	if (memory)
		size_parse(memory, &facts->limit[CAUSE_CGROUP_OOM]);
	facts->start.launcher = LAUNCHER_RUN;
	facts->start.limits_swap = swap && !text_equal(swap, "-1");
	container_facts_update(facts, &(struct fact_sources){ .plan = plan,
	                                                      .policy = launch->policy,
	                                                      .engine = launch->command->engine,
	                                                      .ran_here = true });
}

int watch_launch(const struct launch *launch, const struct strv *planned, const struct plan *plan,
                 struct error *err)
{
	const struct command *command = launch->command;
	struct watch watch = { .client = { command->engine, .patience = ENGINE_PATIENCE_SECONDS },
		               .search_start = clock_now() };
	struct watcher *watcher = &watch.watcher;
	cleanup_strv struct strv argv = ask_for_id(&watch, command, planned);
	bool is_detached = flag_is_on(&command->flags, "detach");

	watcher_begin(watcher);
	watcher->client = &watch.client;
	add_plan(&watcher->monitor.facts, launch, plan);
	strv_add(&watch.client.words, launch->program);
	for (size_t i = 1; i < command->verb_at; i++)
		strv_add(&watch.client.words, command->words[i]);
	if (relay_start(&watch.relay, launch->program, argv.items, err) < 0) {
		watch_free(&watch);
		return -1;
	}
	follow_to_end(&watch, !is_detached && watch.id_file);

	int status = job_exit_status(&watch);

	/* With no id, the engine made no container, and has said why. */
	if (has_id(&watch) && is_detached && !status) {
		watcher_say("the job is detached; to watch it, run: shmrun watch %.12s",
		            watcher->id.text);
	} else if (has_id(&watch) && !is_detached) {
		/* The client has ended. Unless its process is visible, take the job to have too. */
		watcher->monitor.facts.running &= watcher->monitor.usage.pid != 0;
		if (status)
			watcher_drain(watcher, LOG_PATIENCE);
		watcher_report(watcher, status, true);
	}
	watch_free(&watch);
	relay_finish(&watch.relay);
	return status;
}
