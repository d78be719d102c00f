/* Takes from the hook every power that it does not need. */
#pragma once

#include <stdbool.h>

#include "util/error.h"

/*
 * Drops capabilities, sets no_new_privs and loads the seccomp allow-list. After this the process
 * can run no program, and any call that is not listed fails with ENOSYS.
 */
int confine(struct error *err);

/* Whether the kernel has seccomp filters. */
bool confine_is_supported(void);
