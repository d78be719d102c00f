/* Builds a tree from yajl's events. No other file includes yajl. */
#include <string.h>
#include <yajl/yajl_parse.h>

#include "util/json.h"
#include "util/text.h"

struct parser {
	yajl_handle yajl;
	const char *input;
	size_t token_end; /* of the string before this one */
	struct json *root, *open[JSON_MAX_DEPTH];
	size_t depth, values;
	char *key, *raw_key; /* waiting for their value */
	struct error *err;
};

static struct json *add_value(struct parser *parser, enum json_type type)
{
	if (++parser->values > JSON_MAX_VALUES) {
		error_set(parser->err, 0, "more than %d JSON values, which is the limit",
		          JSON_MAX_VALUES);
		return NULL;
	}

	struct json *node =
		json_add(parser->depth ? parser->open[parser->depth - 1] : NULL, NULL, type);

	node->key = take_pointer(parser->key);
	node->raw_key = take_pointer(parser->raw_key);
	if (!parser->root)
		parser->root = node;
	return node;
}

/*
 * yajl's decoding loses lone surrogates, and a C string loses NUL, so any string that is not plain
 * ASCII keeps its spelling as well. NUL does not end the text: "key\u0000x" must not pass for
 * "key".
 */
static void read_string(struct parser *parser, const unsigned char *decoded, size_t length,
                        char **text, char **raw)
{
	const char *end = parser->input + yajl_get_bytes_consumed(parser->yajl);
	const char *start = rawmemchr(parser->input + parser->token_end, '"');
	bool plain = (size_t)(end - start) == length + 2;

	parser->token_end = (size_t)(end - parser->input);
	*text = must(calloc(1, length + 1));
	for (size_t i = 0; i < length; i++) {
		(*text)[i] = (char)(decoded[i] ? decoded[i] : '?');
		plain = plain && decoded[i] < 0x7f;
	}
	if (!plain)
		*raw = xstrndup(start, (size_t)(end - start));
}

static int on_key(void *parser_, const unsigned char *text, size_t length)
{
	struct parser *parser = parser_;

	read_string(parser, text, length, &parser->key, &parser->raw_key);
	return 1;
}

static int on_string(void *parser, const unsigned char *text, size_t length)
{
	struct json *node = add_value(parser, JSON_STRING);

	if (node)
		read_string(parser, text, length, &node->text, &node->raw_text);
	return node != NULL;
}

static int add_literal(void *parser, enum json_type type, const char *text, size_t length)
{
	struct json *node = add_value(parser, type);

	if (node)
		node->text = xstrndup(text, length);
	return node != NULL;
}

static int on_number(void *parser, const char *text, size_t length)
{
	return add_literal(parser, JSON_NUMBER, text, length);
}

static int on_boolean(void *parser, int value)
{
	return add_literal(parser, JSON_BOOL, value ? "true" : "false", sizeof("false"));
}

static int on_null(void *parser)
{
	return add_value(parser, JSON_NULL) != NULL;
}

static int open_value(struct parser *parser, enum json_type type)
{
	if (parser->depth == JSON_MAX_DEPTH) {
		error_set(parser->err, 0, "JSON nested deeper than %d levels, which is the limit",
		          JSON_MAX_DEPTH);
		return 0;
	}

	struct json *node = add_value(parser, type);

	parser->open[parser->depth++] = node;
	return node != NULL;
}

static int on_object(void *parser)
{
	return open_value(parser, JSON_OBJECT);
}

static int on_array(void *parser)
{
	return open_value(parser, JSON_ARRAY);
}

static int on_close(void *parser)
{
	((struct parser *)parser)->depth--;
	return 1;
}

static const yajl_callbacks callbacks = {
	.yajl_null = on_null,
	.yajl_boolean = on_boolean,
	.yajl_number = on_number,
	.yajl_string = on_string,
	.yajl_start_map = on_object,
	.yajl_map_key = on_key,
	.yajl_end_map = on_close,
	.yajl_start_array = on_array,
	.yajl_end_array = on_close,
};

static void report_syntax(const struct parser *parser, size_t offset)
{
	unsigned char *message = yajl_get_error(parser->yajl, 0, NULL, 0);
	size_t line = 1;

	for (size_t i = 0; i < offset; i++)
		line += parser->input[i] == '\n';
	error_set(parser->err, 0, "invalid JSON at line %zu: %s", line, text_trim((char *)message));
	yajl_free_error(parser->yajl, message);
}

struct json *json_parse(const char *text, size_t length, struct error *err)
{
	if (length >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0) {
		text += 3;
		length -= 3;
	}

	struct parser parser = { .input = text, .err = err };

	parser.yajl = must(yajl_alloc(&callbacks, NULL, &parser));
	yajl_config(parser.yajl, yajl_dont_validate_strings, 1);

	yajl_status status = yajl_parse(parser.yajl, (const unsigned char *)text, length);
	size_t offset = yajl_get_bytes_consumed(parser.yajl);

	if (status == yajl_status_ok)
		status = yajl_complete_parse(parser.yajl);
	/* yajl overlooks an unclosed string after the value, until a newline makes it invalid. */
	if (status == yajl_status_ok)
		status = yajl_parse(parser.yajl, (const unsigned char *)"\n", 1);
	if (status == yajl_status_error)
		report_syntax(&parser, offset);
	yajl_free(parser.yajl);
	free(parser.key);
	free(parser.raw_key);
	if (status != yajl_status_ok)
		json_free(take_pointer(parser.root));
	return parser.root;
}
