/*
 * What shmrun exec and its library agree on. Spilled memory is in files in BASE/OUTER/INNER. Nobody
 * else can list OUTER, and INNER has a random name, so strangers on the same volume cannot reach
 * them. A spilled name is a symbolic link in /dev/shm to its file. So there is still one place for
 * names, and the kernel decides every race for one.
 */
#pragma once

#include <limits.h>

#define SPILL_LIBRARY "libshmrun-spill.so"
#define SPILL_VARIABLE "SHMRUN_SPILL_PATH" /* holds the path of INNER */
#define SPILL_ALL_VARIABLE "SHMRUN_SPILL_ALL"
#define SPILL_PREFIX "shmrun-spill-" /* of OUTER */
#define REAL_SHM "/dev/shm"

/* Far below PATH_MAX, since the library runs on its callers' stacks, which may be tiny. */
enum {
	SPILL_INNER_SIZE = 384,
	SPILL_PATH_SIZE = SPILL_INNER_SIZE + NAME_MAX + 1
};
