#include "exec/preload/place.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/vfs.h>

#include "exec/preload/layout.h"

#ifndef SYS_newfstatat
#define SYS_newfstatat SYS_fstatat64
#endif

/* A program may clear its environment, or write its title over it. */
static char remembered[PATH_MAX];

__attribute__((constructor)) static void remember_directory(void)
{
	const char *inner = getenv(SPILL_VARIABLE);

	if (inner && strlen(inner) < sizeof(remembered))
		memcpy(remembered, inner, strlen(inner) + 1);
}

/* gcc's AddressSanitizer would otherwise end any program that has a library preloaded. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
EXPORTED const char *__asan_default_options(void)
{
	return "verify_asan_link_order=0";
}

/*
 * Before glibc 2.34, dlsym and the hidden functions were in libraries of their own, which a program
 * need not have loaded for all to see. libc itself then had these two in their place.
 */
#pragma weak dlsym
void *old_dlopen(const char *file, int mode) __asm__("__libc_dlopen_mode") __attribute__((weak));
void *old_dlsym(void *library, const char *name) __asm__("__libc_dlsym") __attribute__((weak));

static void *look_up(const char *name)
{
	void *function = dlsym ? dlsym(RTLD_NEXT, name) : NULL;

	if (function || !old_dlopen)
		return function;

	void *library = old_dlopen(strncmp(name, "shm_", 4) == 0 ? "librt.so.1" : "libpthread.so.0",
	                           RTLD_LAZY);

	return library ? old_dlsym(library, name) : NULL;
}

void *place_hidden(void **known, const char *name)
{
	void *function = __atomic_load_n(known, __ATOMIC_RELAXED);

	if (!function) {
		function = look_up(name);
		__atomic_store_n(known, function, __ATOMIC_RELAXED);
	}
	return function;
}

/* glibc has had no function called lstat for long enough. */
int place_stat(int fd, const char *path, struct stat *status)
{
	return (int)syscall(SYS_newfstatat, fd, path, status,
	                    *path ? AT_SYMLINK_NOFOLLOW : AT_EMPTY_PATH);
}

bool place_find(struct place *place, const char *prefix, const char *name)
{
	/* Another library's constructor may call before this one's has run. */
	const char *inner = *remembered ? remembered : getenv(SPILL_VARIABLE);

	name += strspn(name, "/");
	if (!inner || *inner != '/' || !*name || strchr(name, '/') || strcmp(name, ".") == 0 ||
	    strcmp(name, "..") == 0 || strlen(prefix) + strlen(name) > NAME_MAX)
		return false;

	int length = snprintf(place->path, sizeof(place->path), "%s/%s%s", inner, prefix, name);

	if (length < 0 || length >= PATH_MAX)
		return false;
	place->name = strrchr(place->path, '/') + 1;
	return true;
}

enum level {
	INNER = 1,
	OUTER
};

static const char *directory(const struct place *place, enum level level, char *path)
{
	memcpy(path, place->path, strlen(place->path) + 1);
	for (char *slash; level > 0 && (slash = strrchr(path, '/')); level--)
		*slash = '\0';
	return path;
}

/* Once it has been removed, any user could make a directory of that name in /tmp. */
static bool is_trusted(const char *outer)
{
	struct stat status;

	return place_stat(AT_FDCWD, outer, &status) == 0 && S_ISDIR(status.st_mode) &&
	       (status.st_uid == geteuid() || status.st_uid == 0);
}

bool place_is_taken(const struct place *place)
{
	char outer[PATH_MAX];
	struct stat status;

	return place_stat(AT_FDCWD, place->path, &status) == 0 &&
	       is_trusted(directory(place, OUTER, outer));
}

bool place_is_taken_in_shm(const struct place *place)
{
	char path[sizeof(REAL_SHM "/") + NAME_MAX];
	struct stat status;

	snprintf(path, sizeof(path), REAL_SHM "/%s", place->name);
	return place_stat(AT_FDCWD, path, &status) == 0;
}

/* A file system with no size counts no blocks. */
static uint64_t room(const char *path)
{
	struct statfs status;

	if (statfs(path, &status) < 0)
		return 0;
	return status.f_blocks ? status.f_bavail * (uint64_t)status.f_bsize : UINT64_MAX;
}

static void make_directory(const char *path, mode_t mode)
{
	if (mkdir(path, mode) == 0)
		chmod(path, mode);
}

/* It is gone if a script has emptied /tmp, or if this process has outlived the command. */
bool place_has_room(const struct place *place)
{
	char path[PATH_MAX];

	make_directory(directory(place, OUTER, path), SPILL_OUTER_MODE);
	if (!is_trusted(path))
		return false;
	make_directory(directory(place, INNER, path), SPILL_INNER_MODE);
	return room(path) > room(REAL_SHM);
}

int place_remove(const struct place *place)
{
	if (unlink(place->path) == 0)
		return 0;
	if (errno == EPERM)
		errno = EACCES;
	return -1;
}
