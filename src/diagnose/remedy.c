/* Works out what this user can do about a limit, with a number that is enough. */
#include "diagnose/job_facts.h"

#include <sys/param.h>

#include "diagnose/platforms.h"
#include "util/text.h"

#define SAY(...) text_append(fix, FIX_SIZE, __VA_ARGS__)
#define SHM_LEAST (8 * GIB)

enum {
	/* A job that ran out shows only that it needs more. */
	SHORT_FACTOR = 4,
	ASKED_PERCENT = 125,
	NOFILE_LEAST = 65536,
	PIDS_PODMAN = 2048,
};

static uint64_t known(const struct job_facts *facts, enum cause cause)
{
	return facts->limit[cause] == UNLIMITED ? 0 : facts->limit[cause];
}

/* Returns a higher memory limit that is still below the host's RAM, or 0 if none is known. */
static uint64_t higher_memory(const struct job_facts *facts, uint64_t least)
{
	uint64_t had = known(facts, CAUSE_CGROUP_OOM), ram = known(facts, CAUSE_HOST_MEMORY);
	uint64_t memory = size_round_up(MAX(size_multiply(had, SHORT_FACTOR), least), GIB);

	if (ram)
		memory = MIN(memory, (ram - 1) / GIB * GIB);
	return had && memory > had ? memory : 0;
}

static bool is_at_cap(const struct job_facts *facts)
{
	uint64_t had = known(facts, CAUSE_SHM), cap = facts->start.cap;

	return cap && had + PAGE_LARGEST >= cap && had <= cap + PAGE_LARGEST;
}

/* A size is a ceiling, not a reservation, so it can be generous. */
static uint64_t enough_shm(const struct job_facts *facts, uint64_t asked)
{
	uint64_t size = size_multiply(known(facts, CAUSE_SHM), SHORT_FACTOR);

	size = MAX(size, size_percent(MAX(asked, facts->start.need), ASKED_PERCENT));
	return size_round_up(MAX(size, SHM_LEAST), GIB);
}

/* What shmrun would grant of that size, in a form that can be typed. */
static uint64_t within_cap(const struct job_facts *facts, uint64_t size)
{
	return facts->start.cap ? MIN(size, facts->start.cap / MIB * MIB) : size;
}

/* No setting of the job's own lifts a limit that a parent cgroup has. */
static void say_more_memory(const struct job_facts *facts, uint64_t memory, char *fix)
{
	if (*facts->memory_holder)
		SAY("have the admin raise the memory limit of the parent cgroup %s (MemoryMax, for a slice) to %s",
		    facts->memory_holder, size_show_exact(memory).text);
	else
		platform_say(&facts->start, CAUSE_CGROUP_OOM, memory, fix);
}

static void lift_cap(const struct job_facts *facts, uint64_t size, uint64_t asked, char *fix)
{
	const struct job_start *start = &facts->start;
	uint64_t memory = higher_memory(facts, size_multiply(asked, 2));

	SAY("shmrun caps /dev/shm at %s (%s); ", size_show(start->cap).text, start->cap_reason);
	if (start->cap_kind == CAP_SHM_MAX) {
		SAY("to lift that, have the admin set `shm_max = %s` in the policy",
		    size_show_exact(size).text);
		if (start->launcher == LAUNCHER_POD)
			return;
		SAY("; or ");
		platform_say(start, CAUSE_SHM, size, fix);
	} else if (start->cap_kind == CAP_OF_LIMIT && memory) {
		SAY("to lift that, ");
		say_more_memory(facts, memory, fix);
	} else if (start->cap_kind == CAP_OF_LIMIT && !known(facts, CAUSE_CGROUP_OOM)) {
		SAY("to lift that, raise the memory limit");
	} else {
		SAY("use fewer workers or a smaller batch, or have the admin raise memory_share in the policy");
	}
}

static void ask_for_shm(const struct job_facts *facts, uint64_t size, uint64_t asked, char *fix)
{
	const struct job_start *start = &facts->start;
	uint64_t room = size_multiply(MAX(known(facts, CAUSE_SHM), asked), 2);
	uint64_t memory = higher_memory(facts, room);
	bool is_pod = start->launcher == LAUNCHER_POD;

	platform_say(start, CAUSE_SHM, is_pod ? within_cap(facts, size) : size, fix);
	if (memory && room > known(facts, CAUSE_CGROUP_OOM) && !is_pod && !*facts->memory_holder) {
		SAY(" and ");
		platform_say_setting(start->launcher, CAUSE_CGROUP_OOM, memory, fix);
		SAY(", since /dev/shm counts against the memory limit");
	}
	platform_say_others(start, CAUSE_SHM, size, fix);
}

