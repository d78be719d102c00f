/* NRI's framing: ttrpc messages, on streams that a multiplexer cuts anywhere. No I/O. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "util/error.h"

enum {
	MUX_HEADER_SIZE = 8,
	TTRPC_HEADER_SIZE = 10,
	FRAME_OVERHEAD = MUX_HEADER_SIZE + TTRPC_HEADER_SIZE,
	MESSAGE_MAX_BYTES = 4 << 20,
	/* An engine refuses a frame that is larger than its read buffer, of 4 KiB. */
	REPLY_MAX_BYTES = 4096 - TTRPC_HEADER_SIZE,
};

enum channel {
	CHANNEL_PLUGIN = 1, /* the engine calls the plugin */
	CHANNEL_ENGINE = 2, /* the plugin calls the engine */
};

enum message_type {
	MESSAGE_REQUEST = 1,
	MESSAGE_RESPONSE = 2
};

struct message {
	enum channel channel;
	enum message_type type;
	uint32_t id;
	const uint8_t *body;
	size_t length;
};

/* What has been read of a connection so far. A zeroed one is at its start. */
struct frames {
	uint8_t header[MUX_HEADER_SIZE];
	size_t header_length, frame_left;
	struct stream {
		uint8_t header[TTRPC_HEADER_SIZE], *body;
		size_t header_length, body_length;
	} streams[2];
};

/* Returns -1 to end the connection. The message lasts only for the call. */
typedef int message_handler(const struct message *message, void *context, struct error *err);

/* Takes the next bytes, and calls handle for each message that they complete. Stops at an error. */
int frames_read(struct frames *frames, const uint8_t *data, size_t length, message_handler *handle,
                void *context, struct error *err);

void frames_free(struct frames *frames);

/* Writes the headers of one frame that holds the whole message. */
void frames_write_headers(const struct message *message, uint8_t headers[FRAME_OVERHEAD]);
