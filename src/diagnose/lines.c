#include "diagnose/lines.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

enum {
	ESC = 0x1b,
	DEL = 0x7f,
	NO_BREAK = 0xa0, /* ends a no-break space, as in text that is copied from a web page */
	OVERLAP = 2 * LINE_MARGIN
};

static void hand_over(struct lines *lines, size_t length, size_t own_end)
{
	if (length < LINE_LEAST)
		return;

	const struct prefix prefix = prefix_find(lines->text, lines->own_start ? 0 : length);
	const struct line line = { lines->text + prefix.length,
		                   length - prefix.length,
		                   lines->own_start,
		                   own_end - prefix.length,
		                   lines->newlines + 1,
		                   lines->newlines + 1 - lines->joins,
		                   &prefix };

	if (line.length >= LINE_LEAST)
		lines->handle(&line, lines->context);
}

/* Joins a CRI record to the partial one before it. Any other text starts a line of its own. */
static void open_record(struct lines *lines)
{
	if (lines->is_record_open)
		return;

	size_t from = lines->record_start, to = from;
	struct cri_header header = prefix_cri_header(lines->text + from, lines->length - from);

	if (from && header.stream == lines->partial_stream) {
		from += header.length;
		lines->joins++;
	} else if (from) {
		hand_over(lines, from, from);
		to = lines->own_start = 0;
	}
	if (from)
		memmove(lines->text + to, lines->text + from, lines->length - from);
	lines->length -= from - to;
	lines->record_start = 0;
	lines->is_record_open = true;
	lines->partial_stream = (char)(header.is_partial ? header.stream : 0);
}

static void end_line(struct lines *lines)
{
	open_record(lines);
	hand_over(lines, lines->length, lines->length);
	lines->length = lines->own_start = 0;
}

static void make_room(struct lines *lines, size_t room)
{
	if (lines->length + room > LINE_WINDOW)
		open_record(lines);
	if (lines->length + room <= LINE_WINDOW)
		return;
	hand_over(lines, lines->length, lines->length - LINE_MARGIN);
	memcpy(lines->text, lines->text + lines->length - OVERLAP, OVERLAP);
	lines->length = OVERLAP;
	lines->own_start = LINE_MARGIN;
}

/* Returns whether byte belongs to the terminal code that has begun. */
static bool continue_code(struct lines *lines, unsigned byte)
{
	bool goes_on = lines->terminal_code == CODE_BEGUN
	                       ? byte == '[' || (byte >= ' ' && byte <= '/')
	                       : byte >= ' ' && byte <= '?';

	lines->terminal_code = goes_on ? CODE_PARAMETERS : CODE_NONE;
	return byte >= ' ' && byte < DEL;
}

/* Takes a byte of text, after JSON's escapes are undone. */
static void put(struct lines *lines, unsigned byte)
{
	if (!byte || (lines->terminal_code && continue_code(lines, byte)))
		return;
	if (byte == ESC) {
		lines->terminal_code = CODE_BEGUN;
	} else if (byte == '\n' || byte == '\r') {
		end_line(lines);
	} else if (byte == NO_BREAK && lines->length && lines->text[lines->length - 1] == '\xc2') {
		lines->text[lines->length - 1] = ' ';
	} else {
		make_room(lines, 1);
		lines->text[lines->length++] = (char)(byte < ' ' ? ' ' : byte);
	}
}

static void put_code_point(struct lines *lines, unsigned code)
{
	if (code < 0x80) {
		put(lines, code);
	} else if (code < 0x800) {
		put(lines, 0xc0 | code >> 6);
		put(lines, 0x80 | (code & 0x3f));
	} else {
		put(lines, 0xe0 | code >> 12);
		put(lines, 0x80 | (code >> 6 & 0x3f));
		put(lines, 0x80 | (code & 0x3f));
	}
}

static bool continue_digits(struct lines *lines, unsigned byte)
{
	if (!isxdigit((int)byte)) {
		lines->escape = ESCAPE_NONE;
		return false;
	}
	lines->escape_value =
		lines->escape_value << 4 | (byte <= '9' ? byte - '0' : (byte | 0x20) - 'a' + 10);
	if (++lines->escape_digits == 4) {
		lines->escape = ESCAPE_NONE;
		put_code_point(lines, lines->escape_value);
	}
	return true;
}

/* Returns whether byte belongs to the JSON escape that has begun. */
static bool continue_escape(struct lines *lines, unsigned byte)
{
	static const char meanings[256] = {
		['n'] = '\n', ['r'] = '\r', ['t'] = ' ', ['b'] = ' ',
		['f'] = ' ',  ['"'] = '"',  ['/'] = '/', ['\\'] = '\\'
	};

	if (lines->escape == ESCAPE_DIGITS)
		return continue_digits(lines, byte);
	if (byte == 'u') {
		lines->escape = ESCAPE_DIGITS;
		lines->escape_digits = lines->escape_value = 0;
		return true;
	}
	lines->escape = ESCAPE_NONE;
	put(lines, meanings[byte] ? (unsigned char)meanings[byte] : '\\');
	return meanings[byte];
}

static void take_newline(struct lines *lines)
{
	if (lines->length) {
		open_record(lines);
		if (lines->partial_stream)
			make_room(lines, CRI_HEADER_MOST);
		else
			end_line(lines);
	}
	lines->in_json &= lines->length > 0;
	lines->record_start = lines->length;
	lines->is_record_open = false;
	lines->newlines++;
}

static void take(struct lines *lines, unsigned byte)
{
	if (lines->escape && continue_escape(lines, byte))
		return;
	if (byte == '\n') {
		lines->terminal_code = CODE_NONE;
		take_newline(lines);
	} else if (byte == '\\' && lines->in_json) {
		lines->escape = ESCAPE_BEGUN;
	} else {
		put(lines, byte);
		lines->in_json |= byte == '{';
	}
}

static bool is_plain(unsigned char byte)
{
	return byte >= ' ' && byte != '\\' && byte != '{' && byte != NO_BREAK;
}

/* Copies at once a run of bytes that take would only copy. Returns how many. */
static size_t take_plain(struct lines *lines, const char *bytes, size_t length)
{
	size_t most = MIN(length, LINE_WINDOW - lines->length), count = 0;

	if (lines->escape || lines->terminal_code)
		return 0;
	while (count < most && is_plain((unsigned char)bytes[count]))
		count++;
	memcpy(lines->text + lines->length, bytes, count);
	lines->length += count;
	return count;
}

void lines_feed(struct lines *lines, const char *bytes, size_t length)
{
	for (size_t at = 0; (at += take_plain(lines, bytes + at, length - at)) < length; at++)
		take(lines, (unsigned char)bytes[at]);
}

void lines_finish(struct lines *lines)
{
	end_line(lines);
}
