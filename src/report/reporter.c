#include "report/reporter.h"

#include <pthread.h>
#include <sys/resource.h>

#include "report/decision_events.h"
#include "report/http.h"
#include "report/node.h"
#include "report/outbox.h"
#include "sys/confine.h"
#include "sys/process.h"
#include "util/text.h"

static struct {
	pthread_mutex_t lock; /* held for a round, so a round that is stuck fails /healthz */
	struct node node;
	struct decision_follower decisions;
} reporter = { .lock = PTHREAD_MUTEX_INITIALIZER };

static bool print_page(FILE *out, const char *path)
{
	bool is_known = text_in_list(path, "/metrics /healthz");

	pthread_mutex_lock(&reporter.lock);
	if (text_equal(path, "/metrics"))
		metrics_print(out, &reporter.node);
	else
		fputs(is_known ? "ok\n" : "GET /metrics or /healthz\n", out);
	pthread_mutex_unlock(&reporter.lock);
	return is_known;
}

int reporter_run(const struct reporter_settings *settings, struct error *err)
{
	bool has_log = !text_equal(settings->decision_log, "off");
	struct process_limit nofile = { 0 };

	/* It holds three descriptors for each container. */
	process_get_limit(0, RLIMIT_NOFILE, &nofile);
	process_raise_limit(0, RLIMIT_NOFILE, (struct process_limit){ nofile.hard, nofile.hard },
	                    DROP_ERROR);

	int listener = http_listen(settings->listen, err);

	if (listener < 0 || confine(CONFINE_REPORTER, err) < 0)
		return -1;
	reporter.node = node_new(NODE_LOG_LINKS, outbox_add);
	decisions_open(&reporter.decisions, settings->decision_log);
	if (outbox_start(settings->node, err) < 0 || http_serve(listener, print_page, err) < 0)
		return -1;
	fprintf(stderr, "shmrun-report: reporting on the pods of %s; metrics at %s\n",
	        settings->node, settings->listen);
	for (;; sleep(1)) {
		pthread_mutex_lock(&reporter.lock);
		node_refresh(&reporter.node);
		if (has_log)
			decisions_follow(&reporter.decisions, &reporter.node);
		node_poll(&reporter.node);
		pthread_mutex_unlock(&reporter.lock);
	}
}
