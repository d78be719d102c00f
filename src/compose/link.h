/* The connections through the relay. */
#pragma once

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>

#include "compose/relay.h"

/* Is sent to this process whenever a link ends. */
#define LINK_ENDED SIGUSR1

/* What they share. */
struct links {
	struct compose *compose;
	const struct relay_reporter *reporter;
	atomic_uint count;

	pthread_mutex_t lock; /* of compose, and of the reports */
	struct strv reports;  /* not yet shown */
	bool defers_reports;
};

/* Carries on a connection from Compose in new threads, which close client. */
void link_start(struct links *links, int client);

/*
 * On a terminal, Compose keeps redrawing its list of containers, over any line that came since.
 * So reports wait until that list is done: when Compose attaches to a container, or ends.
 * report may be NULL.
 */
void links_show_reports(struct links *links, const char *report, bool list_is_done);
