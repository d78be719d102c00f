#include "workload/reading.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

#include "util/size.h"
#include "util/strv.h"
#include "util/text.h"

enum {
	KEY_LONGEST = 127,
	VALUE_LONGEST = 1024,
	COUNT_MOST = 1 << 30
};

struct numbers {
	uint64_t count, largest, last_two[2];
};

/* Reads "8", "0,1", "[0, 1]" or "3 224 224". Returns false if anything else is there. */
static bool parse_numbers(const char *text, struct numbers *numbers)
{
	cleanup_strv struct strv pieces = { 0 };

	*numbers = (struct numbers){ 0 };
	strv_split(&pieces, text, ", []()'\"");
	strv_foreach(piece, &pieces) {
		uint64_t number = 0;

		/* To Ultralytics, the device -1 is whichever is idle. */
		if (!count_parse(piece, &number) && !text_equal(piece, "-1"))
			return false;
		numbers->last_two[numbers->count++ % 2] = number;
		numbers->largest = MAX(numbers->largest, number);
	}
	return numbers->count > 0;
}

static bool parse_value(enum spelling spelling, const char *text, uint64_t *value)
{
	cleanup_free char *first_host = xstrndup(text, strcspn(text, "@"));
	bool may_be_all = spelling == SPELT_PROCESSES || spelling == SPELT_DEVICES;
	struct numbers numbers;

	if (spelling == SPELT_SWITCH || (may_be_all && text_in_list(text, "auto gpu xpu -1"))) {
		*value = spelling == SPELT_SWITCH ? 1 : EVERY_GPU;
		return true;
	}
	if (spelling == SPELT_HOSTS)
		text = strchr(first_host, ':') ? strchr(first_host, ':') + 1 : "";
	if (!parse_numbers(text, &numbers) || (spelling != SPELT_IDS && strchr(text, '-')))
		return false;
	if (spelling == SPELT_IMAGE)
		*value = size_multiply(numbers.last_two[0], numbers.last_two[numbers.count > 1]);
	else if (spelling == SPELT_IDS || spelling == SPELT_HOSTS ||
	         (spelling == SPELT_DEVICES && strpbrk(text, ",[")))
		*value = numbers.count;
	else
		*value = numbers.largest;
	return true;
}

void reading_set(struct reading *reading, enum quantity quantity, enum spelling spelling,
                 const char *value, const char *source)
{
	bool may_be_zero = quantity == QUANTITY_WORKERS || quantity == QUANTITY_SHORT_WORKERS ||
	                   quantity == QUANTITY_LOCAL_ENGINES;
	uint64_t number;

	if (strlen(value) > VALUE_LONGEST || !parse_value(spelling, value, &number) ||
	    (!number && !may_be_zero))
		return;
	if (number > COUNT_MOST && number != EVERY_GPU && quantity != QUANTITY_OBJECT_STORE)
		return;
	if (number == EVERY_GPU && spelling != SPELT_PROCESSES && spelling != SPELT_DEVICES)
		return;
	reading->of[quantity] = (struct input){ number, ORIGIN_WORKLOAD, "" };
	TEXT_SET(reading->of[quantity].source, "%s", source);
}

static const struct workload_flag *find_flag(const struct workload_flag *flags, const char *name)
{
	for (; flags && flags->names; flags++)
		if (*name ? text_in_list(name, flags->names) : !*flags->names)
			return flags;
	return NULL;
}

/* The value of "--key 3 224 224" is all its numbers. The caller frees it. */
static char *separate_value(const struct workload_flag *flag, char *const *words)
{
	size_t count = words[0] != NULL;

	while (flag->spelling == SPELT_IMAGE && count && count < 3 && words[count] &&
	       isdigit((unsigned char)*words[count]))
		count++;
	return text_new("%s%s%s%s%s", count ? words[0] : "", count > 1 ? " " : "",
	                count > 1 ? words[1] : "", count > 2 ? " " : "", count > 2 ? words[2] : "");
}

/* Reads the shapes that have no separator: -j8, and a bare number. */
static bool take_unseparated(struct reading *reading, const struct workload_flag *flags,
                             const char *word)
{
	const char name[] = { (char)(*word == '-' ? word[1] : 0), '\0' };
	const char *digits = *name ? word + 2 : word;
	const struct workload_flag *flag = find_flag(flags, name);
	uint64_t ignored;

	if (!flag || !count_parse(digits, &ignored))
		return false;
	if (*name || reading->of[flag->quantity].origin == ORIGIN_ASSUMED)
		reading_set(reading, flag->quantity, flag->spelling, digits, word);
	return true;
}

