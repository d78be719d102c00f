/* A pod's /dev/shm outlives its containers, so what a killed run left there can kill the next. */
#pragma once

#include "store/decision.h"
#include "sys/shm.h"

/*
 * At a container's first start, notes which files are there. At a restart, removes the others if
 * the plan says so, and warns if the mount is mostly full. shm is a pod's own, and is locked.
 */
void leftovers_handle(const struct shm_mount *shm, bool may_remove, struct decision *decision);
