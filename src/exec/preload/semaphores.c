/*
 * Named semaphores, of which each of Python's locks and queues takes some. They are small, so one
 * is spilled only if the real /dev/shm is full, read-only or missing.
 */
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <semaphore.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "exec/preload/place.h"

#define PREFIX "sem."

/* POSIX gives a process one address for a semaphore, however often it opens it. */
static struct mapping {
	struct mapping *next;
	sem_t *semaphore;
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
static struct mapping *add_mapping(int fd, ino_t inode)
{
	struct mapping *mapping = malloc(sizeof(*mapping));
	void *memory =
		mapping ? mmap(NULL, sizeof(sem_t), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)
			: MAP_FAILED;

	if (memory == MAP_FAILED) {
		free(mapping);
		return NULL;
	}
	*mapping = (struct mapping){ mappings, memory, inode, 0 };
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
	if (place_stat(fd, "", &status) == 0) {
		lock();
		for (mapping = mappings; mapping && mapping->inode != status.st_ino;)
			mapping = mapping->next;
		if (mapping || (mapping = add_mapping(fd, status.st_ino)))
			mapping->opened++;
		unlock();
	}
	close(fd);
	return mapping ? mapping->semaphore : SEM_FAILED;
}

/* The file gets its name only when it is whole. Returns its descriptor, or -1. */
static int create(const struct place *place, mode_t mode, unsigned value)
{
	static unsigned serial;
	char name[64];
	struct place draft;
	sem_t initial;

	snprintf(name, sizeof(name), "%d.%u", getpid(),
	         __atomic_fetch_add(&serial, 1, __ATOMIC_RELAXED));
	if (!place_find(&draft, ".new-" PREFIX, name) || HIDDEN(sem_init)(&initial, 1, value) < 0)
		return -1;

	int fd = open(draft.path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);

	if (fd < 0)
		return -1;

	bool made = write(fd, &initial, sizeof(initial)) == sizeof(initial) &&
	            link(draft.path, place->path) == 0;
	int code = errno;

	unlink(draft.path);
	if (!made)
		close(fd);
	errno = code;
	return made ? fd : -1;
}

static bool shm_has_no_room(int code)
{
	return code == ENOSPC || code == EDQUOT || code == EROFS || code == ENOENT ||
	       code == ENOSYS || code == EACCES;
}

static sem_t *open_semaphore(const struct place *place, const char *name, int flags, mode_t mode,
                             unsigned value)
{
	const bool must_be_new = (flags & O_CREAT) && (flags & O_EXCL);

	/* It goes round again only when another process has just made or removed the name. */
	for (;;) {
		if (place_is_taken(place)) {
			errno = EEXIST;

			int fd = must_be_new ? -1
			                     : open(place->path, O_RDWR | O_NOFOLLOW | O_CLOEXEC);

			if (fd >= 0 || errno != ENOENT)
				return map(fd);
			continue;
		}

		sem_t *semaphore = HIDDEN(sem_open)(name, flags, mode, value);
		int code = errno;

		if (semaphore != SEM_FAILED || !(flags & O_CREAT) || !shm_has_no_room(code) ||
		    place_is_taken_in_shm(place) || !place_has_room(place)) {
			errno = code;
			return semaphore;
		}

		int fd = create(place, mode, value);

		if (fd >= 0 || errno != EEXIST)
			return map(fd);
	}
}

EXPORTED sem_t *sem_open(const char *name, int flags, ...)
{
	struct place place;
	mode_t mode = 0;
	unsigned value = 0;
	va_list rest;

	va_start(rest, flags);
	if (flags & O_CREAT) {
		mode = va_arg(rest, mode_t);
		value = va_arg(rest, unsigned);
	}
	va_end(rest);
	return place_find(&place, PREFIX, name) ? open_semaphore(&place, name, flags, mode, value)
	                                        : HIDDEN(sem_open)(name, flags, mode, value);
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
	struct place place;

	return place_find(&place, PREFIX, name) && place_is_taken(&place)
	               ? place_remove(&place)
	               : HIDDEN(sem_unlink)(name);
}
