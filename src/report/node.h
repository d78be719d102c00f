/*
 * The containers of this node's pods, each with its monitor. They are read from the links that the
 * kubelet keeps to their logs, so that neither an engine nor the API server has to be asked.
 */
#pragma once

#include <limits.h>

#include "monitor/monitor.h"
#include "report/event.h"
#include "sys/container_id.h"

#define NODE_LOG_LINKS "/var/log/containers"

enum {
	/* Half the time for which an API server keeps an Event, so that none is told twice. */
	RECENT_SECONDS = 30 * 60
};

struct watched_container {
	struct monitor monitor; /* first, so that a list of monitors is one of containers */
	struct container_id
		id; /* only its start, while a link that was cut short is all there is */
	struct pod_ref ref;
	char link[NAME_MAX + 1];
	bool is_listed, is_sought;
	bool is_hidden;              /* the reporter may not look into its processes */
	uint64_t shm_peak, shm_size; /* the most seen in use, and its last size; or 0 */
	double decision_due;         /* when its entry should be in the log; 0 if none is awaited */
};

struct node {
	const char *links;
	void (*post)(const struct event *event);
	struct monitor_setup setup;
	struct monitor **monitors;
	size_t count;
	bool has_newcomer; /* since the refresh before */
	bool was_read;     /* so any further container has started since the reporter did */

	/* Since the reporter started. */
	struct {
		uint64_t sized, would_size, left_alone, caps, faults, undecided;
		uint64_t verdicts[CAUSE_COUNT];
	} counters;
};

struct node node_new(const char *links, void (*post)(const struct event *event));

struct watched_container *node_container(const struct node *node, size_t index);
struct watched_container *node_find(const struct node *node, const char *id);

/* As that, for a decision's entry, whose names can complete the id of a link that was cut short. */
struct watched_container *node_find_decided(const struct node *node, const struct json *entry);

/* Adds and removes containers, and finds the processes of those that have none. */
void node_refresh(struct node *node);

/* Call about once a second. However many containers there are, it keeps to a budget. */
void node_poll(struct node *node);

/* monitor is a watched container's, and its owner is the node. */
void finding_post(struct monitor *monitor, const struct finding *finding);

/* The reporter's readings and counters, in Prometheus's text format. */
void metrics_print(FILE *out, const struct node *node);
