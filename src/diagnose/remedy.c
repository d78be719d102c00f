/* Works out what this user can do about a limit, with a number that is enough. */
#include "diagnose/job_facts.h"

#include <string.h>
#include <sys/param.h>

#include "diagnose/platforms.h"
#include "diagnose/room.h"
#include "util/text.h"

#define SAY(...) text_append(fix, FIX_SIZE, __VA_ARGS__)

enum {
	NOFILE_LEAST = 65536,
	PIDS_PODMAN = 2048,
};

/* What grow would grant of that size, in a form that can be typed; or 0 if that is no more. */
static uint64_t growable(const struct job_facts *facts, uint64_t size)
{
	const struct job_start *start = &facts->start;

	size = start->cap ? MIN(size, start->cap / MIB * MIB) : size;
	return start->shm_owner == OWNER_ENGINE && !start->has_huge_volume && *start->id &&
	                       facts->running && size > job_limit(facts, CAUSE_SHM)
	               ? size
	               : 0;
}

static void say_grow(const struct job_facts *facts, uint64_t size, char *fix)
{
	SAY("sudo shmrun grow%s %s %s", facts->start.policy_option, facts->start.id,
	    size_show_exact(size).text);
}

/* If the fix has begun, this goes on with the same change. */
static void say_memory(const struct job_facts *facts, uint64_t memory, char *fix)
{
	const struct job_start *start = &facts->start;

	SAY("%s", *fix ? " and " : "");
	/* No setting of the job's own lifts a limit that a parent cgroup has. */
	if (*facts->memory_holder) {
		SAY("have the admin raise the memory limit of the parent cgroup %s "
		    "(MemoryMax, for a service) to %s",
		    facts->memory_holder, size_show_exact(memory).text);
		return;
	}
	if (*fix)
		platform_say_setting(start->launcher, CAUSE_CGROUP_OOM, memory, fix);
	else
		platform_say(start, CAUSE_CGROUP_OOM, memory, fix);
	if (start->limits_swap)
		SAY(" and `%s%s`",
		    start->launcher == LAUNCHER_COMPOSE ? "memswap_limit: " : "--memory-swap=",
		    size_show_exact(memory).text);
}

static void say_room(const struct job_facts *facts, const struct room *room, char *fix)
{
	const struct job_start *start = &facts->start;
	struct size_text size = size_show_exact(room->shm);
	bool is_pod = start->launcher == LAUNCHER_POD;
	bool is_unsized = is_pod && (!start->is_planned || start->ignores_hints);

	if (start->shm_owner == OWNER_USER && is_pod)
		SAY("recreate the pod with `sizeLimit: %si` on the emptyDir that is its /dev/shm",
		    size.text);
	else if (start->shm_owner != OWNER_ENGINE)
		SAY("give the mount or the other container that provides /dev/shm a size of %s",
		    size.text);
	else if (is_unsized)
		SAY("recreate the pod, and give it an emptyDir with `medium: Memory` on /dev/shm");
	else
		platform_say(start, CAUSE_SHM, room->shm, fix);
	if (room->memory) {
		say_memory(facts, room->memory, fix);
		SAY(", since /dev/shm counts against the memory limit");
	}
	platform_say_others(start, CAUSE_SHM, room->shm, fix);
	if (is_unsized && start->shm_owner == OWNER_ENGINE && !start->ignores_hints)
		SAY("; only if shmrun sizes pods on its node, the annotation `shmrun/shm: "
		    "%si` can replace the emptyDir",
		    size.text);
}

static void say_no_room(const struct job_facts *facts, const struct room *room, char *fix)
{
	const struct job_start *start = &facts->start;

	if (start->cap && start->cap_kind == CAP_OF_LIMIT && !job_limit(facts, CAUSE_CGROUP_OOM)) {
		SAY("raise the memory limit, since shmrun caps /dev/shm at %s", start->cap_reason);
		return;
	}
	if (start->launcher != LAUNCHER_POD || !start->cap || start->cap_kind == CAP_OF_LIMIT) {
		SAY("use fewer workers or a smaller batch, or a host with more RAM: this one "
		    "has no room for a larger /dev/shm");
		return;
	}
	SAY("shmrun caps /dev/shm at %s (%s), so have the admin ", size_show(start->cap).text,
	    start->cap_reason);
	if (start->cap_kind == CAP_SHM_MAX)
		SAY("set `shm_max = %s`", size_show_exact(room->wanted).text);
	else
		SAY("raise memory_share");
	SAY(" in the policy and then recreate the pod; or use fewer workers or a smaller batch");
}