static void say_grow(const struct job_facts *facts, uint64_t size, char *fix)
{
	SAY("sudo shmrun grow%s %s %s", facts->start.policy_option, facts->start.id,
	    size_show_exact(within_cap(facts, size)).text);
}

/* Returns whether the /dev/shm is one that no size of the engine's or of shmrun's changes. */
static bool say_if_foreign(const struct job_facts *facts, uint64_t size, char *fix)
{
	if (facts->start.shm_owner == OWNER_HOST)
		SAY("it is the host's, which others fill too: clear it, or on the host run "
		    "`sudo mount -o remount,size=%s /dev/shm`",
		    size_show_exact(size).text);
	else if (facts->start.shm_owner != OWNER_ENGINE)
		SAY("it is a volume or another container's, so enlarge that to %s (sizeLimit, for an "
		    "emptyDir)",
		    size_show_exact(size).text);
	return facts->start.shm_owner != OWNER_ENGINE;
}

/* Returns whether the pod is one that no annotation is known to size. */
static bool say_if_unsized(const struct job_facts *facts, uint64_t size, char *fix)
{
	const struct job_start *start = &facts->start;

	if (start->launcher != LAUNCHER_POD || (start->is_planned && !start->ignores_hints))
		return false;
	SAY("%smount an emptyDir with `medium: Memory` on /dev/shm",
	    start->ignores_hints ? "shmrun leaves this pod's size alone, so " : "");
	if (!start->ignores_hints && within_cap(facts, size) > known(facts, CAUSE_SHM)) {
		SAY("; only if shmrun sizes pods on its node, you can instead ");
		platform_say(start, CAUSE_SHM, within_cap(facts, size), fix);
	}
	return true;
}

static void fix_shm(const struct job_facts *facts, uint64_t asked, char *fix)
{
	uint64_t size = enough_shm(facts, asked);
	bool fits_cap = within_cap(facts, size) > MAX(known(facts, CAUSE_SHM), asked);

	if (facts->start.launcher == LAUNCHER_INSIDE) {
		platform_say(&facts->start, CAUSE_SHM, size, fix);
		return;
	}
	if (say_if_foreign(facts, size, fix) || say_if_unsized(facts, size, fix))
		return;
	if ((is_at_cap(facts) && !facts->start.shm_chosen) ||
	    (facts->start.launcher == LAUNCHER_POD && !fits_cap)) {
		lift_cap(facts, size, asked, fix);
		return;
	}
	ask_for_shm(facts, size, asked, fix);
	if (facts->running && *facts->start.id && fits_cap) {
		SAY("; or, for the next job in this container: ");
		say_grow(facts, size, fix);
	}
}

/* A pod's spec has no ulimits, so there, as inside any container, the hard limit is the most. */
static uint64_t most_nofile(const struct job_start *start)
{
	return start->launcher == LAUNCHER_POD || start->launcher == LAUNCHER_INSIDE
	               ? start->nofile_hard
	               : start->nofile_most;
}

/* Returns 0 if the engine cannot grant enough. */
static uint64_t higher_nofile(const struct job_facts *facts, uint64_t asked)
{
	uint64_t had = known(facts, CAUSE_NOFILE), most = most_nofile(&facts->start);
	uint64_t count = MAX(MAX(size_multiply(had, SHORT_FACTOR), NOFILE_LEAST), asked);

	count = MIN(count, most ? most : count);
	return count > had && count >= asked ? count : 0;
}

static void say_nofile_is_most(const struct job_facts *facts, char *fix)
{
	SAY("%s is the most that %s", count_show(most_nofile(&facts->start)).text,
	    facts->start.launcher == LAUNCHER_INSIDE
	            ? "a process here can take, so ask whoever runs this container for more"
	            : "the engine here can grant, so raise LimitNOFILE in its unit");
}

