/* What a model server's command line tells it to keep in /dev/shm. */
#include "workload/reading.h"

#include <string.h>
#include <sys/param.h>

#include "util/size.h"
#include "util/strv.h"
#include "util/text.h"

enum {
	WORD_LONGEST = 8192
};

/* From vLLM's multimodal.py and shm_tensor_arena.py. */
#define PROCESSOR_CACHE_DEFAULT (4 * GIB)
#define TENSOR_ARENA (2 * GIB)

/*
 * A setting is a flag, the last part of a dotted flag, or a key in a flag's JSON. Cutting the words
 * at all their punctuation leaves its name, with its value next, however it is written.
 */
static void split_words(char *const *first, char *const *end, struct strv *pieces)
{
	for (; first < end; first++)
		if (strnlen(*first, WORD_LONGEST) < WORD_LONGEST)
			strv_split(pieces, *first, "={}:,\"' \t\n");
}

/* Returns the last value of a setting, which is empty if nothing follows it; or NULL. */
static const char *value_of(const struct strv *pieces, const char *name)
{
	for (size_t i = pieces->count; i-- > 0;) {
		const char *piece = pieces->items[i], *dot = strrchr(piece, '.');

		if (text_same_name(dot ? dot + 1 : piece + strspn(piece, "-"), name))
			return i + 1 < pieces->count ? pieces->items[i + 1] : "";
	}
	return NULL;
}

static uint64_t bytes_of(const struct strv *pieces, const char *name, const char *unit,
                         uint64_t otherwise)
{
	const char *value = value_of(pieces, name);
	cleanup_free char *text = value ? text_new("%s%s", value, unit) : NULL;
	uint64_t bytes;

	return text && size_parse(text, &bytes) ? bytes : otherwise;
}

static uint64_t vllm_caches(const struct strv *pieces)
{
	uint64_t bytes = bytes_of(pieces, "cpu-bytes-to-use", "", 0);

	/* LMCache keeps its blocks in a server of its own. */
	if (!text_equal(value_of(pieces, "kv-offloading-backend"), "lmcache"))
		bytes = MAX(bytes, bytes_of(pieces, "kv-offloading-size", "G", 0));
	bytes = size_add(bytes, bytes_of(pieces, "ec-cpu-bytes", "", 0));
	if (text_equal(value_of(pieces, "mm-processor-cache-type"), "shm"))
		bytes = size_add(bytes, bytes_of(pieces, "mm-processor-cache-gb", "G",
		                                 PROCESSOR_CACHE_DEFAULT));
	return value_of(pieces, "enable-shm-tensor-arena") ? size_add(bytes, TENSOR_ARENA) : bytes;
}

/* What these take depends on the model. */
static const char *sglang_flag(const struct strv *pieces)
{
	const char *tables = value_of(pieces, "local-dir");

	if (text_equal(value_of(pieces, "offload-mode"), "shm_cpu"))
		return "--offload-mode shm_cpu";
	if (value_of(pieces, "enable-hi-engram") && (!tables || text_after(tables, "/dev/shm")))
		return "--enable-hi-engram";
	return NULL;
}

void caches_read(struct reading *reading, char *const *first, char *const *end)
{
	cleanup_strv struct strv pieces = { 0 };

	split_words(first, end, &pieces);
	reading->caches = vllm_caches(&pieces);
	reading->unsized_flag = sglang_flag(&pieces);
}
