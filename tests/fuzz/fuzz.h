/* What the fuzz targets share. */
#pragma once

#include <stdint.h>
#include <string.h>

#include "util/cleanup.h"
#include "util/strv.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Reports a finding, unless broken is NULL. */
static inline void fail_on(const char *broken)
{
	if (!broken)
		return;
	fprintf(stderr, "broken promise: %s\n", broken);
	abort();
}

#define REQUIRE(condition) fail_on((condition) ? NULL : #condition)

/* Returns the input up to its first NUL, which the caller frees. */
static inline char *fuzz_text(const uint8_t *data, size_t size)
{
	return xstrndup((const char *)data, size);
}

/* Adds the words between NULs, at least one, each in an allocation of its own for ASan to guard. */
static inline void fuzz_words(const uint8_t *data, size_t size, struct strv *words)
{
	for (size_t at = 0; at <= size; at += strlen(words->items[words->count - 1]) + 1)
		strv_take(words, fuzz_text(data + at, size - at));
}
