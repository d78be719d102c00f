/* Scope-bound resources, and allocation that cannot return NULL. */
#pragma once

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))

#define cleanup_free __attribute__((cleanup(free_pointer)))
#define cleanup_close __attribute__((cleanup(close_descriptor)))

/* Hands a cleanup variable's value to the caller, leaving nothing to clean up. */
#define take_pointer(variable) take_pointer_at((void **)&(variable))

static inline void free_pointer(void *variable)
{
	free(*(void **)variable);
}

static inline void close_descriptor(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

static inline void *take_pointer_at(void **variable)
{
	void *value = *variable;

	*variable = NULL;
	return value;
}

/*
 * Returns an allocation's result, aborting on NULL. Every input is bounded, so this means that
 * the machine is out of memory; the hook and the runtime catch the abort and start the container.
 */
static inline void *must(void *allocation)
{
	if (!allocation)
		abort();
	return allocation;
}

static inline char *xstrdup(const char *text)
{
	return must(strdup(text));
}

static inline char *xstrndup(const char *text, size_t most)
{
	return must(strndup(text, most));
}
