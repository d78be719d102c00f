#include "diagnose/job_facts.h"

#include <signal.h>
#include <sys/param.h>

#include "core/request.h"
#include "util/text.h"

enum {
	/* Samples miss the very peak, and a failed allocation is not counted in it. */
	REACHED_PERCENT = 90,
	WELL_WITHIN_PERCENT = 50,
	SIGNAL_STATUS = 128
};

#define BATCH_MOST (4 * GIB)

static const struct measure {
	const char *limit; /* or NULL if there is none to know */
	struct size_text (*show)(uint64_t amount);
} measures[CAUSE_COUNT] = {
	[CAUSE_SHM] = { "/dev/shm", size_show },
	[CAUSE_NOFILE] = { "the soft nofile", count_show },
	[CAUSE_MAP_COUNT] = { "vm.max_map_count", count_show },
	[CAUSE_MEMLOCK] = { "memlock", size_show },
	[CAUSE_CGROUP_OOM] = { "the memory limit", size_show },
	[CAUSE_HOST_MEMORY] = { "the host's RAM", size_show },
	[CAUSE_PIDS] = { "the limit on pids", count_show },
};

uint64_t job_limit(const struct job_facts *facts, enum cause cause)
{
	return facts->limit[cause] == UNLIMITED ? 0 : facts->limit[cause];
}

uint64_t job_memory_limit(const struct job_facts *facts)
{
	uint64_t ram = job_limit(facts, CAUSE_HOST_MEMORY);
	uint64_t limit = job_limit(facts, CAUSE_CGROUP_OOM);

	return !ram || limit < ram ? limit : 0;
}

bool job_keeps_shm_full(const struct job_facts *facts)
{
	return facts->running && job_memory_limit(facts) &&
	       (facts->start.is_no_job || facts->start.shm_lowered);
}

static bool may_be_at_memory_limit(const struct job_facts *facts)
{
	return job_memory_limit(facts) && facts->oom != OOM_BY_HOST;
}

static bool is_reached(const struct job_facts *facts, enum cause cause)
{
	return job_limit(facts, cause) && facts->peak[cause] &&
	       facts->peak[cause] >= size_percent(facts->limit[cause], REACHED_PERCENT);
}

static bool is_well_within(const struct job_facts *facts, const struct suspect *suspect)
{
	enum cause cause = suspect->cause;
	bool is_memory = cause == CAUSE_HOST_MEMORY || cause == CAUSE_CGROUP_OOM;
	enum cause meter = is_memory ? CAUSE_CGROUP_OOM : cause;
	uint64_t limit = facts->limit[meter], peak = facts->peak[meter];

	if (!facts->measured[meter] || peak > size_percent(limit, WELL_WITHIN_PERCENT))
		return false;
	/* One batch can fail on a /dev/shm that holds nothing but its loader's semaphores. */
	if (cause == CAUSE_SHM)
		return !peak || limit - peak > MAX(BATCH_MOST, suspect->amount);
	return is_memory ? facts->oom < OOM_KILLED : cause != CAUSE_PIDS || !facts->refused_pids;
}

/* A log can quote other programs, so for a job that runs on, its measurements count for more. */
static void overrule_text(const struct job_facts *facts, struct suspect *suspect)
{
	if (!facts->running || !suspect->line || !is_well_within(facts, suspect))
		return;
	suspect->why = "the container runs well within this limit, so the message is about "
		       "another program, or a process that has ended";
	suspect->confidence = MIN(suspect->confidence, CONFIDENCE_LOW);
}

static void allow_for_cache(const struct job_facts *facts, struct suspect *shm)
{
	if (!shm || !job_keeps_shm_full(facts))
		return;
	shm->why = "a cache or a database carries on with a full /dev/shm";
	shm->confidence = MIN(shm->confidence, CONFIDENCE_LOW);
}

static void cap(struct verdict *verdict, enum cause cause, enum confidence most)
{
	struct suspect *suspect = verdict_find(verdict, cause);

	if (suspect && suspect->confidence < CONFIDENCE_HIGH)
		suspect->confidence = MIN(suspect->confidence, most);
}

static void offer_status(struct verdict *verdict, int status, enum cause cause,
                         enum confidence confidence)
{
	bool killed = status == SIGNAL_STATUS + SIGKILL;
	struct suspect suspect = {
		.cause = cause,
		.confidence = confidence,
		.traits = TRAIT_VAGUE | TRAIT_AFTERMATH | (killed ? TRAIT_KILL : 0),
		.place = CANDIDATES_MOST, /* behind a message that says as much */
		.why = killed ? "SIGKILL comes from the OOM killer, or from a request to stop"
		              : "SIGBUS means that a mapped file could not supply a page",
	};

	TEXT_SET(suspect.evidence, "exit status %d", status);
	verdict_offer(verdict, &suspect);
}

