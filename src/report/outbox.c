#include "report/outbox.h"

#include <microhttpd.h>
#include <pthread.h>
#include <sys/param.h>

#include "report/api.h"
#include "sys/clock.h"
#include "util/text.h"

/* In seconds. */
#define PAUSE 0.1 /* between the starts of two Events */
#define IDLE 0.5  /* between two looks at the queue */
#define RETRY_AFTER_MOST 300

static struct {
	pthread_mutex_t lock;
	struct queue queue;

	/* The thread's own. */
	struct api api;
	const char *node;
} box = { .lock = PTHREAD_MUTEX_INITIALIZER };

void outbox_add(const struct event *event)
{
	pthread_mutex_lock(&box.lock);
	queue_add(&box.queue, event, clock_now());
	pthread_mutex_unlock(&box.lock);
}

struct queue_counts outbox_count(void)
{
	pthread_mutex_lock(&box.lock);

	struct queue_counts counts = box.queue.counts;

	pthread_mutex_unlock(&box.lock);
	return counts;
}

static enum delivery delivery_of(const struct answer *answer)
{
	long status = answer->status;

	if (status && status < MHD_HTTP_MULTIPLE_CHOICES)
		return DELIVERY_DONE;
	if (!status || status == MHD_HTTP_UNAUTHORIZED || status == MHD_HTTP_REQUEST_TIMEOUT ||
	    status == MHD_HTTP_TOO_MANY_REQUESTS || status >= MHD_HTTP_INTERNAL_SERVER_ERROR)
		return DELIVERY_FAILED;
	json_foreach(cause, json_path(answer->body, "details.causes"))
		if (text_equal(json_string(json_get(cause, "reason")), "NamespaceTerminating"))
			return DELIVERY_REFUSED;
	return status == MHD_HTTP_FORBIDDEN ? DELIVERY_FORBIDDEN : DELIVERY_REFUSED;
}

static void finish(const struct answer *answer, void *context)
{
	enum delivery delivery = delivery_of(answer);

	pthread_mutex_lock(&box.lock);

	const struct queued_event tried = *(struct queued_event *)context;
	bool retries =
		queue_finish(&box.queue, context, delivery,
	                     (double)MIN(answer->retry_after, RETRY_AFTER_MOST), clock_now());

	pthread_mutex_unlock(&box.lock);
	if (retries ? tried.pace.backoff == 0 : delivery != DELIVERY_DONE)
		fprintf(stderr, "shmrun-report: namespace %s: %s: %s\n",
		        tried.event.about.namespace,
		        retries ? "Events are waiting for the API server" : "an Event was refused",
		        answer->why.message);
}

static void call(const char *method, struct queued_event *item, const char *body,
                 answer_handler *handle)
{
	bool is_named = !text_equal(method, "POST");
	cleanup_free char *path =
		text_new("/api/v1/namespaces/%s/events%s%s", item->event.about.namespace,
	                 is_named ? "/" : "", is_named ? item->event.name : "");

	api_call(&box.api, method, path, body, handle, item);
}

static void patch_stored(const struct answer *answer, void *context)
{
	struct queued_event *item = context;
	cleanup_free char *patch = delivery_of(answer) == DELIVERY_DONE
	                                   ? event_patch(&item->event, answer->body)
	                                   : NULL;

	if (patch)
		call("PATCH", item, patch, finish);
	else
		finish(answer, item);
}

static void get_if_stored(const struct answer *answer, void *context)
{
	if (answer->status == MHD_HTTP_CONFLICT)
		call("GET", context, NULL, patch_stored);
	else
		finish(answer, context);
}

/* Each step can be repeated, so an answer that was lost costs nothing. */
static void create(struct queued_event *item)
{
	cleanup_free char *creation = event_creation(&item->event, box.node);

	call("POST", item, creation, get_if_stored);
}

static void *send_all(void *unused)
{
	for (double pause_end = 0;;) {
		double now = clock_now();

		pthread_mutex_lock(&box.lock);

		struct queued_event *item = now >= pause_end ? queue_take(&box.queue, now) : NULL;
		double due = queue_due(&box.queue);

		pthread_mutex_unlock(&box.lock);
		if (item) {
			pause_end = now + PAUSE;
			create(item);
		}
		api_tend(&box.api, MAX(0, MIN(MAX(due, pause_end) - now, IDLE)));
	}
	return unused;
}

int outbox_start(const char *node, struct error *err)
{
	pthread_t thread;

	box.node = node;
	if (api_open(&box.api, err) < 0)
		return -1;

	int code = pthread_create(&thread, NULL, send_all, NULL);

	return code ? error_set(err, code, "cannot start a thread") : 0;
}