static void fix_nofile(const struct job_facts *facts, uint64_t asked, char *fix)
{
	const struct job_start *start = &facts->start;
	uint64_t count = higher_nofile(facts, asked);
	bool is_pod = start->launcher == LAUNCHER_POD;
	bool has_flag = !is_pod && start->launcher != LAUNCHER_INSIDE;

	if (!count) {
		say_nofile_is_most(facts, fix);
		if (start->launcher == LAUNCHER_INSIDE)
			return;
		SAY("; then ");
		count = MAX(MAX(size_multiply(most_nofile(start), SHORT_FACTOR), NOFILE_LEAST),
		            asked);
	}
	platform_say(start, CAUSE_NOFILE, is_pod && !start->nofile_hard ? UNLIMITED : count, fix);
	platform_say_others(start, CAUSE_NOFILE, count, fix);
	if (has_flag && !start->nofile_most)
		SAY("; if the engine cannot grant so many, run ulimit -Sn $(ulimit -Hn) before the job");
	else if (has_flag && facts->running && start->nofile_hard > known(facts, CAUSE_NOFILE))
		SAY("; or, in this container, run ulimit -Sn %s before the job",
		    count_show(MIN(count, start->nofile_hard)).text);
}

/* shmrun never raises this limit, since it guards the host. */
static void fix_pids(const struct job_facts *facts, uint64_t asked, char *fix)
{
	const struct job_start *start = &facts->start;
	uint64_t had = known(facts, CAUSE_PIDS);
	uint64_t count = MAX(size_multiply(had ? had : PIDS_PODMAN, SHORT_FACTOR), asked);

	if (facts->limit[CAUSE_PIDS] == UNLIMITED) {
		SAY("it has no limit on pids of its own, so see ulimit -u in it, and a parent's TasksMax");
	} else if (*facts->pids_holder) {
		SAY("have the admin raise pids.max of the parent cgroup %s (TasksMax, for a slice) to %s",
		    facts->pids_holder, count_show(count).text);
	} else {
		platform_say(start, CAUSE_PIDS, count, fix);
		platform_say_others(start, CAUSE_PIDS, count, fix);
		if (!platform_has_setting(start->launcher, CAUSE_PIDS))
			return;
		if (!had && start->launcher != LAUNCHER_POD)
			SAY("; podman's default is %d", PIDS_PODMAN);
	}
	SAY("; or start fewer workers and threads, as with OMP_NUM_THREADS=1");
}

static void say_map_count(const struct job_facts *facts, uint64_t asked, char *fix)
{
	uint64_t count = size_multiply(MAX(known(facts, CAUSE_MAP_COUNT), 1), SHORT_FACTOR);

	SAY("on the host, run `sudo sysctl -w vm.max_map_count=%s`",
	    count_show(MIN(size_round_up(MAX(count, asked), MIB), INT32_MAX)).text);
}

/* The wrapper leaves no entry in the log, but nobody else would choose the very size of its cap. */
static void own_up(const struct job_facts *facts, char *fix)
{
	const struct job_start *start = &facts->start;
	uint64_t size = known(facts, CAUSE_SHM);

	if (size <= SHM_DEFAULT || start->shm_owner != OWNER_ENGINE ||
	    (!start->shm_enlarged &&
	     (!is_at_cap(facts) || start->shm_chosen || start->ignores_hints)))
		return;
	SAY("shmrun enlarged /dev/shm to %s", size_show(size).text);
	if (facts->peak[CAUSE_SHM])
		SAY(", of which %s was seen in use", size_show(facts->peak[CAUSE_SHM]).text);
	SAY(". A program that finds room there may use it in place of the disk, so first ");
	if (start->launcher == LAUNCHER_POD)
		SAY("give the pod the annotation `shmrun/shm: 64Mi`");
	else
		SAY("go back to a smaller one with `--shm 64M` or the variable `SHMRUN_SHM=64M`");
	SAY(", or for scikit-learn set `JOBLIB_TEMP_FOLDER=/tmp`");
	if (start->launcher == LAUNCHER_POD)
		SAY("; what a killed run leaves there counts against the next one");
	SAY(". Otherwise ");
}

