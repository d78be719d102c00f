/* Plans for an engine's run or create. The wrapper and shmrun plan share this. */
#pragma once

#include "core/plan.h"
#include "engine/defaults.h"
#include "sys/facts.h"

/* An engine's command as the user typed it, and all that bears on its plan. */
struct launch {
	const struct command *command;
	const char *program; /* the engine's path, or NULL if it is missing */
	const struct user_settings *stated;
	const struct policy *policy;
	bool for_real; /* the command is about to be run, so its daemon may be started */
};

/* Starts a request with the engine's defaults and its host's facts. The caller frees defaults. */
void launch_begin(const struct launch *launch, struct request *request, struct defaults *defaults);

/* Whether launch_plan has work: for a run or a create, and for a build that was given hints. */
bool launch_is_sized(const struct command *command, const struct user_settings *stated);

/* Makes the plan, and the command that carries it out. Outside an audit, a bad hint gives -1. */
int launch_plan(const struct launch *launch, struct plan *plan, struct strv *argv,
                struct error *err);

/* Whether SHMRUN_DISABLE is set for the wrapper itself. */
bool launch_is_opted_out(void);
