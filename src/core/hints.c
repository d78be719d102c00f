#include "core/hints.h"

#include <string.h>

#include "core/profile.h"
#include "util/size.h"
#include "util/strv.h"
#include "util/text.h"

enum {
	COUNT_MOST = 1000000000
};

const struct hint_spec hint_specs[HINT_COUNT] = {
	[HINT_GPUS] = { "gpus", "gpus", TYPE_GPUS, 0, "N|all", "GPUs that the container uses" },
	[HINT_RANKS] = { "ranks", "ranks", TYPE_COUNT, 1, "N", "training processes" },
	[HINT_WORKERS] = { "workers", "workers", TYPE_COUNT, 0, "N", "workers per loader" },
	[HINT_PREFETCH] = { "prefetch", "prefetch", TYPE_COUNT, 1, "N",
	                    "batches prepared ahead per worker" },
	[HINT_LOADERS] = { "loaders", "loaders", TYPE_COUNT, 1, "N", "live loaders per rank" },
	[HINT_KEEP] = { "keep", "keep", TYPE_COUNT, 0, "N", "past batches that a rank keeps" },
	[HINT_BATCH_SIZE] = { "batch-size", "batch_size", TYPE_COUNT, 1, "N",
	                      "samples per batch per rank" },
	[HINT_SAMPLE_SHAPE] = { "sample-shape", "sample_shape", TYPE_SHAPE, 1, "SHAPE",
	                        "one sample, such as 3x224x224:float32" },
	[HINT_BATCH_BYTES] = { "batch-bytes", "batch_bytes", TYPE_SIZE, 1, "SIZE",
	                       "one batch of one rank" },
	[HINT_TENSORS] = { "tensors-per-batch", "tensors_per_batch", TYPE_COUNT, 1, "N",
	                   "separate tensors in a batch" },
	[HINT_PROFILE] = { "profile", "profile", TYPE_PROFILE, 0, "NAME", "the framework" },
	[HINT_SHM] = { "shm", "shm", TYPE_SIZE, 1, "SIZE", "this size outright, within the caps" },
	[HINT_HUGE_PAGES] = { "huge-pages", "huge_pages", TYPE_SWITCH, 0, "on|off",
	                      "huge pages for /dev/shm, which speed up large batches" },
};

enum hint hint_find(const char *name)
{
	enum hint hint = 0;

	while (hint < HINT_COUNT && !text_same_name(name, hint_specs[hint].name))
		hint++;
	return hint;
}

bool hints_set(struct hints *hints, enum hint hint, uint64_t value, enum origin origin,
               const char *source)
{
	struct input *input = &hints->of[hint];

	if (origin < input->origin)
		return false;
	input->value = value;
	input->origin = origin;
	TEXT_SET(input->source, "%s", source);
	return true;
}

void hints_set_shape(struct hints *hints, const struct shape *shape, enum origin origin,
                     const char *source)
{
	if (hints_set(hints, HINT_SAMPLE_SHAPE, shape_bytes(shape), origin, source)) {
		hints->shape = *shape;
		hints->shape_is_partial = false;
	}
}

int shm_size_parse(const char *text, uint64_t *bytes, struct error *err)
{
	if (!size_parse(text, bytes))
		return error_set(err, 0, "is not a size such as 512M, 8G or 1.5GiB");
	if (*bytes > 0 && *bytes < MIB && !text[strspn(text, "0123456789.")])
		return error_set(err, 0, "has no unit; write %.20sM or %.20sG", text, text);
	return 0;
}

int choice_parse(const char *text, const char *choices, struct error *err)
{
	cleanup_strv struct strv names = { 0 };

	strv_split(&names, choices, ", ");
	for (size_t i = 0; i < names.count; i++)
		if (text_same_name(text, names.items[i]))
			return (int)i;
	return error_set(err, 0, "is not one of %s", choices);
}

