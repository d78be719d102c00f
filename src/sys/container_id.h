/* Which container a process is in, from the files in /proc that any user may read. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

enum {
	ID_LENGTH = 64
};

struct container_id {
	char text[ID_LENGTH + 1]; /* empty for none */
};

/* Whether text is an engine's full id. */
bool container_id_is_valid(const char *text);

/* Returns the id in the name of the process's cgroup. Every engine puts it there. */
struct container_id container_id_of(pid_t pid);

/*
 * Whether the process is in that container. An engine's word for it is not enough: a remote
 * daemon, or one in a VM, reports pids that are other processes here.
 */
bool container_id_has_process(pid_t pid, const char *id);

struct container_scan {
	/* Takes each container once, with the lowest of its pids. */
	void (*take)(const struct container_id *id, pid_t pid, void *context);
	void *context;
	/* NULL for all. It is asked about a container that is still starting, too. */
	bool (*wants)(const struct container_id *id, void *context);
};

/* Finds the running containers in /proc, but for the one that shmrun itself is in. */
void container_scan(const struct container_scan *scan);
