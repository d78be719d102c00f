#include "sys/confine.h"

#include <errno.h>
#include <linux/capability.h>
#include <linux/seccomp.h>
#include <stdint.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/*
 * To resize a mount, raise a limit, reach into /proc/PID and read a remapped user's bundle; and to
 * see whether another user's leftovers are in use, and remove them.
 */
#define KEPT_CAPABILITIES                                                                          \
	(1U << CAP_SYS_ADMIN | 1U << CAP_SYS_RESOURCE | 1U << CAP_SYS_PTRACE |                     \
	 1U << CAP_DAC_OVERRIDE | 1U << CAP_LEASE | 1U << CAP_FOWNER)

/* To reach into /proc/PID, and to read any pod's log and the kernel's. */
#define REPORTER_CAPABILITIES                                                                      \
	(1U << CAP_SYS_PTRACE | 1U << CAP_DAC_READ_SEARCH | 1ULL << CAP_SYSLOG)

static int drop_capabilities(uint64_t needed)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3, 0 };
	struct __user_cap_data_struct held[2], kept[2] = { 0 };

	if (syscall(SYS_capget, &header, held) < 0)
		return -1;
	for (size_t i = 0; i < 2; i++)
		kept[i].permitted = kept[i].effective =
			held[i].permitted & (uint32_t)(needed >> 32 * i);
	return (int)syscall(SYS_capset, &header, kept);
}

int confine(enum confinement kind, struct error *err)
{
	if (drop_capabilities(kind == CONFINE_REPORTER ? REPORTER_CAPABILITIES
	                                               : KEPT_CAPABILITIES) < 0)
		return error_set(err, errno, "cannot drop capabilities");
	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0)
		return error_set(err, errno, "cannot set no_new_privs");
	if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &confine_filters[kind], 0, 0) < 0)
		return error_set(err, errno, "cannot load the seccomp filter");
	return 0;
}

bool confine_is_supported(void)
{
	/* A kernel that has filters answers EFAULT to a NULL one. Any other answers EINVAL. */
	return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, NULL, 0, 0) < 0 && errno == EFAULT;
}
