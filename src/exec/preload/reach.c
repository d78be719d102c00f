#include "exec/preload/reach.h"

#include <stdarg.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "exec/preload/library.h"

static enum reach current = REACH_FILES;

void reach_set(enum reach reach)
{
	__atomic_store_n(&current, reach, __ATOMIC_RELAXED);
}

bool reach_includes(enum reach reach)
{
	return __atomic_load_n(&current, __ATOMIC_RELAXED) >= reach;
}

/*
 * libseccomp installs its filter out of sight, but gives up new privileges first. Allocators call
 * this too, so it looks nothing up.
 */
EXPORTED int prctl(int option, ...)
{
	unsigned long values[4];
	va_list arguments;

	va_start(arguments, option);
	for (size_t i = 0; i < sizeof(values) / sizeof(*values); i++)
		values[i] = va_arg(arguments, unsigned long);
	va_end(arguments);
	if (option == PR_SET_SECCOMP || option == PR_SET_NO_NEW_PRIVS)
		reach_set(REACH_NOTHING);
	return (int)syscall(SYS_prctl, option, values[0], values[1], values[2], values[3]);
}
