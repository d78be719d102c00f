#include "diagnose/matcher.h"

#include <assert.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "util/cleanup.h"

static const char alphabet[] = "abcdefghijklmnopqrstuvwxyz0123456789/-_";

/* Bytes are folded into few symbols, which keeps the automaton in the processor's cache. */
enum {
	SYMBOL_GAP,
	SYMBOL_EDGE,
	SYMBOL_ALPHABET,
	SYMBOL_NON_ASCII = SYMBOL_ALPHABET + sizeof(alphabet) - 1,
	SYMBOL_COUNT = 128
};

enum {
	STATES_MOST = 30000,
	PHRASES_MOST = 8000
};

/* State 0 is the root, and phrase 0 ends a list of phrases. */
struct matcher {
	uint8_t symbols[256];
	uint16_t state_count, phrase_count, line_start;
	struct {
		uint16_t term, next;
	} phrases[PHRASES_MOST];
	uint16_t first_phrase[STATES_MOST]; /* of those that end in the state */
	uint16_t next[STATES_MOST][SYMBOL_COUNT];

	/* How far each phrase has been entered. */
	struct cursor {
		const char *rest;
		uint16_t state;
	} cursors[PHRASES_MOST];
};

struct matcher *matcher_new(void)
{
	struct matcher *matcher = must(calloc(1, sizeof(*matcher)));

	for (size_t i = 0; alphabet[i]; i++)
		matcher->symbols[(unsigned char)alphabet[i]] = (uint8_t)(SYMBOL_ALPHABET + i);
	memcpy(&matcher->symbols['A'], &matcher->symbols['a'], 'z' - 'a' + 1);
	/* Some of these share a symbol, which whole words in UTF-8 can afford. */
	for (unsigned byte = 0x80; byte <= 0xff; byte++)
		matcher->symbols[byte] =
			(uint8_t)(SYMBOL_NON_ASCII + byte % (SYMBOL_COUNT - SYMBOL_NON_ASCII));
	matcher->state_count = matcher->phrase_count = 1;
	return matcher;
}

void matcher_add(struct matcher *matcher, const char *phrases, size_t term)
{
	for (const char *at = phrases; at; at = strchr(at, '|')) {
		at += *at == '|';
		assert(*at && *at != '|' && matcher->phrase_count < PHRASES_MOST &&
		       term <= UINT16_MAX);
		matcher->phrases[matcher->phrase_count].term = (uint16_t)term;
		matcher->cursors[matcher->phrase_count++].rest = at;
	}
}

static bool is_over(const char *rest)
{
	return !*rest || *rest == '|';
}

static uint8_t phrase_symbol(const struct matcher *matcher, char letter)
{
	return letter == '^' || letter == '$' ? SYMBOL_EDGE
	                                      : matcher->symbols[(unsigned char)letter];
}

static void enter_symbol(struct matcher *matcher, uint16_t phrase)
{
	struct cursor *cursor = &matcher->cursors[phrase];
	uint8_t symbol = phrase_symbol(matcher, *cursor->rest++);
	uint16_t *next = &matcher->next[cursor->state][symbol];

	while (symbol == SYMBOL_GAP && !is_over(cursor->rest) &&
	       phrase_symbol(matcher, *cursor->rest) == SYMBOL_GAP)
		cursor->rest++;
	assert(matcher->state_count < STATES_MOST);
	if (!*next)
		*next = matcher->state_count++;
	cursor->state = *next;
	if (is_over(cursor->rest)) {
		matcher->phrases[phrase].next = matcher->first_phrase[cursor->state];
		matcher->first_phrase[cursor->state] = phrase;
	}
}

/* Enters one symbol of every phrase at a time, so that states are numbered by their depth. */
static void build_trie(struct matcher *matcher)
{
	for (bool more = true; more;) {
		more = false;
		for (uint16_t phrase = 1; phrase < matcher->phrase_count; phrase++) {
			if (!is_over(matcher->cursors[phrase].rest)) {
				enter_symbol(matcher, phrase);
				more = true;
			}
		}
	}
}

/* A state also matches whatever its longest suffix does. */
static void inherit_phrases(struct matcher *matcher, uint16_t state, uint16_t suffix)
{
	uint16_t *link = &matcher->first_phrase[state];

	while (*link)
		link = &matcher->phrases[*link].next;
	*link = matcher->first_phrase[suffix];
}

void matcher_compile(struct matcher *matcher)
{
	/* For each state, the one that stands for the longest suffix of its text. */
	cleanup_free uint16_t *suffixes = must(calloc(STATES_MOST, sizeof(*suffixes)));

	build_trie(matcher);
	for (uint16_t state = 0; state < matcher->state_count; state++) {
		for (size_t symbol = 0; symbol < SYMBOL_COUNT; symbol++) {
			uint16_t *next = &matcher->next[state][symbol];
			uint16_t fallback = state ? matcher->next[suffixes[state]][symbol] : 0;

			if (*next) {
				inherit_phrases(matcher, *next, fallback);
				suffixes[*next] = fallback;
			} else {
				*next = fallback;
			}
		}
	}
	matcher->line_start = matcher->next[matcher->next[0][SYMBOL_EDGE]][SYMBOL_GAP];
}

static size_t step(const struct matcher *matcher, size_t state, uint8_t symbol, size_t end,
                   match_handler *handle, void *context)
{
	state = matcher->next[state][symbol];
	for (size_t at = matcher->first_phrase[state]; at; at = matcher->phrases[at].next)
		handle(matcher->phrases[at].term, end, context);
	return state;
}

void matcher_run(const struct matcher *matcher, const char *text, size_t length,
                 match_handler *handle, void *context)
{
	size_t state = matcher->line_start;
	uint8_t last = SYMBOL_GAP;

	for (size_t i = 0; i < length; i++) {
		uint8_t symbol = matcher->symbols[(unsigned char)text[i]];

		/* A run of gaps counts as one. */
		if (symbol != SYMBOL_GAP || last != SYMBOL_GAP)
			state = step(matcher, state, symbol, i + 1, handle, context);
		last = symbol;
	}
	if (last != SYMBOL_GAP)
		state = step(matcher, state, SYMBOL_GAP, length, handle, context);
	step(matcher, state, SYMBOL_EDGE, length, handle, context);
}