static int parse_profile(const char *text, uint64_t *id, struct error *err)
{
	if (profile_find(text, id))
		return 0;
	error_set(err, 0, "is not a profile; choose from");
	for (size_t i = 0; i < PROFILE_COUNT; i++)
		TEXT_APPEND(err->message, " %s", profiles[i].name);
	return -1;
}

static int parse_size(enum hint hint, const char *text, uint64_t *bytes, struct error *err)
{
	if (hint == HINT_SHM && shm_size_parse(text, bytes, err) < 0)
		return -1;
	if (!size_parse(text, bytes) || *bytes == 0)
		return error_set(err, 0, "is not a size above zero, such as 150M");
	return 0;
}

/* YAML turns an unquoted on into true. */
static int parse_switch(const char *text, enum origin origin, uint64_t *value, struct error *err)
{
	if (text_matches(text, "on true yes 1"))
		*value = SWITCH_ON;
	else if (text_matches(text, "off false no 0"))
		*value = SWITCH_OFF;
	else if (origin == ORIGIN_POLICY && text_same_name(text, "never"))
		*value = SWITCH_NEVER;
	else
		return error_set(err, 0, "is not one of on, off%s",
		                 origin == ORIGIN_POLICY ? ", never" : "");
	return 0;
}

const char *hint_word(enum hint hint, uint64_t value)
{
	static const char *const switches[] = { "off", "on", "never" };

	if (hint_specs[hint].type == TYPE_PROFILE)
		return profiles[value].name;
	return hint_specs[hint].type == TYPE_SWITCH ? switches[value] : NULL;
}

static int parse_value(enum hint hint, const char *text, enum origin origin, uint64_t *value,
                       struct error *err)
{
	const struct hint_spec *spec = &hint_specs[hint];

	if (spec->type == TYPE_PROFILE)
		return parse_profile(text, value, err);
	if (spec->type == TYPE_SWITCH)
		return parse_switch(text, origin, value, err);
	if (spec->type == TYPE_SIZE)
		return parse_size(hint, text, value, err);
	if (spec->type == TYPE_GPUS && text_same_name(text, "all"))
		*value = EVERY_GPU;
	else if (!count_parse(text, value) || *value < spec->least || *value > COUNT_MOST)
		return error_set(err, 0, "is not a whole number from %s to %d",
		                 count_show(spec->least).text, COUNT_MOST);
	return 0;
}

int hints_parse(struct hints *hints, enum hint hint, const char *text, enum origin origin,
                const char *source, struct error *err)
{
	cleanup_free char *copy = xstrdup(text);
	struct shape shape;
	uint64_t value = 0;

	text = text_trim(copy);
	if (hint == HINT_SAMPLE_SHAPE && shape_parse(text, &shape, err) == 0) {
		hints_set_shape(hints, &shape, origin, source);
	} else if (hint != HINT_SAMPLE_SHAPE && parse_value(hint, text, origin, &value, err) == 0) {
		hints_set(hints, hint, value, origin, source);
	} else {
		struct error complaint = *err;

		return error_set(err, 0, "\"%.60s\" %s", text, complaint.message);
	}
	return 0;
}

void hints_merge(struct hints *hints, const struct hints *more)
{
	for (enum hint hint = 0; hint < HINT_COUNT; hint++) {
		const struct input *input = &more->of[hint];

		if (input->origin == ORIGIN_ASSUMED ||
		    !hints_set(hints, hint, input->value, input->origin, input->source))
			continue;
		if (hint == HINT_SAMPLE_SHAPE) {
			hints->shape = more->shape;
			hints->shape_is_partial = more->shape_is_partial;
		}
	}
}

bool hints_tell(const struct hints *hints, enum hint hint)
{
	return hints->of[hint].origin != ORIGIN_ASSUMED &&
	       (hint_specs[hint].type != TYPE_SWITCH || hints->of[hint].value == SWITCH_ON);
}

bool hints_any(const struct hints *hints, enum origin least)
{
	for (enum hint hint = 0; hint < HINT_COUNT; hint++)
		if (hints_tell(hints, hint) && hints->of[hint].origin >= least)
			return true;
	return false;
}
