/* Finds a container's /dev/shm, confirms that an engine made it, and grows it. */
#pragma once

#include <limits.h>

#include "sys/mounts.h"

struct shm_mount {
	int fd, lock_fd;          /* of the tmpfs's root; and of its lock, or -1 */
	pid_t pid;                /* a process that has it mounted, or 0 */
	char host_path[PATH_MAX]; /* where the engine mounted it on the host, or empty */

	/* Set by shm_measure. */
	uint64_t size; /* UNLIMITED for size=0 */
	uint64_t used;
	bool grown_by_shmrun; /* the present size is one that shmrun set */
	char grown_for[64];   /* the container that it was set for, or empty */
};

#define cleanup_shm __attribute__((cleanup(shm_close)))
#define SHM_MOUNT_NONE ((struct shm_mount){ .fd = -1, .lock_fd = -1 })

/* Says whether a path on the host is one where an engine mounts a container's or a pod's shm. */
typedef bool shm_path_test(const char *path);

/* Each opens the mount, or returns -1 with the reason why it is not the engine's own. */

/* The mount on the host that a config binds to /dev/shm. */
int shm_open_bind(struct shm_mount *shm, const char *source, shm_path_test *is_engines,
                  struct error *err);

/* The tmpfs that the runtime made, in a container that has not yet pivoted into rootfs. */
int shm_open_starting(struct shm_mount *shm, pid_t pid, const char *rootfs, struct error *err);

/* Either kind, in a running container. */
int shm_open_running(struct shm_mount *shm, pid_t pid, shm_path_test *is_engines,
                     struct error *err);

/* Looks up the mount at host_path. Returns as mounts_find does. */
int shm_find_host_mount(const struct shm_mount *shm, struct mount_entry *entry, struct error *err);

void shm_close(struct shm_mount *shm);

/* Whether the kernel has openat2 and fspick, without which only a bind can be grown. */
bool shm_kernel_is_recent(void);

/* Measures and grows a /dev/shm that sys/shm.h has confirmed as an engine's. */
enum shm_intent {
	SHM_TO_READ,
	SHM_TO_GROW
};

/*
 * Waits for whoever else is growing it, and keeps them out until shm_close. The lock is a file in
 * the directory that holds beside. That is the engine's, so no container can reach the lock, and
 * the engine deletes it with the container or the pod.
 */
int shm_lock(struct shm_mount *shm, const char *beside, enum shm_intent intent, struct error *err);

/* Reads its size, and whether shmrun set that. */
int shm_measure(struct shm_mount *shm, struct error *err);

/*
 * Sets the size for the named container, and keeps every other option. It fails below the use.
 * The caller stays in its own namespaces, also for a rootless container.
 */
int shm_resize(struct shm_mount *shm, uint64_t size, const char *container, struct error *err);
