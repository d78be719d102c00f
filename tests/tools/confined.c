/*
 * Uses a file in the current directory, under a seccomp filter that kills it for any other call.
 *
 *   confined openly   opens a segment, and then confines itself as libseccomp does by default
 *   confined unseen   confines itself without prctl, which needs privilege; only reads and writes
 */
#include <fcntl.h>
#include <seccomp.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool confine(bool openly)
{
	const int calls[] = { SCMP_SYS(read),      SCMP_SYS(write),     SCMP_SYS(pread64),
		              SCMP_SYS(pwrite64),  SCMP_SYS(mmap),      SCMP_SYS(ftruncate),
		              SCMP_SYS(fallocate), SCMP_SYS(unlink),    SCMP_SYS(unlinkat),
		              SCMP_SYS(brk),       SCMP_SYS(exit_group) };
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_KILL);

	for (size_t i = 0; i < sizeof(calls) / sizeof(*calls); i++)
		seccomp_rule_add(filter, SCMP_ACT_ALLOW, calls[i], 0);
	return seccomp_attr_set(filter, SCMP_FLTATR_CTL_NNP, openly) == 0 &&
	       seccomp_load(filter) == 0;
}

static bool transfer(int fd)
{
	char byte;

	return pwrite(fd, "a", 1, 0) == 1 && read(fd, &byte, 1) == 1 && write(fd, &byte, 1) == 1 &&
	       pread(fd, &byte, 1, 1) == 1 && byte == 'a';
}

int main(int argc, char **argv)
{
	const bool openly = argc == 2 && strcmp(argv[1], "openly") == 0;
	const int fd = open("file", O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);

	if ((openly && shm_open("/own", O_RDWR | O_CREAT, 0600) < 0) || !confine(openly) ||
	    !transfer(fd))
		return 1;
	if (!openly)
		syscall(SYS_exit_group, 0);
	return ftruncate(fd, 10) < 0 || posix_fallocate(fd, 0, 20) != 0 ||
	       mmap(NULL, 1, PROT_READ, MAP_SHARED, fd, 0) == MAP_FAILED || unlink("file") < 0;
}
