/* An engine's command line, with NUL between its words. */
#include "fuzz.h"
#include "promises.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	cleanup_policy struct policy policy = size % 2 ? strict_policy() : policy_new();
	cleanup_strv struct strv words = { 0 };
	struct request request = usual_request();

	fuzz_words(data, size, &words);
	fail_on(check_wrapping(words.items, &request, &policy).broken);
	return 0;
}
