/*
 * The seccomp allow-lists. This is a program that the build runs: it prints them as the C source of
 * confine_filters, so that no container's start waits for libseccomp to compile them.
 *
 * Given the name of an architecture, such as s390x, it prints the plugin's filter for that one as
 * libseccomp's pseudocode instead.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/mount.h>
#include <sched.h>
#include <seccomp.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>

#include "sys/confine.h"
#include "util/cleanup.h"

/*
 * Old and new spellings both, since C libraries and architectures differ. A newer call than these
 * gets ENOSYS, on which the C library falls back to its older one.
 */
static const char allowed[] =
	"close read pread64 write writev lseek _llseek getdents64 readlink readlinkat newfstatat "
	"fstatat64 statx stat lstat fstat statfs statfs64 fstatfs fstatfs64 faccessat access brk mmap "
	"mmap2 mprotect mremap munmap futex getpid gettid geteuid sysinfo uname clock_gettime "
	"nanosleep clock_nanosleep poll ppoll restart_syscall rt_sigprocmask rt_sigreturn sigreturn "
	"sigaltstack exit_group send sendto capget";

#define TO_SIZE                                                                                        \
	"openat open openat2 fcntl fcntl64 flock ftruncate ftruncate64 mkdir mkdirat rename renameat " \
	"renameat2 unlinkat fgetxattr fsetxattr socketpair clone wait4 fspick fsconfig prlimit64"

static const char *const allowed_also[CONFINE_COUNT] = {
	[CONFINE_HOOK] = TO_SIZE,
	[CONFINE_ROOTLESS_HOOK] = TO_SIZE " setns",
	[CONFINE_PLUGIN] = TO_SIZE " connect getsockopt getcwd time",
	[CONFINE_REPORTER] =
		"accept accept4 connect shutdown getsockopt setsockopt getsockname "
		"getpeername recv recvfrom recvmsg sendmsg sendmmsg epoll_create1 epoll_ctl epoll_wait "
		"epoll_pwait eventfd2 pipe2 pidfd_open getrandom getuid getgid getegid getcwd time "
		"gettimeofday faccessat2 madvise rseq set_robust_list sched_getaffinity sched_yield "
		"rt_sigaction exit",
};

enum {
	REPORTER = 1 << CONFINE_REPORTER,
	SIZERS = (1 << CONFINE_COUNT) - 1 - REPORTER
};

#define WRITING_FLAGS (O_ACCMODE | O_CREAT | O_TRUNC)

/* On s390, clone has its flags second. */
#ifdef __s390__
#define CLONE_FLAGS_ARGUMENT 1
#else
#define CLONE_FLAGS_ARGUMENT 0
#endif

