/*
 * The seccomp allow-lists. This is a program that the build runs: it prints them as the C source of
 * confine_filters, so that no container's start waits for libseccomp to compile them.
 */
#include <err.h>
#include <errno.h>
#include <linux/mount.h>
#include <seccomp.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>

#include "sys/confine.h"
#include "sys/linux_abi.h"
#include "util/cleanup.h"

/*
 * Old and new spellings both, since C libraries and architectures differ: libseccomp gives a
 * negative number for a call that this architecture lacks. A newer call than these gets ENOSYS,
 * on which the C library falls back to its older one.
 */
static const char allowed[] =
	"openat open openat2 close read pread64 write writev lseek fcntl fcntl64 flock ftruncate "
	"ftruncate64 getdents64 readlink readlinkat newfstatat fstatat64 statx stat lstat fstat statfs "
	"statfs64 fstatfs fstatfs64 faccessat access mkdir mkdirat rename renameat renameat2 "
	"unlinkat fgetxattr fsetxattr brk mmap mmap2 mprotect mremap munmap futex getpid gettid geteuid sysinfo "
	"clock_gettime nanosleep clock_nanosleep poll ppoll restart_syscall rt_sigprocmask rt_sigreturn "
	"sigaltstack exit_group sendto socketpair clone wait4 fspick fsconfig prlimit64 capget";

static const char *const allowed_also[CONFINE_COUNT] = {
	[CONFINE_HOOK] = "",
	[CONFINE_ROOTLESS_HOOK] = "setns",
	[CONFINE_PLUGIN] = "connect getsockopt time",
};

/* Each is allowed only with this value in the masked bits of one argument. */
static const struct {
	int call;
	unsigned argument;
	scmp_datum_t mask, value;
} allowed_with[] = {
	{ SCMP_SYS(socket), 0, UINT32_MAX, AF_UNIX },
	{ SCMP_SYS(mount), 3, MS_REMOUNT, MS_REMOUNT },
	{ SCMP_SYS(ioctl), 1, UINT32_MAX, LINUX_GET_MOUNT_NAMESPACE },
	{ SCMP_SYS(prctl), 0, UINT32_MAX, PR_SET_PDEATHSIG },
	{ SCMP_SYS(kill), 1, UINT32_MAX, SIGKILL },   /* a worker, at its deadline */
	{ SCMP_SYS(tgkill), 2, UINT32_MAX, SIGABRT }, /* abort() */
};

/* These return 0 or a negative errno value, as libseccomp does. */

static int allow(scmp_filter_ctx filter, const char *names)
{
	char name[32];
	int result = 0;

	for (int length; result == 0 && sscanf(names, "%31s%n", name, &length) == 1;
	     names += length) {
		int call = seccomp_syscall_resolve_name(name);

		if (call >= 0)
			result = seccomp_rule_add(filter, SCMP_ACT_ALLOW, call, 0);
	}
	return result;
}

static int add_rules(scmp_filter_ctx filter, enum confinement kind)
{
	/* By number, since libseccomp may not know its name yet. */
	int result = seccomp_rule_add(filter, SCMP_ACT_ALLOW, LINUX_STATMOUNT, 0);

	for (size_t i = 0; result == 0 && i < ARRAY_SIZE(allowed_with); i++)
		result = seccomp_rule_add(filter, SCMP_ACT_ALLOW, allowed_with[i].call, 1,
		                          SCMP_CMP(allowed_with[i].argument, SCMP_CMP_MASKED_EQ,
		                                   allowed_with[i].mask, allowed_with[i].value));
	if (result == 0)
		result = allow(filter, allowed_also[kind]);
	return result ? result : allow(filter, allowed);
}

static int compile(enum confinement kind, FILE *code)
{
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(ENOSYS));
	int result = filter ? add_rules(filter, kind) : -ENOMEM;

	/* The kernel runs a new filter once for every call, and a tree halves the load's time. */
	if (result == 0)
		result = seccomp_attr_set(filter, SCMP_FLTATR_CTL_OPTIMIZE, 2);
	if (result == 0)
		result = seccomp_export_bpf(filter, fileno(code));
	seccomp_release(filter);
	return result;
}

static int print_filter(enum confinement kind)
{
	FILE *code = tmpfile();
	struct sock_filter step;
	size_t count = 0;

	if (!code)
		return -errno;

	int result = compile(kind, code);

	puts("\t{ .filter = (struct sock_filter[]){");
	for (fseek(code, 0, SEEK_SET); fread(&step, sizeof(step), 1, code) == 1; count++)
		printf("\t\t{ %#x, %u, %u, %#x },\n", step.code, step.jt, step.jf, step.k);
	printf("\t}, .len = %zu },\n", count);
	fclose(code);
	return result;
}

int main(void)
{
	puts("#include \"sys/confine.h\"\n\nconst struct sock_fprog confine_filters[] = {");
	for (enum confinement kind = 0; kind < CONFINE_COUNT; kind++) {
		int result = print_filter(kind);

		if (result < 0)
			errx(1, "cannot compile a seccomp filter: %s", strerror(-result));
	}
	puts("};");
	return fflush(stdout) != 0 || ferror(stdout);
}
