/*
 * Finds rules that an earlier rule hides or undoes. Every pair of rules is compared, which is half
 * a million pairs at the limit. So each rule is taken apart once, and most pairs are then told
 * apart by one substring search.
 */
#include "core/policy.h"

#include <ctype.h>
#include <string.h>

#include "util/text.h"

/* A rule's match_namespace or match_image. */
struct pattern {
	const char *text;     /* NULL matches all */
	struct strv globs;    /* in lower case */
	struct strv literals; /* for each glob, a text that is in whatever it matches */
};

struct reviewed {
	const struct rule *rule;
	uint64_t cap;
	struct pattern namespaces, images;
};

/* Returns the longest stretch with no wildcard, up to any class or escape. The caller frees it. */
static char *longest_literal(const char *glob)
{
	const char *end = glob + strcspn(glob, "[\\"), *best = glob;
	size_t most = 0;

	for (size_t length; glob < end; glob += length + (glob + length < end)) {
		length = strcspn(glob, "*?[\\");
		if (length > most) {
			best = glob;
			most = length;
		}
	}
	return xstrndup(best, most);
}

static struct pattern pattern_of(const char *text)
{
	struct pattern pattern = { .text = text };

	strv_split(&pattern.globs, text, " ");
	strv_foreach(glob, &pattern.globs) {
		for (char *letter = glob; *letter; letter++)
			*letter = (char)tolower((unsigned char)*letter);
		strv_take(&pattern.literals, longest_literal(glob));
	}
	return pattern;
}

static void pattern_free(struct pattern *pattern)
{
	strv_free(&pattern->globs);
	strv_free(&pattern->literals);
}

/* Quick, and false only if pattern_covers is. */
static bool pattern_may_cover(const struct pattern *earlier, const struct pattern *later)
{
	if (!earlier->text || !later->globs.count)
		return true;
	strv_foreach(literal, &earlier->literals)
		if (strstr(later->globs.items[0], literal))
			return true;
	return false;
}

/*
 * Whether all that the later globs match, the earlier match too. Reading a later glob as plain
 * text decides that, except where an earlier '?' or class would match the wildcard itself.
 */
static bool pattern_covers(const struct pattern *earlier, const struct pattern *later)
{
	if (!earlier->text || !later->text)
		return !earlier->text;
	strv_foreach(glob, &later->globs) {
		bool decidable = !strpbrk(glob, "*?[") || !strpbrk(earlier->text, "?[");

		if (!strv_has(&earlier->globs, glob) &&
		    !(decidable && text_matches(glob, earlier->text)))
			return false;
	}
	return true;
}

static bool rule_covers(const struct reviewed *earlier, const struct reviewed *later)
{
	return earlier->rule->gpus_least <= later->rule->gpus_least &&
	       earlier->rule->gpus_most >= later->rule->gpus_most &&
	       pattern_may_cover(&earlier->namespaces, &later->namespaces) &&
	       pattern_may_cover(&earlier->images, &later->images) &&
	       pattern_covers(&earlier->namespaces, &later->namespaces) &&
	       pattern_covers(&earlier->images, &later->images);
}

/* Returns what is wrong with one of the rules, which the caller frees, or NULL. */
static char *rule_flaw(const struct reviewed *rules, const struct reviewed *later)
{
	if (!later->rule->has_match)
		return text_new(
			"can never match: give it match_namespace, match_image or match_gpus");
	for (const struct reviewed *earlier = rules; earlier < later; earlier++) {
		if (!earlier->rule->has_match)
			continue;
		if (rule_covers(earlier, later))
			return text_new(
				"can never match: rule \"%s\" comes first and matches all that it does; "
				"swap them",
				earlier->rule->name);
		if (later->namespaces.text && !earlier->namespaces.text && earlier->images.text &&
		    earlier->cap > later->cap)
			return text_new(
				"has a cap that tenants escape by naming an image that rule "
				"\"%s\" matches; move it above that rule",
				earlier->rule->name);
	}
	return NULL;
}

void policy_review(struct policy *policy)
{
	cleanup_free struct reviewed *rules = must(calloc(policy->rule_count + 1, sizeof(*rules)));

	for (size_t i = 0; i < policy->rule_count; i++) {
		const struct rule *rule = &policy->rules[i];
		uint64_t cap = policy_settings(policy, rule).of[SETTING_SHM_MAX];

		rules[i] = (struct reviewed){ rule, cap, pattern_of(rule->namespaces),
			                      pattern_of(rule->images) };

		cleanup_free char *flaw = rule_flaw(rules, &rules[i]);

		if (flaw)
			strv_take(&policy->warnings, text_new("%s: warning: rule \"%s\" %s",
			                                      rule->place, rule->name, flaw));
	}
	for (size_t i = 0; i < policy->rule_count; i++) {
		pattern_free(&rules[i].namespaces);
		pattern_free(&rules[i].images);
	}
}