bool reading_take(struct reading *reading, const struct workload_flag *flags, char *const *words)
{
	const char *word = words[0], *start = word + strspn(word, "-+"),
		   *equals = strchr(word, '=');
	size_t length = strcspn(start, "=");
	char key[KEY_LONGEST + 1] = "";

	if (take_unseparated(reading, flags, word))
		return true;
	if ((*word != '-' && !equals) || *word == '~' || length > KEY_LONGEST)
		return false;
	for (size_t i = 0; i < length; i++)
		key[i] = (char)(start[i] == '_' ? '-' : start[i]);

	const char *name = strrchr(key, '.') ? strrchr(key, '.') + 1 : key;
	const struct workload_flag *flag = *name ? find_flag(flags, name) : NULL;

	/* verl's data.train_batch_size, whatever script passes it on, counts prompts over all
	 * ranks. */
	if (!flag || (*word != '-' && text_equal(key, "data.train-batch-size")))
		return false;

	bool validation = text_matches(key, "val*.* eval*.* test*.* *.val*.* *.eval*.* *.test*.*");
	bool *only_validation = &reading->for_validation[flag->quantity];
	cleanup_free char *value =
		equals ? text_new("%s", equals + 1) : separate_value(flag, words + 1);
	cleanup_free char *source =
		text_new("%s%s%s", word, equals ? "" : " ", equals ? "" : value);

	if (!validation || *only_validation ||
	    reading->of[flag->quantity].origin == ORIGIN_ASSUMED) {
		reading_set(reading, flag->quantity, flag->spelling, value, source);
		*only_validation = validation;
	}
	return true;
}

static const struct input *stated(const struct reading *reading, enum quantity quantity)
{
	return reading->of[quantity].origin == ORIGIN_ASSUMED ? NULL : &reading->of[quantity];
}

static struct input divided(struct input input, uint64_t parts, const char *unit)
{
	if (parts > 1 && parts != EVERY_GPU && input.origin != ORIGIN_ASSUMED) {
		input.value = (input.value + parts - 1) / parts;
		TEXT_APPEND(input.source, " over %s %s", count_show(parts).text, unit);
	}
	return input;
}

static void multiply(struct input *product, const struct input *factor)
{
	if (factor->origin == ORIGIN_ASSUMED)
		return;
	product->value = MIN(product->value * factor->value, COUNT_MOST);
	product->origin = ORIGIN_WORKLOAD;
	TEXT_APPEND(product->source, "%s%s", *product->source ? " x " : "", factor->source);
}

static uint64_t machines_of(const struct reading *reading)
{
	bool is_server = !profiles[reading->profile].queues;

	return MAX(reading->of[QUANTITY_MACHINES].value,
	           is_server ? reading->of[QUANTITY_SERVER_MACHINES].value : 0);
}

/* A server's data-parallel engines on this machine. Each has ranks and caches of its own. */
static struct input local_engines(const struct reading *reading)
{
	if (stated(reading, QUANTITY_LOCAL_ENGINES))
		return reading->of[QUANTITY_LOCAL_ENGINES];
	if (stated(reading, QUANTITY_ENGINE_RANK))
		return reading->of[QUANTITY_ENGINE_RANK];
	return divided(reading->of[QUANTITY_DATA_PARALLEL], machines_of(reading), "machines");
}

static struct input parallel_ranks(const struct reading *reading)
{
	struct input product = { .value = 1 };
	uint64_t machines = machines_of(reading);
	/* Several machines get equal parts of all the ranks, and one engine may span them. */
	struct input engines =
		machines > 1 ? reading->of[QUANTITY_DATA_PARALLEL] : local_engines(reading);

	for (enum quantity factor = QUANTITY_TENSOR_PARALLEL; factor <= QUANTITY_CONTEXT_PARALLEL;
	     factor++)
		multiply(&product, &reading->of[factor]);
	if (!stated(reading, QUANTITY_DATA_WITHIN_TENSOR))
		multiply(&product, &engines);
	/* With no engine here, it only serves requests. */
	product.value = MAX(product.value, 1);
	return divided(product, machines, "machines");
}

static struct input local_ranks(const struct reading *reading)
{
	uint64_t machines = reading->of[QUANTITY_MACHINES].value;

	if (stated(reading, QUANTITY_RANKS))
		return reading->of[QUANTITY_RANKS];
	if (stated(reading, QUANTITY_TOTAL_RANKS))
		return divided(reading->of[QUANTITY_TOTAL_RANKS], machines, "machines");
	if (stated(reading, QUANTITY_DEVICES))
		return reading->of[QUANTITY_DEVICES];
	return parallel_ranks(reading);
}

/* Of a script's several commands, the largest counts. */
static void raise_hint(struct hints *hints, enum hint hint, const struct input *input)
{
	const struct input *had = &hints->of[hint];

	if (input && input->origin != ORIGIN_ASSUMED &&
	    (had->origin != ORIGIN_WORKLOAD || had->value < input->value))
		hints_set(hints, hint, input->value, ORIGIN_WORKLOAD, input->source);
}

