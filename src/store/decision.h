/* What a way in did for one container, and its entry in the log. */
#pragma once

#include "core/plan.h"
#include "util/json.h"

struct decision_subject {
	char container[128];                    /* its id */
	char namespace[64], pod[256], name[64]; /* in Kubernetes; else empty */
	bool is_described;                      /* so an empty namespace means none */
};

struct decision_name {
	char text[64];
};

/* Its name in its pod, or else the start of its id: podman gives a hook no name. */
struct decision_name decision_name(const struct decision_subject *about);

struct decision {
	const char *way_in; /* "hook", "runtime", "nri" or "grow" */
	struct decision_subject about;
	struct request request;
	struct plan plan;
	bool planned;
	bool is_assessed, fails_on_error; /* its rule is known, and says so */
	bool is_unfinished; /* its worker died or ran late, perhaps after changing something */
	char removed[512];  /* the names of the leftovers that were, as far as they fit */
	struct notes not_applied; /* parts of the plan that did not take effect, each with why */
};

/* Whether a fault must stop the container. A broken policy never does. */
bool decision_fails_on_error(const struct decision *decision, const struct policy *policy);

struct decision_line {
	char text[2400];
};

/* The decision and its warnings. Here and below, fault is NULL if there was none. */
struct decision_line decision_line(const struct decision *decision, const struct error *fault);

/* Returns the entry, which the caller frees. */
struct json *decision_entry(const struct decision *decision, const struct error *fault);

/* setting is the policy's log. */
void decision_log(const struct decision *decision, const char *setting, const struct error *fault);
