#include "nri/reply.h"

#include "nri/nri.pb-c.h"
#include "util/text.h"

enum {
	STATUS_INTERNAL = 13
};

static void pack(struct reply *reply, const Nri__Response *response)
{
	bool fits = nri__response__get_packed_size(response) <= sizeof(reply->bytes);

	reply->length = fits ? nri__response__pack(response, reply->bytes) : 0;
}

struct reply *reply_with(struct reply *reply, const ProtobufCMessage *payload)
{
	cleanup_free uint8_t *packed =
		must(malloc(protobuf_c_message_get_packed_size(payload) + 1));
	Nri__Response response = NRI__RESPONSE__INIT;

	response.payload.len = protobuf_c_message_pack(payload, packed);
	response.payload.data = packed;
	pack(reply, &response);
	return reply;
}

void reply_with_error(struct reply *reply, const struct error *err)
{
	Nri__Response response = NRI__RESPONSE__INIT;
	Nri__Status status = NRI__STATUS__INIT;
	char text[sizeof(err->message) + 64];

	TEXT_SET(text, "shmrun: %s; the policy says on_error = fail", err->message);
	status.code = STATUS_INTERNAL;
	status.message = text;
	response.status = &status;
	pack(reply, &response);
}
