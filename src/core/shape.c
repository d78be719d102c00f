#include "core/shape.h"

#include <string.h>

#include "util/size.h"
#include "util/text.h"

static const struct {
	const char *names;
	uint64_t bytes;
} element_types[] = {
	{ "bool uint8 int8 byte fp8 float8", 1 },
	{ "float16 bfloat16 half fp16 bf16 int16 uint16 short", 2 },
	{ "float32 float fp32 int32 uint32 int", 4 },
	{ "float64 double fp64 int64 uint64 long complex64", 8 },
	{ "complex128", 16 },
};

static uint64_t element_bytes(const char *type)
{
	for (size_t i = 0; i < ARRAY_SIZE(element_types); i++)
		if (text_matches(type, element_types[i].names))
			return element_types[i].bytes;
	return 0;
}

static int parse_tensor(char *text, uint64_t *bytes, struct error *err)
{
	char *dimensions = strsep(&text, ":");

	*bytes = element_bytes(text ? text_trim(text) : "float32");
	if (!*bytes)
		return error_set(err, 0,
		                 "has an unknown element type; use one such as float32, float16, "
		                 "uint8 or int64");
	for (char *dimension; (dimension = strsep(&dimensions, "xX"));) {
		uint64_t length;

		if (!count_parse(text_trim(dimension), &length) || length == 0)
			return error_set(
				err, 0,
				"is not a shape such as 3x224x224 or 3x640x640:uint8,1:int64");
		*bytes = size_multiply(*bytes, length);
	}
	return 0;
}

int shape_parse(const char *text, struct shape *shape, struct error *err)
{
	cleanup_free char *copy = xstrdup(text);
	char *rest = copy;

	shape->count = 0;
	for (char *tensor; (tensor = strsep(&rest, ","));) {
		if (shape->count == SHAPE_MAX_TENSORS)
			return error_set(err, 0,
			                 "has more than %d tensors; use batch-bytes instead",
			                 SHAPE_MAX_TENSORS);
		if (parse_tensor(tensor, &shape->bytes[shape->count++], err) < 0)
			return -1;
	}
	if (shape->count > 1 && !strpbrk(text, "xX:"))
		return error_set(
			err, 0,
			"could be one tensor or several; join dimensions with x (3x224x224) "
			"or give each tensor a type (2048:int64,2048:int64)");
	if (shape_bytes(shape) > INT64_MAX)
		return error_set(err, 0, "is larger than any memory");
	return 0;
}

uint64_t shape_bytes(const struct shape *shape)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < shape->count; i++)
		sum = size_add(sum, shape->bytes[i]);
	return sum;
}
