/* How a registered NRI plugin shows its state to --ready and to doctor. */
#pragma once

#include "util/error.h"

#define NRI_SOCKET "/var/run/nri/nri.sock"

enum mark_scope {
	MARK_ON_NODE,
	MARK_IN_CONTAINER
};

/* From better to worse. A running plugin and a newer doctor must agree on the numbers. */
enum plugin_state {
	PLUGIN_WELL,
	PLUGIN_UNCONFINED,
	PLUGIN_OLD_POLICY,
	PLUGIN_NO_POLICY, /* from here on, it sizes nothing */
	PLUGIN_STUCK,
	PLUGIN_ABSENT,
	PLUGIN_STATE_COUNT
};

/* For each state, what follows "shmrun-nri is". */
extern const char *const plugin_state_texts[PLUGIN_STATE_COUNT];

/* Returns a descriptor for plugin_mark_set, or -1. The mark goes when it is closed. */
int plugin_mark_open(const char *socket);

/* Call every few seconds, or the plugin counts as stuck. now is clock_now's, here and below. */
void plugin_mark_set(int mark, enum plugin_state state, double now);

/* Returns an enum plugin_state, or -1 if the directory cannot be read. */
int plugin_mark_find(const char *socket, enum mark_scope scope, double now, struct error *err);
