#include "diagnose/room.h"

#include <sys/param.h>

#include "core/share.h"

/* A size is a ceiling, not a reservation, so it can be generous. */
#define SHM_LEAST (8 * GIB)

enum {
	ASKED_PERCENT = 125,
	RAM_PERCENT = 90,  /* the most that one job is advised to take */
	UNUSED_PERCENT = 5 /* of the memory limit: so little in /dev/shm caused no kill */
};

/* What the planner would grant this job under another memory limit, in whole MiB. */
static uint64_t cap_under(const struct job_facts *facts, uint64_t memory)
{
	const struct job_start *start = &facts->start;
	struct request request = { .memory_limit = memory,
		                   .host.memory = job_limit(facts, CAUSE_HOST_MEMORY) };
	struct settings settings = {
		.of = { [SETTING_MEMORY_SHARE] = SETTING_AUTO, [SETTING_SHM_MAX] = UNLIMITED }
	};
	uint64_t limit = job_memory_limit(facts);
	struct shm_plan shm;

	/* Outside a pod, a size that the user states is kept, whatever the policy says. */
	if (start->launcher != LAUNCHER_POD)
		settings.of[SETTING_MEMORY_SHARE] = RAM_PERCENT;
	else if (start->cap && start->cap_kind == CAP_OF_LIMIT && limit)
		settings.of[SETTING_MEMORY_SHARE] =
			MAX((start->cap + PAGE_LARGEST) * 100 / limit, 1);
	else if (start->cap && start->shm_owner == OWNER_ENGINE)
		settings.of[SETTING_SHM_MAX] = start->cap;
	plan_shm_cap(&shm, &request, &settings);
	return shm.cap / MIB * MIB;
}

/* Returns 0 unless the host has room for a higher limit than the job had. */
static uint64_t higher_memory(const struct job_facts *facts, uint64_t wanted)
{
	uint64_t ram = job_limit(facts, CAUSE_HOST_MEMORY), memory = size_round_up(wanted, GIB);
	uint64_t most = size_percent(ram, RAM_PERCENT), unit = most < 8 * GIB ? MIB : GIB;

	if (ram)
		memory = MIN(memory, most / unit * unit);
	return memory > job_memory_limit(facts) ? memory : 0;
}

/* Whether what the job kept in /dev/shm may be why it was killed. */
static bool shm_took_memory(const struct job_facts *facts)
{
	const struct job_start *start = &facts->start;
	uint64_t peak = facts->peak[CAUSE_SHM];

	if (start->shm_owner == OWNER_HOST || start->launcher == LAUNCHER_INSIDE)
		return false;
	if (peak > size_percent(job_memory_limit(facts), UNUSED_PERCENT))
		return true;
	/* A loader can fill it between two readings, but then its semaphores show there. */
	if (facts->measured[CAUSE_SHM] && !peak)
		return false;
	return start->is_no_job ? start->shm_enlarged
	                        : start->need || job_limit(facts, CAUSE_SHM) > SHM_DEFAULT;
}

struct room room_plan(const struct job_facts *facts, enum cause cause, uint64_t asked)
{
	const struct job_start *start = &facts->start;
	uint64_t had = job_limit(facts, CAUSE_SHM), limit = job_memory_limit(facts);
	uint64_t least = cause == CAUSE_CGROUP_OOM ? size_multiply(limit, SHORT_FACTOR) : 0;
	struct room room = { .memory = least ? higher_memory(facts, least) : 0 };

	if (cause == CAUSE_CGROUP_OOM && (!room.memory || !shm_took_memory(facts)))
		return room;
	/* A cache fills whatever it is given. The planner has lowered a wedged pod's itself. */
	if (cause == CAUSE_CGROUP_OOM && (start->is_no_job || start->shm_lowered))
		return start->is_no_job && had > SHM_DEFAULT ? (struct room){ .shm = SHM_DEFAULT }
		                                             : room;

	uint64_t size = size_multiply(limit ? MIN(had, limit) : had, SHORT_FACTOR);

	size = MAX(size, size_percent(MAX(asked, start->need), ASKED_PERCENT));
	room.wanted = size_round_up(MAX(size, SHM_LEAST), GIB);
	size = MIN(room.wanted,
	           cap_under(facts, limit ? MAX(higher_memory(facts, GIB * GIB), limit) : 0));
	/* The old limit held the job's heap, so that much must be left beside a full /dev/shm. */
	if (limit && size > limit / 2)
		room.memory = higher_memory(facts, MAX(least, size_add(limit, size)));
	for (uint64_t more = room.memory; more && cap_under(facts, more) < size;) {
		more = higher_memory(facts, size_add(room.memory, room.memory / 4));
		more = more > room.memory ? more : 0;
		room.memory = MAX(room.memory, more);
	}
	size = MIN(size, cap_under(facts, MAX(room.memory, limit)));
	room.shm = size > had && size >= asked ? size : 0;
	return room;
}
