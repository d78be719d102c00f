#include "compose/override.h"

#include "util/text.h"

#define LABEL "shmrun.added"

static void add_limit_value(struct json *object, const char *key, uint64_t value)
{
	if (value == UNLIMITED)
		json_add(object, key, JSON_NUMBER)->text = text_new("-1");
	else
		json_add_count(object, key, value);
}

static void add_limit(struct json *settings, enum limit limit, uint64_t soft, uint64_t hard)
{
	struct json *object = json_add(json_ensure(settings, "ulimits", JSON_OBJECT),
	                               limit_specs[limit].name, JSON_OBJECT);

	add_limit_value(object, "soft", soft);
	add_limit_value(object, "hard", hard);
}

struct json *override_from_plan(const struct plan *plan)
{
	struct json *settings = json_add(NULL, NULL, JSON_OBJECT);

	if (plan->shm.action == ACTION_SET && plan->shm.host_ipc)
		json_add_string(settings, "ipc", "host");
	else if (plan->shm.action == ACTION_SET)
		json_add_string(settings, "shm_size", count_show(plan->shm.size).text);
	for (enum limit i = 0; i < LIMIT_COUNT; i++)
		if (plan->limits[i].action == ACTION_SET)
			add_limit(settings, i, plan->limits[i].soft, plan->limits[i].hard);
	return settings;
}

static void guess_limit(struct json *settings, const struct json *config, enum limit limit)
{
	json_foreach(entry, json_get(config, "Ulimits")) {
		const char *name = json_string(json_get(entry, "Name"));
		uint64_t soft = UNLIMITED, hard = UNLIMITED; /* which is written as -1 */

		json_count(json_get(entry, "Soft"), &soft);
		json_count(json_get(entry, "Hard"), &hard);
		if (text_equal(name, limit_specs[limit].name) ||
		    text_equal(name, limit_specs[limit].oci_name))
			add_limit(settings, limit, soft, hard);
	}
}

/* Each bit of guess leaves one setting out. */
static struct json *choose_settings(const struct json *inspected, unsigned guess)
{
	const struct json *config = json_get(inspected, "HostConfig");
	struct json *settings = json_add(NULL, NULL, JSON_OBJECT);
	uint64_t size;

	if (!(guess & 1) && text_equal(json_string(json_get(config, "IpcMode")), "host"))
		json_add_string(settings, "ipc", "host");
	if (!(guess & 2) && json_count(json_get(config, "ShmSize"), &size))
		json_add_string(settings, "shm_size", count_show(size).text);
	for (enum limit i = 0; i < LIMIT_COUNT; i++)
		if (!(guess & 4U << i))
			guess_limit(settings, config, i);
	return settings;
}

struct json *override_guess(const struct json *inspected, unsigned guess)
{
	uint64_t size = 0;

	json_count(json_path(inspected, "HostConfig.ShmSize"), &size);
	return choose_settings(inspected, shm_size_is_default(size) ? guess | 2 : guess);
}

/* As in "shm_size=1073741824 nofile=1024:4096". The caller frees it. */
static char *describe(const struct json *settings)
{
	cleanup_strv struct strv words = { 0 };

	json_collect(settings, &words);
	json_foreach(limit, json_get(settings, "ulimits"))
		if (json_get(limit, "soft") && json_get(limit, "hard"))
			strv_take(&words,
			          text_new("%s=%s:%s", limit->key, json_get(limit, "soft")->text,
			                   json_get(limit, "hard")->text));
	return strv_join(&words, " ");
}

void override_label(struct json *settings)
{
	cleanup_free char *text = describe(settings);

	if (*text)
		json_add_string(json_add(settings, "labels", JSON_OBJECT), LABEL, text);
}

/* The label counts only if the container has what it says: an image can pass a label on. */
struct json *override_recorded(const struct json *inspected)
{
	const char *label = json_string(json_get(json_path(inspected, "Config.Labels"), LABEL));

	for (unsigned guess = 0; label && *label && guess < OVERRIDE_GUESSES; guess++) {
		cleanup_json struct json *settings = choose_settings(inspected, guess);

		override_label(settings);
		if (text_equal(json_string(json_get(json_get(settings, "labels"), LABEL)), label))
			return take_pointer(settings);
	}
	return NULL;
}

bool override_equal(const struct json *a, const struct json *b)
{
	cleanup_free char *first = describe(a), *second = describe(b);

	return text_equal(first, second);
}

bool override_is_labelled(const struct json *file)
{
	json_foreach(settings, json_get(file, "services"))
		if (!json_get(settings, "labels"))
			return false;
	return true;
}

void override_yield(struct json *settings, const struct json *service)
{
	for (struct json *member = json_first(settings), *next; member; member = next) {
		const struct json *own = json_get(service, member->key);
		bool is_group = text_equal(member->key, "ulimits");

		next = member->next;
		if (is_group)
			override_yield(member, own);
		if (is_group ? !member->first : own && !text_equal(member->key, "labels"))
			json_remove(settings, member);
	}
}

uint64_t override_shm_size(const struct json *settings)
{
	uint64_t size = 0;

	count_parse(json_string(json_get(settings, "shm_size")), &size);
	return size;
}

static void print_members(FILE *out, const struct json *object, int depth)
{
	json_foreach(member, object) {
		/* A service may be called "1" or "no", which YAML would not read as a string. */
		fprintf(out, depth == 1 ? "%*s\"%s\":" : "%*s%s:", 2 * depth, "", member->key);
		fputc(member->first ? '\n' : ' ', out);
		if (member->first)
			print_members(out, member, depth + 1);
		else
			json_print(out, member, JSON_ONE_LINE);
	}
}

void override_print_yaml(FILE *out, const struct json *object)
{
	print_members(out, object, 0);
}
