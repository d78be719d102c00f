/* Tells a pod what its container's monitor has found. */

#include "diagnose/job_facts.h"
#include "monitor/container_facts.h"
#include "report/node.h"
#include "util/text.h"

static void post_warning(const struct node *node, const struct watched_container *container,
                         const struct finding *finding)
{
	struct event event = event_warning(&container->ref,
	                                   finding->kind == FINDING_NEAR ? "NearLimit" : "Climbing",
	                                   meter_name(finding->meter), time(NULL));
	char fix[FIX_SIZE];

	remedy_for(&container->monitor.facts, meter_causes[finding->meter], 0, fix);
	TEXT_SET(event.message, "%s", finding_describe(finding, fix).text);
	node->post(&event);
}

/* An Event is read more widely than a log, so it takes nothing from the evidence. */
static void post_verdict(struct node *node, const struct watched_container *container,
                         const struct suspect *first)
{
	const struct cause_spec *spec = &cause_specs[first->cause];
	struct event event =
		event_warning(&container->ref, "LimitReached", spec->name,
	                      first->line ? container->monitor.log_file.changed : time(NULL));

	TEXT_SET(event.message, "%s (%s confidence): %s%s%s. Fix: %s", spec->name,
	         confidence_name(first->confidence), spec->title, *first->fact ? "; " : "",
	         first->fact, first->fix);
	node->post(&event);
	node->counters.verdicts[first->cause]++;
}

void finding_post(struct monitor *monitor, const struct finding *finding)
{
	const struct watched_container *container = (const struct watched_container *)monitor;

	/* Many a healthy job keeps near its memory limit, and a cache keeps its /dev/shm full. */
	bool is_usual = finding->meter == METER_MEMORY ||
	                (finding->meter == METER_SHM && job_keeps_shm_full(&monitor->facts));

	if (finding->kind != FINDING_VERDICT && !is_usual)
		post_warning(monitor->owner, container, finding);
	else if (finding->kind == FINDING_VERDICT && !finding->is_repeat)
		post_verdict(monitor->owner, container, &finding->verdict->suspects[0]);
}
