/* Linked into the sanitized build, since engines run the hook with an empty environment. */
#include <sanitizer/lsan_interface.h>
#include <unistd.h>

/*
 * The leak check needs ptrace, which the hook's seccomp filter refuses along with getppid; and its
 * own /proc, which a rootless grow leaves behind.
 */
int __lsan_is_turned_off(void)
{
	return getppid() < 0 || access("/proc/self/task", F_OK) < 0;
}
