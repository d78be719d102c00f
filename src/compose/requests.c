#include "compose/requests.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/param.h>

#include "util/size.h"
#include "util/text.h"

/* What a request's head says of the bytes that follow it. */
struct head {
	bool is_create, upgrades, chunked;
	bool waits; /* for the engine's consent, before it sends its body */
	bool is_faulty;
	uint64_t length;
	size_t length_at; /* or 0 if it states none */
};

static void send_bytes(const struct requests *requests, const char *bytes, size_t length)
{
	if (length)
		requests->sink.send(requests->sink.context, bytes, length);
}

void requests_flush(struct requests *requests)
{
	send_bytes(requests, requests->held, requests->held_length);
	free(take_pointer(requests->held));
	requests->held_length = 0;
}

static void hold(struct requests *requests, const char *bytes, size_t length)
{
	requests->held = must(realloc(requests->held, requests->held_length + length + 1));
	memcpy(requests->held + requests->held_length, bytes, length);
	requests->held_length += length;
	requests->held[requests->held_length] = '\0';
}

static void move_on(struct requests *requests, enum request_part part)
{
	requests_flush(requests);
	requests->part = part;
}

/* Where the next request starts is then unknown, so none is looked for. */
static void give_up(struct requests *requests, const char *why)
{
	requests->sink.warn(requests->sink.context, why);
	move_on(requests, PART_STREAM);
}

static void read_request_line(char *line, struct head *head)
{
	const char *method = strsep(&line, " "), *target = strsep(&line, " ");
	cleanup_free char *path = target ? xstrndup(target, strcspn(target, "?")) : NULL;
	const char *version = line ? text_trim(line) : "";

	head->upgrades = text_equal(version, "HTTP/2.0");
	head->is_faulty = !text_after(version, "HTTP/");
	head->is_create = text_equal(method, "POST") && path &&
	                  (text_equal(path, "/containers/create") ||
	                   fnmatch("/v[0-9]*/containers/create", path, FNM_PATHNAME) == 0);
}

/* Takes text apart in place. */
static struct head read_head(char *text)
{
	struct head head = { 0 };
	char *rest = text;

	read_request_line(strsep(&rest, "\n"), &head);
	for (char *value; (value = strsep(&rest, "\n"));) {
		const char *name = strsep(&value, ":");

		if (!value)
			continue;
		value = text_trim(value);
		if (strcasecmp(name, "Content-Length") == 0) {
			head.is_faulty |= head.length_at || !count_parse(value, &head.length);
			head.length_at = (size_t)(value - text);
		} else if (strcasecmp(name, "Transfer-Encoding") == 0) {
			head.is_faulty |= strcasecmp(value, "chunked") != 0;
			head.chunked = true;
		}
		head.upgrades |= strcasecmp(name, "Upgrade") == 0;
		head.waits |= strcasecmp(name, "Expect") == 0;
	}
	return head;
}

static void end_head(struct requests *requests)
{
	cleanup_free char *text = xstrdup(requests->held);
	struct head head = read_head(text);
	bool can_hold = !head.upgrades && !head.chunked && !head.waits && head.length;

	requests->remaining = head.length;
	if (head.is_faulty) {
		give_up(requests, "a request to the engine cannot be read as HTTP");
		return;
	}
	if (head.is_create && can_hold && head.length <= CREATE_BODY_MOST) {
		requests->body_at = requests->held_length;
		requests->length_at = head.length_at;
		requests->part = PART_CREATE_BODY;
		return;
	}
	if (head.is_create)
		requests->sink.warn(requests->sink.context,
		                    can_hold ? "a container's settings take more than 1 MiB"
		                             : "a container's settings are not sent in one piece");
	move_on(requests, head.upgrades  ? PART_STREAM
	                  : head.chunked ? PART_CHUNK_SIZE
	                  : head.length  ? PART_BODY
	                                 : PART_HEAD);
}

static void end_chunk_size(struct requests *requests)
{
	char *end;
	uint64_t size = strtoull(requests->held, &end, 16);

	if (!isxdigit((unsigned char)*requests->held) || !strchr("; \t\r\n", *end)) {
		give_up(requests, "a request to the engine has a chunk with no size");
		return;
	}
	requests->remaining = size_add(size, strlen("\r\n"));
	move_on(requests, size ? PART_CHUNK : PART_TRAILER);
}

static bool ends_with_empty_line(const struct requests *requests)
{
	const char *tail = requests->held + requests->held_length - MIN(requests->held_length, 3);

	return text_equal(tail, "\n") || text_equal(tail, "\r\n") || text_equal(tail, "\n\r\n") ||
	       text_ends_with(tail, "\n\n");
}

/* Returns how many of the bytes it took, as read_counted does. */
static size_t read_line(struct requests *requests, const char *bytes, size_t length)
{
	const char *newline = memchr(bytes, '\n', length);
	size_t taken = newline ? (size_t)(newline - bytes) + 1 : length;

	hold(requests, bytes, taken);
	if (requests->held_length > REQUEST_HEAD_MOST)
		give_up(requests, "a request to the engine has more than 256 KiB of headers");
	else if (newline && requests->part == PART_CHUNK_SIZE)
		end_chunk_size(requests);
	else if (newline && ends_with_empty_line(requests) && requests->part == PART_HEAD)
		end_head(requests);
	else if (newline && ends_with_empty_line(requests))
		move_on(requests, PART_HEAD);
	return taken;
}

static void end_create(struct requests *requests)
{
	const char *held = requests->held;
	cleanup_free char *body =
		requests->sink.edit(requests->sink.context, held + requests->body_at,
	                            requests->held_length - requests->body_at);

	if (body) {
		size_t after =
			requests->length_at + strspn(held + requests->length_at, "0123456789");
		struct size_text length = count_show(strlen(body));

		send_bytes(requests, held, requests->length_at);
		send_bytes(requests, length.text, strlen(length.text));
		send_bytes(requests, held + after, requests->body_at - after);
		send_bytes(requests, body, strlen(body));
		requests->held_length = 0;
	}
	move_on(requests, PART_HEAD);
}

static size_t read_counted(struct requests *requests, const char *bytes, size_t length)
{
	size_t taken = (size_t)MIN(length, requests->remaining);

	if (requests->part == PART_CREATE_BODY)
		hold(requests, bytes, taken);
	else
		send_bytes(requests, bytes, taken);
	requests->remaining -= taken;
	if (!requests->remaining && requests->part == PART_CREATE_BODY)
		end_create(requests);
	else if (!requests->remaining)
		move_on(requests, requests->part == PART_CHUNK ? PART_CHUNK_SIZE : PART_HEAD);
	return taken;
}

void requests_read(struct requests *requests, const char *bytes, size_t length)
{
	size_t at = 0;

	while (at < length && requests->part != PART_STREAM) {
		bool in_lines = requests->part == PART_HEAD || requests->part == PART_CHUNK_SIZE ||
		                requests->part == PART_TRAILER;

		at += (in_lines ? read_line : read_counted)(requests, bytes + at, length - at);
	}
	send_bytes(requests, bytes + at, length - at);
}