static void fix_shm(const struct job_facts *facts, uint64_t asked, char *fix)
{
	const struct job_start *start = &facts->start;
	const struct room room = room_plan(facts, CAUSE_SHM, asked);

	if (job_keeps_shm_full(facts)) {
		SAY("leave the size as it is, and have the program keep less there: %s",
		    start->shm_lowered
		            ? "shmrun lowered it, since the pod was OOM-killed again and again on more"
		            : "it shows no sign of an ML job, and more room could get it OOM-killed");
		SAY(". Only if the program fails for want of room, ");
	}
	if (start->launcher == LAUNCHER_INSIDE) {
		platform_say(start, CAUSE_SHM, room.wanted, fix);
	} else if (start->shm_owner == OWNER_HOST) {
		SAY("it is the host's /dev/shm, so remove the files that ended jobs have "
		    "leaked there (ls -l /dev/shm); or drop %s, and ",
		    start->launcher == LAUNCHER_POD       ? "hostIPC or the hostPath"
		    : start->launcher == LAUNCHER_COMPOSE ? "ipc: host or the volume"
		                                          : "--ipc=host or the volume");
		platform_say(start, CAUSE_SHM, room.wanted, fix);
	} else if (start->shm_lowered && room.memory) {
		/* A size that the pod asks for would keep shmrun from lowering it again. */
		platform_say(start, CAUSE_CGROUP_OOM, room.memory, fix);
		SAY(", which gives it a larger /dev/shm too; shmrun lowered that, since the "
		    "pod was OOM-killed again and again on more");
	} else if (room.shm) {
		say_room(facts, &room, fix);
		if (growable(facts, room.shm) > asked) {
			SAY("; or, for the next job in this container: ");
			say_grow(facts, growable(facts, room.shm), fix);
		}
	} else {
		say_no_room(facts, &room, fix);
	}
	if (start->launcher == LAUNCHER_UNKNOWN)
		SAY(". Under --ipc=host a size is ignored, so look for leaked files in the "
		    "host's /dev/shm, or drop that flag");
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
	uint64_t had = job_limit(facts, CAUSE_NOFILE), most = most_nofile(&facts->start);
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
	else if (has_flag && facts->running && start->nofile_hard > job_limit(facts, CAUSE_NOFILE))
		SAY("; or, in this container, run ulimit -Sn %s before the job",
		    count_show(MIN(count, start->nofile_hard)).text);
}

/* shmrun never raises this limit, since it guards the host. */
static void fix_pids(const struct job_facts *facts, uint64_t asked, char *fix)
{
	const struct job_start *start = &facts->start;
	uint64_t had = job_limit(facts, CAUSE_PIDS);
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
	if (!facts->refused_pids && facts->limit[CAUSE_PIDS] != UNLIMITED)
		SAY("; raise ulimit -u too, which gives the same error");
	SAY("; or start fewer workers and threads, as with OMP_NUM_THREADS=1");
}

static void say_map_count(const struct job_facts *facts, uint64_t asked, char *fix)
{
	uint64_t count = size_multiply(MAX(job_limit(facts, CAUSE_MAP_COUNT), 1), SHORT_FACTOR);

	SAY("on the host, run `sudo sysctl -w vm.max_map_count=%s`",
	    count_show(MIN(size_round_up(MAX(count, asked), MIB), INT32_MAX)).text);
}

