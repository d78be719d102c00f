/* The bytes that Compose sends to the relay. The first says how many of the others each read gives.
 */
#include <sys/param.h>

#include "compose/create.h"
#include "compose/requests.h"
#include "fuzz.h"

struct transcript {
	FILE *out;
	char *bytes;
	size_t length, creates, edits;
	bool sizes;
};

static void write_down(void *transcript, const char *bytes, size_t length)
{
	fwrite(bytes, 1, length, ((struct transcript *)transcript)->out);
}

static char *size_container(void *context, const char *text, size_t length)
{
	struct transcript *transcript = context;
	struct request request = { .ipc = IPC_UNSET, .shm.size = SHM_DEFAULT, .host.memory = GIB };
	struct error err;

	transcript->creates++;
	REQUIRE(length <= CREATE_BODY_MOST);

	cleanup_json struct json *body = transcript->sizes ? json_parse(text, length, &err) : NULL;
	cleanup_policy struct policy policy = policy_new();

	if (!create_service(body))
		return NULL;
	request.wrapped = true;
	create_read(body, NULL, &(struct defaults){ 0 }, &request, &err);

	struct plan plan = plan_make(&request, &policy);

	if (!create_edit(body, &plan))
		return NULL;
	transcript->edits++;
	return json_format(body, JSON_ONE_LINE);
}

static void ignore(void *transcript, const char *why)
{
	(void)transcript, (void)why;
}

static struct transcript pass(const char *bytes, size_t length, size_t piece, bool sizes)
{
	struct transcript transcript = { .sizes = sizes };
	struct requests requests = { .sink = { write_down, size_container, ignore, &transcript } };

	transcript.out = must(open_memstream(&transcript.bytes, &transcript.length));
	for (size_t at = 0; at < length; at += piece) {
		requests_read(&requests, bytes + at, MIN(piece, length - at));
		REQUIRE(requests.held_length <= REQUEST_HEAD_MOST + CREATE_BODY_MOST);
	}
	requests_flush(&requests);
	fclose(transcript.out);
	return transcript;
}

static bool says(const struct transcript *transcript, const void *bytes, size_t length)
{
	return transcript->length == length && memcmp(transcript->bytes, bytes, length) == 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (!size)
		return 0;

	const char *sent = (const char *)data + 1;
	struct transcript unedited = pass(sent, size - 1, data[0] + 1U, false);
	struct transcript whole = pass(sent, size - 1, size, true);
	struct transcript cut = pass(sent, size - 1, data[0] + 1U, true);
	struct transcript again = pass(whole.bytes, whole.length, size, true);

	REQUIRE(says(&unedited, sent, size - 1));
	REQUIRE(says(&cut, whole.bytes, whole.length));
	/* The edited requests are framed rightly, and what shmrun set then counts as chosen. */
	REQUIRE(again.creates == whole.creates && again.edits == 0);
	free(unedited.bytes);
	free(whole.bytes);
	free(cut.bytes);
	free(again.bytes);
	return 0;
}