static void raise_ranks(const struct reading *reading, struct hints *hints,
                        const struct input *ranks)
{
	struct input had = hints->of[HINT_RANKS];

	raise_hint(hints, HINT_RANKS, ranks);
	if (hints->of[HINT_RANKS].value != had.value)
		hints->ranks_may_span = !stated(reading, QUANTITY_RANKS) &&
		                        !stated(reading, QUANTITY_TOTAL_RANKS) &&
		                        !stated(reading, QUANTITY_DEVICES);
}

static void raise_caches(const struct reading *reading, struct hints *hints)
{
	uint64_t engines = MAX(local_engines(reading).value, 1);

	if (size_multiply(reading->caches, engines) > hints->caches) {
		hints->caches = size_multiply(reading->caches, engines);
		hints->cache_engines = engines;
	}
	if (reading->unsized_flag)
		hints->unsized_flag = reading->unsized_flag;
}

static void raise_shape(const struct reading *reading, struct hints *hints)
{
	const struct input *sequence = stated(reading, QUANTITY_SEQUENCE);
	const struct input *pixels = stated(reading, QUANTITY_PIXELS);
	bool text = sequence && reading->profile == PROFILE_MEGATRON;
	const struct input *had = &hints->of[HINT_SAMPLE_SHAPE];

	if (!text && !pixels)
		return;

	/* Megatron: tokens, labels, the attention mask, the loss mask and positions. */
	uint64_t n = (text ? sequence : pixels)->value;
	uint64_t mask = stated(reading, QUANTITY_NO_MASK) ? 0 : n * n;
	uint64_t channel_bytes = reading->profile == PROFILE_ULTRALYTICS ? 1 : 4;
	struct shape shape = text ? (struct shape){ 5, { 8 * n, 8 * n, mask, 4 * n, 8 * n } }
	                          : (struct shape){ 1, { 3 * n * channel_bytes } };

	if (had->origin > ORIGIN_WORKLOAD ||
	    (had->origin == ORIGIN_WORKLOAD && had->value >= shape_bytes(&shape)))
		return;
	hints_set_shape(hints, &shape, ORIGIN_WORKLOAD, (text ? sequence : pixels)->source);
	hints->shape_is_partial = !text; /* masks, crops or frames may come with an image */
}

static const struct input *first_stated(const struct reading *reading, enum quantity first,
                                        enum quantity last)
{
	while (first < last && !stated(reading, first))
		first++;
	return stated(reading, first);
}

bool reading_finish(struct reading *reading, struct hints *hints)
{
	const struct input *workers =
		first_stated(reading, QUANTITY_WORKERS, QUANTITY_SHORT_WORKERS);
	const struct input *batch =
		first_stated(reading, QUANTITY_MICRO_BATCH, QUANTITY_SHORT_BATCH);

	/* -j, -b and --workers need a known trainer, or Python and each other. */
	if (!reading->known && !(reading->python && workers && batch)) {
		workers = stated(reading, QUANTITY_WORKERS);
		batch = first_stated(reading, QUANTITY_MICRO_BATCH, QUANTITY_BATCH);
	}

	bool serves = !reading->known && !workers && !batch &&
	              (stated(reading, QUANTITY_TENSOR_PARALLEL) ||
	               stated(reading, QUANTITY_CONTEXT_PARALLEL) ||
	               stated(reading, QUANTITY_LOCAL_ENGINES) || reading->caches ||
	               reading->unsized_flag);
	bool trainer = reading->known || serves || stated(reading, QUANTITY_MICRO_BATCH) ||
	               (reading->python && (workers || batch || stated(reading, QUANTITY_DEVICES)));

	if (serves)
		reading->profile = reading->unsized_flag ? PROFILE_SGLANG : PROFILE_VLLM;
	if (stated(reading, QUANTITY_SEQUENCE) && stated(reading, QUANTITY_MICRO_BATCH))
		reading->profile = PROFILE_MEGATRON;
	if (reading->profile != PROFILE_PYTORCH)
		hints_set(hints, HINT_PROFILE, reading->profile, ORIGIN_WORKLOAD, "the command");

	struct input ranks = local_ranks(reading);
	struct input share = divided(reading->of[QUANTITY_GLOBAL_BATCH], ranks.value, "ranks");

	if (trainer) {
		raise_ranks(reading, hints, &ranks);
		raise_shape(reading, hints);
	}
	raise_hint(hints, HINT_WORKERS, workers);
	raise_hint(hints, HINT_PREFETCH, stated(reading, QUANTITY_PREFETCH));
	raise_hint(hints, HINT_BATCH_SIZE, batch ? batch : &share);
	hints->object_store = MAX(hints->object_store, reading->of[QUANTITY_OBJECT_STORE].value);
	raise_caches(reading, hints);
	return trainer;
}
