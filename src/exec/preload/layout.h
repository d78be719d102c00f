/*
 * What shmrun exec and its library agree on. Names are files in BASE/OUTER/INNER. Nobody else can
 * list OUTER, and INNER has a random name, so only the command's descendants can reach them.
 */
#pragma once

#include <sys/stat.h>
#include <unistd.h>

#define SPILL_LIBRARY "libshmrun-spill.so"
#define SPILL_VARIABLE "SHMRUN_SPILL_PATH" /* holds the path of INNER */
#define REAL_SHM "/dev/shm"

/* As /dev/shm's own. */
#define SPILL_INNER_MODE (S_ISVTX | ACCESSPERMS)

/* root's descendants may become other users, who must still get through. */
#define SPILL_OUTER_MODE (geteuid() ? S_IRWXU : S_IRWXU | S_IXGRP | S_IXOTH)
