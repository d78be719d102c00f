/* One connection to an engine: registers, then answers each of its calls. */
#pragma once

#include "nri/frames.h"
#include "nri/peer.h"

struct session {
	/* For the caller to set. */
	int socket;
	struct peer peer; /* its pid */
	const struct policy *policy;
	const char *engine_config; /* a directory, or NULL */

	bool is_registered; /* the engine now asks about each new container */
	double patience;    /* seconds for a worker: half of what the engine allows for a reply */
	struct frames frames;
	ProtobufCBinaryData sync; /* the parts of Synchronize so far */
};

#define cleanup_session __attribute__((cleanup(session_free)))

int session_register(struct session *session, struct error *err);

/* Reads what the socket holds, and answers it. An error means that the connection is over. */
int session_read(struct session *session, struct error *err);

void session_free(struct session *session);
