/* One value, read as a size, a count, a shape and each hint. */
#include "fuzz.h"
#include "promises.h"

static void try_size(const char *text)
{
	uint64_t bytes, again;

	if (!size_parse(text, &bytes))
		return;
	REQUIRE(bytes <= INT64_MAX);
	REQUIRE(size_parse(count_show(bytes).text, &again) && again == bytes);
	/* What is shown has one decimal, so it is within 5%; near 8E it rounds past the range. */
	if (bytes < GIB * GIB * 7) {
		REQUIRE(size_parse(size_show(bytes).text, &again));
		REQUIRE((again > bytes ? again - bytes : bytes - again) <= bytes / 19);
	}
}

static void try_shape(const char *text)
{
	struct shape shape;
	struct error err;

	if (shape_parse(text, &shape, &err) < 0)
		return;
	REQUIRE(shape.count >= 1 && shape.count <= SHAPE_MAX_TENSORS);
	REQUIRE(shape_bytes(&shape) >= shape.count && shape_bytes(&shape) <= INT64_MAX);
}

/* Every hint that takes the text is set at once, so that large values multiply. */
static void try_hints(const char *text)
{
	cleanup_policy struct policy policy = policy_new();
	struct request request = usual_request();
	struct error err;

	for (enum hint hint = 0; hint < HINT_COUNT; hint++)
		if (hints_parse(&request.hints, hint, text, ORIGIN_OPTION, text, &err) == 0)
			REQUIRE(request.hints.of[hint].value >= hint_specs[hint].least);
		else
			REQUIRE(request.hints.of[hint].origin == ORIGIN_ASSUMED && *err.message);

	struct plan plan = plan_make(&request, &policy);

	fail_on(check_plan(&plan, &request, &policy));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	cleanup_free char *text = fuzz_text(data, size);

	try_size(text);
	try_shape(text);
	try_hints(text);
	return 0;
}
