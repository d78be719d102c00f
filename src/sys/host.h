/* Facts about this machine. Each is 0 where it cannot be read. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "util/error.h"

uint64_t host_memory(void);

/* How much of that every tmpfs and every shared mapping has in use. */
uint64_t host_shared_memory(void);

/* Counts the first vendor's devices that it finds in /proc, /sys and /dev. */
uint64_t host_gpu_count(void);

#define MIG_CAPABILITIES "/proc/driver/nvidia/capabilities"

/* Of the GPUs that directory lists as divided by MIG, returns the average slices, rounded up. */
uint64_t host_slices_per_gpu(const char *directory);

bool host_has_rdma(void);

#define HUGE_SETTINGS "/sys/kernel/mm/transparent_hugepage"
#define HUGE_NOT_2M "this kernel's huge pages are not 2M"

/* Returns why huge pages would fail or do harm on a tmpfs here, or NULL if the kernel suits them.
 */
const char *host_huge_obstacle(void);

/* As that, for a kernel of this release, whose HUGE_SETTINGS are in directory. */
const char *host_huge_obstacle_of(const char *release, const char *directory);

/* The size of the host's own /dev/shm, and how much of it is free. */
void host_shm(uint64_t *size, uint64_t *free_bytes);

/* Whether this file system is the host's own /dev/shm. */
bool host_shm_is(dev_t device);

uint64_t host_map_count(void);

/* Raises vm.max_map_count for the whole host. A higher value is left as it is. */
int host_raise_map_count(uint64_t value, struct error *err);

/* For a process in a container, whose own /proc/sys is read-only. path must stay valid. */
void host_use_map_count_file(const char *path);