static void fix_memory_limit(const struct job_facts *facts, char *fix)
{
	const struct room room = room_plan(facts, CAUSE_CGROUP_OOM, 0);

	if (facts->start.shm_lowered && job_limit(facts, CAUSE_SHM) > SHM_DEFAULT) {
		SAY("leave the pod as it is for now: shmrun has lowered its /dev/shm to %s, and halves "
		    "that again while killed runs fill it. If the kills go on at the engine's own size, "
		    "raise its memory limit",
		    size_show(job_limit(facts, CAUSE_SHM)).text);
		return;
	}
	if (room.shm && !room.memory) {
		say_room(facts, &room, fix);
		SAY(": it shows no sign of an ML job, and may fill whatever room it has "
		    "there, which counts against its memory limit");
		return;
	}
	if (room.shm)
		say_room(facts, &room, fix);
	else if (room.memory)
		say_memory(facts, room.memory, fix);
	else if (job_memory_limit(facts))
		SAY("move to a host with more RAM");
	else
		SAY("raise --memory (resources.limits.memory for a pod, --mem under Slurm), "
		    "which files in /dev/shm count against");
	SAY("; or use fewer workers");
}

static void fix_host_memory(const struct job_facts *facts, char *fix)
{
	if (*facts->host_holder)
		SAY("have the admin raise the memory limit of %s, or run less in it; the "
		    "job's own limit was not reached",
		    facts->host_holder);
	else
		SAY("%s", cause_specs[CAUSE_HOST_MEMORY].fix);
	if (facts->oom == OOM_BY_HOST && facts->start.launcher == LAUNCHER_POD)
		SAY(". The kernel kills a pod last if its resources.requests.memory equals its limit");
}

static void say_huge_pages(const struct job_start *start, char *fix)
{
	SAY(". Its /dev/shm has huge pages, in which a sparse file takes far more room, so also try %s",
	    start->launcher == LAUNCHER_POD
	            ? "the annotation `shmrun/huge-pages: \"off\"`, which is a pod's --huge-pages off"
	            : "shmrun's `--huge-pages off`");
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
		fix_host_memory(facts, fix);
		break;
	default:
		SAY("%s", cause_specs[cause].fix);
	}
	if (facts->start.has_huge_pages &&
	    (cause == CAUSE_SHM || cause == CAUSE_CGROUP_OOM || cause == CAUSE_HOST_MEMORY))
		say_huge_pages(&facts->start, fix);
}

/* A reader who cannot set a flag can still use the program's own switch, or shmrun exec. */
static void add_fix(const struct job_facts *facts, struct suspect *suspect)
{
	const struct program_switch *own = suspect->own_switch;
	enum launcher launcher = facts->start.launcher;
	bool is_shm = suspect->cause == CAUSE_SHM;
	bool is_by_path = (own && own->opens_shm_by_path) || strstr(suspect->evidence, "/dev/shm/");
	bool exec_helps = is_shm ? !(own && own->opens_shm_by_path) && !job_keeps_shm_full(facts)
	                         : suspect->cause == CAUSE_NOFILE;
	bool is_inside = is_shm && launcher == LAUNCHER_INSIDE;
	char *fix = suspect->fix;

	*fix = '\0';
	if (is_inside &&
	    (facts->start.spills ? is_by_path && !facts->start.spill_is_short : !exec_helps))
		SAY("shmrun exec cannot move files that a program opens in /dev/shm by path, so ask "
		    "whoever runs this container for a larger /dev/shm");
	else if (is_inside && facts->start.spills)
		SAY("start the job with `shmrun exec --spill-dir DIRECTORY -- COMMAND`, and name a "
		    "directory with more room, such as one on a disk");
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
	uint64_t size = size_multiply(job_limit(facts, CAUSE_SHM), SHORT_FACTOR);

	*fix = '\0';
	size = facts->start.launcher == LAUNCHER_INSIDE || job_keeps_shm_full(facts)
	               ? 0
	               : growable(facts, size_round_up(size, GIB));
	if (cause == CAUSE_SHM && size) {
		SAY("to enlarge it now: ");
		say_grow(facts, size, fix);
	} else if (cause == CAUSE_SHM || cause == CAUSE_PIDS) {
		char next[FIX_SIZE];

		remedy_for(facts, cause, 0, next);
		SAY("for the next run, %s", next);
	} else if (cause == CAUSE_NOFILE && higher_nofile(facts, 0)) {
		SAY("a later exec will need its own ulimit -Sn; to raise it now: sudo shmrun "
		    "grow%s %s --nofile %s",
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
