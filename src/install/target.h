/* The engines that shmrun can be registered with, and what each one's edits start from. */
#pragma once

#include <sys/types.h>
#include <time.h>

#include "sys/stage.h"

struct setup {
	const struct target *target;
	struct stage stage;
	const char *program; /* the one to register; these paths are as the engine sees them */
	const char *policy;  /* for --policy, or NULL */
	const char *runtime; /* the one that this policy names; NULL keeps the registered one */
	char *handover; /* the runtime that target->remove found shmrun-runtime registered with */
	struct strv found; /* the programs that target->remove found registered */
	char *by_hand;     /* a file in which it found one that it leaves */
	size_t dependents; /* the containers for which target->remove left an entry */
	struct strv notes; /* for the admin */
};

#define cleanup_setup __attribute__((cleanup(setup_free)))

struct target {
	const char *name;
	const char *engine;  /* its program */
	const char *program; /* shmrun's, which it will run */

	/*
	 * These stage their edits. They go by what the files hold now, so it is safe to run either
	 * twice, or after a run that was killed.
	 */
	int (*add)(struct setup *setup, struct error *err);
	int (*remove)(struct setup *setup, struct error *err);

	/* Runs before the staged files are written; or NULL. */
	int (*before_commit)(const struct setup *setup, struct error *err);

	/* Asks the engine whether the files on disk make it run shmrun; or NULL. */
	int (*verify)(const struct setup *setup, struct error *err);

	/* Fails if a setting made by hand does harm, and puts the remedy in fix; or NULL. */
	int (*review)(const struct setup *setup, const char *runtime, struct error *err,
	              struct error *fix);

	/* Asks the daemon for its runtimes, as text that the caller frees; or NULL. */
	char *(*ask_runtimes)(void);

	/* Adds the config files that the engine reads, if a glob cannot list them; or NULL. */
	void (*list_configs)(const struct setup *setup, struct strv *paths);

	const char *files; /* globs of other files in which a program may be named to the engine */
	const char *configs;      /* globs of the files that the engine can validate */
	const char *validator;    /* its words, run by env(1); a word's last '@' is the file */
	const char *blank_config; /* which the validator accepts if it works at all */

	const char *restart; /* the command that brings any change into effect, or NULL */
	const char *reload;  /* a command that is enough after an install, or NULL */
	bool runs_as_users;  /* so the program must be open to all */
};

enum {
	TARGET_COUNT = 4
};

extern const struct target targets[TARGET_COUNT];

/* Returns the target of this name, or NULL. */
const struct target *target_find(const char *name, struct error *err);

void setup_free(struct setup *setup);

/* Returns the engine's running daemon, or 0. Under --root, this machine's is another system's. */
pid_t setup_daemon(const struct setup *setup);

/* Whether the daemon has been running since before that time, and so has not read a later edit. */
bool setup_started_before(pid_t daemon, struct timespec time);

/* Returns the engine's program, as its daemon has it, for the caller to free; NULL under --root. */
char *setup_engine_program(const struct setup *setup);

/* Fails if the engine says that its files, as they are on disk, do not make it run shmrun. */
int setup_verify(const struct setup *setup, struct error *err);

/* Adds a note, unless the same one is there. */
void setup_note(struct setup *setup, const char *format, ...) __attribute__((format(printf, 2, 3)));

int docker_add(struct setup *setup, struct error *err);
int docker_remove(struct setup *setup, struct error *err);
int docker_keep_handover(const struct setup *setup, struct error *err);
char *docker_ask_runtimes(void);
void docker_list_configs(const struct setup *setup, struct strv *paths);

int containerd_add(struct setup *setup, struct error *err);
int containerd_remove(struct setup *setup, struct error *err);
int containerd_verify(const struct setup *setup, struct error *err);
int containerd_review(const struct setup *setup, const char *runtime, struct error *err,
                      struct error *fix);

/* For podman and CRI-O. */
int hooks_dir_add(struct setup *setup, struct error *err);
int hooks_dir_remove(struct setup *setup, struct error *err);
void hooks_dir_list_configs(const struct setup *setup, struct strv *paths);
int podman_review(const struct setup *setup, const char *runtime, struct error *err,
                  struct error *fix);
