/*
 * Which runtime shmrun-runtime becomes. A container's calls must all reach the runtime that
 * created it: another would not know it, and would report as stopped what is still running.
 */
#pragma once

#include "oci/runtime_call.h"
#include "store/registration.h"
#include "util/error.h"

/*
 * Returns the runtime that created the container, else the registration's, else the policy's. It is
 * a program's name or path, which the caller frees.
 */
char *handover_choose(const struct runtime_call *call, const struct registration *registration);

/* Has a container that is being created stay with this runtime, a path. */
void handover_remember(const struct runtime_call *call, const char *runtime);

/* Runs the runtime for a delete, and then forgets the container. Returns its exit status, or -1. */
int handover_delete(const struct runtime_call *call, char *const *argv, struct error *err);

/* Writes an error where the engine will look for the runtime's own. */
void handover_report(const struct runtime_call *call, const struct error *err);
