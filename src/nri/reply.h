/* A ttrpc response, packed; and the life of a message that was unpacked. */
#pragma once

#include <protobuf-c/protobuf-c.h>

#include "nri/frames.h"

#define cleanup_unpacked __attribute__((cleanup(free_unpacked)))

static inline void free_unpacked(void *variable)
{
	protobuf_c_message_free_unpacked(*(ProtobufCMessage **)variable, NULL);
}

/* A zeroed one is a success that asks for nothing, which suits every call of an engine's. */
struct reply {
	size_t length;
	uint8_t bytes[REPLY_MAX_BYTES];
};

/* Returns reply. What would not fit gives the zeroed one. */
struct reply *reply_with(struct reply *reply, const ProtobufCMessage *payload);

/* This one fails the container. */
void reply_with_error(struct reply *reply, const struct error *err);
