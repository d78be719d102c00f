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

/* States and matches are numbered in 16 bits. 0 is the root, and the end of a list of matches. */
enum {
	MOST = UINT16_MAX
};

struct matcher {
	uint8_t symbols[256];
	uint16_t state_count, match_count, line_start;
	uint16_t first_match[MOST];
	struct {
		uint16_t term, next;
	} matches[MOST];
	uint16_t next[MOST][SYMBOL_COUNT]; /* rows that are never used cost no memory */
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
	matcher->state_count = matcher->match_count = 1;
	return matcher;
}

void matcher_free(struct matcher *matcher)
{
	free(matcher);
}

static void add_phrase(struct matcher *matcher, const char *phrase, size_t length, size_t term)
{
	uint16_t state = 0;
	uint8_t previous = SYMBOL_EDGE;

	for (size_t i = 0; i < length; i++) {
		uint8_t symbol = strchr("^$", phrase[i])
		                         ? SYMBOL_EDGE
		                         : matcher->symbols[(unsigned char)phrase[i]];

		if (symbol == SYMBOL_GAP && previous == SYMBOL_GAP)
			continue;
		if (!matcher->next[state][symbol]) {
			assert(matcher->state_count < MOST);
			matcher->next[state][symbol] = matcher->state_count++;
		}
		state = matcher->next[state][symbol];
		previous = symbol;
	}
	assert(state && matcher->match_count < MOST && term < MOST);
	matcher->matches[matcher->match_count].term = (uint16_t)term;
	matcher->matches[matcher->match_count].next = matcher->first_match[state];
	matcher->first_match[state] = matcher->match_count++;
}

void matcher_add(struct matcher *matcher, const char *phrases, size_t term)
{
	while (phrases && *phrases) {
		size_t length = strcspn(phrases, "|");

		add_phrase(matcher, phrases, length, term);
		phrases += length + (phrases[length] == '|');
	}
}

/* A state also matches whatever its longest suffix does. */
static void inherit_matches(struct matcher *matcher, uint16_t state, uint16_t suffix)
{
	uint16_t *link = &matcher->first_match[state];

	while (*link)
		link = &matcher->matches[*link].next;
	*link = matcher->first_match[suffix];
}

void matcher_compile(struct matcher *matcher)
{
	cleanup_free struct visit {
		uint16_t state, suffix;
		bool after_gap;
	} *queue = must(calloc(matcher->state_count, sizeof(*queue)));

	for (size_t head = 0, tail = 1; head < tail; head++) {
		const struct visit visit = queue[head];
		uint16_t *row = matcher->next[visit.state];

		for (size_t symbol = 0; symbol < SYMBOL_COUNT; symbol++) {
			uint16_t fallback = visit.state ? matcher->next[visit.suffix][symbol] : 0;

			if (!row[symbol]) {
				row[symbol] = fallback;
				continue;
			}
			inherit_matches(matcher, row[symbol], fallback);
			queue[tail++] =
				(struct visit){ row[symbol], fallback, symbol == SYMBOL_GAP };
		}
		if (visit.after_gap)
			row[SYMBOL_GAP] = visit.state;
	}
	matcher->line_start = matcher->next[matcher->next[0][SYMBOL_EDGE]][SYMBOL_GAP];
}

static inline size_t step(const struct matcher *matcher, size_t state, size_t symbol, size_t end,
                          match_handler *handle, void *context)
{
	size_t next = matcher->next[state][symbol];

	/* A run of gaps stays in one state, whose matches have been reported. */
	if (matcher->first_match[next] && next != state)
		for (size_t at = matcher->first_match[next]; at; at = matcher->matches[at].next)
			handle(matcher->matches[at].term, end, context);
	return next;
}

void matcher_run(const struct matcher *matcher, const char *text, size_t length,
                 match_handler *handle, void *context)
{
	size_t state = matcher->line_start;

	for (size_t i = 0; i < length; i++)
		state = step(matcher, state, matcher->symbols[(unsigned char)text[i]], i + 1,
		             handle, context);
	state = step(matcher, state, SYMBOL_GAP, length, handle, context);
	step(matcher, state, SYMBOL_EDGE, length, handle, context);
}
