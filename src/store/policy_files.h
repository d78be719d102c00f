/* Finds and reads the policy's files. */
#pragma once

#include "core/policy.h"

#define POLICY_DEFAULT_PATH SYSCONFDIR "/shmrun/policy.conf"
#define POLICY_WAIT_SECONDS 0.5

/*
 * Reads path, or the default policy if path is NULL; beside a file named policy.conf, also
 * the drop-ins in policy.d. Only the default may be missing. Every fault goes into errors.
 * It waits briefly for a file that is being written, and after that takes this for a fault.
 */
struct policy policy_load(const char *path);
struct policy policy_load_within(const char *path, double seconds);

/* Reads the default policy of the system under root, which is "" for this one. */
struct policy policy_load_under(const char *root);

/* Returns 0 for a policy that can be used, or -1 with its first error. */
int policy_usable(const struct policy *policy, struct error *err);

/*
 * Returns " --policy FILE", for a command that sudo is to run under the same policy. It is empty
 * for the default policy, and for one that root would refuse. The caller frees it.
 */
char *policy_option_for_root(const struct policy *policy);
