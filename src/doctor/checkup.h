/* shmrun doctor's checks of the container that it runs in. */
#pragma once

#include "core/policy.h"
#include "util/json.h"

/* Returns a report like that of a host, which the caller frees; or NULL. */
struct json *checkup_examine(const struct policy *policy, struct error *err);
