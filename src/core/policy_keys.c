#include "core/policy_keys.h"

#include <ctype.h>
#include <string.h>

#include "core/request.h"
#include "util/text.h"

struct assignment {
	struct policy *policy;
	struct rule *rule;
	const char *text;
	uint64_t number; /* the result, for a setting */
};

/* Each parser returns 0, or -1 with a message that continues `"VALUE" `. */

static int parse_size(struct assignment *to, struct error *err)
{
	return shm_size_parse(to->text, &to->number, err);
}

static bool parse_auto(struct assignment *to)
{
	to->number = SETTING_AUTO;
	return text_same_name(to->text, "auto");
}

static int or_auto(struct error *err)
{
	TEXT_APPEND(err->message, "; or write auto");
	return -1;
}

static int parse_size_or_auto(struct assignment *to, struct error *err)
{
	return parse_auto(to) || parse_size(to, err) == 0 ? 0 : or_auto(err);
}

static int parse_cap(struct assignment *to, struct error *err)
{
	to->number = UNLIMITED;
	if (text_matches(to->text, "none unlimited"))
		return 0;
	if (parse_size(to, err) < 0)
		return -1;
	if (to->number == 0)
		return error_set(err, 0, "could mean no cap or no growth; write none, or 64M");
	return 0;
}

static int parse_percent(struct assignment *to, uint64_t least, uint64_t most, struct error *err)
{
	cleanup_free char *copy = xstrdup(to->text);
	char *rest = copy;

	if (!count_parse(text_trim(strsep(&rest, "%")), &to->number) || !text_equal(rest, "") ||
	    to->number < least || to->number > most)
		return error_set(err, 0,
		                 "is not a whole percentage from %s%% to %s%%, with its %% sign",
		                 count_show(least).text, count_show(most).text);
	return 0;
}

static int parse_share(struct assignment *to, struct error *err)
{
	return parse_auto(to) || parse_percent(to, 1, 100, err) == 0 ? 0 : or_auto(err);
}

static int parse_headroom(struct assignment *to, struct error *err)
{
	return parse_percent(to, 0, 1000, err);
}

static int parse_kernel_count(struct assignment *to, const char *word, struct error *err)
{
	to->number = 0;
	if (text_matches(to->text, "keep off"))
		return 0;
	if (!count_parse(to->text, &to->number) || to->number == 0 || to->number > INT32_MAX)
		return error_set(err, 0, "is neither %s nor plain digits from 1 to %d", word,
		                 INT32_MAX);
	return 0;
}

static int parse_nofile(struct assignment *to, struct error *err)
{
	return parse_kernel_count(to, "keep", err);
}

static int parse_memlock(struct assignment *to, struct error *err)
{
	if (parse_auto(to))
		return 0;
	to->number = text_matches(to->text, "unlimited -1") ? UNLIMITED : 0;
	if (to->number || text_same_name(to->text, "keep") || size_parse(to->text, &to->number))
		return 0;
	return error_set(err, 0, "is not auto, keep, unlimited or a size such as 8G");
}

static int parse_map_count(struct assignment *to, struct error *err)
{
	if (parse_kernel_count(to, "off", err) < 0)
		return -1;
	to->policy->max_map_count = to->number;
	return 0;
}

static int parse_engine(struct assignment *to, struct error *err)
{
	if (!cri_parse(to->text, &to->policy->engine))
		return error_set(err, 0, "is not one of none, containerd, cri-o");
	return 0;
}

static int parse_runtime(struct assignment *to, struct error *err)
{
	if (to->text[0] != '/' && strpbrk(to->text, "/ "))
		return error_set(err, 0, "is neither a program's name nor its absolute path");
	if (text_equal(text_basename(to->text), "shmrun-runtime"))
		return error_set(err, 0, "would hand over to itself; name runc, crun or the like");
	TEXT_SET(to->policy->runtime, "%s", to->text);
	return 0;
}

static int parse_log(struct assignment *to, struct error *err)
{
	bool off = text_same_name(to->text, "off");

	if (!off && to->text[0] != '/')
		return error_set(err, 0, "is neither off nor an absolute path");
	TEXT_SET(to->policy->log, "%s", off ? "off" : to->text);
	return 0;
}

/* Stores a list of globs, however it is separated or quoted, with single spaces. */
static int parse_globs(struct assignment *to, char **globs, const char *allowed, struct error *err)
{
	cleanup_strv struct strv list = { 0 };

	strv_split(&list, to->text, ", \t\"'");
	strv_foreach(glob, &list)
		for (const char *at = glob; *at; at++)
			if (!isalnum((unsigned char)*at) && !strchr("*?[]!-", *at) &&
			    !strchr(allowed, *at))
				return error_set(err, 0,
				                 "has a character that no such name has; "
				                 "write globs such as team-*, separated by commas");
	free(*globs);
	*globs = strv_join(&list, " ");
	to->rule->has_match = true;
	return list.count ? 0 : error_set(err, 0, "holds no glob");
}

static int parse_namespaces(struct assignment *to, struct error *err)
{
	return parse_globs(to, &to->rule->namespaces, "_", err);
}

static int parse_images(struct assignment *to, struct error *err)
{
	return parse_globs(to, &to->rule->images, "_./:@", err);
}

static int parse_gpu_range(struct assignment *to, struct error *err)
{
	cleanup_free char *copy = xstrdup(to->text);
	char *rest = text_after(copy, ">=") ? copy + 2 : copy;
	bool open = rest != copy || text_ends_with(copy, "+");
	struct rule *rule = to->rule;
	bool valid = count_parse(text_trim(strsep(&rest, "-+")), &rule->gpus_least);

	rule->has_match = true;
	rule->gpus_most = open ? UNLIMITED : rule->gpus_least;
	if (rest && (*rest || !open))
		valid = valid && !open && count_parse(text_trim(rest), &rule->gpus_most);
	if (!valid || rule->gpus_most < rule->gpus_least)
		return error_set(err, 0, "is not a count such as 8, a range such as 2-4, or 4+");
	return 0;
}

