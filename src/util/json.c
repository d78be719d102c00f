#include "util/json.h"

#include <string.h>

#include "util/size.h"
#include "util/text.h"

void json_free(struct json *node)
{
	if (!node)
		return;
	for (struct json *child = node->first, *next; child; child = next) {
		next = child->next;
		json_free(child);
	}
	free(node->key);
	free(node->text);
	free(node->raw_key);
	free(node->raw_text);
	free(node);
}

void json_free_at(struct json **node)
{
	json_free(*node);
}

bool json_is(const struct json *node, enum json_type type)
{
	return node && node->type == type;
}

struct json *json_first(const struct json *node)
{
	return node ? node->first : NULL;
}

struct json *json_get(const struct json *object, const char *key)
{
	struct json *found = NULL;

	json_foreach(member, object)
		if (text_equal(member->key, key))
			found = member;
	return found;
}

struct json *json_path(const struct json *object, const char *path)
{
	size_t length = strcspn(path, ".");
	cleanup_free char *key = xstrndup(path, length);
	struct json *member = json_get(object, key);

	return path[length] ? json_path(member, path + length + 1) : member;
}

const char *json_string(const struct json *node)
{
	return json_is(node, JSON_STRING) ? node->text : NULL;
}

const char *json_text_at(const struct json *object, const char *path)
{
	const char *text = json_string(json_path(object, path));

	return text ? text : "";
}

bool json_true(const struct json *node)
{
	return json_is(node, JSON_BOOL) && text_equal(node->text, "true");
}

bool json_count(const struct json *node, uint64_t *value)
{
	return json_is(node, JSON_NUMBER) && count_parse(node->text, value);
}

void json_collect(const struct json *node, struct strv *list)
{
	json_foreach(child, node) {
		if (!child->text || child->type == JSON_NULL)
			continue;
		if (!child->key)
			strv_add(list, child->text);
		else if (!strchr(child->key, '=')) /* such a key could pass for another */
			strv_take(list, text_new("%s=%s", child->key, child->text));
	}
}

struct json *json_add(struct json *parent, const char *key, enum json_type type)
{
	struct json *node = key ? json_get(parent, key) : NULL;

	if (node) {
		while (node->first)
			json_remove(node, node->first);
		free(take_pointer(node->text));
		free(take_pointer(node->raw_text));
	} else {
		node = must(calloc(1, sizeof(*node)));
		node->key = key ? xstrdup(key) : NULL;
		if (parent) {
			*(parent->last ? &parent->last->next : &parent->first) = node;
			parent->last = node;
		}
	}
	node->type = type;
	return node;
}

static struct json *add_scalar(struct json *parent, const char *key, enum json_type type,
                               char *text)
{
	struct json *node = json_add(parent, key, type);

	node->text = must(text);
	return node;
}

struct json *json_add_string(struct json *parent, const char *key, const char *text)
{
	return text ? add_scalar(parent, key, JSON_STRING, strdup(text))
	            : json_add(parent, key, JSON_NULL);
}

struct json *json_add_count(struct json *parent, const char *key, uint64_t value)
{
	return add_scalar(parent, key, JSON_NUMBER, text_new("%ju", (uintmax_t)value));
}

struct json *json_add_bool(struct json *parent, const char *key, bool value)
{
	return add_scalar(parent, key, JSON_BOOL, strdup(value ? "true" : "false"));
}

struct json *json_add_strings(struct json *parent, const char *key, const struct strv *list)
{
	struct json *array = json_add(parent, key, JSON_ARRAY);

	strv_foreach(item, list)
		json_add_string(array, NULL, item);
	return array;
}

struct json *json_add_copy(struct json *parent, const char *key, const struct json *node)
{
	struct json *copy = json_add(parent, key, node->type);

	copy->text = node->text ? xstrdup(node->text) : NULL;
	copy->raw_text = node->raw_text ? xstrdup(node->raw_text) : NULL;
	json_foreach(child, node)
		json_add_copy(copy, child->key, child);
	return copy;
}

struct json *json_ensure(struct json *object, const char *key, enum json_type type)
{
	struct json *member = json_get(object, key);

	return json_is(member, type) ? member : json_add(object, key, type);
}

void json_merge(struct json *list, struct json *from, const char *path)
{
	for (struct json **at = &list->first; from->first; at = &(*at)->next) {
		struct json *moved = from->first;

		if (*at && strcmp(json_text_at(*at, path), json_text_at(moved, path)) <= 0)
			continue;
		from->first = moved->next;
		moved->next = *at;
		*at = moved;
		if (!moved->next)
			list->last = moved;
	}
	from->last = NULL;
}

void json_remove(struct json *parent, struct json *child)
{
	struct json *before = NULL;

	for (struct json *at = parent->first; at != child; at = at->next)
		before = at;
	*(before ? &before->next : &parent->first) = child->next;
	if (parent->last == child)
		parent->last = before;
	json_free(child);
}

static void print_string(FILE *out, const char *text, const char *raw)
{
	if (raw) {
		fputs(raw, out);
		return;
	}
	fputc_unlocked('"', out);
	while (*text) {
		size_t length = text_character_length(text);

		if (length == 0)
			fputs("\\ufffd", out);
		else if (*text == '"' || *text == '\\')
			fprintf(out, "\\%c", *text);
		else if ((unsigned char)*text < 0x20 || *text == 0x7f)
			fprintf(out, "\\u%04x", (unsigned)*text);
		else
			fwrite_unlocked(text, 1, length, out);
		text += length ? length : 1;
	}
	fputc_unlocked('"', out);
}

static void print_node(FILE *out, const struct json *node, bool indented, int depth)
{
	if (node->type == JSON_STRING) {
		print_string(out, node->text, node->raw_text);
		return;
	}
	if (node->type != JSON_ARRAY && node->type != JSON_OBJECT) {
		fputs(node->type == JSON_NULL ? "null" : node->text, out);
		return;
	}
	fputc(node->type == JSON_ARRAY ? '[' : '{', out);
	json_foreach(child, node) {
		if (indented)
			fprintf(out, "\n%*s", 2 * depth + 2, "");
		if (child->key) {
			print_string(out, child->key, child->raw_key);
			fputs(indented ? ": " : ":", out);
		}
		print_node(out, child, indented, depth + 1);
		if (child->next)
			fputc(',', out);
	}
	if (indented && node->first)
		fprintf(out, "\n%*s", 2 * depth, "");
	fputc(node->type == JSON_ARRAY ? ']' : '}', out);
}

void json_print(FILE *out, const struct json *node, enum json_layout layout)
{
	print_node(out, node, layout == JSON_INDENTED, 0);
	fputc('\n', out);
}

char *json_format(const struct json *node, enum json_layout layout)
{
	char *text = NULL;
	size_t length;
	FILE *out = must(open_memstream(&text, &length));

	json_print(out, node, layout);
	return must(fclose(out) == 0 ? text : NULL);
}

void json_set_string(struct json *node, const char *text)
{
	free(take_pointer(node->raw_text));
	free(node->text);
	node->text = xstrdup(text);
}
