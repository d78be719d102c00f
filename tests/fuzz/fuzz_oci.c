/* A config.json, which is read, planned for, edited, written and read again. */
#include "fuzz.h"
#include "promises.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	cleanup_policy struct policy policy = size % 2 ? strict_policy() : policy_new();
	struct request request = usual_request();

	request.tune_host = true;
	fail_on(check_editing((const char *)data, size, &request, &policy).broken);
	return 0;
}