static bool is_kill_explained(const struct verdict *verdict)
{
	for (size_t i = 0; i < verdict->lookalike_count; i++)
		if (verdict->lookalikes[i].signature->traits & TRAIT_KILL)
			return true;
	return false;
}

static void weigh_exit_status(const struct job_facts *facts, struct verdict *verdict)
{
	int status = facts->exit_status;

	if (verdict->count && verdict->suspects[0].confidence == CONFIDENCE_HIGH)
		return;
	if (status == SIGNAL_STATUS + SIGBUS) {
		offer_status(verdict, status, CAUSE_SHM, CONFIDENCE_MEDIUM);
		offer_status(verdict, status, CAUSE_DISK, CONFIDENCE_LOW);
	} else if (status == SIGNAL_STATUS + SIGKILL && facts->oom == OOM_UNKNOWN &&
	           !is_kill_explained(verdict)) {
		/* No engine flags every OOM kill. */
		if (may_be_at_memory_limit(facts))
			offer_status(verdict, status, CAUSE_CGROUP_OOM, CONFIDENCE_MEDIUM);
		offer_status(verdict, status, CAUSE_HOST_MEMORY, CONFIDENCE_LOW);
	}
}

static void weigh_oom(const struct job_facts *facts, struct verdict *verdict)
{
	bool limited = may_be_at_memory_limit(facts), is_read = facts->oom > OOM_KILLED;
	struct suspect kill = {
		.cause = limited || facts->oom == OOM_AT_LIMIT ? CAUSE_CGROUP_OOM
		                                               : CAUSE_HOST_MEMORY,
		.confidence = is_read ? CONFIDENCE_HIGH : CONFIDENCE_MEDIUM,
		.traits = TRAIT_COUNTED,
		.place = -2,
		.evidence = "the kernel's OOM killer ended a process in the container",
		.why = facts->oom == OOM_AT_LIMIT
		               ? "it reached its own memory limit, which /dev/shm counts against"
		       : limited
		               ? "it has a memory limit, but only the kernel's log says whether it reached that"
		               : "it reached no memory limit of its own",
	};

	for (size_t i = 0; i < verdict->count; i++) {
		struct suspect *suspect = &verdict->suspects[i];

		if ((suspect->traits & TRAIT_KILL) && facts->oom >= OOM_NONE)
			suspect->confidence = CONFIDENCE_NONE;
	}
	if (facts->oom >= OOM_KILLED)
		verdict_offer(verdict, &kill);
	if (facts->oom == OOM_KILLED && limited) {
		kill.cause = CAUSE_HOST_MEMORY;
		kill.confidence = CONFIDENCE_LOW;
		verdict_offer(verdict, &kill);
	} else if (limited && verdict_find(verdict, CAUSE_CGROUP_OOM) &&
	           (verdict_find(verdict, CAUSE_CGROUP_OOM)->traits & TRAIT_KILL)) {
		cap(verdict, CAUSE_HOST_MEMORY, CONFIDENCE_LOW);
	}
}

static void weigh_pids(const struct job_facts *facts, struct verdict *verdict)
{
	struct suspect *known = verdict_find(verdict, CAUSE_PIDS);
	struct suspect refusal = {
		.cause = CAUSE_PIDS,
		.confidence = CONFIDENCE_HIGH,
		.traits = TRAIT_VAGUE,
		.evidence = "the kernel refused the container a process or a thread",
		.why = "its cgroup had as many of them as its limit on pids allows",
	};

	if (facts->refused_pids && known)
		known->confidence = CONFIDENCE_HIGH;
	else if (facts->refused_pids)
		verdict_offer(verdict, &refusal);
	else if (facts->limit[CAUSE_PIDS] == UNLIMITED)
		cap(verdict, CAUSE_PIDS, CONFIDENCE_LOW);
}

static void weigh_peak(const struct job_facts *facts, struct verdict *verdict, enum cause cause)
{
	struct suspect *known = verdict_find(verdict, cause);
	struct suspect full = { .cause = cause,
		                .confidence = CONFIDENCE_MEDIUM,
		                .traits = TRAIT_VAGUE,
		                .why = "an exhausted limit may only hang a job, or fail it with "
		                       "another message" };

	if (known && known->confidence >= CONFIDENCE_MEDIUM && !(known->traits & TRAIT_WARNING)) {
		known->confidence = CONFIDENCE_HIGH;
	} else if (facts->running || facts->exit_status || facts->end_unknown) {
		TEXT_SET(full.evidence, "%s in use, of %s",
		         measures[cause].show(facts->peak[cause]).text,
		         measures[cause].show(facts->limit[cause]).text);
		verdict_offer(verdict, &full);
	}
}

