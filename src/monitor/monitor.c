#include "monitor/monitor.h"

#include <sys/param.h>

#include "monitor/container_facts.h"
#include "sys/clock.h"

/* In seconds. */
#define TRACEBACK_TIME 1.0 /* for a traceback to arrive whole */
#define RUNTIME_TIME 0.25  /* for the job to replace the runtime's process */
#define OUTLIVED_TIME 30.0 /* a job that runs for this long after a message has survived it */
#define SAVING_TIME 10.0   /* for which a step may save up its unused processor time */

const struct monitor_probes monitor_real_probes = { clock_now, clock_processor_time, usage_read,
	                                            usage_has_ended, cgroup_host_oom_kills };

static double now(const struct monitor *monitor)
{
	return monitor->setup->probes->now();
}

struct monitor monitor_new(const struct monitor_setup *setup, void *owner)
{
	return (struct monitor){ .setup = setup, .owner = owner, .usage = USAGE_NONE };
}

void monitor_free(struct monitor *monitor)
{
	usage_close(&monitor->usage);
	tail_close(&monitor->log_file);
	scan_free_at(&monitor->scan);
}

void monitor_count_host_kills(struct monitor *monitor)
{
	monitor->host_counts_kills =
		monitor->setup->probes->host_oom_kills(&monitor->host_oom_kills);
}

void monitor_attach(struct monitor *monitor, struct usage usage)
{
	monitor->usage = usage;
	monitor->facts.running = true;
	monitor->facts.end_unknown = monitor->ended_full = false;
	monitor->steps[METER_NOFILE].due = monitor->steps[METER_MAPS].due =
		now(monitor) + RUNTIME_TIME;
}

bool monitor_is_measuring(const struct monitor *monitor)
{
	return monitor->usage.pid && monitor->facts.running;
}

static void judge_soon(struct monitor *monitor)
{
	if (monitor->judge_at == 0)
		monitor->judge_at = now(monitor) + TRACEBACK_TIME;
}

static void note_sightings(struct monitor *monitor)
{
	size_t count;
	const struct sighting *all = scan_sightings(monitor->scan, &count);
	uint64_t lines = 0;

	while (count--)
		lines += all[count].last_line;
	if (lines != monitor->sighted_lines)
		monitor->sighted_at = monitor->text_at;
	monitor->sighted_lines = lines;
}

void monitor_feed(struct monitor *monitor, const char *text, size_t length)
{
	if (!monitor->scan)
		monitor->scan = scan_new();
	scan_feed(monitor->scan, text, length);
	monitor->text_at = now(monitor);
	note_sightings(monitor);
	judge_soon(monitor);
}

static void read_log_file(struct monitor *monitor)
{
	char text[64 << 10];

	for (size_t got = sizeof(text); monitor->log_file.path && got == sizeof(text);)
		if ((got = tail_read(&monitor->log_file, text, sizeof(text))))
			monitor_feed(monitor, text, got);
}

static void read_meter(struct monitor *monitor, enum meter meter)
{
	const struct monitor_probes *probes = monitor->setup->probes;
	struct usage *usage = &monitor->usage;
	uint64_t host_kills = monitor->host_oom_kills;
	uint64_t kills = usage->oom_kills;
	bool was_refused = monitor->facts.refused_pids;

	/* Read first, so that a kill between the two readings is in at least one of them. */
	if (meter == METER_MEMORY && monitor->host_counts_kills)
		probes->host_oom_kills(&host_kills);
	probes->read(usage, meter);
	container_facts_update(&monitor->facts, &(struct fact_sources){ .usage = usage });
	if (usage->oom_kills > kills)
		container_facts_trace_kill(&monitor->facts, &usage->cgroup);
	if (meter == METER_MEMORY && usage->of[meter].known && usage->cgroup.is_own) {
		monitor->host_oom_kills = host_kills;
		monitor->shmem_peak = MAX(monitor->shmem_peak, usage->shmem);
	}
	if (usage->oom_kills > kills || monitor->facts.refused_pids != was_refused)
		judge_soon(monitor);
}

static void check_meter(struct monitor *monitor, enum meter meter)
{
	const struct monitor_setup *setup = monitor->setup;
	const struct gauge *gauge = &monitor->usage.of[meter];
	struct finding finding = { FINDING_NEAR, meter, gauge,
		                   .to = { now(monitor), gauge->used } };

	if (!gauge->known || !gauge->limit || gauge->limit == UNLIMITED)
		return;
	if (!monitor->meters[meter].told_near && gauge_is_near(gauge)) {
		monitor->meters[meter].told_near = true;
		setup->tell(monitor, &finding);
	}

	uint64_t least =
		setup->climb[meter] + size_percent(gauge->limit, setup->climb_percent[meter]);

	if (least && !monitor->meters[meter].told_climb &&
	    trend_add(&monitor->meters[meter].trend, finding.to, least, &finding.from)) {
		monitor->meters[meter].told_climb = true;
		finding.kind = FINDING_CLIMB;
		setup->tell(monitor, &finding);
	}
}

static double interval_of(const struct monitor_setup *setup, size_t step)
{
	return setup->interval[step == METER_PIDS ? METER_MEMORY : step];
}

static void do_step(struct monitor *monitor, unsigned index)
{
	const struct monitor_setup *setup = monitor->setup;
	struct poll_step *step = &monitor->steps[index];
	double before = setup->probes->processor_time();

	if (index == POLL_LOG)
		read_log_file(monitor);
	else
		read_meter(monitor, index);
	step->cost = setup->probes->processor_time() - before;
	step->paid_at = MAX(step->paid_at, now(monitor) - SAVING_TIME) + step->cost / setup->share;
	step->due = MAX(now(monitor) + interval_of(setup, index), step->paid_at);
	if (index != POLL_LOG)
		check_meter(monitor, index);
}

