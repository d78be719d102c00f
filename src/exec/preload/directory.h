/* Makes and removes a spill directory, for shmrun exec and its library alike. */
#pragma once

/* Makes what is missing of it. Returns a descriptor that keeps it from being removed, or -1. */
int directory_hold(const char *outer, const char *inner);

/* Removes it, and its names in /dev/shm, unless another process may still use it. */
void directory_remove_if_unused(const char *outer);
