#include "util/toml_edit.h"

#include <string.h>

#include "util/text.h"
#include "util/toml.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* The text was found valid when it was read. */
static bool next_entry(struct toml *entry)
{
	return toml_next(entry, DROP_ERROR) > 0;
}

int toml_file_check(const struct toml_file *file, struct error *err)
{
	struct toml entry = { .text = file->text };
	int found;

	while ((found = toml_next(&entry, err)) > 0)
		continue;
	return found < 0 ? error_wrap(err, "%s", file->path) : 0;
}

void toml_file_free(struct toml_file *file)
{
	free(file->text);
}

/* Returns the rest of path if it lies at or under table, or else NULL. */
static const char *under(const char *path, const char *table)
{
	const char *rest = text_after(path, table);

	if (!rest || !*table || !*rest)
		return rest;
	return *rest == '/' ? rest + 1 : NULL;
}

static bool find_key(const struct toml_file *file, const char *table, const char *key,
                     struct toml *found)
{
	for (struct toml entry = { .text = file->text }; next_entry(&entry);) {
		if (!entry.is_header && text_equal(under(entry.path, table), key)) {
			*found = entry;
			return true;
		}
	}
	return false;
}

bool toml_file_get(const struct toml_file *file, const char *table, const char *key,
                   struct strv *values)
{
	struct toml entry;
	bool found = find_key(file, table, key, &entry);

	if (found && values)
		toml_values(&entry, values);
	return found;
}

char *toml_file_string(const struct toml_file *file, const char *table, const char *key)
{
	cleanup_strv struct strv values = { 0 };

	toml_file_get(file, table, key, &values);
	return values.count ? xstrdup(values.items[0]) : NULL;
}

bool toml_file_names(const struct toml_file *file, const char *table, struct strv *children)
{
	bool found = false;

	for (struct toml entry = { .text = file->text }; next_entry(&entry);) {
		const char *rest = under(entry.path, table);
		cleanup_free char *child = rest ? xstrndup(rest, strcspn(rest, "/")) : NULL;

		found = found || rest;
		if (children && child && *child && !strv_has(children, child))
			strv_add(children, child);
	}
	return found;
}

static void splice(struct toml_file *file, size_t start, size_t end, const char *text)
{
	char *edited = text_new("%.*s%s%s", (int)start, file->text, text, file->text + end);

	file->edited = file->edited || !text_equal(edited, file->text);
	free(file->text);
	file->text = edited;
}

/* Inserts a marked line at the start of a line or at the end of the text. Returns its end. */
static size_t insert_line(struct toml_file *file, size_t at, const char *indent, const char *line)
{
	const char *newline = strstr(file->text, "\r\n") ? "\r\n" : "\n";
	bool unended = at > 0 && file->text[at - 1] != '\n' &&
	               text_after(file->text, BYTE_ORDER_MARK) != file->text + at;
	cleanup_free char *text = text_new("%s%.*s%s " TOML_MARK "%s", unended ? newline : "",
	                                   (int)strspn(indent, " \t"), indent, line, newline);

	splice(file, at, at, text);
	return at + strlen(text);
}

static char *header_of(const char *table)
{
	cleanup_strv struct strv names = { 0 };
	char header[2 * TOML_PATH_MAX] = "";

	strv_split(&names, table, "/");
	strv_foreach(name, &names)
		TEXT_APPEND(header, strpbrk(name, ". ") ? "%c\"%s\"" : "%c%s", *header ? '.' : '[',
		            name);
	return text_new("%s]", header);
}

static int add_key(struct toml_file *file, const char *table, const char *line, struct error *err)
{
	cleanup_free char *header = header_of(table);

	if (!*table) {
		insert_line(file, text_after(file->text, BYTE_ORDER_MARK) ? 3 : 0, "", line);
		return 0;
	}
	for (struct toml entry = { .text = file->text }; next_entry(&entry);) {
		if (entry.is_header && text_equal(entry.path, table)) {
			insert_line(file, entry.end, file->text + entry.end, line);
			return 0;
		}
		/* TOML lets no header open a table that a key has defined. */
		if (!entry.is_header && !under(entry.table, table) &&
		    (under(table, entry.path) || under(entry.path, table)))
			return error_set(
				err, 0,
				"%s: %s is written as an inline table or with dotted keys; "
				"give it that header",
				file->path, header);
	}
	insert_line(file, insert_line(file, strlen(file->text), "", header), "", line);
	return 0;
}

