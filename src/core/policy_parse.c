/* Reads a policy file's lines: comments, section headers and assignments. */
#include <ctype.h>
#include <search.h>
#include <string.h>

#include "core/policy_keys.h"
#include "util/size.h"
#include "util/text.h"

enum {
	ERRORS_MOST = 200
};

struct reader {
	struct policy *policy;
	const char *file;
	size_t line;
	enum section section; /* 0 before the first header and after a bad one */
	bool bad_header;      /* so the keys under it are passed over */
	struct rule *rule;
};

static void complain(struct reader *reader, const struct error *err)
{
	char message[1024];

	TEXT_SET(message, "%s:%zu: %s", reader->file, reader->line, err->message);
	strv_add(&reader->policy->errors, message);
}

/* A rule's first member is its name, so this compares rules and plain names alike. */
static int compare_names(const void *a, const void *b)
{
	return strcasecmp(a, b);
}

/* A rule that is named again, as a drop-in does, is the same rule and keeps its place. */
static int open_rule(struct reader *reader, const char *name, struct error *err)
{
	struct policy *policy = reader->policy;

	if (!*name || strlen(name) >= POLICY_MAX_NAME)
		return error_set(err, 0,
		                 "a rule needs a name of 1 to %d bytes, as in [rule students]",
		                 POLICY_MAX_NAME - 1);

	struct rule *const *known = tfind(name, &policy->rules_by_name, compare_names);

	reader->rule = known ? *known : NULL;
	if (!reader->rule) {
		if (policy->rule_count == POLICY_MAX_RULES)
			return error_set(err, 0, "more than %d rules, which is the limit",
			                 POLICY_MAX_RULES);
		/* Pages that no rule reaches are never touched, and so cost nothing. */
		if (!policy->rules)
			policy->rules = must(calloc(POLICY_MAX_RULES, sizeof(struct rule)));
		reader->rule = &policy->rules[policy->rule_count++];
		reader->rule->gpus_most = UNLIMITED;
		TEXT_SET(reader->rule->name, "%s", name);
		TEXT_SET(reader->rule->place, "%s:%zu", reader->file, reader->line);
		must(tsearch(reader->rule, &policy->rules_by_name, compare_names));
	}
	reader->section = SECTION_RULE;
	return 0;
}

static int open_section(struct reader *reader, char *line, struct error *err)
{
	reader->section = 0;
	reader->rule = NULL;
	if (!text_ends_with(line, "]"))
		return error_set(err, 0, "a section header stands alone and ends in ]");
	line[strlen(line) - 1] = '\0';

	char *name = text_trim(line + 1);
	const char *kind = strsep(&name, " \t");

	if (text_same_name(kind, "rule"))
		return open_rule(reader, name ? text_unquote(text_trim(name)) : "", err);
	if (!name && text_same_name(kind, "defaults"))
		reader->section = SECTION_DEFAULTS;
	else if (!name && text_same_name(kind, "host"))
		reader->section = SECTION_HOST;
	else
		return error_set(
			err, 0,
			"unknown section \"%.99s%s%.99s\"; use [defaults], [host] or [rule NAME]",
			kind, name ? " " : "", name ? name : "");
	return 0;
}

/* Cuts the comment off, and makes plain the spaces and quotes that word processors leave. */
static char *clean_line(char *line)
{
	static const struct {
		const char *fancy, *plain;
	} lookalikes[] = {
		{ "\xef\xbb\xbf", "" },   { "\xc2\xa0", " " },     { "\xe2\x80\x9c", "\"" },
		{ "\xe2\x80\x9d", "\"" }, { "\xe2\x80\x98", "'" }, { "\xe2\x80\x99", "'" },
	};
	char *out = line, quote = 0;

	for (const char *at = line; *at;) {
		char letter = *at;
		const char *next = at + 1;

		for (size_t i = 0; (letter & 0x80) && i < ARRAY_SIZE(lookalikes); i++)
			if (text_after(at, lookalikes[i].fancy)) {
				letter = lookalikes[i].plain[0];
				next = at + strlen(lookalikes[i].fancy);
			}
		if (!quote && (letter == '#' || letter == ';'))
			break;
		if (letter == quote || (!quote && (letter == '"' || letter == '\'')))
			quote = (char)(letter == quote ? 0 : letter);
		if (letter)
			*out++ = letter;
		at = next;
	}
	*out = '\0';
	return text_trim(line);
}

/* A ';' after a blank starts a comment here even if a quote is still open. */
static int read_assignment(struct reader *reader, char *line, struct error *err)
{
	char *value = line;

	for (char *at = line + 1; (at = strchr(at, ';')); at++)
		if (isspace((unsigned char)at[-1]))
			*at = '\0';
	if (!strpbrk(line, "=:"))
		return error_set(err, 0, "expected \"key = value\" on one line, not \"%.200s\"",
		                 line);
	if (reader->bad_header)
		return 0;
	if (!reader->section)
		return error_set(err, 0, "this key is in no section; put [defaults] above it");

	const char *key = text_trim(strsep(&value, "=:"));

	return policy_set(reader->policy, reader->section, reader->rule, key,
	                  text_unquote(text_trim(value)), err);
}

static int read_line(struct reader *reader, char *line, struct error *err)
{
	if (!*line)
		return 0;
	if (strlen(line) > POLICY_MAX_LINE)
		return error_set(err, 0,
		                 "longer than %d bytes without its comment, which is the limit; "
		                 "use a shorter glob or a second rule",
		                 POLICY_MAX_LINE);
	if (*line != '[')
		return read_assignment(reader, line, err);
	reader->bad_header = open_section(reader, line, err) < 0;
	return reader->bad_header ? -1 : 0;
}

void policy_parse(struct policy *policy, const char *file, const char *text, size_t length)
{
	struct reader reader = { .policy = policy, .file = file, .line = 1 };
	cleanup_free char *copy = xstrndup(text, length);
	struct error err;

	if (memchr(text, '\0', length)) {
		error_set(&err, 0, "holds NUL bytes, as UTF-16 does; save it as UTF-8");
		complain(&reader, &err);
		return;
	}
	for (char *line = copy, *next; *line && policy->errors.count < ERRORS_MOST; line = next) {
		char *end = line + strcspn(line, "\r\n");

		next = end + (text_after(end, "\r\n") ? 2 : *end != '\0');
		*end = '\0';
		if (read_line(&reader, clean_line(line), &err) < 0)
			complain(&reader, &err);
		reader.line++;
	}
}
