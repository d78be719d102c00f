#include "nri/session.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>

#include "nri/reply.h"
#include "nri/sizing.h"
#include "util/text.h"

enum {
	DEFAULT_TIMEOUT_MS = 2000,
	SYNC_MAX_BYTES = 64 << 20,
};

static const struct {
	const char *method;
	enum event_number event;
} calls[] = {
	{ "CreateContainer", EVENT_CREATE },          { "StartContainer", EVENT_START },
	{ "PostUpdateContainer", EVENT_POST_UPDATE }, { "StopContainer", EVENT_STOP },
	{ "StateChange", EVENT_IN_REQUEST },
};

static int send_message(const struct session *session, const struct message *message,
                        struct error *err)
{
	uint8_t frame[FRAME_OVERHEAD + REPLY_MAX_BYTES];
	size_t length = FRAME_OVERHEAD + message->length;

	frames_write_headers(message, frame);
	memcpy(frame + FRAME_OVERHEAD, message->body, message->length);

	ssize_t sent = send(session->socket, frame, length, MSG_NOSIGNAL);

	return sent == (ssize_t)length ? 0
	                               : error_set(err, sent < 0 ? errno : EAGAIN, "cannot answer");
}

static int answer(const struct session *session, uint32_t id, const struct reply *reply,
                  struct error *err)
{
	const struct message message = { CHANNEL_PLUGIN, MESSAGE_RESPONSE, id, reply->bytes,
		                         reply->length };

	return send_message(session, &message, err);
}

int session_register(struct session *session, struct error *err)
{
	Nri__Registration registration = NRI__REGISTRATION__INIT;
	Nri__Request request = NRI__REQUEST__INIT;
	uint8_t payload[32], body[128];

	registration.name = "shmrun";
	/* Plugins are asked in this order, and the last sees which rlimits the others have set. */
	registration.index = "99";
	request.service = "nri.pkg.api.v1alpha1.Runtime";
	request.method = "RegisterPlugin";
	request.payload.len = nri__registration__pack(&registration, payload);
	request.payload.data = payload;
	session->patience = DEFAULT_TIMEOUT_MS / 2000.0;

	const struct message message = { CHANNEL_ENGINE, MESSAGE_REQUEST, 1, body,
		                         nri__request__pack(&request, body) };

	return send_message(session, &message, err);
}

static int read_verdict(const struct message *message, struct error *err)
{
	cleanup_unpacked Nri__Response *response =
		nri__response__unpack(NULL, message->length, message->body);

	if (!response)
		return error_set(err, 0, "the answer to RegisterPlugin is malformed");
	if (response->status && response->status->code)
		return error_set(err, 0, "the engine refused the plugin: %s",
		                 response->status->message);
	return 0;
}

static int configure(struct session *session, uint32_t id, ProtobufCBinaryData payload,
                     struct error *err)
{
	cleanup_unpacked Nri__Configuration *said =
		nri__configuration__unpack(NULL, payload.len, payload.data);
	Nri__Subscription subscription = NRI__SUBSCRIPTION__INIT;

	if (!said)
		return error_set(err, 0, "Configure is malformed");
	peer_identify(&session->peer, said, session->engine_config);
	if (said->request_timeout_ms > 0)
		session->patience =
			(double)MIN(said->request_timeout_ms, DEFAULT_TIMEOUT_MS) / 2000;
	for (size_t i = 0; i < ARRAY_SIZE(calls); i++)
		subscription.events |= (1 << calls[i].event) >> 1;
	return answer(session, id, reply_with(&(struct reply){ 0 }, &subscription.base), err);
}

static struct worker *start_worker(const struct session *session, worker_job *job,
                                   struct sizing sizing)
{
	struct policy policy = *session->policy;

	/* If the log's disk hangs, workers that wait for it would soon be all that there may be.
	 */
	if (workers_linger())
		TEXT_SET(policy.log, "off");
	sizing.peer = &session->peer;
	sizing.policy = &policy;
	return worker_start(&(struct worker_order){ "nri", job, &sizing, .policy = &policy,
	                                            .unshared = session->socket });
}

