/*
 * The library's life in a process. It runs inside other people's programs, so it never prints,
 * keeps no descriptor, and calls only what every libc has had for many years.
 */
#pragma once

#include <stdbool.h>

#define EXPORTED __attribute__((visibility("default")))

/* libc has two names for each function that takes an off_t. They are alike on a 64-bit machine. */
#ifdef __LP64__
#define ALSO_AS_64(function)                                                                       \
	EXPORTED __typeof__(function) function##64 __attribute__((alias(#function)));
#define OFFSET_SUFFIX ""
#else
#define ALSO_AS_64(function)
#define OFFSET_SUFFIX "64"
#endif

/* Returns the function that this library hides: libc's, or another preloaded library's. */
#define HIDDEN(function) ((__typeof__(function) *)library_hidden(HIDDEN_##function))

enum hidden {
	/* These are found at the start, since a signal's handler may call them. */
	HIDDEN_mmap,
	HIDDEN_read,
	HIDDEN_pread,
	HIDDEN_write,
	HIDDEN_pwrite,
	HIDDEN_ftruncate,
	HIDDEN_fallocate,
	HIDDEN_posix_fallocate,
	HIDDEN_unlink,
	HIDDEN_unlinkat,
	HIDDEN_remove,
	HIDDEN_symlink,
	HIDDEN_symlinkat,
	HIDDEN__exit,

	HIDDEN_shm_open,
	HIDDEN_shm_unlink,
	HIDDEN_sem_init,
	HIDDEN_sem_open,
	HIDDEN_sem_close,
	HIDDEN_sem_unlink,
	HIDDEN_COUNT
};

void *library_hidden(enum hidden function);

/* Whether the constructor has run. */
bool library_has_started(void);

/* Returns the path of INNER, or NULL if this process was given none. */
const char *library_directory(void);

/* As that, but makes it again if it is gone, as when a script has emptied /tmp. */
const char *library_make_directory(void);

/* Whether every segment is to spill, even one that fits. */
bool library_spills_all(void);