#define SIZING (SECTION_DEFAULTS | SECTION_RULE)

static const struct key {
	const char *name;
	unsigned sections;
	enum setting setting; /* SETTING_COUNT where the parser stores the value itself */
	int (*parse)(struct assignment *to, struct error *err);
	const char *choices; /* in place of a parser, in the order of their enum */
} keys[] = {
	{ "apply", SIZING, SETTING_APPLY, .choices = "auto, ml, all, none" },
	{ "mode", SIZING, SETTING_MODE, .choices = "enforce, audit" },
	{ "leftovers", SIZING, SETTING_LEFTOVERS, .choices = LEFTOVERS_CHOICES },
	{ "shm_others", SIZING, SETTING_SHM_OTHERS, .parse = parse_size_or_auto },
	{ "shm_min", SIZING, SETTING_SHM_MIN, .parse = parse_size },
	{ "shm_per_gpu", SIZING, SETTING_SHM_PER_GPU, .parse = parse_size_or_auto },
	{ "shm_max", SIZING, SETTING_SHM_MAX, .parse = parse_cap },
	{ "memory_share", SIZING, SETTING_MEMORY_SHARE, .parse = parse_share },
	{ "headroom", SIZING, SETTING_HEADROOM, .parse = parse_headroom },
	{ "nofile", SIZING, SETTING_NOFILE, .parse = parse_nofile },
	{ "memlock", SIZING, SETTING_MEMLOCK, .parse = parse_memlock },
	{ "ipc", SIZING, SETTING_IPC, .choices = IPC_CHOICES },
	{ "on_error", SIZING, SETTING_ON_ERROR, .choices = "continue, fail" },
	{ "max_map_count", SECTION_HOST, SETTING_COUNT, .parse = parse_map_count },
	{ "engine", SECTION_HOST, SETTING_COUNT, .parse = parse_engine },
	{ "runtime", SECTION_HOST, SETTING_COUNT, .parse = parse_runtime },
	{ "log", SECTION_HOST, SETTING_COUNT, .parse = parse_log },
	{ "match_namespace", SECTION_RULE, SETTING_COUNT, .parse = parse_namespaces },
	{ "match_image", SECTION_RULE, SETTING_COUNT, .parse = parse_images },
	{ "match_gpus", SECTION_RULE, SETTING_COUNT, .parse = parse_gpu_range },
};

static const char *show_sections(unsigned sections)
{
	return sections == SECTION_HOST   ? "[host]"
	       : sections == SECTION_RULE ? "a [rule NAME]"
	                                  : "[defaults] or a [rule NAME]";
}

void policy_print_keys(FILE *out)
{
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		if (i == 0 || keys[i].sections != keys[i - 1].sections)
			fprintf(out, "\nKeys of %s:\n", show_sections(keys[i].sections));
		fprintf(out, "  %s%s%s\n", keys[i].name, keys[i].choices ? ": " : "",
		        keys[i].choices ? keys[i].choices : "");
	}
	fputs("\nEach hint is a key too, as in batch_size. See shmrun-policy.conf(5).\n", out);
}

static int unknown_key(const char *name, struct error *err)
{
	struct suggestion suggestion = { .typed = name };

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		suggestion_offer(&suggestion, keys[i].name);
	for (size_t i = 0; i < HINT_COUNT; i++)
		suggestion_offer(&suggestion, hint_specs[i].key);
	if (suggestion.best)
		return error_set(err, 0, "unknown key \"%.200s\"; did you mean \"%s\"?", name,
		                 suggestion.best);
	return error_set(err, 0, "unknown key \"%.200s\"; shmrun-policy.conf(5) lists the keys",
	                 name);
}

static int set_hint(struct settings *settings, const struct rule *rule, enum hint hint,
                    const char *value, struct error *err)
{
	cleanup_free char *source =
		text_new("policy [%s%s]", rule ? "rule " : "defaults", rule ? rule->name : "");

	if (hints_parse(&settings->hints, hint, value, ORIGIN_POLICY, source, err) < 0)
		return error_wrap(err, "%s", hint_specs[hint].key);
	return 0;
}

int policy_set(struct policy *policy, enum section section, struct rule *rule, const char *name,
               const char *value, struct error *err)
{
	struct settings *settings = rule ? &rule->settings : &policy->defaults;
	struct assignment assignment = { policy, rule, value, 0 };
	const struct key *key = NULL;
	enum hint hint = hint_find(name);

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (text_same_name(name, keys[i].name))
			key = &keys[i];
	if (!key && hint == HINT_COUNT)
		return unknown_key(name, err);

	unsigned sections = key ? key->sections : SIZING;

	if (!(sections & section))
		return error_set(err, 0, "\"%s\" belongs in %s", name, show_sections(sections));
	if (!*value)
		return error_set(err, 0, "\"%s\" has no value; give it one or remove the line",
		                 name);
	if (!key)
		return set_hint(settings, rule, hint, value, err);

	struct error complaint;
	int result = key->choices ? choice_parse(value, key->choices, &complaint)
	                          : key->parse(&assignment, &complaint);

	if (result < 0)
		return error_set(err, 0, "%s: \"%.200s\" %s", key->name, value, complaint.message);
	if (key->setting != SETTING_COUNT) {
		settings->of[key->setting] = key->choices ? (uint64_t)result : assignment.number;
		settings->stated[key->setting] = true;
	}
	return 0;
}
