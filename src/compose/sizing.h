/* Plans for the containers of one Compose command. */
#pragma once

#include "compose/endpoint.h"

struct compose {
	struct launch launch;
	struct compose_call call;
	struct endpoint endpoint;
	bool used_hints; /* some container has got the command's hints */
};

#define cleanup_compose __attribute__((cleanup(compose_free)))

/* Starts compose, which the caller frees even after a failure. */
int compose_begin(struct compose *compose, const struct launch *launch, struct error *err);
void compose_free(struct compose *compose);

/* Starts a service's request with the engine's defaults. The caller frees defaults. */
void compose_begin_request(const struct compose *compose, const char *service,
                           struct request *request, struct defaults *defaults);

/* Ends a request that has read the service: adds the hints if they are for it, and plans. */
struct plan compose_plan(struct compose *compose, struct request *request);

/* Whether the command has hints, and none of the containers planned so far has got them. */
bool compose_wastes_hints(const struct compose *compose);
