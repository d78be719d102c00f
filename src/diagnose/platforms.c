#include "diagnose/platforms.h"

#include "util/text.h"

#define SAY(...) text_append(fix, FIX_SIZE, __VA_ARGS__)
#define RUN "run it with "
#define BUILD "run the build with "
#define RECREATE "recreate the pod with " /* a change to a running one has no effect */
#define ASK "ask whoever runs this container for "

static const struct form {
	const char *lead;           /* NULL for a key of a Compose service */
	const char *before, *after; /* the value; or NULL, if lead says it all */
} forms[CAUSE_COUNT][LAUNCHER_COUNT] = {
	[CAUSE_SHM] = {
		[LAUNCHER_RUN] = { RUN, "--shm-size=", "" },
		[LAUNCHER_COMPOSE] = { NULL, "shm_size: ", "" },
		[LAUNCHER_POD] = { RECREATE "the annotation ", "shmrun/shm: ", "i" },
		[LAUNCHER_BUILD] = { BUILD, "--shm-size=", "" },
		[LAUNCHER_INSIDE] = { "start the job with ", "shmrun exec --shm ", " -- COMMAND" },
	},
	[CAUSE_NOFILE] = {
		[LAUNCHER_RUN] = { RUN, "--ulimit nofile=", "" },
		[LAUNCHER_COMPOSE] = { NULL, "ulimits: {nofile: ", "}" },
		[LAUNCHER_POD] = { "before the job in the container's command, run ", "ulimit -Sn ", "" },
		[LAUNCHER_BUILD] = { BUILD, "--ulimit nofile=", "" },
		[LAUNCHER_INSIDE] = { "start the job with `shmrun exec -- COMMAND`, which raises nofile to the hard limit", NULL, NULL },
	},
	[CAUSE_MEMLOCK] = {
		[LAUNCHER_RUN] = { RUN, "--ulimit memlock=", "" },
		[LAUNCHER_COMPOSE] = { NULL, "ulimits: {memlock: ", "}" },
		[LAUNCHER_POD] = { "add IPC_LOCK to the container's securityContext.capabilities, if it runs as root; or have the admin set LimitMEMLOCK=infinity in the unit of the node's engine", NULL, NULL },
		[LAUNCHER_BUILD] = { BUILD, "--ulimit memlock=", "" },
		[LAUNCHER_INSIDE] = { ASK "a higher memlock", NULL, NULL },
	},
	[CAUSE_CGROUP_OOM] = {
		[LAUNCHER_RUN] = { RUN, "--memory=", "" },
		[LAUNCHER_COMPOSE] = { NULL, "mem_limit: ", "" },
		[LAUNCHER_POD] = { RECREATE, "resources.limits.memory: ", "i" },
		[LAUNCHER_BUILD] = { BUILD, "--memory=", "" },
		[LAUNCHER_INSIDE] = { ASK "more memory", NULL, NULL },
	},
	[CAUSE_PIDS] = {
		[LAUNCHER_RUN] = { RUN, "--pids-limit=", "" },
		[LAUNCHER_COMPOSE] = { NULL, "pids_limit: ", "" },
		[LAUNCHER_POD] = { "have the admin give the kubelet ", "podPidsLimit: ", "" },
		[LAUNCHER_BUILD] = { "a build has no flag for that, so start fewer jobs and threads in that step, as with `OMP_NUM_THREADS=1`", NULL, NULL },
		[LAUNCHER_INSIDE] = { "start fewer workers and threads, as with `OMP_NUM_THREADS=1`, or " ASK "a higher limit on pids", NULL, NULL },
	},
};

static const struct form *form_for(enum launcher launcher, enum cause cause)
{
	return &forms[cause][launcher == LAUNCHER_UNKNOWN ? LAUNCHER_RUN : launcher];
}

static void say_bare(enum launcher launcher, enum cause cause, uint64_t value, char *fix)
{
	const struct form *form = form_for(launcher, cause);
	bool is_size = cause == CAUSE_SHM || cause == CAUSE_CGROUP_OOM;
	struct size_text number = is_size ? size_show_exact(value) : count_show(value);
	const char *no_limit = launcher == LAUNCHER_POD ? "$(ulimit -Hn)" : "-1";

	SAY("%s%s%s", form->before, value == UNLIMITED ? no_limit : number.text, form->after);
}

bool platform_has_setting(enum launcher launcher, enum cause cause)
{
	return form_for(launcher, cause)->before;
}

void platform_say_setting(enum launcher launcher, enum cause cause, uint64_t value, char *fix)
{
	SAY("`");
	say_bare(launcher, cause, value, fix);
	SAY("`");
}

void platform_say(const struct job_start *start, enum cause cause, uint64_t value, char *fix)
{
	const struct form *form = form_for(start->launcher, cause);

	if (form->lead)
		SAY("%s", form->lead);
	else
		SAY("in the service %s, set ", start->service);
	if (form->before)
		platform_say_setting(start->launcher, cause, value, fix);
}

void platform_say_others(const struct job_start *start, enum cause cause, uint64_t value, char *fix)
{
	const struct form *pod = form_for(LAUNCHER_POD, cause);

	if (start->launcher != LAUNCHER_UNKNOWN)
		return;
	SAY(" (in Compose, ");
	say_bare(LAUNCHER_COMPOSE, cause, value, fix);
	SAY("; in Kubernetes, %s", pod->lead);
	if (pod->before)
		say_bare(LAUNCHER_POD, cause, cause == CAUSE_NOFILE ? UNLIMITED : value, fix);
	SAY("%s)",
	    cause == CAUSE_SHM ? ", or without shmrun an emptyDir in memory on /dev/shm" : "");
}