int toml_file_set(struct toml_file *file, const char *table, const char *key, const char *value,
                  struct error *err)
{
	cleanup_free char *line = text_new("%s = %s", key, value);
	struct toml entry;

	if (!find_key(file, table, key, &entry))
		return add_key(file, table, line, err);
	splice(file, entry.value_start, entry.value_end, value);
	return 0;
}

static bool find_item(const struct toml_file *file, const char *table, const char *key,
                      const char *item, struct toml *found)
{
	cleanup_strv struct strv values = { 0 };

	if (!find_key(file, table, key, found))
		return false;
	toml_values(found, &values);
	return strv_has(&values, item);
}

int toml_file_add_item(struct toml_file *file, const char *table, const char *key, const char *item,
                       struct error *err)
{
	struct toml entry = { 0 };

	if (find_item(file, table, key, item, &entry))
		return 0;
	if (!entry.text) {
		cleanup_free char *list = text_new("[\"%s\"]", item);

		return toml_file_set(file, table, key, list, err);
	}
	if (file->text[entry.value_start] != '[')
		return error_set(err, 0, "%s: %s is not a list; put its value in [ ]", file->path,
		                 key);

	/* The new item is laid out as the first is: on a line of its own, if that has one. */
	const char *inside = file->text + entry.value_start + 1;
	int space = (int)strspn(inside, " \t\r\n");
	const char *comma = inside[space] == ']' ? "" : space ? "," : ", ";
	cleanup_free char *text = text_new("%.*s\"%s\"%s", space, inside, item, comma);

	splice(file, entry.value_start + 1, entry.value_start + 1, text);
	return 0;
}

static bool is_marked(const struct toml *entry)
{
	return memmem(entry->text + entry->start, entry->end - entry->start, TOML_MARK,
	              strlen(TOML_MARK));
}

/* Cuts the first spelling of item in a list, with what toml_file_add_item puts around it. */
static void cut_item(struct toml_file *file, const struct toml *entry, const char *item)
{
	struct toml_span span = { 0 };

	while (toml_next_string(entry, &span)) {
		cleanup_free char *value = toml_string(entry, span);

		if (text_equal(value, item))
			break;
	}

	const char *text = file->text, *start = text + span.start;
	const char *end = text + span.end, *next = end + strspn(end, " \t\r\n");
	bool spaced = strchr(" \t\n", start[-1]);

	if (*next == ',')
		end = next + 1 + (!spaced && next[1] == ' ');
	/* Joined to the line above, the rest of this one could become part of a comment. */
	if (!memchr(text + entry->value_start, '#', (size_t)(start - text) - entry->value_start))
		while (strchr(" \t\r\n", start[-1]))
			start--;
	splice(file, (size_t)(start - text), (size_t)(end - text), "");
}

void toml_file_remove_item(struct toml_file *file, const char *table, const char *key,
                           const char *item)
{
	struct toml entry = { 0 };

	while (find_item(file, table, key, item, &entry)) {
		cleanup_strv struct strv values = { 0 };

		toml_values(&entry, &values);
		if (values.count == 1 && is_marked(&entry))
			splice(file, entry.start, entry.end, "");
		else if (file->text[entry.value_start] == '[')
			cut_item(file, &entry, item);
		else
			splice(file, entry.value_start, entry.value_end, "\"\"");
	}
}

/* Whether a line that is not shmrun's, or a marked list that has gained items, needs the table. */
static bool is_needed(const struct toml_file *file, const char *table)
{
	for (struct toml entry = { .text = file->text }; next_entry(&entry);)
		if (under(entry.path, table) &&
		    (!is_marked(&entry) ||
		     (!entry.is_header && file->text[entry.value_start] == '[')))
			return true;
	return false;
}

/* Works from the end, so that a key never loses its header and falls to the table above. */
static bool remove_last_marked(struct toml_file *file)
{
	size_t start = 0, end = 0;

	for (struct toml entry = { .text = file->text }; next_entry(&entry);) {
		if (is_marked(&entry) && !is_needed(file, entry.table)) {
			start = entry.start;
			end = entry.end;
		}
	}
	splice(file, start, end, "");
	return end > 0;
}

void toml_file_remove_marked(struct toml_file *file)
{
	while (remove_last_marked(file))
		continue;
}
