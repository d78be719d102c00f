#include "util/text.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/param.h>

/* For a character of several bytes. Returns 0 if it is cut short. */
static unsigned decode(const unsigned char *bytes, size_t length)
{
	unsigned code = bytes[0] & (0x7fU >> length);

	for (size_t i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (bytes[i] & 0x3fU);
	}
	return code;
}

size_t text_character_length(const char *text)
{
	static const unsigned smallest[] = { 0, 0, 0x80, 0x800, 0x10000 };
	const unsigned char *bytes = (const unsigned char *)text;

	if (bytes[0] < 0x80)
		return 1;
	if (bytes[0] < 0xc2 || bytes[0] > 0xf4)
		return 0;

	size_t length = bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
	unsigned code = decode(bytes, length);
	bool surrogate = code >= 0xd800 && code <= 0xdfff;

	return code < smallest[length] || code > 0x10ffff || surrogate ? 0 : length;
}

/* Besides a terminal's codes, those that reorder the text around them, break it, or hide in it. */
static bool is_control(const unsigned char *bytes, size_t length)
{
	static const unsigned ranges[][2] = {
		{ 0, 0x1f },        { 0x7f, 0x9f },     { 0x61c, 0x61c },
		{ 0x200b, 0x200b }, { 0x200e, 0x200f }, { 0x2028, 0x202e },
		{ 0x2060, 0x206f }, { 0xfeff, 0xfeff }, { 0xe0000, 0xe007f },
	};
	unsigned code = length == 1 ? bytes[0] : decode(bytes, length);

	for (size_t i = 0; i < ARRAY_SIZE(ranges) && code >= ranges[i][0]; i++)
		if (code <= ranges[i][1])
			return true;
	return false;
}

void text_vformat(char *buffer, size_t size, const char *format, va_list args)
{
	vsnprintf(buffer, size, format, args);
	for (char *at = buffer; *at;) {
		size_t length = text_character_length(at);

		if (length == 0 || is_control((unsigned char *)at, length))
			*at++ = '?';
		else
			at += length;
	}
}

void text_format(char *buffer, size_t size, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	text_vformat(buffer, size, format, args);
	va_end(args);
}

void text_append(char *buffer, size_t size, const char *format, ...)
{
	size_t used = strlen(buffer);
	va_list args;

	va_start(args, format);
	text_vformat(buffer + used, size - used, format, args);
	va_end(args);
}

char *text_new(const char *format, ...)
{
	char *text = NULL;
	va_list args;

	va_start(args, format);
	int length = vasprintf(&text, format, args);
	va_end(args);
	return must(length < 0 ? NULL : text);
}

char *text_replace(const char *text, const char *from, const char *to)
{
	char *result = NULL;
	size_t size;
	FILE *out = must(open_memstream(&result, &size));

	for (const char *at; (at = strstr(text, from)); text = at + strlen(from))
		fprintf(out, "%.*s%s", (int)(at - text), text, to);
	fputs(text, out);
	fclose(out);
	return must(result);
}

bool text_equal(const char *a, const char *b)
{
	return a && b && strcmp(a, b) == 0;
}

static int fold(char letter)
{
	return letter == '_' ? '-' : tolower((unsigned char)letter);
}

bool text_same_name(const char *a, const char *b)
{
	while (*a && fold(*a) == fold(*b))
		a++, b++;
	return !*a && !*b;
}

const char *text_after(const char *text, const char *prefix)
{
	size_t length = strlen(prefix);

	return text && strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

bool text_ends_with(const char *text, const char *suffix)
{
	size_t length = strlen(text), wanted = strlen(suffix);

	return length >= wanted && strcmp(text + length - wanted, suffix) == 0;
}

bool text_in_list(const char *word, const char *list)
{
	while (*list) {
		size_t length = strcspn(list, " ");

		if (strncmp(word, list, length) == 0 && word[length] == '\0')
			return true;
		list += length + strspn(list + length, " ");
	}
	return false;
}

bool text_matches(const char *text, const char *globs)
{
	for (size_t length; *(globs += strspn(globs, " ")); globs += length) {
		length = strcspn(globs, " ");
		/* Most globs are ruled out by their first letter, which is far quicker. */
		if (!strchr("*?[\\", *globs) &&
		    tolower((unsigned char)*globs) != tolower((unsigned char)*text))
			continue;

		cleanup_free char *glob = xstrndup(globs, length);

		if (fnmatch(glob, text, FNM_CASEFOLD) == 0)
			return true;
	}
	return false;
}

char *text_escape_glob(const char *text)
{
	char *glob = must(calloc(2, strlen(text) + 1));

	for (char *out = glob; *text; *out++ = *text++)
		if (strchr("\\*?[{},", *text))
			*out++ = '\\';
	return glob;
}

const char *text_basename(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

char *text_unquote(char *text)
{
	size_t length = strlen(text);

	if (length < 2 || !strchr("\"'", text[0]) || text[length - 1] != text[0])
		return text;
	text[length - 1] = '\0';
	return text_trim(text + 1);
}

char *text_trim(char *text)
{
	while (isspace((unsigned char)*text))
		text++;
	for (size_t end = strlen(text); end > 0 && isspace((unsigned char)text[end - 1]);)
		text[--end] = '\0';
	return text;
}

enum {
	NAME_LONGEST = 63
};

static size_t edit_distance(const char *a, const char *b)
{
	size_t row[NAME_LONGEST + 1], width = strnlen(b, NAME_LONGEST);

	for (size_t j = 0; j <= width; j++)
		row[j] = j;
	for (size_t i = 0; i < NAME_LONGEST && a[i]; i++) {
		size_t diagonal = row[0]++;

		for (size_t j = 1; j <= width; j++) {
			size_t replace = diagonal + (fold(a[i]) != fold(b[j - 1]));

			diagonal = row[j];
			row[j] = MIN(replace, MIN(row[j], row[j - 1]) + 1);
		}
	}
	return row[width];
}

void suggestion_offer(struct suggestion *suggestion, const char *name)
{
	size_t distance = edit_distance(suggestion->typed, name);

	if (distance > MAX(2, strlen(name) / 3))
		return;
	if (!suggestion->best || distance < suggestion->distance) {
		suggestion->best = name;
		suggestion->distance = distance;
	}
}

void text_print_quoted(FILE *out, const char *word)
{
	/* zsh expands a leading '='. */
	bool plain = *word && *word != '=';

	for (const char *at = word; plain && *at; at++)
		plain = isalnum((unsigned char)*at) || strchr("_-+=:,./@%", *at);
	if (plain) {
		fputs(word, out);
		return;
	}
	fputc('\'', out);
	for (; *word; word++)
		if (*word == '\'')
			fputs("'\\''", out);
		else
			fputc(*word, out);
	fputc('\'', out);
}
