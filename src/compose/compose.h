/* Plans for a Compose project, and applies the plans as one more file after the user's own. */
#pragma once

#include "compose/services.h"
#include "wrap/launch.h"

/* Whether the command is one of Compose's that may create a container. */
bool compose_starts_containers(const struct command *command);

/* Returns -1 for a bad hint, or if the command would replace a container that it should keep. */
int compose_plan(struct compose *compose, const struct launch *launch, struct error *err);
