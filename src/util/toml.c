#include "util/toml.h"

#include <ctype.h>
#include <stdint.h>
#include <string.h>
#include <sys/param.h>

#include "util/text.h"

static const char *skip_blanks(const char *at)
{
	return at + strspn(at, " \t\r");
}

static size_t quote_length(const char *at)
{
	return at[1] == at[0] && at[2] == at[0] ? 3 : 1;
}

/* Returns the end of the string that starts at at, or NULL if it has none. */
static const char *skip_string(const char *at)
{
	const char *quote = at;
	size_t length = quote_length(at);

	for (at += length; *at && (length == 3 || *at != '\n'); at++) {
		if (*quote == '"' && *at == '\\' && at[1])
			at++;
		else if (strncmp(at, quote, length) == 0 && (length == 1 || at[3] != *quote))
			return at + length;
	}
	return NULL;
}

/* Appends a dotted name to path. Returns its end, or NULL. */
static const char *read_name(const char *at, char path[TOML_PATH_MAX])
{
	for (;; at++) {
		const char *start = at = skip_blanks(at);
		int quoted = *at == '"' || *at == '\'';

		if (quoted)
			at = skip_string(at);
		else
			while (isalnum((unsigned char)*at) || *at == '_' || *at == '-')
				at++;
		if (!at || at == start || strlen(path) + (size_t)(at - start) + 2 > TOML_PATH_MAX)
			return NULL;
		text_append(path, TOML_PATH_MAX, "%s%.*s", *path ? "/" : "",
		            (int)(at - start) - 2 * quoted, start + quoted);
		at = skip_blanks(at);
		if (*at != '.')
			return at;
	}
}

/* Returns the end of a value, which may span lines inside brackets, or NULL. */
static const char *skip_value(const char *at)
{
	const char *end = NULL;
	uint64_t braces = 0; /* a bit for each open bracket, set if it is a brace */
	int depth = 0;

	while (at && *at && (depth > 0 || (*at != '\n' && *at != '#'))) {
		if (*at == '"' || *at == '\'') {
			end = at = skip_string(at);
		} else if (*at == '#') {
			at += strcspn(at, "\n");
		} else {
			bool opens = *at == '[' || *at == '{', closes = *at == ']' || *at == '}';

			if (closes && (!depth || (braces & 1) != (*at == '}')))
				return NULL;
			braces = opens ? braces << 1 | (*at == '{') : braces >> closes;
			depth += opens - closes;
			if (!isspace((unsigned char)*at++))
				end = at;
		}
	}
	return at && depth == 0 ? end : NULL;
}

static const char *read_header(struct toml *toml, const char *at)
{
	size_t brackets = at[1] == '[' ? 2 : 1;

	toml->table[0] = '\0';
	at = read_name(at + brackets, toml->table);
	memcpy(toml->path, toml->table, sizeof(toml->path));
	return at && strspn(at, "]") == brackets ? at + brackets : NULL;
}

static const char *read_key(struct toml *toml, const char *at)
{
	memcpy(toml->path, toml->table, sizeof(toml->path));
	at = read_name(at, toml->path);
	if (!at || *at != '=')
		return NULL;
	at = skip_blanks(at + 1);
	toml->value_start = (size_t)(at - toml->text);
	at = skip_value(at);
	if (at)
		toml->value_end = (size_t)(at - toml->text);
	return at;
}

/* Returns the start of the next line if only blanks or a comment remain on this one. */
static const char *finish_line(const char *at)
{
	at = skip_blanks(at);
	if (*at == '#')
		at += strcspn(at, "\n");
	return *at == '\n' ? at + 1 : *at ? NULL : at;
}

int toml_next(struct toml *toml, struct error *err)
{
	const char *at = toml->text + toml->at, *next;

	if (toml->at == 0 && (next = text_after(at, "\xef\xbb\xbf")))
		at = next;
	while (*at && (next = finish_line(at)))
		at = next;
	if (!*at)
		return 0;
	toml->start = (size_t)(at - toml->text);
	at = skip_blanks(at);
	toml->is_header = *at == '[';
	at = toml->is_header ? read_header(toml, at) : read_key(toml, at);
	if (!at || !(at = finish_line(at))) {
		size_t line = 1;

		for (size_t i = 0; i < toml->start; i++)
			line += toml->text[i] == '\n';
		return error_set(err, 0, "line %zu is not valid TOML", line);
	}
	toml->at = toml->end = (size_t)(at - toml->text);
	return 1;
}

bool toml_next_string(const struct toml *toml, struct toml_span *span)
{
	const char *at = toml->text + MAX(span->end, toml->value_start);
	const char *end = toml->text + toml->value_end;

	while (at < end && *at != '"' && *at != '\'')
		at += *at == '#' ? strcspn(at, "\n") : 1;
	if (at >= end)
		return false;
	*span = (struct toml_span){ (size_t)(at - toml->text),
		                    (size_t)(skip_string(at) - toml->text) };
	return true;
}

static const char *after_newline(const char *at)
{
	return text_after(at + (*at == '\r'), "\n");
}

char *toml_string(const struct toml *toml, struct toml_span span)
{
	const char *start = toml->text + span.start;
	size_t quote = quote_length(start);
	const char *at = start + quote, *end = toml->text + span.end - quote;
	char *text = must(calloc(span.end - span.start, 1)), *out = text;

	/* A string of several lines drops a first newline, and the blanks after a final '\'. */
	if (after_newline(at))
		at = after_newline(at);
	while (at < end) {
		bool escape = *start == '"' && *at == '\\';

		if (escape && after_newline(skip_blanks(at + 1))) {
			at += 1 + strspn(at + 1, " \t\r\n");
			continue;
		}
		if (escape)
			*out++ = *at++;
		*out++ = *at++;
	}
	return text;
}

void toml_values(const struct toml *toml, struct strv *list)
{
	const char *value = toml->text + toml->value_start;

	if (!strchr("\"'[{", *value)) {
		strv_take(list, xstrndup(value, toml->value_end - toml->value_start));
		return;
	}
	for (struct toml_span span = { 0 }; toml_next_string(toml, &span);)
		strv_take(list, toml_string(toml, span));
}
