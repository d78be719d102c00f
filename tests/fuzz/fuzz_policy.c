/* A settings file, read as a policy and as an engine's TOML. */
#include "fuzz.h"
#include "promises.h"
#include "util/text.h"
#include "util/toml.h"

static void try_policy(const uint8_t *data, size_t size)
{
	cleanup_policy struct policy policy = policy_new();
	struct request request = usual_request();

	policy_parse(&policy, "fuzz.conf", (const char *)data, size);
	policy_review(&policy);
	strv_foreach(error, &policy.errors)
		REQUIRE(text_after(error, "fuzz.conf:"));
	if (policy.errors.count)
		return;
	request.wrapped = request.tune_host = true;
	TEXT_SET(request.namespace, "ml-a");
	TEXT_SET(request.image, "a");
	hints_set(&request.hints, HINT_GPUS, size % 4, ORIGIN_WORKLOAD, "devices");

	struct plan plan = plan_make(&request, &policy);

	fail_on(check_plan(&plan, &request, &policy));
}

/* Callers cut the text at these offsets, so they must be in order and within it. */
static void try_toml(const uint8_t *data, size_t size)
{
	cleanup_free char *text = fuzz_text(data, size);
	struct toml toml = { .text = text };
	size_t length = strlen(text);
	struct error err;

	for (size_t done = 0; toml_next(&toml, &err) > 0; done = toml.end) {
		cleanup_strv struct strv values = { 0 };

		REQUIRE(done <= toml.start && toml.start < toml.end && toml.end <= length);
		if (toml.is_header)
			continue;
		REQUIRE(toml.start < toml.value_start && toml.value_start < toml.value_end &&
		        toml.value_end <= toml.end);
		toml_values(&toml, &values);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	try_policy(data, size);
	try_toml(data, size);
	return 0;
}