static void fix_memory_limit(const struct job_facts *facts, char *fix)
{
	uint64_t memory = higher_memory(facts, 0);

	own_up(facts, fix);
	if (memory) {
		say_more_memory(facts, memory, fix);
	} else if (known(facts, CAUSE_CGROUP_OOM)) {
		SAY("move to a host with more RAM");
	} else {
		SAY("raise --memory (resources.limits.memory for a pod, --mem under Slurm)");
	}
	SAY(", or use fewer workers; files in /dev/shm count against the limit");
}

void remedy_for(const struct job_facts *facts, enum cause cause, uint64_t asked, char fix[FIX_SIZE])
{
	*fix = '\0';
	switch (cause) {
	case CAUSE_SHM:
		fix_shm(facts, asked, fix);
		break;
	case CAUSE_NOFILE:
		fix_nofile(facts, asked, fix);
		break;
	case CAUSE_MAP_COUNT:
		say_map_count(facts, asked, fix);
		break;
	case CAUSE_MEMLOCK:
		platform_say(&facts->start, cause, UNLIMITED, fix);
		platform_say_others(&facts->start, cause, UNLIMITED, fix);
		break;
	case CAUSE_PIDS:
		fix_pids(facts, asked, fix);
		break;
	case CAUSE_CGROUP_OOM:
		fix_memory_limit(facts, fix);
		break;
	case CAUSE_HOST_MEMORY:
		own_up(facts, fix);
		SAY("%s", cause_specs[cause].fix);
		break;
	default:
		SAY("%s", cause_specs[cause].fix);
	}
}

/* A reader who cannot set a flag can still use the program's own switch, or shmrun exec. */
static void add_fix(const struct job_facts *facts, struct suspect *suspect)
{
	const struct program_switch *own = suspect->own_switch;
	enum launcher launcher = facts->start.launcher;
	bool is_shm = suspect->cause == CAUSE_SHM;
	bool exec_helps = is_shm ? !facts->start.spills && !(own && own->opens_shm_by_path)
	                         : suspect->cause == CAUSE_NOFILE;
	char *fix = suspect->fix;

	*fix = '\0';
	if (is_shm && !exec_helps && launcher == LAUNCHER_INSIDE)
		SAY("shmrun exec cannot move files that a program opens in /dev/shm by path, so ask "
		    "whoever runs this container for a larger /dev/shm");
	else
		remedy_for(facts, suspect->cause, suspect->amount, fix);
	if (exec_helps && (launcher == LAUNCHER_UNKNOWN || (launcher == LAUNCHER_POD && is_shm)))
		SAY(". If you cannot set that, start the job with: shmrun exec -- COMMAND");
	if (own)
		SAY(". Also: %s", own->advice);
}

void remedy_add_fixes(const struct job_facts *facts, struct verdict *verdict)
{
	struct job_facts all = *facts;

	job_facts_add_log(&all, verdict);
	for (size_t i = 0; i < verdict->count; i++)
		add_fix(&all, &verdict->suspects[i]);
}

void remedy_for_now(const struct job_facts *facts, enum cause cause, char fix[FIX_SIZE])
{
	uint64_t had = known(facts, CAUSE_SHM);
	uint64_t size = size_round_up(size_multiply(had, SHORT_FACTOR), GIB);

	*fix = '\0';
	if (cause == CAUSE_PIDS ||
	    (cause == CAUSE_SHM && facts->start.launcher == LAUNCHER_INSIDE)) {
		SAY("for the next run, ");
		(cause == CAUSE_PIDS ? fix_pids : fix_shm)(facts, 0, fix);
	} else if (cause == CAUSE_SHM && say_if_foreign(facts, size, fix)) {
		return;
	} else if (cause == CAUSE_SHM && within_cap(facts, size) <= had) {
		lift_cap(facts, size, 0, fix);
	} else if (cause == CAUSE_SHM) {
		SAY("to enlarge it now: ");
		say_grow(facts, size, fix);
	} else if (cause == CAUSE_NOFILE && higher_nofile(facts, 0)) {
		SAY("a later exec will need its own ulimit -Sn; to raise it now: sudo shmrun grow%s %s --nofile %s",
		    facts->start.policy_option, facts->start.id,
		    count_show(higher_nofile(facts, 0)).text);
	} else if (cause == CAUSE_NOFILE) {
		say_nofile_is_most(facts, fix);
	} else if (cause == CAUSE_MAP_COUNT) {
		say_map_count(facts, 0, fix);
	} else {
		SAY("past it, the kernel kills a process");
	}
}
