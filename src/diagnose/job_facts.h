/* What is known of a container besides its log, how that settles a verdict, and the remedy. */
#pragma once

#include "core/plan.h"
#include "diagnose/verdict.h"

enum oom {
	OOM_UNKNOWN,
	OOM_NONE,     /* by the kernel's own count */
	OOM_KILLED,   /* and nothing says whose memory ran out */
	OOM_AT_LIMIT, /* its own */
	OOM_BY_HOST,  /* or at a limit that it shares with other jobs */
};

enum launcher {
	LAUNCHER_UNKNOWN,
	LAUNCHER_RUN,
	LAUNCHER_COMPOSE,
	LAUNCHER_POD,
	LAUNCHER_BUILD,
	LAUNCHER_INSIDE, /* the reader is in the container, and can set no flag */
	LAUNCHER_COUNT
};

/* How the job was started, and what it could be given. Zero or empty means unknown. */
struct job_start {
	enum launcher launcher;
	char id[16], service[64];
	enum shm_owner shm_owner;
	bool shm_enlarged; /* by shmrun */
	bool shm_lowered;  /* by shmrun, since its pod was wedged */
	bool has_huge_pages;
	bool has_huge_volume; /* the wrapper's, which stands in for the engine's /dev/shm */
	bool is_no_job;       /* shmrun found no evidence of an ML job */
	bool limits_swap;     /* so that the engine refuses a higher memory limit alone */
	uint64_t would_size;  /* of /dev/shm, but for an audit */
	bool is_planned;      /* shmrun has a record of it, so it sizes such containers here */
	bool ignores_hints;
	bool spills;         /* shmrun exec found its /dev/shm too small */
	bool spill_is_short; /* and warned of the place for what does not fit */
	uint64_t need, cap;
	uint64_t nofile_hard,
		nofile_most; /* the job's own hard limit, and what the engine can grant */
	enum cap_kind cap_kind;
	char cap_reason[120];
	char policy_option[160]; /* with which grow has that cap too */
	char left_alone[560];    /* why shmrun did not size it, and what changes that */
};

/* A zeroed one knows nothing. */
struct job_facts {
	int exit_status; /* 0 while it runs */
	bool running;
	bool end_unknown; /* it has ended, and nothing says how */
	struct job_start start;
	enum oom oom;
	bool refused_pids; /* the kernel has refused it a process or a thread */
	bool overcommits;  /* the host is known not to have vm.overcommit_memory = 2 */

	/* The limit behind each cause: 0 if unknown, or UNLIMITED. Then the most seen in use. */
	uint64_t limit[CAUSE_COUNT], peak[CAUSE_COUNT];

	bool measured[CAUSE_COUNT]; /* whether that peak is known */

	/* The parent cgroup that has the limit, where that is not the job's own; or empty. */
	char memory_holder[96], pids_holder[96];
	char host_holder[96];  /* whose limit, shared with other jobs, stands for the host's RAM */
	char largest_job[192]; /* the cgroup that held the most of that after a kill, and how much
	                        */
};

/* Both return 0 if there is none, or it is unknown. A memory limit above the RAM counts as none. */
uint64_t job_limit(const struct job_facts *facts, enum cause cause);
uint64_t job_memory_limit(const struct job_facts *facts);

/* Whether it runs on as a cache does, which more room in /dev/shm would get OOM-killed. */
bool job_keeps_shm_full(const struct job_facts *facts);

/* Unless the facts say how the job was started, adds what its log shows of that. */
void job_facts_add_log(struct job_facts *facts, const struct verdict *verdict);

/* Adds, drops and re-ranks the verdict's suspects, and gives each its limit and its fix. */
void verdict_weigh_facts(struct verdict *verdict, const struct job_facts *facts);

/* For a container that was not watched from its start: adds what may have been missed. */
void verdict_note_unseen(struct verdict *verdict, const struct job_facts *facts);

/* Sets fix for the next run. asked is an amount that the job asked for in vain, or 0. */
void remedy_for(const struct job_facts *facts, enum cause cause, uint64_t asked,
                char fix[FIX_SIZE]);

/* Gives each suspect its fix. What the facts do not say is taken from the log, if that does. */
void remedy_add_fixes(const struct job_facts *facts, struct verdict *verdict);

/* Sets fix to what would raise the limit of a container that is running. */
void remedy_for_now(const struct job_facts *facts, enum cause cause, char fix[FIX_SIZE]);
