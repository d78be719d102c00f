#include "core/pod.h"

#include <sys/param.h>

#include "core/estimate.h"
#include "util/text.h"

void pod_observe_size(struct pod *pod, uint64_t size, bool is_enlarged)
{
	if (pod->size == size)
		return;
	/* The record did not set this size, so it cannot know who relies on it. */
	pod->floor = is_enlarged ? size : 0;
	pod->base = !is_enlarged ? size : pod->base ? pod->base : SHM_DEFAULT;
	pod->ceiling = 0;
	pod->size = size;
}

static struct pod_member *add_member(struct pod *pod, const char *name)
{
	size_t at = pod->count;

	if (pod->count < POD_MEMBERS_MOST) {
		for (size_t i = 0; i < at; i++)
			if (pod->members[i].has_ended && !pod->members[i].successor)
				pod->members[i].successor = at;
		pod->count++;
	} else {
		for (at = 0; at < pod->count - 1 && !pod->members[at].has_ended;)
			at++;
		if (!pod->members[at].has_ended)
			pod->floor = MAX(pod->floor, pod->size);
	}
	pod->members[at] = (struct pod_member){ 0 };
	TEXT_SET(pod->members[at].claim.name, "%s", name);
	return &pod->members[at];
}

static struct pod_member *find_member(struct pod *pod, const char *name)
{
	for (size_t i = 0; i < pod->count; i++)
		if (text_equal(pod->members[i].claim.name, name))
			return &pod->members[i];
	return NULL;
}

static void drop_claim(struct pod_member *member)
{
	member->claim.rank = 0;
	member->claim.size = 0;
}

static void change_limit(struct pod *pod, struct pod_member *member, uint64_t limit)
{
	uint64_t former = member->run.memory_limit;

	if (limit && (!former || limit < former)) {
		pod->floor = 0;
		drop_claim(member);
	}
	pod->ceiling = 0;
	member->oom_streak = 0;
	member->run.memory_limit = limit;
}

/* The plugin sees a run as it is created and as it starts, and a hook may see it in between. */
static bool is_same_run(const struct pod_run *known, const struct pod_run *seen)
{
	return text_equal(known->id.text, seen->id.text) &&
	       (!known->pid || !seen->pid || known->birth == seen->birth);
}

struct pod_arrival pod_arrive(struct pod *pod, const struct pod_sighting *seen)
{
	const struct pod_run *run = &seen->run;
	struct pod_member *member = find_member(pod, seen->name);
	struct pod_arrival arrival = { .is_first = !member };

	member = arrival.member = member ? member : add_member(pod, seen->name);
	if (!arrival.is_first && run->memory_limit != member->run.memory_limit)
		change_limit(pod, member, run->memory_limit);
	if (is_same_run(&member->run, run)) {
		/* A claim from before it had a process was made without a look at its image. */
		if (run->pid && !member->run.pid) {
			member->run.pid = run->pid;
			member->run.birth = run->birth;
			if (seen->is_starting)
				drop_claim(member);
		}
		return arrival;
	}
	arrival.is_restart = seen->is_starting && !arrival.is_first;
	if (arrival.is_restart && seen->was_full && run->oom_kills > member->run.oom_kills)
		member->oom_streak++;
	else
		member->oom_streak = 0;
	arrival.is_oom_loop = member->oom_streak >= 2 &&
	                      run->started - member->run.started <= POD_QUICK_RESTART_SECONDS;
	drop_claim(member);
	member->run = *run;
	member->has_ended = false;
	member->successor = 0;
	member->runs++;
	return arrival;
}

void pod_settle(struct pod *pod, struct pod_member *member, const struct claim *claim,
                uint64_t size)
{
	struct claim named = *claim;

	TEXT_SET(named.name, "%s", member->claim.name);
	member->claim = *claim_stronger(&named, &member->claim);
	pod->size = size;
}

void pod_step_back(struct pod *pod, uint64_t page)
{
	pod->floor = 0;
	pod->ceiling = MAX(pod->size / 2 / page * page, pod->base);
}

struct pod_state pod_state_of(const struct pod *pod, uint64_t used)
{
	struct pod_state state = { pod->base, used, pod->floor, pod->ceiling, { 0 } };

	for (size_t i = 0; i < pod->count; i++)
		if (!pod->members[i].has_ended)
			state.standing = *claim_stronger(&state.standing, &pod->members[i].claim);
	return state;
}

bool pod_has_company(const struct pod *pod, const struct pod_member *member)
{
	for (const struct pod_member *other = pod->members; other < pod->members + pod->count;
	     other++)
		if (other != member && other->run.pid && !other->has_ended)
			return true;
	return pod->floor;
}

/* No engine says which are init containers. One is any that ended before another first started. */
const struct pod_member *pod_staging_witness(const struct pod *pod, const struct pod_member *member,
                                             bool is_oom_loop)
{
	const struct pod_member *witness = member;

	for (const struct pod_member *other = pod->members; other < pod->members + pod->count;
	     other++) {
		if (other == member || !other->has_ended)
			continue;
		if (!other->successor && other->runs == 1 && !is_oom_loop)
			return NULL;
		witness = MAX(witness, &pod->members[other->successor]);
	}
	return witness;
}