static void catch_up(struct session *session)
{
	if (!session->policy->errors.count)
		start_worker(session, sizing_catch_up, (struct sizing){ .request = session->sync });
	free(session->sync.data);
	session->sync = (ProtobufCBinaryData){ 0 };
}

/* A pod and its containers may come in different parts. Joined, the parts are one message. */
static int synchronize(struct session *session, uint32_t id, ProtobufCBinaryData payload,
                       struct error *err)
{
	cleanup_unpacked Nri__Sync *part = nri__sync__unpack(NULL, payload.len, payload.data);
	Nri__SyncReply reply = NRI__SYNC_REPLY__INIT;
	ProtobufCBinaryData *sync = &session->sync;

	if (!part || sync->len + payload.len > SYNC_MAX_BYTES)
		return error_set(err, 0, "Synchronize is %s", part ? "over 64M" : "malformed");
	if (payload.len) {
		sync->data = must(realloc(sync->data, sync->len + payload.len));
		memcpy(sync->data + sync->len, payload.data, payload.len);
		sync->len += payload.len;
	}
	reply.more = part->more;
	if (answer(session, id, reply_with(&(struct reply){ 0 }, &reply.base), err) < 0)
		return -1;
	if (!part->more) {
		session->is_registered = true;
		catch_up(session);
	}
	return 0;
}

static int create_container(struct session *session, uint32_t id, ProtobufCBinaryData payload,
                            struct error *err)
{
	struct worker *worker =
		start_worker(session, sizing_new_container, (struct sizing){ .request = payload });
	const struct worker_report *report = &worker->report;
	struct reply reply;

	if (!worker_await(worker, session->patience))
		worker_give_up(worker, session->patience);
	reply.length = report->reply_length;
	memcpy(reply.bytes, report->reply, reply.length);
	if (worker_refuses(worker))
		reply_with_error(&reply, &report->fault);

	int result = answer(session, id, &reply, err);

	worker_confirm(worker, result == 0 && report->has_answer);
	if (!report->has_answer)
		fprintf(stderr, "shmrun-nri: %s/%s/%s was not adjusted: %s\n",
		        report->about.namespace, report->about.pod, report->about.name,
		        report->fault.message);
	return result;
}

/* The engine waits, so that a job finds its size from its first instruction. */
static void follow_container(const struct session *session, enum event_number event,
                             ProtobufCBinaryData payload)
{
	struct worker *worker = start_worker(session, sizing_changed_container,
	                                     (struct sizing){ .request = payload, .event = event });

	worker_await(worker, session->patience);
	worker_confirm(worker, true);
}

static int handle(const struct message *message, void *context, struct error *err)
{
	struct session *session = context;

	if (message->channel == CHANNEL_ENGINE)
		return read_verdict(message, err);

	cleanup_unpacked Nri__Request *request =
		nri__request__unpack(NULL, message->length, message->body);

	if (!request)
		return error_set(err, 0, "a request is malformed");
	if (text_equal(request->method, "Configure"))
		return configure(session, message->id, request->payload, err);
	if (text_equal(request->method, "Synchronize"))
		return synchronize(session, message->id, request->payload, err);
	for (size_t i = 0; i < ARRAY_SIZE(calls); i++) {
		if (!text_equal(request->method, calls[i].method))
			continue;
		if (calls[i].event == EVENT_CREATE)
			return create_container(session, message->id, request->payload, err);
		if (!session->policy->errors.count)
			follow_container(session, calls[i].event, request->payload);
	}
	/* An error, even "unknown method", would fail whatever the engine is doing. */
	return answer(session, message->id, &(struct reply){ 0 }, err);
}

int session_read(struct session *session, struct error *err)
{
	uint8_t data[32 << 10];
	ssize_t length = read(session->socket, data, sizeof(data));

	if (length <= 0)
		return error_set(err, length < 0 ? errno : 0, "the engine closed the connection");
	return frames_read(&session->frames, data, (size_t)length, handle, session, err);
}

void session_free(struct session *session)
{
	close_descriptor(&session->socket);
	frames_free(&session->frames);
	pod_defaults_free(&session->peer.defaults);
	free(session->sync.data);
}
