#include "engine/containers.h"

#include <string.h>

#include "sys/process.h"
#include "util/size.h"
#include "util/text.h"

enum {
	ID_START_LEAST = 4 /* so that the name of a stopped "db" matches no id */
};

void containers_free(struct containers *list)
{
	while (list->count)
		free(list->items[--list->count].config);
	free(take_pointer(list->items));
	strv_free(&list->notes);
}

bool containers_has(const struct containers *list, const struct container *container)
{
	for (size_t i = 0; i < list->count; i++)
		if (text_equal(list->items[i].id.text, container->id.text) &&
		    (*container->id.text || list->items[i].pid == container->pid))
			return true;
	return false;
}

void containers_add(struct containers *list, const struct container *container)
{
	if (containers_has(list, container))
		return;
	list->items = must(reallocarray(list->items, list->count + 1, sizeof(*list->items)));
	list->items[list->count] = *container;
	list->items[list->count++].config = container->config ? xstrdup(container->config) : NULL;
}

typedef bool container_test(const struct container *container, const char *word);

static bool is_named(const struct container *container, const char *word)
{
	return text_equal(container->name, word) || text_equal(container->id.text, word);
}

static bool is_in_pod(const struct container *container, const char *word)
{
	const char *pod = text_after(text_after(word, container->namespace), "/");

	return *container->pod && text_equal(container->pod, pod ? pod : word);
}

static bool id_starts_with(const struct container *container, const char *word)
{
	return text_after(container->id.text, word);
}

/* Returns how many pass the test, or -1 if they are not all of one pod. */
static int choose_by(const struct containers *list, container_test *test, const char *word,
                     struct containers *chosen, struct error *err)
{
	const struct container *first = NULL;
	int count = 0;

	for (size_t i = 0; i < list->count; i++) {
		const struct container *item = &list->items[i];

		if (!test(item, word))
			continue;
		if (count && (test != is_in_pod || !text_equal(first->namespace, item->namespace)))
			return error_set(
				err, 0,
				"\"%s\" could be %s (%s %.12s) or %s (%s %.12s); give its id", word,
				first->name, first->engine, first->id.text, item->name,
				item->engine, item->id.text);
		first = count ? first : item;
		containers_add(chosen, item);
		count++;
	}
	return count;
}

static bool choose_by_pid(const struct containers *list, const char *word,
                          struct containers *chosen)
{
	uint64_t number;

	if (!count_parse(word, &number) || *word == '0' || number > INT32_MAX)
		return false;

	struct container bare = { .pid = (pid_t)number, .engine = "" };
	cleanup_free char *name = process_read(bare.pid, "comm");

	if (!name)
		return false;
	for (size_t i = 0; i < list->count; i++) {
		if (container_id_has_process(bare.pid, list->items[i].id.text)) {
			containers_add(chosen, &list->items[i]);
			return true;
		}
	}
	TEXT_SET(bare.name, "%s[%d]", text_trim(name), bare.pid);
	containers_add(chosen, &bare);
	return true;
}

int containers_choose(const struct containers *list, const char *word, struct containers *chosen,
                      struct error *err)
{
	int count = choose_by(list, is_named, word, chosen, err);

	if (!count)
		count = choose_by(list, is_in_pod, word, chosen, err);
	if (!count)
		count = choose_by_pid(list, word, chosen);
	if (!count && strlen(word) >= ID_START_LEAST)
		count = choose_by(list, id_starts_with, word, chosen, err);
	if (count)
		return count < 0 ? -1 : 0;
	error_set(err, 0,
	          "no running container, pod or process is called \"%s\"; see shmrun status", word);
	strv_foreach(note, &list->notes)
		TEXT_APPEND(err->message, " (%s)", note);
	return -1;
}