static void weigh_limits(const struct job_facts *facts, struct verdict *verdict)
{
	struct suspect *shm = verdict_find(verdict, CAUSE_SHM);
	struct suspect *maps = verdict_find(verdict, CAUSE_MAP_COUNT);

	if (shm && shm_size_is_default(facts->limit[CAUSE_SHM]))
		shm->place = -1;
	/* Short of strict accounting, only the map count refuses a mapping of a shared file. */
	if (maps && (maps->traits & TRAIT_SHARED_MAPPING) && facts->overcommits)
		maps->confidence = CONFIDENCE_HIGH;
	if (facts->limit[CAUSE_MEMLOCK] == UNLIMITED)
		cap(verdict, CAUSE_MEMLOCK, CONFIDENCE_NONE);
	if (facts->limit[CAUSE_CGROUP_OOM] && !may_be_at_memory_limit(facts))
		cap(verdict, CAUSE_CGROUP_OOM, CONFIDENCE_NONE);
}

/* Once one cause is certain, the other readings of its line are wrong. */
static void drop_rivals(struct verdict *verdict)
{
	const struct suspect *first = &verdict->suspects[0];

	for (size_t i = 1; i < verdict->count && first->confidence == CONFIDENCE_HIGH; i++) {
		struct suspect *other = &verdict->suspects[i];

		if (other->why == first->why || (other->traits & TRAIT_AFTERMATH))
			other->confidence = CONFIDENCE_NONE;
	}
}

static void describe_limit(const struct job_facts *facts, struct suspect *suspect)
{
	const struct measure *measure = &measures[suspect->cause];
	uint64_t limit = facts->limit[suspect->cause], peak = facts->peak[suspect->cause];

	if (!measure->limit || !limit)
		return;
	TEXT_SET(suspect->fact, "%s is %s", measure->limit, measure->show(limit).text);
	if (suspect->cause == CAUSE_HOST_MEMORY && *facts->host_holder)
		TEXT_SET(suspect->fact, "the jobs in %s share %s", facts->host_holder,
		         size_show(limit).text);
	if (suspect->cause == CAUSE_HOST_MEMORY && *facts->largest_job)
		TEXT_APPEND(suspect->fact, "; %s", facts->largest_job);
	/* Memory can run out between two samples, so beside a kill its peak would mislead. */
	if (peak && suspect->cause != CAUSE_CGROUP_OOM)
		TEXT_APPEND(suspect->fact, "; %s was seen in use", measure->show(peak).text);
	if (suspect->confidence == CONFIDENCE_HIGH && suspect->cause != CAUSE_CGROUP_OOM &&
	    is_reached(facts, suspect->cause))
		TEXT_APPEND(suspect->fact, ", which settles it");
}

void verdict_weigh_facts(struct verdict *verdict, const struct job_facts *facts)
{
	static const enum cause sampled[] = { CAUSE_SHM, CAUSE_NOFILE, CAUSE_MAP_COUNT,
		                              CAUSE_PIDS };

	weigh_exit_status(facts, verdict);
	weigh_oom(facts, verdict);
	weigh_pids(facts, verdict);
	weigh_limits(facts, verdict);
	for (size_t i = 0; i < ARRAY_SIZE(sampled); i++)
		if (is_reached(facts, sampled[i]))
			weigh_peak(facts, verdict, sampled[i]);
	for (size_t i = 0; i < verdict->count; i++)
		overrule_text(facts, &verdict->suspects[i]);
	verdict_rank(verdict);
	drop_rivals(verdict);
	allow_for_cache(facts, verdict_find(verdict, CAUSE_SHM));
	verdict_rank(verdict);
	for (size_t i = 0; i < verdict->count; i++)
		describe_limit(facts, &verdict->suspects[i]);
	verdict->next =
		"if this process lost a peer, see that peer's log and exit status; otherwise look for the program's own first error";
	remedy_add_fixes(facts, verdict);
}

void verdict_note_unseen(struct verdict *verdict, const struct job_facts *facts)
{
	bool is_small = !verdict->count && shm_size_is_default(facts->limit[CAUSE_SHM]);
	struct suspect small = {
		.cause = CAUSE_SHM,
		.confidence = CONFIDENCE_LOW,
		.evidence = "/dev/shm has the engine's default size",
		.why = "that is suspect if a job failed under exec, as one batch can fill it",
		.check = "pipe that job's output into `shmrun explain`"
	};

	if (!verdict->count || verdict->suspects[0].confidence != CONFIDENCE_HIGH)
		TEXT_SET(verdict->unseen,
		         "the output of anything run through exec, which is in no log");
	if (is_small && facts->running) {
		describe_limit(facts, &small);
		verdict_offer(verdict, &small);
		remedy_add_fixes(facts, verdict);
	} else if (is_small) {
		TEXT_APPEND(verdict->unseen, " (if such a job failed, a /dev/shm of %s is suspect)",
		            size_show(facts->limit[CAUSE_SHM]).text);
	}
	if (facts->start.launcher == LAUNCHER_POD)
		TEXT_APPEND(verdict->unseen,
		            "%show a pod's container ended%s; see kubectl describe pod",
		            *verdict->unseen ? "; " : "",
		            facts->limit[CAUSE_SHM] ? "" : ", and its limits");
}
