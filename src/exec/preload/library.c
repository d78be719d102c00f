#include "exec/preload/library.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>

#include "exec/preload/directory.h"
#include "exec/preload/kernel.h"
#include "exec/preload/reach.h"
#include "util/cleanup.h"

static const char *const hidden_names[HIDDEN_COUNT] = {
	[HIDDEN_mmap] = "mmap" OFFSET_SUFFIX,
	[HIDDEN_read] = "read",
	[HIDDEN_pread] = "pread" OFFSET_SUFFIX,
	[HIDDEN_write] = "write",
	[HIDDEN_pwrite] = "pwrite" OFFSET_SUFFIX,
	[HIDDEN_ftruncate] = "ftruncate" OFFSET_SUFFIX,
	[HIDDEN_fallocate] = "fallocate" OFFSET_SUFFIX,
	[HIDDEN_posix_fallocate] = "posix_fallocate" OFFSET_SUFFIX,
	[HIDDEN_unlink] = "unlink",
	[HIDDEN_unlinkat] = "unlinkat",
	[HIDDEN_remove] = "remove",
	[HIDDEN_symlink] = "symlink",
	[HIDDEN_symlinkat] = "symlinkat",
	[HIDDEN__exit] = "_exit",
	[HIDDEN_shm_open] = "shm_open",
	[HIDDEN_shm_unlink] = "shm_unlink",
	[HIDDEN_sem_init] = "sem_init",
	[HIDDEN_sem_open] = "sem_open",
	[HIDDEN_sem_close] = "sem_close",
	[HIDDEN_sem_unlink] = "sem_unlink",
};
static void *hidden[HIDDEN_COUNT];

/* Copies, since a program may clear its environment, or write its title over it. */
static char inner[SPILL_INNER_SIZE], outer[SPILL_INNER_SIZE];
static bool spills_all;

static pid_t started_in;
static void *held; /* the mapping that holds the directory */

/* gcc's AddressSanitizer would otherwise end any program that has a library preloaded. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
EXPORTED const char *__asan_default_options(void)
{
	return "verify_asan_link_order=0";
}

/* dlsym had a library of its own too. libc itself then had these two in its place. */
#pragma weak dlsym
void *old_dlopen(const char *file, int mode) __asm__("__libc_dlopen_mode") __attribute__((weak));
void *old_dlsym(void *library, const char *name) __asm__("__libc_dlsym") __attribute__((weak));

/* Where it was before glibc 2.34. A program need not have loaded that library. */
static const char *old_library_of(enum hidden function)
{
	if (function < HIDDEN_shm_open)
		return "libc.so.6";
	return function < HIDDEN_sem_init ? "librt.so.1" : "libpthread.so.0";
}

void *library_hidden(enum hidden function)
{
	void *address = __atomic_load_n(&hidden[function], __ATOMIC_RELAXED);

	if (address)
		return address;
	if (dlsym)
		address = dlsym(RTLD_NEXT, hidden_names[function]);
	if (!address && old_dlopen) {
		void *library = old_dlopen(old_library_of(function), RTLD_LAZY);

		address = library ? old_dlsym(library, hidden_names[function]) : NULL;
	}
	__atomic_store_n(&hidden[function], address, __ATOMIC_RELAXED);
	return address;
}

bool library_has_started(void)
{
	return started_in;
}

static void read_variables(void)
{
	const char *path = getenv(SPILL_VARIABLE), *all = getenv(SPILL_ALL_VARIABLE);
	const char *name = path ? strstr(path, "/" SPILL_PREFIX) : NULL;

	if (!name || *path != '/' || strlen(path) >= sizeof(inner) || !strchr(name + 1, '/'))
		return;
	spills_all = all && strcmp(all, "1") == 0;
	memcpy(outer, path, (size_t)(strrchr(path, '/') - path));
	memcpy(inner, path, strlen(path) + 1);
}

const char *library_directory(void)
{
	/* Another library's constructor may call before this one's has run. */
	if (!started_in && !*inner)
		read_variables();
	return *inner ? inner : NULL;
}

bool library_spills_all(void)
{
	return library_directory() && spills_all;
}

static void replace_hold(void *mapping)
{
	void *former = __atomic_exchange_n(&held, mapping, __ATOMIC_RELAXED);

	if (former)
		munmap(former, 1);
}

const char *library_make_directory(void)
{
	if (held && access(inner, W_OK) == 0)
		return inner;

	cleanup_close int fd = library_directory() ? directory_hold(outer, inner) : -1;

	if (fd < 0)
		return NULL;

	void *mapping = HIDDEN(mmap)(NULL, 1, PROT_NONE, MAP_PRIVATE, fd, 0);

	if (mapping != MAP_FAILED)
		replace_hold(mapping);
	return inner;
}

__attribute__((constructor)) static void start(void)
{
	const int before = errno;

	for (enum hidden function = 0; function < HIDDEN_shm_open; function++)
		library_hidden(function);
	library_make_directory();
	started_in = getpid();
	errno = before;
}

__attribute__((destructor)) static void finish(void)
{
	if (!held || !reach_includes(REACH_FILES))
		return;
	replace_hold(NULL);
	directory_remove_if_unused(outer);
}

/* Shells end this way, which runs no destructor. After a vfork, the mapping is the parent's. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
EXPORTED void _exit(int status)
{
	if (reach_includes(REACH_FILES) && getpid() == started_in)
		finish();
	HIDDEN(_exit)(status);
	__builtin_unreachable();
}
