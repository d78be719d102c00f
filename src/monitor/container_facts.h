/* Gathers the facts that settle a verdict. The kernel outranks the log, and the log the engine. */
#pragma once

#include "core/plan.h"
#include "diagnose/job_facts.h"
#include "engine/engine.h"
#include "sys/kernel_log.h"
#include "sys/usage.h"
#include "util/json.h"

extern const enum cause meter_causes[METER_COUNT];

/* Each may be left out. */
struct fact_sources {
	const struct usage *usage;
	const struct json *decisions; /* an entry of the log, and any that follow it in its list */
	const struct json *inspected; /* an entry of the engine's `inspect` */
	const struct plan *plan;      /* that the wrapper has just started it with */
	const struct plan *replanned; /* what shmrun would allow it now */
	const struct kernel_record *kernel;
	const struct policy *policy; /* under which a remedy's grow is to run */
	const struct engine *engine;
	bool ran_here; /* it ran on this host, whose limits therefore held for it */
};

/* Updates the facts with what the sources say. The peaks only rise. */
void container_facts_update(struct job_facts *facts, const struct fact_sources *sources);

/* For a container that has had an OOM kill: reads whose memory ran out. */
void container_facts_trace_kill(struct job_facts *facts, const struct cgroup *cgroup);
