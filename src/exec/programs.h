/* Programs whose shared memory the library cannot move when it is sized. */
#pragma once

#include "core/plan.h"
#include "util/strv.h"

/* Sets the variables that send theirs to base, but for those that the user has set. */
void programs_redirect(const struct plan *plan, const char *base);

/* Adds a warning for each that the plan shows, and that has no such variable. room is /dev/shm's.
 */
void programs_warn(const struct plan *plan, uint64_t room, struct strv *warnings);
