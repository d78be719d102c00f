/* old_kernel PROGRAM ARGS...: runs it as on Linux 4.x, without openat2 and fspick. */
#include <errno.h>
#include <seccomp.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);

	if (argc < 2 || seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOSYS), SCMP_SYS(openat2), 0) ||
	    seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOSYS), SCMP_SYS(fspick), 0) ||
	    seccomp_load(filter))
		return 1;
	execv(argv[1], argv + 1);
	return 1;
}
