/* POSIX shared memory. A name that exists stays where it is, and a new one is spilled. */
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>

#include "exec/preload/place.h"

EXPORTED int shm_open(const char *name, int flags, mode_t mode)
{
	struct place place;
	int before = errno;

	if (place_find(&place, "", name) &&
	    (place_is_taken(&place) ||
	     ((flags & O_CREAT) && !place_is_taken_in_shm(&place) && place_has_room(&place)))) {
		errno = before;

		int fd = open(place.path, flags | O_NOFOLLOW | O_CLOEXEC, mode);
		int code = errno;

		/* Any other failure is the directory's, and /dev/shm may do better. */
		if (fd >= 0 || code == EEXIST || (code != ENOENT && place_is_taken(&place))) {
			errno = code;
			return fd;
		}
	}
	errno = before;
	return HIDDEN(shm_open)(name, flags, mode);
}

EXPORTED int shm_unlink(const char *name)
{
	struct place place;
	int before = errno;
	bool is_spilled = place_find(&place, "", name) && place_is_taken(&place);

	errno = before;
	return is_spilled ? place_remove(&place) : HIDDEN(shm_unlink)(name);
}
