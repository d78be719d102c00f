/* A private socket for Compose, which leads to the user's engine and sizes each new container. */
#pragma once

#include "compose/sizing.h"

struct relay_reporter {
	/* Gets each plan before its container is created. What it prints is shown after. */
	void (*on_plan)(struct plan *plan, const char *service, FILE *out, const void *context);
	const void *context;
	bool quiet; /* the relay's own warnings are dropped */
};

struct compose_relay {
	pid_t pid;
	char socket[108];
};

/*
 * Starts the relay in a child. It ends, and removes the socket's directory, once this process or
 * the program that it becomes has ended, and no connection is left.
 */
int compose_relay_start(struct compose_relay *relay, struct compose *compose,
                        const struct relay_reporter *reporter, struct error *err);

/* Ends a relay that will not be used after all. */
void compose_relay_cancel(const struct compose_relay *relay);
