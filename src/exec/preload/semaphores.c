/*
 * Named semaphores, of which each of Python's locks and queues takes some. They are small, so one
 * is spilled only if the real /dev/shm is full, read-only or missing.
 */
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <semaphore.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "exec/preload/library.h"
#include "exec/preload/names.h"

/* glibc puts this before the name of a semaphore's file, and musl nothing. */
const char *gnu_get_libc_version(void) __attribute__((weak));
#define PREFIX (gnu_get_libc_version ? "sem." : "")

/* POSIX gives a process one address for a semaphore, however often it opens it. */
static struct mapping {
	struct mapping *next;
	sem_t *semaphore;
	dev_t device;
	ino_t inode;
	unsigned long opened;
} * mappings;

static pid_t holder;

/* A lock that another pid holds was copied by a fork, and nobody here will release it. */
static void lock(void)
{
	const pid_t self = getpid();

	while (__atomic_exchange_n(&holder, self, __ATOMIC_ACQUIRE) == self)
		sched_yield();
}

static void unlock(void)
{
	__atomic_store_n(&holder, 0, __ATOMIC_RELEASE);
}

/* The list changes by one store, so a fork in another thread copies a whole one. */
static struct mapping *add_mapping(int fd, const struct stat *file)
{
	struct mapping *mapping = malloc(sizeof(*mapping));
	void *memory = mapping ? HIDDEN(mmap)(NULL, sizeof(sem_t), PROT_READ | PROT_WRITE,
	                                      MAP_SHARED, fd, 0)
	                       : MAP_FAILED;

	if (memory == MAP_FAILED) {
		free(mapping);
		return NULL;
	}
	*mapping = (struct mapping){ mappings, memory, file->st_dev, file->st_ino, 0 };
	__atomic_store_n(&mappings, mapping, __ATOMIC_RELEASE);
	return mapping;
}

/* Closes fd, which may be -1. */
static sem_t *map(int fd)
{
	struct stat status;
	struct mapping *mapping = NULL;

	if (fd < 0)
		return SEM_FAILED;
	if (kernel_stat(fd, "", &status) == 0) {
		lock();
		for (mapping = mappings; mapping && (mapping->inode != status.st_ino ||
		                                     mapping->device != status.st_dev);)
			mapping = mapping->next;
		if (mapping || (mapping = add_mapping(fd, &status)))
			mapping->opened++;
		unlock();
	}
	close(fd);
	return mapping ? mapping->semaphore : SEM_FAILED;
}

/* The file gets its name only when it is whole. Returns its descriptor, or -1. */
static int create(const char *path, bool is_rehoused, mode_t mode, unsigned value)
{
	static unsigned serial;
	struct path file;
	sem_t initial;
	int fd;

	if (HIDDEN(sem_init)(&initial, 1, value) < 0)
		return -1;
	do {
		path_set(&file, "%s/%d.%u", library_directory(), getpid(),
		         __atomic_fetch_add(&serial, 1, __ATOMIC_RELAXED));
		fd = open(file.text, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
	} while (fd < 0 && errno == EEXIST);
	if (fd < 0)
		return -1;

	bool made = HIDDEN(write)(fd, &initial, sizeof(initial)) == sizeof(initial) &&
	            (is_rehoused ? link : HIDDEN(symlink))(file.text, path) == 0;
	int code = errno;

	if (!made || is_rehoused)
		unlink(file.text);
	if (!made)
		close(fd);
	errno = code;
	return made ? fd : -1;
}

/* Each goes round again only when another process has just made or removed the name. */
static sem_t *open_rehoused(const char *path, int flags, mode_t mode, unsigned value)
{
	for (;;) {
		int fd = flags & O_CREAT ? create(path, true, mode, value) : -1;

		if (fd >= 0 || ((flags & O_CREAT) && (errno != EEXIST || (flags & O_EXCL))))
			return map(fd);
		fd = open(path, O_RDWR | O_NOFOLLOW | O_CLOEXEC);
		if (fd >= 0 || errno != ENOENT || !(flags & O_CREAT))
			return map(fd);
	}
}

static sem_t *open_semaphore(const char *name, const char *path, int flags, mode_t mode,
                             unsigned value)
{
	for (;;) {
		sem_t *semaphore = HIDDEN(sem_open)(name, flags, mode, value);
		const int code = errno;

		if (semaphore != SEM_FAILED)
			return semaphore;
		if (code == ELOOP) {
			int fd = name_open_spilled(path, O_RDWR);

			if (fd >= 0 || errno != ENOENT || !(flags & O_CREAT) ||
			    !name_remove_if_stale(path))
				return map(fd);
		} else if ((code == ENOSPC || code == EDQUOT) && library_make_directory()) {
			int fd = create(path, false, mode, value);

			if (fd >= 0 || errno != EEXIST || (flags & O_EXCL))
				return map(fd);
		} else {
			errno = code;
			return SEM_FAILED;
		}
	}
}

EXPORTED sem_t *sem_open(const char *name, int flags, ...)
{
	struct path path;
	mode_t mode = 0;
	unsigned value = 0;
	va_list rest;

	va_start(rest, flags);
	if (flags & O_CREAT) {
		mode = va_arg(rest, mode_t);
		value = va_arg(rest, unsigned);
	}
	va_end(rest);
	if (!name_find(&path, PREFIX, name))
		return HIDDEN(sem_open)(name, flags, mode, value);
	return name_rehouse(&path) ? open_rehoused(path.text, flags, mode, value)
	                           : open_semaphore(name, path.text, flags, mode, value);
}

EXPORTED int sem_close(sem_t *semaphore)
{
	struct mapping **link = &mappings;

	lock();
	while (*link && (*link)->semaphore != semaphore)
		link = &(*link)->next;

	struct mapping *mapping = *link;
	bool is_spilled = mapping, is_last = mapping && --mapping->opened == 0;

	if (is_last)
		*link = mapping->next;
	unlock();
	if (is_last) {
		munmap(semaphore, sizeof(*semaphore));
		free(mapping);
	}
	return is_spilled ? 0 : HIDDEN(sem_close)(semaphore);
}

EXPORTED int sem_unlink(const char *name)
{
	struct path path, target;

	if (!name_find(&path, PREFIX, name))
		return HIDDEN(sem_unlink)(name);

	cleanup_unlock int names = name_is_spilled(path.text, &target) ? names_lock() : -1;

	return name_remove(&path, name, HIDDEN(sem_unlink));
}
