/* Measures a running container's use of each limit. */
#pragma once

#include "sys/cgroup.h"
#include "util/size.h"

enum meter {
	METER_SHM,
	METER_NOFILE,
	METER_MAPS,
	METER_MEMORY,
	METER_PIDS,
	METER_COUNT
};

enum {
	NEAR_PERCENT = 80
};

struct gauge {
	bool known; /* whether used is */
	uint64_t used;
	uint64_t limit; /* 0 if unknown, or UNLIMITED */
	uint64_t hard;  /* for nofile, the most that this process may raise its limit to */
	pid_t pid;      /* for a limit on each process, the one that is nearest to it */
};

struct usage {
	struct gauge of[METER_COUNT];
	bool has_shm, shm_is_hosts, shm_has_huge_pages;
	bool is_inside; /* shmrun itself runs in that container */
	dev_t shm_device;
	uint64_t shmem, oom_kills; /* as in struct cgroup_memory; known if the memory is */
	uint64_t pids_refusals;
	struct cgroup_holder memory_holder, pids_holder;
	struct cgroup_room room; /* as it was at first; zeroed unless the cgroup is its own */

	pid_t pid;
	int pid_fd; /* or -1, as before Linux 5.3 */
	int shm_fd; /* keeps the tmpfs alive, so that what a job left there can be read after it */
	struct cgroup cgroup;
};

#define cleanup_usage __attribute__((cleanup(usage_close)))
#define USAGE_NONE ((struct usage){ .pid_fd = -1, .shm_fd = -1 })

/* Finds what there is to measure. id is the container's, or empty for a bare process. */
struct usage usage_open(pid_t pid, const char *id);
void usage_close(struct usage *usage);

/* Whether its process has, even if another now has that pid. */
bool usage_has_ended(const struct usage *usage);

/* Measures afresh. What this user may not read, or is gone, is left not known. */
void usage_read(struct usage *usage, enum meter meter);
void usage_read_all(struct usage *usage);

/* Returns the container's pids, for the caller to free; 0 stands for one that is out of sight. */
struct strv usage_processes(const struct usage *usage);

bool gauge_is_near(const struct gauge *gauge);

/* Shows an amount as a size or as a count, as suits the meter. */
struct size_text meter_show(enum meter meter, uint64_t amount);

const char *meter_name(enum meter meter);
