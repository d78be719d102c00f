/*
 * Which runtime shmrun-runtime becomes. A container's calls must all reach the runtime that
 * created it: another would not know it, and would report as stopped what is still running.
 */
#pragma once

#include "core/policy.h"
#include "oci/runtime_call.h"
#include "store/registration.h"

/* These return a program's name or path, which the caller frees. */

/* Returns the container's own runtime, or else the registration's; NULL if neither is known. */
char *handover_registered(const struct runtime_call *call, const struct registration *registration);

/* For when that gives NULL. */
char *handover_of_policy(const struct policy *policy, const struct registration *registration);

/* Has a container that is being created stay with this runtime, a path. */
void handover_remember(const struct runtime_call *call, const char *runtime);

/* Runs the runtime for a delete, and then forgets the container. Returns its exit status, or -1. */
int handover_delete(const struct runtime_call *call, char *const *argv, struct error *err);

/* Writes an error where the engine will look for the runtime's own. */
void handover_report(const struct runtime_call *call, const struct error *err);
