/* What install checks before it writes anything. */
#pragma once

#include "install/target.h"

/*
 * Fails, saying what to use instead, on a host where an edit of the engine's usual files would have
 * no effect or would not last.
 */
int setup_check_reach(const struct setup *setup, struct error *err);

/*
 * Has the engine itself read each staged config, and fails if it objects. Adds a note if it cannot
 * tell, as under --root.
 */
int setup_validate(struct setup *setup, struct error *err);