/* Each is allowed only with this value in the masked bits of one argument. */
static const struct {
	unsigned kinds;
	int call;
	unsigned argument;
	scmp_datum_t mask, value;
} allowed_with[] = {
	{ SIZERS, SCMP_SYS(socket), 0, UINT32_MAX, AF_UNIX },
	{ SIZERS, SCMP_SYS(mount), 3, MS_REMOUNT, MS_REMOUNT },
	{ SIZERS, SCMP_SYS(prctl), 0, UINT32_MAX, PR_SET_PDEATHSIG },
	{ SIZERS, SCMP_SYS(rt_sigaction), 0, UINT32_MAX, SIGCHLD },
	{ SIZERS, SCMP_SYS(kill), 1, UINT32_MAX, SIGKILL },   /* a worker, at its deadline */
	{ SIZERS, SCMP_SYS(tgkill), 2, UINT32_MAX, SIGABRT }, /* abort() */

	/*
	 * The reporter is root, and /proc/PID/root leads it past its read-only mounts to every file
	 * of the node. Landlock cannot fence that in, since it would also close /proc/PID to it.
	 * So it opens files only to read them, and not by openat2, whose flags a filter cannot see.
	 */
	{ REPORTER, SCMP_SYS(open), 1, WRITING_FLAGS, O_RDONLY },
	{ REPORTER, SCMP_SYS(openat), 2, WRITING_FLAGS, O_RDONLY },

	/*
	 * A Unix socket could reach the engine's. libcurl needs a pair of streams, which cannot be
	 * connected anew. Binding one would make a file, so the reporter listens beforehand.
	 */
	{ REPORTER, SCMP_SYS(socket), 0, UINT32_MAX, AF_INET },
	{ REPORTER, SCMP_SYS(socket), 0, UINT32_MAX, AF_INET6 },
	{ REPORTER, SCMP_SYS(socketpair), 1, UINT32_MAX & ~(unsigned)(SOCK_CLOEXEC | SOCK_NONBLOCK),
	  SOCK_STREAM },

	/* The commands below 4, and F_SETFL. Others take locks and leases, or send signals. */
	{ REPORTER, SCMP_SYS(fcntl), 1, UINT32_MAX & ~3U, 0 },
	{ REPORTER, SCMP_SYS(fcntl), 1, UINT32_MAX, F_SETFL },
	{ REPORTER, SCMP_SYS(fcntl64), 1, UINT32_MAX & ~3U, 0 },
	{ REPORTER, SCMP_SYS(fcntl64), 1, UINT32_MAX, F_SETFL },

	{ REPORTER, SCMP_SYS(clone), CLONE_FLAGS_ARGUMENT, CLONE_THREAD, CLONE_THREAD },
	{ REPORTER, SCMP_SYS(kill), 1, UINT32_MAX, 0 },      /* whether a process is there */
	{ REPORTER, SCMP_SYS(prlimit64), 2, UINT64_MAX, 0 }, /* with no new limit */
	{ REPORTER, SCMP_SYS(syslog), 0, UINT32_MAX, 3 },    /* to read the kernel's log */
	{ REPORTER, SCMP_SYS(syslog), 0, UINT32_MAX, 10 },   /* and its size */
};

/* These return 0 or a negative errno value, as libseccomp does. */

static int allow(scmp_filter_ctx filter, const char *names)
{
	char name[32];
	int result = 0;

	for (int length; result == 0 && sscanf(names, "%31s%n", name, &length) == 1;
	     names += length) {
		int call = seccomp_syscall_resolve_name(name);

		/*
		 * Other negative numbers stand for calls that this architecture lacks, or that it
		 * also makes through socketcall(2). libseccomp knows what to do with both.
		 */
		if (call != __NR_SCMP_ERROR)
			result = seccomp_rule_add(filter, SCMP_ACT_ALLOW, call, 0);
	}
	return result;
}

static int add_rules(scmp_filter_ctx filter, enum confinement kind)
{
	int result = 0;

	for (size_t i = 0; result == 0 && i < ARRAY_SIZE(allowed_with); i++)
		if (allowed_with[i].kinds & 1U << kind)
			result = seccomp_rule_add(filter, SCMP_ACT_ALLOW, allowed_with[i].call, 1,
			                          SCMP_CMP(allowed_with[i].argument,
			                                   SCMP_CMP_MASKED_EQ, allowed_with[i].mask,
			                                   allowed_with[i].value));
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

static int print_pseudocode(const char *architecture)
{
	scmp_filter_ctx filter = must(seccomp_init(SCMP_ACT_ERRNO(ENOSYS)));
	int result = seccomp_arch_remove(filter, SCMP_ARCH_NATIVE);

	if (result == 0)
		result = seccomp_arch_add(filter, seccomp_arch_resolve_name(architecture));
	if (result == 0)
		result = add_rules(filter, CONFINE_PLUGIN);
	if (result == 0)
		result = seccomp_export_pfc(filter, STDOUT_FILENO);
	seccomp_release(filter);
	return result;
}

int main(int argc, char **argv)
{
	if (argc > 1)
		return print_pseudocode(argv[1]) < 0;
	puts("#include \"sys/confine.h\"\n\nconst struct sock_fprog confine_filters[] = {");
	for (enum confinement kind = 0; kind < CONFINE_COUNT; kind++) {
		int result = print_filter(kind);

		if (result < 0)
			errx(1, "cannot compile a seccomp filter: %s", strerror(-result));
	}
	puts("};");
	return fflush(stdout) != 0 || ferror(stdout);
}
