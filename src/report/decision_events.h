/* Follows the decision log, and turns its entries into Events. */
#pragma once

#include "report/node.h"

struct decision_follower {
	struct tail log;
	char text[64 << 10]; /* the start of a line whose end has yet to be read */
	size_t length;

	/* A decision is made before its container starts, and so before its pod's uid is known. */
	struct strv waiting;
	size_t left_waiting; /* when they were last tried */
};

/* follower must be zeroed. */
void decisions_open(struct decision_follower *follower, const char *path);

void decisions_follow(struct decision_follower *follower, struct node *node);
