#include "sys/inside.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "sys/container_id.h"
#include "sys/host.h"
#include "util/cleanup.h"
#include "util/size.h"
#include "util/text.h"

#define HOST_PID_NAMESPACE 0xeffffffcU /* its inode, which the kernel fixes */

static bool runs_an_engine(void)
{
	static const char *const states[] = { "/run/containerd", "/run/crio", "/run/docker",
		                              "/run/libpod" };

	for (size_t i = 0; i < ARRAY_SIZE(states); i++)
		if (access(states[i], F_OK) == 0)
			return true;
	return false;
}

/*
 * A container is told by a /dev/shm of 64M or less, or by a file mounted on /etc/hosts, as Docker,
 * podman and the kubelet all do. /.dockerenv proves nothing, since machines are built from images
 * too.
 */
bool inside_container(void)
{
	struct stat namespace;
	struct statx hosts;
	uint64_t size, free_bytes;

	if (stat("/proc/self/ns/pid", &namespace) < 0 || namespace.st_ino == HOST_PID_NAMESPACE ||
	    runs_an_engine())
		return false;
	host_shm(&size, &free_bytes);
	return size <= 64 * MIB || (statx(AT_FDCWD, "/etc/hosts", 0, 0, &hosts) == 0 &&
	                            (hosts.stx_attributes & STATX_ATTR_MOUNT_ROOT));
}

bool inside_container_of(pid_t pid)
{
	return inside_container() &&
	       text_equal(container_id_of(pid).text, container_id_of(getpid()).text);
}
