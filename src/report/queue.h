/*
 * The Events that wait to be sent, and which goes next. Namespaces take turns, and each has its own
 * pauses, so that one which floods or fails holds up no other. No I/O; times are in seconds.
 */
#pragma once

#include "report/event.h"

enum {
	QUEUE_MOST = 512
};

struct queued_event {
	struct event event;
	bool is_sending;
	unsigned times_forbidden;
	struct namespace_pace {
		double due, backoff;
	} pace; /* the same for all of a namespace's */
};

struct queue_counts {
	uint64_t sent, dropped, waiting;
};

/* A zeroed one is empty. */
struct queue {
	struct queued_event *items[QUEUE_MOST]; /* oldest first */
	struct queue_counts counts;
};

enum delivery {
	DELIVERY_DONE,
	DELIVERY_FAILED,    /* for now */
	DELIVERY_FORBIDDEN, /* perhaps for now */
	DELIVERY_REFUSED
};

/* A repeat of a waiting Event is folded into it. */
void queue_add(struct queue *queue, const struct event *event, double now);

/* Returns when the next one is due, or INFINITY. */
double queue_due(const struct queue *queue);

/* Returns one that is due, or NULL. No other of its namespace's is until queue_finish. */
struct queued_event *queue_take(struct queue *queue, double now);

/* Returns whether it will be tried again, which is no sooner than least_wait. item is freed. */
bool queue_finish(struct queue *queue, struct queued_event *item, enum delivery delivery,
                  double least_wait, double now);
