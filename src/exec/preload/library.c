#include "exec/preload/library.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>

#include "exec/preload/directory.h"
#include "exec/preload/kernel.h"
#include "util/cleanup.h"

/* Before glibc 2.34, each was in the library given here, which a program need not have loaded. */
static struct {
	const char *name, *old_library;
	void *address;
} hidden[HIDDEN_COUNT] = {
	[HIDDEN_mmap] = { "mmap" OFFSET_SUFFIX, "libc.so.6", NULL },
	[HIDDEN_write] = { "write", "libc.so.6", NULL },
	[HIDDEN_pwrite] = { "pwrite" OFFSET_SUFFIX, "libc.so.6", NULL },
	[HIDDEN_ftruncate] = { "ftruncate" OFFSET_SUFFIX, "libc.so.6", NULL },
	[HIDDEN_fallocate] = { "fallocate" OFFSET_SUFFIX, "libc.so.6", NULL },
	[HIDDEN_posix_fallocate] = { "posix_fallocate" OFFSET_SUFFIX, "libc.so.6", NULL },
	[HIDDEN__exit] = { "_exit", "libc.so.6", NULL },
	[HIDDEN_shm_open] = { "shm_open", "librt.so.1", NULL },
	[HIDDEN_shm_unlink] = { "shm_unlink", "librt.so.1", NULL },
	[HIDDEN_sem_init] = { "sem_init", "libpthread.so.0", NULL },
	[HIDDEN_sem_open] = { "sem_open", "libpthread.so.0", NULL },
	[HIDDEN_sem_close] = { "sem_close", "libpthread.so.0", NULL },
	[HIDDEN_sem_unlink] = { "sem_unlink", "libpthread.so.0", NULL },
};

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

void *library_hidden(enum hidden function)
{
	void *address = __atomic_load_n(&hidden[function].address, __ATOMIC_RELAXED);

	if (address)
		return address;
	if (dlsym)
		address = dlsym(RTLD_NEXT, hidden[function].name);
	if (!address && old_dlopen) {
		void *library = old_dlopen(hidden[function].old_library, RTLD_LAZY);

		address = library ? old_dlsym(library, hidden[function].name) : NULL;
	}
	__atomic_store_n(&hidden[function].address, address, __ATOMIC_RELAXED);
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
	if (!held)
		return;
	replace_hold(NULL);
	directory_remove_if_unused(outer);
}

/* Shells end this way, which runs no destructor. After a vfork, the mapping is the parent's. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
EXPORTED void _exit(int status)
{
	if (getpid() == started_in)
		finish();
	HIDDEN(_exit)(status);
	__builtin_unreachable();
}
