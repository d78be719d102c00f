#include "promises.h"

#include <string.h>

#include "util/cleanup.h"
#include "util/text.h"
#include "util/toml.h"
#include "util/toml_edit.h"

#define TABLE "plugins/a.b/runtimes/runc"
#define ITEM "shmrun/*"

/* Lists every string as PATH=VALUE, but for those of the two keys that are edited. */
static char *other_values(const struct toml_file *file)
{
	cleanup_strv struct strv lines = { 0 };
	struct error err;

	for (struct toml entry = { .text = file->text }; toml_next(&entry, &err) > 0;) {
		cleanup_strv struct strv values = { 0 };

		if (entry.is_header || text_in_list(entry.path, TABLE "/list " TABLE "/key"))
			continue;
		toml_values(&entry, &values);
		strv_foreach(value, &values)
			strv_take(&lines, text_new("%s=%s", entry.path, value));
	}
	return strv_join(&lines, "\n");
}

static bool holds(const struct toml_file *file, const char *key, const char *value)
{
	cleanup_strv struct strv values = { 0 };

	toml_file_get(file, TABLE, key, &values);
	return strv_has(&values, value);
}

static const char *check_unharmed(const struct toml_file *file, const char *others)
{
	struct error err;

	if (toml_file_check(file, &err) < 0)
		return "an edit leaves invalid TOML";

	cleanup_free char *now = other_values(file);

	return text_equal(now, others) ? NULL : "an edit changes another key";
}

static const char *check_edited(struct toml_file *file, const char *others)
{
	const char *broken = check_unharmed(file, others);

	if (broken)
		return broken;
	if (!holds(file, "list", ITEM) || !holds(file, "key", "value"))
		return "an edit does not read back";
	toml_file_remove_item(file, TABLE, "list", ITEM);
	toml_file_remove_item(file, TABLE, "key", "value");
	if ((broken = check_unharmed(file, others)))
		return broken;
	toml_file_remove_marked(file);
	return check_unharmed(file, others);
}

struct outcome check_toml_editing(const char *text)
{
	cleanup_toml struct toml_file file = { "config.toml", xstrdup(text), false };
	struct error err;

	/* Lines that carry shmrun's mark are its own to remove. */
	if (toml_file_check(&file, &err) < 0 || strstr(text, TOML_MARK))
		return (struct outcome){ NULL, false };

	cleanup_free char *others = other_values(&file);

	if (toml_file_add_item(&file, TABLE, "list", ITEM, &err) < 0 ||
	    toml_file_set(&file, TABLE, "key", "\"value\"", &err) < 0)
		return (struct outcome){ NULL, false };
	return (struct outcome){ check_edited(&file, others), true };
}
