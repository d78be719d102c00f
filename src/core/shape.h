/* One sample's tensors, as in 3x224x224:uint8,1:int64. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "util/error.h"

enum {
	SHAPE_MAX_TENSORS = 32
};

struct shape {
	size_t count;
	uint64_t bytes[SHAPE_MAX_TENSORS];
};

/* Returns 0, or -1 with a message that says what a shape looks like. */
int shape_parse(const char *text, struct shape *shape, struct error *err);

uint64_t shape_bytes(const struct shape *shape);
