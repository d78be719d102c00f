/*
 * Calls that take a spilled name by its path. Its link in /dev/shm is the only way to its file, so
 * removing the link frees the file. A copy of the link, as mv and cp -r would make, would pass for
 * a copy of the data until the job ends. So that is refused, and mv then keeps the name.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

#include "exec/preload/library.h"
#include "exec/preload/names.h"
#include "exec/preload/reach.h"

EXPORTED int unlinkat(int fd, const char *path, int flags)
{
	const int before = errno;
	struct path file;
	const bool has_file =
		!flags && reach_includes(REACH_FILES) && name_find_file(fd, path, &file);

	if (HIDDEN(unlinkat)(fd, path, flags) < 0)
		return -1;
	if (has_file)
		HIDDEN(unlinkat)(AT_FDCWD, file.text, 0);
	errno = before;
	return 0;
}

static int remove_name(const char *path, int (*remove_other)(const char *))
{
	const int before = errno;
	struct path file;
	const bool has_file = reach_includes(REACH_FILES) && name_find_file(AT_FDCWD, path, &file);

	errno = before;
	return has_file ? unlinkat(AT_FDCWD, path, 0) : remove_other(path);
}

EXPORTED int unlink(const char *path)
{
	return remove_name(path, HIDDEN(unlink));
}

EXPORTED int remove(const char *path)
{
	return remove_name(path, HIDDEN(remove));
}

static int refuse_copy(void)
{
	errno = EPERM;
	return -1;
}

EXPORTED int symlink(const char *target, const char *path)
{
	return name_is_of_file(target) ? refuse_copy() : HIDDEN(symlink)(target, path);
}

EXPORTED int symlinkat(const char *target, int fd, const char *path)
{
	return name_is_of_file(target) ? refuse_copy() : HIDDEN(symlinkat)(target, fd, path);
}
