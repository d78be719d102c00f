/*
 * Finds the HTTP requests in the bytes that a client sends to an engine. It holds back the body of
 * a POST /containers/create for editing, and passes all else on as it comes. No I/O.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
	REQUEST_HEAD_MOST = 256 << 10,
	CREATE_BODY_MOST = 1 << 20
};

struct request_sink {
	void (*send)(void *context, const char *bytes, size_t length);

	/* Returns the text to send in the place of a create's body, to be freed; or NULL to keep
	 * it. */
	char *(*edit)(void *context, const char *body, size_t length);

	/* Is told why something passes on unread. */
	void (*warn)(void *context, const char *why);
	void *context;
};

/* Starts zeroed, but for its sink. */
struct requests {
	struct request_sink sink;
	enum request_part {
		PART_HEAD,
		PART_BODY,
		PART_CREATE_BODY,
		PART_CHUNK_SIZE,
		PART_CHUNK,
		PART_TRAILER,
		PART_STREAM, /* no longer HTTP/1, to the connection's end */
	} part;
	uint64_t remaining; /* of a body or a chunk */

	char *held; /* a head or a line that is not yet whole, or a create so far */
	size_t held_length;
	size_t body_at, length_at; /* in a held create: its body, and its Content-Length's value */
};

void requests_read(struct requests *requests, const char *bytes, size_t length);

/* At the connection's end: passes on, and frees, whatever is held. */
void requests_flush(struct requests *requests);
