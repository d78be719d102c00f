/* The system that install, uninstall and doctor work on: this one, or the one under --root. */
#pragma once

#include "core/policy.h"

#define RUN_DIRECTORY "/run/shmrun"

/*
 * Resolves the value of --root, which is NULL for this system. The result has no slash at its end,
 * and so is empty for this system. Returns it for the caller to free, or NULL.
 */
char *system_root(const char *given, struct error *err);

/* Returns a path of this machine as the system sees it, absolute. The caller frees it. */
char *system_path(const char *root, const char *path);

/* Loads the policy at path, a path of this machine; or the system's default policy. */
struct policy system_policy(const char *root, const char *path);

/*
 * Waits for any other install or uninstall on that system, and keeps them out until the descriptor
 * that it returns is closed. Take it before reading the files to edit. Returns -1 on failure.
 */
int system_lock(const char *root, struct error *err);
