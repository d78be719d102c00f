/* Whose /dev/shm a container gets, from its IPC mode and its mounts, however they are written. */
#pragma once

#include "core/request.h"

/* mode is a value of --ipc. */
enum shm_owner shm_owner_of_ipc(const char *mode);

/* For a bind on /dev/shm or /dev that the user asked for: the host's, or else the user's. */
enum shm_owner shm_owner_of_volume(const char *source);

/* Whether a mount on this path, which may be NULL, is /dev/shm itself; or is /dev, and hides it. */
bool shm_path_is_shm(const char *path);
bool shm_path_is_dev(const char *path);

/* Whether path is one where an engine mounts a container's or a pod's shm on the host. */
bool shm_path_is_engines(const char *path);
