/* A config.json, which is read, planned for, edited, written and read again. */
#include "fuzz.h"
#include "promises.h"
#include "util/json.h"

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed);

static void mutate_string(struct json *node)
{
	char text[256] = "";
	size_t length = strnlen(node->text, sizeof(text) - 1);

	memcpy(text, node->text, length);
	text[LLVMFuzzerMutate((uint8_t *)text, length, sizeof(text) - 1)] = '\0';
	json_set_string(node, text);
}

/* Walks down from parent, which has children, and changes, empties or removes one value. */
static void mutate_tree(struct json *parent, unsigned *seed)
{
	struct json *node = parent->first;
	int seen = 0, choice = rand_r(seed) % 16;

	json_foreach(child, parent)
		if (rand_r(seed) % ++seen == 0)
			node = child;
	if (choice == 0)
		json_remove(parent, node);
	else if (choice == 1 && node->key)
		json_add(parent, node->key, rand_r(seed) % 2 ? JSON_ARRAY : JSON_OBJECT);
	else if (node->first)
		mutate_tree(node, seed);
	else if (json_string(node))
		mutate_string(node);
	else if (node->key)
		json_add_count(parent, node->key, UINT64_MAX >> rand_r(seed) % 64);
}

/* Most changes to the bytes make the JSON invalid, so three in four are made to the tree. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed)
{
	struct error err;
	cleanup_json struct json *config = seed % 4 ? json_parse((char *)data, size, &err) : NULL;

	if (!config || !config->first)
		return LLVMFuzzerMutate(data, size, most);
	mutate_tree(config, &seed);

	cleanup_free char *text = json_format(config, JSON_ONE_LINE);

	size = strnlen(text, most);
	memcpy(data, text, size);
	return size;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	cleanup_policy struct policy policy = size % 2 ? strict_policy() : policy_new();
	struct request request = usual_request();

	request.tune_host = true;
	fail_on(check_editing((const char *)data, size, &request, &policy).broken);
	return 0;
}
