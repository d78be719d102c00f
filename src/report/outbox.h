/* The thread that sends the queue's Events, so that a slow server delays nothing else. */
#pragma once

#include "report/queue.h"

/* Call once. node must stay valid. */
int outbox_start(const char *node, struct error *err);

/* Never waits for the server. */
void outbox_add(const struct event *event);

struct queue_counts outbox_count(void);
