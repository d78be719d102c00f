/* The bytes from NRI's socket. The first says how many of the others each read gives. */
#include <sys/param.h>

#include "fuzz.h"
#include "nri/frames.h"

/* Writes each message out again, as the plugin writes its own. */
static int transcribe(const struct message *message, void *out, struct error *err)
{
	uint8_t headers[FRAME_OVERHEAD];

	(void)err;
	REQUIRE(message->length <= MESSAGE_MAX_BYTES);
	frames_write_headers(message, headers);
	fwrite(headers, 1, sizeof(headers), out);
	fwrite(message->body, 1, message->length, out);
	return 0;
}

struct transcript {
	char *bytes;
	size_t length;
	int result;
};

static struct transcript read_in_pieces(const uint8_t *data, size_t size, size_t piece)
{
	struct transcript transcript = { 0 };
	FILE *out = must(open_memstream(&transcript.bytes, &transcript.length));
	struct frames frames = { 0 };
	struct error err;

	for (size_t at = 0; at < size && transcript.result == 0; at += piece)
		transcript.result = frames_read(&frames, data + at, MIN(piece, size - at),
		                                transcribe, out, &err);
	frames_free(&frames);
	fclose(out);
	return transcript;
}

static bool same_messages(const struct transcript *a, const struct transcript *b)
{
	return a->length == b->length && memcmp(a->bytes, b->bytes, a->length) == 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (!size)
		return 0;

	struct transcript whole = read_in_pieces(data + 1, size - 1, size);
	struct transcript cut = read_in_pieces(data + 1, size - 1, data[0] + 1U);
	struct transcript again = read_in_pieces((uint8_t *)whole.bytes, whole.length, size);

	REQUIRE(cut.result == whole.result && same_messages(&cut, &whole));
	REQUIRE(again.result == 0 && same_messages(&again, &whole));
	free(whole.bytes);
	free(cut.bytes);
	free(again.bytes);
	return 0;
}
