/*
 * Each connection has a thread for each direction, and both block: a slow reader holds up its own
 * writer, and nothing piles up here.
 */
#include "compose/link.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>

#include "compose/create.h"
#include "compose/requests.h"
#include "util/text.h"

enum {
	BUFFER_SIZE = 32 << 10,
	STACK_SIZE = 1 << 20
};

/* A connection from Compose, and the one to the engine that carries it on. */
struct link {
	struct links *links;
	int client;
	struct connection engine;
	char *_Atomic report; /* on the container that the engine's next answer is about; or NULL */
};

void links_show_reports(struct links *links, const char *report, bool list_is_done)
{
	pthread_mutex_lock(&links->lock);
	if (report)
		strv_add(&links->reports, report);
	if (list_is_done || !links->defers_reports) {
		strv_foreach(text, &links->reports)
			fputs(text, stderr);
		strv_free(&links->reports);
	}
	pthread_mutex_unlock(&links->lock);
}

static void warn_unsized(void *context, const char *why)
{
	const struct link *link = context;
	cleanup_free char *line = text_new("shmrun: warning: passed on unsized: %s\n", why);

	if (!link->links->reporter->quiet)
		links_show_reports(link->links, line, false);
}

static struct plan plan_container(struct compose *compose, const struct json *body,
                                  const struct json *image, const struct error *unread)
{
	cleanup_defaults struct defaults defaults = { 0 };
	struct request request;
	struct error err;

	compose_begin_request(compose, create_service(body), &request, &defaults);
	if (!image)
		notes_add(&request.notes, NOTE_OTHER,
		          "its image's variables and entry point are unknown: %.200s",
		          unread->message);

	/* Other containers may be running by now, so it is too late to refuse the command. */
	bool has_bad_hint =
		create_read(body, json_get(image, "Config"), &defaults, &request, &err) < 0;

	if (has_bad_hint)
		notes_add(&request.notes, NOTE_BAD_HINT, "%.300s; it is ignored", err.message);
	return compose_plan(compose, &request);
}

static char *edit_create(void *context, const char *text, size_t length)
{
	struct link *link = context;
	struct links *links = link->links;
	struct error err;
	cleanup_json struct json *body = json_parse(text, length, &err);
	const char *service = create_service(body);
	char *report = NULL;
	size_t report_length;

	if (!body) {
		error_wrap(&err, "a container's settings cannot be read");
		warn_unsized(link, err.message);
	}
	/* Such as buildx's builder, or a provider's own. */
	if (!service)
		return NULL;

	cleanup_json struct json *image =
		endpoint_get_image(&links->compose->endpoint, json_text_at(body, "Image"), &err);
	FILE *out = must(open_memstream(&report, &report_length));

	pthread_mutex_lock(&links->lock);

	struct plan plan = plan_container(links->compose, body, image, &err);

	links->reporter->on_plan(&plan, service, out, links->reporter->context);
	pthread_mutex_unlock(&links->lock);
	fclose(out);
	free(atomic_exchange(&link->report, report));
	return create_edit(body, &plan) ? json_format(body, JSON_ONE_LINE) : NULL;
}

/* An engine may answer before it has read a request whole. That answer still has to get back. */
static void send_to_engine(void *context, const char *bytes, size_t length)
{
	const struct link *link = context;

	if (!socket_send(link->engine.fd, bytes, length))
		shutdown(link->client, SHUT_RD);
}

static void *pass_requests(void *context)
{
	struct link *link = context;
	struct requests requests = { .sink = { send_to_engine, edit_create, warn_unsized, link } };
	char bytes[BUFFER_SIZE];

	for (ssize_t length; (length = read(link->client, bytes, sizeof(bytes))) > 0;)
		requests_read(&requests, bytes, (size_t)length);
	requests_flush(&requests);
	shutdown(link->engine.fd, SHUT_WR);
	return NULL;
}

/* Returns when Compose has closed the connection, which a half-close does not do. */
static void pass_answers(struct link *link)
{
	struct pollfd ends[] = { { .fd = link->engine.fd, .events = POLLIN },
		                 { .fd = link->client } };
	char bytes[BUFFER_SIZE + 1];

	while (TEMP_FAILURE_RETRY(poll(ends, ARRAY_SIZE(ends), -1)) > 0 && !ends[1].revents) {
		ssize_t length = read(link->engine.fd, bytes, BUFFER_SIZE);
		cleanup_free char *report = atomic_exchange(&link->report, NULL);

		if (length <= 0) {
			shutdown(link->client, SHUT_WR);
			ends[0].fd = -1;
			continue;
		}
		bytes[length] = '\0';
		if (report && text_after(bytes, "HTTP/1.1 201 "))
			links_show_reports(link->links, report, false);
		if (text_after(bytes, "HTTP/1.1 101 "))
			links_show_reports(link->links, NULL, true);
		socket_send(link->client, bytes, (size_t)length);
	}
}

static int start_thread(pthread_t *thread, void *(*run)(void *), struct link *link,
                        struct error *err)
{
	pthread_attr_t attributes;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);

	int code = pthread_create(thread, &attributes, run, link);

	pthread_attr_destroy(&attributes);
	return code ? error_set(err, code, "cannot start a thread") : 0;
}

/* failure may be NULL. */
static void end_link(struct link *link, const struct error *failure)
{
	struct links *links = link->links;

	if (failure)
		fprintf(stderr, "shmrun: %s\n", failure->message);
	connection_close(&link->engine);
	close(link->client);
	free(link->report);
	free(link);
	if (--links->count == 0)
		links_show_reports(links, NULL, true);
	kill(getpid(), LINK_ENDED);
}

static void *run_link(void *context)
{
	struct link *link = context;
	struct error err;
	pthread_t requests = 0;

	link->engine = endpoint_connect(&link->links->compose->endpoint, &err);
	if (link->engine.fd < 0 || start_thread(&requests, pass_requests, link, &err) < 0) {
		end_link(link, &err);
		return NULL;
	}
	pass_answers(link);
	/* This wakes the other thread, if it is writing to a container that does not read. */
	shutdown(link->engine.fd, SHUT_RDWR);
	pthread_join(requests, NULL);
	end_link(link, NULL);
	return NULL;
}

void link_start(struct links *links, int client)
{
	struct link *link = must(malloc(sizeof(*link)));
	struct error err;
	pthread_t thread;

	*link = (struct link){ .links = links, .client = client, .engine.fd = -1 };
	links->count++;
	if (start_thread(&thread, run_link, link, &err) < 0)
		end_link(link, &err);
	else
		pthread_detach(thread);
}
