#include "engine/ulimit.h"

#include <string.h>

#include "util/text.h"

static bool parse_limit_value(const char *text, uint64_t *value)
{
	*value = UNLIMITED;
	return text_equal(text, "-1") || count_parse(text, value);
}

bool ulimit_parse(const char *text, enum limit limit, struct limit_state *state)
{
	cleanup_free char *copy = xstrdup(text);
	char *rest = copy;

	if (!text_same_name(strsep(&rest, "="), limit_specs[limit].name) || !rest)
		return false;

	const char *soft = strsep(&rest, ":");

	state->soft_may_be_less = false;
	if (!parse_limit_value(soft, &state->soft) ||
	    !parse_limit_value(rest ? rest : soft, &state->hard))
		state->soft = state->hard = 0;
	return true;
}

struct size_text ulimit_show(uint64_t value)
{
	return value == UNLIMITED ? (struct size_text){ "-1" } : count_show(value);
}

struct json *oci_limit_entry(const struct json *process, enum limit limit)
{
	struct json *last = NULL;

	json_foreach(entry, json_get(process, "rlimits"))
		if (text_equal(json_string(json_get(entry, "type")), limit_specs[limit].oci_name))
			last = entry;
	return last;
}

void oci_read_limit(const struct json *process, enum limit limit, struct limit_state *state)
{
	const struct json *entry = oci_limit_entry(process, limit);

	if (!entry)
		return;
	json_count(json_get(entry, "soft"), &state->soft);
	json_count(json_get(entry, "hard"), &state->hard);
	state->chosen = limit != LIMIT_NOFILE || state->soft != NOFILE_DEFAULT;
}