static void notice_end(struct monitor *monitor)
{
	struct usage *usage = &monitor->usage;
	const struct gauge *shm = &usage->of[METER_SHM];

	if (!monitor_is_measuring(monitor) || !monitor->setup->probes->has_ended(usage))
		return;
	read_meter(monitor, METER_SHM);
	read_meter(monitor, METER_MEMORY);
	read_meter(monitor, METER_PIDS);
	usage_close(usage);
	monitor->ended_full = shm->known && shm->used == shm->limit && !usage->shm_is_hosts;
	monitor->facts.running = false;
	monitor->facts.end_unknown = true;
	for (unsigned i = 0; i < POLL_STEP_COUNT; i++)
		monitor->steps[i] = (struct poll_step){ 0 };
	monitor->judge_at = now(monitor) + TRACEBACK_TIME;
}

/* A last line with no newline counts only once the log is complete for now. */
static struct verdict weigh(struct monitor *monitor, bool is_complete)
{
	struct verdict verdict = { 0 };

	if (monitor->scan) {
		verdict = is_complete ? verdict_from_log(monitor->scan)
		                      : verdict_so_far(monitor->scan);
		note_sightings(monitor);
	}
	verdict_weigh_facts(&verdict, &monitor->facts);
	return verdict;
}

/* Whether only the log speaks of a limit, in a container whose other limits are measured. */
static bool is_hearsay(const struct job_facts *facts, const struct suspect *suspect)
{
	return facts->running && facts->measured[CAUSE_NOFILE] && suspect->line &&
	       !facts->measured[suspect->cause];
}

static void judge(struct monitor *monitor)
{
	const struct monitor_setup *setup = monitor->setup;
	double silence = now(monitor) - monitor->text_at;
	struct verdict verdict = weigh(monitor, silence >= TRACEBACK_TIME);
	const struct suspect *first = &verdict.suspects[0];
	/* SIGBUS ends a job with no message, and its exit status may be out of sight. */
	bool has_failed = verdict_is_failure(&verdict) ||
	                  (monitor->ended_full && verdict.count && first->cause == CAUSE_SHM);
	bool is_in_doubt =
		setup->patience > 0 && monitor->facts.running &&
		(!has_failed || is_hearsay(&monitor->facts, first) ||
	         (first->line && first->confidence < CONFIDENCE_HIGH && silence < setup->patience));
	bool is_outlived = monitor->sighted_lines && monitor->facts.running &&
	                   now(monitor) - monitor->sighted_at >= OUTLIVED_TIME;
	/* The next reading may bear out a message that the last one overruled. */
	bool may_change = monitor->sighted_lines && monitor->facts.running && !is_outlived;

	monitor->judge_at =
		may_change || silence < TRACEBACK_TIME ? now(monitor) + TRACEBACK_TIME : 0;
	if (has_failed && !is_in_doubt && first->confidence > monitor->told[first->cause]) {
		setup->tell(monitor, &(struct finding){ FINDING_VERDICT, .verdict = &verdict,
		                                        .is_repeat = monitor->told[first->cause] });
		monitor->told[first->cause] = first->confidence;
	}
	if (setup->patience > 0 && (is_outlived || (has_failed && !is_in_doubt))) {
		scan_free_at(&monitor->scan);
		monitor->sighted_lines = 0;
	}
}

void monitor_poll(struct monitor *monitor)
{
	notice_end(monitor);
	for (unsigned i = 0; i < POLL_STEP_COUNT; i++)
		if (now(monitor) >= monitor->steps[i].due &&
		    (i == POLL_LOG ? !!monitor->log_file.path : monitor_is_measuring(monitor)))
			do_step(monitor, i);
	if (monitor->judge_at > 0 && now(monitor) >= monitor->judge_at)
		judge(monitor);
}

struct verdict monitor_conclude(struct monitor *monitor, int exit_status)
{
	struct job_facts *facts = &monitor->facts;
	uint64_t kills;

	notice_end(monitor);
	read_log_file(monitor);
	if (!facts->running) {
		facts->exit_status = MAX(exit_status, 0);
		facts->end_unknown = exit_status < 0;
	}
	/*
	 * The job's cgroup is deleted as it ends, with its count of OOM kills. So a kill in its
	 * last moment shows only in the host's count.
	 */
	if (monitor->usage.pid && !facts->running && facts->oom < OOM_KILLED &&
	    monitor->host_counts_kills && monitor->setup->probes->host_oom_kills(&kills)) {
		if (kills == monitor->host_oom_kills)
			facts->oom = OOM_NONE;
		else if (exit_status > 0 && facts->measured[CAUSE_CGROUP_OOM] &&
		         monitor->usage.cgroup.is_own)
			facts->oom = OOM_KILLED;
		if (facts->oom == OOM_KILLED)
			container_facts_trace_kill(facts, &monitor->usage.cgroup);
	}
	return weigh(monitor, true);
}

double monitor_fair_share(struct monitor *const *monitors, size_t count, double budget)
{
	double share = 0;

	/* Each pass gives the steps that want more than the share all that the others leave. */
	for (size_t before = SIZE_MAX;;) {
		double left = budget;
		size_t held = 0;

		for (size_t i = 0; i < count * POLL_STEP_COUNT; i++) {
			const struct monitor *monitor = monitors[i / POLL_STEP_COUNT];
			double wanted = monitor->steps[i % POLL_STEP_COUNT].cost /
			                interval_of(monitor->setup, i % POLL_STEP_COUNT);

			held += wanted > share;
			left -= wanted > share ? 0 : wanted;
		}
		if (!held || held >= before)
			return held ? share : MAX(share, left);
		share = left / (double)held;
		before = held;
	}
}
