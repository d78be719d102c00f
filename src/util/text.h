/* Small string operations. Whatever is formatted here is safe to show on a terminal. */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

#include "util/cleanup.h"

#define TEXT_SET(array, ...) text_format(array, sizeof(array), __VA_ARGS__)
#define TEXT_APPEND(array, ...) text_append(array, sizeof(array), __VA_ARGS__)

/* Like snprintf, but control codes, Unicode's too, and invalid UTF-8 become '?'. Long text is cut.
 */
void text_format(char *buffer, size_t size, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
void text_vformat(char *buffer, size_t size, const char *format, va_list args)
	__attribute__((format(printf, 3, 0)));
void text_append(char *buffer, size_t size, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

/* Returns the formatted text unchanged, for paths and arguments. The caller frees it. */
char *text_new(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* A new text, with `to` in place of each `from`, which is not empty. */
char *text_replace(const char *text, const char *from, const char *to);

/* Returns the length of the UTF-8 character at text, or 0 if it is invalid. */
size_t text_character_length(const char *text);

/* Both sides may be NULL, which equals nothing. */
bool text_equal(const char *a, const char *b);

/* Compares setting names: letter case, and '-' against '_', make no difference. */
bool text_same_name(const char *a, const char *b);

/* Returns what follows prefix in text, or NULL if text is NULL or starts otherwise. */
const char *text_after(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);

/* Whether word is one of the space-separated words of list. */
bool text_in_list(const char *word, const char *list);

/* Whether text matches one of the space-separated globs, in either letter case. */
bool text_matches(const char *text, const char *globs);

/* Returns a glob that matches only text. The caller frees it. */
char *text_escape_glob(const char *text);

const char *text_basename(const char *path);

/* Cuts white space from both ends, in place, and returns the new start. */
char *text_trim(char *text);

/* Likewise cuts a pair of quotes, if it has one, and the white space inside them. */
char *text_unquote(char *text);

/* Finds the known name that a misspelt one is closest to: offer each in turn, then read best. */
struct suggestion {
	const char *typed;
	const char *best; /* NULL while nothing is close */
	size_t distance;
};
void suggestion_offer(struct suggestion *suggestion, const char *name);

/* Writes word so that a POSIX shell reads it back as that one word. */
void text_print_quoted(FILE *out, const char *word);
