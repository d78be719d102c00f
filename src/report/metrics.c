#include "report/node.h"

#include <string.h>
#include <sys/param.h>

#include "monitor/status.h"
#include "report/outbox.h"
#include "util/text.h"

static void print_header(FILE *out, const char *name, const char *help)
{
	fprintf(out, "# HELP shmrun_%s %s\n# TYPE shmrun_%s %s\n", name, help, name,
	        text_ends_with(name, "_total") ? "counter" : "gauge");
}

static struct container labels_of(const struct watched_container *watched)
{
	const struct pod_ref *ref = &watched->ref;
	struct container container = {
		.id = watched->id,
		.engine = strstr(watched->monitor.usage.cgroup.path, "/crio-") ? "cri-o"
		                                                               : "containerd",
	};

	TEXT_SET(container.name, "%s/%s/%s", ref->namespace, ref->pod, ref->container);
	TEXT_SET(container.namespace, "%s", ref->namespace);
	TEXT_SET(container.pod, "%s", ref->pod);
	return container;
}

static void print_gauges(FILE *out, const struct node *node)
{
	cleanup_free struct container *containers =
		must(calloc(node->count + 1, sizeof(*containers)));
	cleanup_status struct status status = { .containers = containers,
		                                .usages = must(calloc(node->count + 1,
		                                                      sizeof(struct usage))),
		                                .notes = &(struct strv){ 0 },
		                                .is_whole_host = true };

	print_header(out, "shm_would_size_bytes",
	             "Size that /dev/shm would have, but for the audit.");
	for (size_t i = 0; i < node->count; i++) {
		const struct watched_container *watched = node_container(node, i);

		if (!monitor_is_measuring(&watched->monitor))
			continue;
		containers[status.count] = labels_of(watched);
		if (watched->monitor.facts.start.would_size)
			status_print_sample(out, "shmrun_shm_would_size_bytes",
			                    &containers[status.count],
			                    watched->monitor.facts.start.would_size);
		status.usages[status.count++] = watched->monitor.usage;
	}
	status_print_metrics(out, &status);
}

/* These two outlast a container, as its log does, so that no short job falls between scrapes. */
static void print_peaks_or_grants(FILE *out, const struct node *node, bool of_peaks)
{
	const char *metric = of_peaks ? "shmrun_shm_peak_bytes" : "shmrun_shm_granted_bytes";

	print_header(
		out, text_after(metric, "shmrun_"),
		of_peaks ? "The most that was seen in use on /dev/shm."
			 : "Last size of that /dev/shm, or the size that an audit would give it.");
	for (size_t i = 0; i < node->count; i++) {
		const struct watched_container *watched = node_container(node, i);
		const struct container container = labels_of(watched);
		uint64_t grant = MAX(watched->shm_size, watched->monitor.facts.start.would_size);

		if (watched->shm_size)
			status_print_sample(out, metric, &container,
			                    of_peaks ? watched->shm_peak : grant);
	}
}

static void print_plain(FILE *out, const char *name, const char *help, uint64_t value)
{
	print_header(out, name, help);
	fprintf(out, "shmrun_%s %s\n", name, count_show(value).text);
}

static void print_reach(FILE *out, const struct node *node)
{
	uint64_t measured = 0, hidden = 0;

	for (size_t i = 0; i < node->count; i++) {
		const struct watched_container *container = node_container(node, i);

		if (monitor_is_measuring(&container->monitor))
			++*(container->is_hidden ? &hidden : &measured);
	}
	print_plain(out, "containers_measured", "Running containers that the reporter measures.",
	            measured);
	print_plain(out, "containers_hidden", "Running containers that it may not look into.",
	            hidden);
}

void metrics_print(FILE *out, const struct node *node)
{
	struct queue_counts events = outbox_count();

	print_gauges(out, node);
	print_peaks_or_grants(out, node, true);
	print_peaks_or_grants(out, node, false);
	print_reach(out, node);
	print_header(out, "decisions_total", "Entries of the decision log.");
	fprintf(out, "shmrun_decisions_total{outcome=\"sized\"} %s\n",
	        count_show(node->counters.sized).text);
	fprintf(out, "shmrun_decisions_total{outcome=\"left_alone\"} %s\n",
	        count_show(node->counters.left_alone).text);
	fprintf(out, "shmrun_decisions_total{outcome=\"would_size\"} %s\n",
	        count_show(node->counters.would_size).text);
	print_plain(out, "caps_total", "Decisions in which a cap cut the request or the need.",
	            node->counters.caps);
	print_plain(out, "faults_total", "Decisions that did not take full effect.",
	            node->counters.faults);
	print_plain(out, "undecided_total", "Containers that started with no entry in that log.",
	            node->counters.undecided);
	print_header(out, "verdicts_total", "Containers that met a limit.");
	for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
		fprintf(out, "shmrun_verdicts_total{cause=\"%s\"} %s\n", cause_specs[cause].name,
		        count_show(node->counters.verdicts[cause]).text);
	print_plain(out, "events_sent_total", "Events that the API server took, or already had.",
	            events.sent);
	print_plain(out, "events_dropped_total",
	            "Events that it refused, or that found the queue full.", events.dropped);
	print_plain(out, "events_waiting", "Events in the queue.", events.waiting);
}
