#include "util/strv.h"

#include <string.h>

#include "util/text.h"

void strv_free(struct strv *list)
{
	for (size_t i = 0; i < list->count; i++)
		free(list->items[i]);
	free(list->items);
	*list = (struct strv){ 0 };
}

void strv_take(struct strv *list, char *text)
{
	if (list->count + 2 > list->capacity) {
		list->capacity = list->capacity * 2 + 8;
		list->items = must(reallocarray(list->items, list->capacity, sizeof(char *)));
	}
	list->items[list->count++] = text;
	list->items[list->count] = NULL;
}

void strv_add(struct strv *list, const char *text)
{
	strv_take(list, xstrdup(text));
}

void strv_add_all(struct strv *list, char *const *words)
{
	while (words && *words)
		strv_add(list, *words++);
}

void strv_split(struct strv *list, const char *text, const char *separators)
{
	while (text && *(text += strspn(text, separators))) {
		size_t length = strcspn(text, separators);

		strv_take(list, xstrndup(text, length));
		text += length;
	}
}

char *strv_join(const struct strv *list, const char *separator)
{
	char *text = NULL;
	size_t length;
	FILE *out = must(open_memstream(&text, &length));

	for (size_t i = 0; i < list->count; i++)
		fprintf(out, "%s%s", i ? separator : "", list->items[i]);
	return must(fclose(out) == 0 ? text : NULL);
}

bool strv_has(const struct strv *list, const char *text)
{
	strv_foreach(item, list)
		if (text_equal(item, text))
			return true;
	return false;
}

const char *strv_value(const struct strv *list, const char *name)
{
	for (size_t i = list->count; i-- > 0;) {
		const char *rest = text_after(list->items[i], name);

		if (rest && *rest == '=')
			return rest + 1;
	}
	return NULL;
}

void strv_print_quoted(FILE *out, const struct strv *list)
{
	for (size_t i = 0; i < list->count; i++) {
		if (i > 0)
			fputc(' ', out);
		text_print_quoted(out, list->items[i]);
	}
	fputc('\n', out);
}
