#include "promises.h"

#include <ctype.h>
#include <string.h>

#include "oci/config.h"
#include "util/cleanup.h"
#include "util/text.h"

#define HOOK "/opt/promises/shmrun"

/* One pass of the runtime over a config's text. */
struct pass {
	struct request request;
	struct plan plan;
	bool changed;
	char *text; /* as it would be written; NULL if the input is no JSON */
};

static void pass_free(struct pass *pass)
{
	free(pass->text);
}

#define cleanup_pass __attribute__((cleanup(pass_free)))

static struct json *parse(const char *text, size_t length)
{
	struct error err;

	return json_parse(text, length, &err);
}

static struct pass edit(const char *text, size_t length, const struct request *start,
                        const struct policy *policy)
{
	const struct strv hook = { .items = (char *[]){ HOOK, "hook", NULL }, .count = 2 };
	cleanup_json struct json *config = parse(text, length);
	struct pass pass = { .request = *start };

	if (!config)
		return pass;
	oci_read(config, &(struct oci_context){ .cri = policy->engine }, &pass.request);
	pass.plan = plan_make(&pass.request, policy);
	pass.changed = pass.plan.applies &&
	               oci_edit_config(config, &pass.plan,
	                               oci_shm_bind_source(config) ? &hook : &(struct strv){ 0 });
	pass.text = json_format(config, JSON_ONE_LINE);
	return pass;
}

/* Drops the white space between tokens, without the help of the parser under test. */
static char *compact(const char *text, size_t length)
{
	char *result = must(calloc(1, length + 2)), *out = result;
	bool quoted = false, escaped = false;

	for (size_t i = length >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0; i < length;
	     i++) {
		if (quoted || !isspace((unsigned char)text[i]))
			*out++ = text[i];
		quoted ^= !escaped && text[i] == '"';
		escaped = !escaped && text[i] == '\\';
	}
	*out = '\n';
	return result;
}

static bool is_written_back_exactly(const char *text, size_t length)
{
	cleanup_json struct json *config = parse(text, length);
	cleanup_free char *written = json_format(config, JSON_ONE_LINE);
	cleanup_free char *expected = compact(text, length);

	return text_equal(written, expected);
}

/* An edit makes the containers that it needs, in place of one that is absent or of no use. */
static void drop_if_unused(struct json *parent, const char *key, enum json_type type)
{
	struct json *member = json_get(parent, key);

	if (member && (member->type != type || !member->first))
		json_remove(parent, member);
}

static void drop_size(struct json *config)
{
	json_foreach(option, json_get(oci_shm_entry(config), "options"))
		if (text_after(json_string(option), "size="))
			json_set_string(option, "size=");
}

static void drop_hook(struct json *config)
{
	struct json *hooks = json_get(config, "hooks"), *stage = json_get(hooks, "createRuntime");

	if (stage && text_equal(json_string(json_get(stage->last, "path")), HOOK))
		json_remove(stage, stage->last);
	drop_if_unused(hooks, "createRuntime", JSON_ARRAY);
	drop_if_unused(config, "hooks", JSON_OBJECT);
}

/* Returns a config's text without what the plan may change. The caller frees it. */
static char *all_but_the_edits(const char *text, size_t length, const struct plan *plan)
{
	cleanup_json struct json *config = parse(text, length);
	struct json *process = json_get(config, "process");

	if (oci_shm_bind_source(config))
		drop_hook(config);
	else if (plan->shm.action == ACTION_SET)
		drop_size(config);
	for (enum limit i = 0; i < LIMIT_COUNT; i++) {
		struct json *entry = oci_limit_entry(process, i);

		if (entry && plan->limits[i].action == ACTION_SET)
			json_remove(json_get(process, "rlimits"), entry);
	}
	drop_if_unused(process, "rlimits", JSON_ARRAY);
	return json_format(config, JSON_ONE_LINE);
}

static bool holds_the_plan(const struct pass *first, const struct request *after)
{
	cleanup_json struct json *config = parse(first->text, strlen(first->text));
	const struct plan *plan = &first->plan;

	for (enum limit i = 0; i < LIMIT_COUNT; i++)
		if (plan->limits[i].action == ACTION_SET &&
		    json_is(json_get(config, "process"), JSON_OBJECT) &&
		    (after->limits[i].soft != plan->limits[i].soft ||
		     after->limits[i].hard != plan->limits[i].hard))
			return false;
	if (plan->shm.action != ACTION_SET)
		return true;
	return oci_shm_bind_source(config) ? json_get(config, "hooks") != NULL
	                                   : after->shm.size == plan->shm.size;
}

static const char *check_pass(const char *text, size_t length, const struct pass *first,
                              const struct request *start, const struct policy *policy)
{
	if (!is_written_back_exactly(text, length))
		return "a config is not written back as it was read";

	cleanup_pass struct pass second = edit(first->text, strlen(first->text), start, policy);

	if (!second.text)
		return "an edited config does not parse";
	if (second.changed || !text_equal(first->text, second.text))
		return "editing twice changes more";
	if (!holds_the_plan(first, &second.request))
		return "an edited config lacks part of its plan";

	cleanup_free char *before = all_but_the_edits(text, length, &first->plan);
	cleanup_free char *after =
		all_but_the_edits(first->text, strlen(first->text), &first->plan);

	if (!text_equal(before, after))
		return "an edit changes what the plan does not name";
	return check_plan(&first->plan, &first->request, policy);
}

struct outcome check_editing(const char *text, size_t length, const struct request *start,
                             const struct policy *policy)
{
	cleanup_pass struct pass first = edit(text, length, start, policy);

	return (struct outcome){ first.text ? check_pass(text, length, &first, start, policy)
		                            : NULL,
		                 first.changed };
}
