/* Turns one container's readings and log text into findings, within a budget of processor time. */
#pragma once

#include "diagnose/job_facts.h"
#include "monitor/finding.h"
#include "sys/tail.h"

/* A poll reads each meter, and then the log's file. */
enum {
	POLL_LOG = METER_COUNT,
	POLL_STEP_COUNT
};

struct monitor;

/* The clocks and the readings. */
struct monitor_probes {
	double (*now)(void);
	double (*processor_time)(void);
	void (*read)(struct usage *usage, enum meter meter);
	bool (*has_ended)(const struct usage *usage);
	bool (*host_oom_kills)(uint64_t *count);
};

extern const struct monitor_probes monitor_real_probes;

struct monitor_setup {
	const struct monitor_probes *probes;
	void (*tell)(struct monitor *monitor, const struct finding *finding);
	double interval[POLL_STEP_COUNT]; /* in seconds, at the least; pids go by the memory's */
	double share; /* of a core that one step may take: a costly one is done less often */

	/* The least rise that counts as a climb is the sum of these two. Both 0 for none. */
	uint64_t climb[METER_COUNT], climb_percent[METER_COUNT];

	/*
	 * In seconds. With 0, a verdict is told at once and the whole log counts. Otherwise a
	 * doubtful verdict waits until the job has ended or has been silent for this long, one
	 * that nothing can measure waits for the end, and old messages are forgotten.
	 */
	double patience;
};

struct monitor {
	const struct monitor_setup *setup;
	void *owner;
	struct job_facts facts; /* the limits, and the peaks so far */
	struct usage usage;     /* its pid stays 0 until it is attached */
	struct tail log_file;   /* for the owner to open, unless it calls monitor_feed */

	struct poll_step {
		double due, cost;
		double paid_at; /* before which it must not run, to stay within its share */
	} steps[POLL_STEP_COUNT];
	struct {
		bool told_near, told_climb;
		struct trend trend;
	} meters[METER_COUNT];
	uint64_t shmem_peak;
	bool ended_full; /* its /dev/shm had no room left then */

	/* The host's count, when the container's own could last be read. */
	uint64_t host_oom_kills;
	bool host_counts_kills;

	struct scan *scan;
	uint64_t sighted_lines;               /* changes whenever the scan sights a message */
	double text_at, sighted_at, judge_at; /* judge_at is 0 if nothing is new */
	enum confidence told[CAUSE_COUNT];
};

struct monitor monitor_new(const struct monitor_setup *setup, void *owner);
void monitor_free(struct monitor *monitor);

/* For monitor_conclude to know of an OOM kill in the job's last moment. Call before it starts. */
void monitor_count_host_kills(struct monitor *monitor);

/* Measures the container through this usage, which it takes, until that process ends. */
void monitor_attach(struct monitor *monitor, struct usage usage);
bool monitor_is_measuring(const struct monitor *monitor);

void monitor_feed(struct monitor *monitor, const char *text, size_t length);

/* Does the steps that are due, and tells what it finds. */
void monitor_poll(struct monitor *monitor);

/* Completes the facts, and judges the whole log. exit_status is -1 if it is unknown. */
struct verdict monitor_conclude(struct monitor *monitor, int exit_status);

/*
 * Divides budget, a fraction of a core, among the monitors' steps. Returns the most that one step
 * may take: cheaper steps run as often as they like, and costlier ones are slowed down to that.
 */
double monitor_fair_share(struct monitor *const *monitors, size_t count, double budget);
