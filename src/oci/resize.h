/*
 * From a container's facts to its plan and its resized /dev/shm, for every way in that has an OCI
 * config. A long-lived process may call these for one container after another: they change nothing
 * about the caller, keep nothing between calls, and report any fault in the input as an error.
 */
#pragma once

#include "oci/bundle.h"
#include "store/decision.h"
#include "sys/facts.h"

/* Fills in the decision's request and plan, and changes nothing. */
int resize_plan(const struct bundle *bundle, const struct user_settings *stated,
                const struct policy *policy, struct decision *decision, struct error *err);

/*
 * Plans, then resizes the mount for the container that the decision names. The request keeps the
 * size that the mount had. After a failure, decision->planned says whether there is a plan.
 */
int resize_apply(const struct bundle *bundle, const struct user_settings *stated,
                 const struct policy *policy, struct decision *decision, struct error *err);

/* Notes that a pod's container has ended, so that its size no longer counts for the pod. */
void resize_note_end(const struct bundle *bundle);
