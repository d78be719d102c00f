#include "nri/frames.h"

#include <arpa/inet.h>
#include <string.h>
#include <sys/param.h>

#include "util/cleanup.h"

struct bytes {
	const uint8_t *data;
	size_t length;
};

static uint32_t number_at(const uint8_t *place)
{
	uint32_t number;

	memcpy(&number, place, sizeof(number));
	return ntohl(number);
}

static void put_number(uint8_t *place, size_t value)
{
	uint32_t number = htonl((uint32_t)value);

	memcpy(place, &number, sizeof(number));
}

/* Moves input into buffer until that holds size bytes, and returns whether it does. */
static bool fill(uint8_t *buffer, size_t *filled, size_t size, struct bytes *input)
{
	size_t count = MIN(size - *filled, input->length);

	memcpy(buffer + *filled, input->data, count);
	*filled += count;
	input->data += count;
	input->length -= count;
	return *filled == size;
}

static int read_stream(struct stream *stream, enum channel channel, struct bytes input,
                       message_handler *handle, void *context, struct error *err)
{
	const enum message_type type =
		channel == CHANNEL_PLUGIN ? MESSAGE_REQUEST : MESSAGE_RESPONSE;

	while (input.length &&
	       fill(stream->header, &stream->header_length, TTRPC_HEADER_SIZE, &input)) {
		size_t length = number_at(stream->header);
		uint32_t id = number_at(stream->header + 4);

		if (length > MESSAGE_MAX_BYTES)
			return error_set(err, 0, "a message of %zu bytes is over the limit of 4M",
			                 length);
		if (stream->header[8] != type || id % 2 == 0)
			return error_set(err, 0, "a message has the wrong type or stream id");
		if (!stream->body)
			stream->body = must(malloc(length + 1));
		if (!fill(stream->body, &stream->body_length, length, &input))
			break;

		cleanup_free uint8_t *body = stream->body;

		*stream = (struct stream){ 0 };
		if (handle(&(struct message){ channel, type, id, body, length }, context, err) < 0)
			return -1;
	}
	return 0;
}

int frames_read(struct frames *frames, const uint8_t *data, size_t length, message_handler *handle,
                void *context, struct error *err)
{
	struct bytes input = { data, length };

	while (input.length &&
	       fill(frames->header, &frames->header_length, MUX_HEADER_SIZE, &input)) {
		uint32_t channel = number_at(frames->header);

		if (!frames->frame_left)
			frames->frame_left = number_at(frames->header + 4);
		if (channel != CHANNEL_PLUGIN && channel != CHANNEL_ENGINE)
			return error_set(err, 0, "a frame is for the unknown connection %u",
			                 channel);
		if (frames->frame_left > MESSAGE_MAX_BYTES + TTRPC_HEADER_SIZE)
			return error_set(err, 0, "a frame of %zu bytes is over the limit of 4M",
			                 frames->frame_left);

		struct bytes piece = { input.data, MIN(input.length, frames->frame_left) };

		input = (struct bytes){ input.data + piece.length, input.length - piece.length };
		frames->frame_left -= piece.length;
		if (!frames->frame_left)
			frames->header_length = 0;
		if (read_stream(&frames->streams[channel - 1], (enum channel)channel, piece, handle,
		                context, err) < 0)
			return -1;
	}
	return 0;
}

void frames_free(struct frames *frames)
{
	for (size_t i = 0; i < ARRAY_SIZE(frames->streams); i++)
		free(frames->streams[i].body);
}

void frames_write_headers(const struct message *message, uint8_t headers[FRAME_OVERHEAD])
{
	put_number(headers, message->channel);
	put_number(headers + 4, TTRPC_HEADER_SIZE + message->length);
	put_number(headers + MUX_HEADER_SIZE, message->length);
	put_number(headers + MUX_HEADER_SIZE + 4, message->id);
	headers[MUX_HEADER_SIZE + 8] = (uint8_t)message->type;
	headers[MUX_HEADER_SIZE + 9] = 0;
}
