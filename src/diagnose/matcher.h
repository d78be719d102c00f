/*
 * Finds any of many phrases in one pass over a line, with an Aho-Corasick automaton.
 *
 * Letter case is ignored. Any run of white space and punctuation, other than "/", "-" and "_",
 * equals any other, so "exitcode : -7" matches "exitcode=-7", and a space at a phrase's end asks
 * for the end of a word. In a phrase, "^ " stands for the start of the line and " $" for its end.
 */
#pragma once

#include <stddef.h>

struct matcher;

/* A matcher lasts as long as the process. */
struct matcher *matcher_new(void);

/* Adds phrases, separated by "|", to be reported as term. They may be NULL, and are not copied. */
void matcher_add(struct matcher *matcher, const char *phrases, size_t term);

/* Call once, after the last phrase is added. */
void matcher_compile(struct matcher *matcher);

/* end is the offset just past the phrase, from 1 to the line's length. */
typedef void match_handler(size_t term, size_t end, void *context);

/* length must not be 0. */
void matcher_run(const struct matcher *matcher, const char *text, size_t length,
                 match_handler *handle, void *context);
