#include "sys/stage.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <string.h>

#include "sys/file.h"
#include "util/text.h"

#define TEMPORARY_SUFFIX ".shmrun-??????"

enum {
	LINKS_MOST = 40
};

bool stage_next(const struct stage *stage, const struct change **change)
{
	const struct change *next = *change ? (*change)->next : stage->first;

	while (next && (next->before == next->after || text_equal(next->before, next->after)))
		next = next->next;
	*change = next;
	return next;
}

bool stage_has_changes(const struct stage *stage)
{
	const struct change *change = NULL;

	return stage_next(stage, &change);
}

void stage_clear(struct stage *stage)
{
	for (struct change *change; (change = stage->first); free(change)) {
		stage->first = change->next;
		free(change->path);
		free(change->real);
		free(change->before);
		free(change->after);
	}
}

/* Appends path's components to real, whose first root_length bytes are the root. */
static void follow(char **real, size_t root_length, const char *path, int *links)
{
	cleanup_strv struct strv names = { 0 };

	if (*path == '/')
		(*real)[root_length] = '\0';
	strv_split(&names, path, "/");
	strv_foreach(name, &names) {
		cleanup_free char *next = text_new("%s/%s", *real, name);
		char *slash = strrchr(*real + root_length, '/');
		char target[PATH_MAX] = "";

		if (text_equal(name, "..") && slash)
			*slash = '\0';
		if (text_in_list(name, ". .."))
			continue;
		if (*links < LINKS_MOST && readlink(next, target, sizeof(target) - 1) > 0) {
			++*links;
			follow(real, root_length, target, links);
		} else {
			free(*real);
			*real = take_pointer(next);
		}
	}
}

char *stage_locate(const struct stage *stage, const char *path)
{
	char *real = xstrdup(stage->root);
	int links = 0;

	follow(&real, strlen(stage->root), path, &links);
	return real;
}

/* Matches pattern after a literal prefix, and adds what follows that prefix in each file found. */
static void glob_after(const char *prefix, const char *pattern, struct strv *suffixes)
{
	cleanup_free char *literal = text_escape_glob(prefix);
	cleanup_strv struct strv found = file_glob("%s%s", literal, pattern);

	strv_foreach(path, &found)
		if (!text_ends_with(path, "/"))
			strv_add(suffixes, path + strlen(prefix));
}

void stage_glob(const struct stage *stage, const char *pattern, struct strv *paths)
{
	cleanup_strv struct strv found = { 0 };

	glob_after(stage->root, pattern, &found);
	strv_foreach(path, &found)
		if (!text_matches(path, "*" TEMPORARY_SUFFIX))
			strv_add(paths, path);
}

void stage_sweep(const char *real)
{
	cleanup_strv struct strv suffixes = { 0 };

	glob_after(real, TEMPORARY_SUFFIX, &suffixes);
	strv_foreach(suffix, &suffixes) {
		cleanup_free char *leftover = text_new("%s%s", real, suffix);

		unlink(leftover);
	}
}

static int read_disk(const char *real, char **text, struct error *err)
{
	size_t length;

	*text = file_read(real, JSON_MAX_BYTES, &length, err);
	if (!*text)
		return err->code == ENOENT ? 0 : -1;
	if (strlen(*text) == length)
		return 0;
	free(take_pointer(*text));
	return error_set(err, 0, "%s: holds a NUL byte; save it as UTF-8", real);
}

int stage_read(const struct stage *stage, const char *path, char **text, struct error *err)
{
	cleanup_free char *real = stage_locate(stage, path);

	for (const struct change *change = stage->first; change; change = change->next) {
		if (text_equal(change->real, real)) {
			*text = change->after ? xstrdup(change->after) : NULL;
			return 0;
		}
	}
	return read_disk(real, text, err);
}

struct json *stage_read_json(const struct stage *stage, const char *path, struct error *err)
{
	cleanup_free char *text = NULL;

	if (stage_read(stage, path, &text, err) < 0)
		return NULL;
	if (!text || !text[strspn(text, " \t\r\n\xef\xbb\xbf")])
		return json_add(NULL, NULL, JSON_OBJECT);

	cleanup_json struct json *json = json_parse(text, strlen(text), err);

	if (json_is(json, JSON_OBJECT))
		return take_pointer(json);
	if (json)
		error_set(err, 0, "not a JSON object");
	error_wrap(err, "%s", path);
	return NULL;
}

static void move_to_end(struct change **link)
{
	struct change *change = *link;

	for (*link = change->next; *link;)
		link = &(*link)->next;
	*link = change;
	change->next = NULL;
}

int stage_put(struct stage *stage, const char *path, const char *text, struct error *err)
{
	cleanup_free char *real = stage_locate(stage, path);
	struct change **link = &stage->first;

	while (*link && !text_equal((*link)->real, real))
		link = &(*link)->next;
	if (!*link) {
		char *before;

		if (read_disk(real, &before, err) < 0)
			return -1;
		*link = must(calloc(1, sizeof(**link)));
		(*link)->path = xstrdup(path);
		(*link)->real = take_pointer(real);
		(*link)->before = before;
	}
	free((*link)->after);
	(*link)->after = text ? xstrdup(text) : NULL;
	if (!text)
		move_to_end(link);
	return 0;
}

int stage_put_json(struct stage *stage, const char *path, const struct json *json,
                   struct error *err)
{
	cleanup_json struct json *present = stage_read_json(stage, path, DROP_ERROR);
	cleanup_free char *old = present ? json_format(present, JSON_INDENTED) : NULL;
	cleanup_free char *text = json_format(json, JSON_INDENTED);

	return text_equal(old, text) ? 0 : stage_put(stage, path, text, err);
}

int stage_read_toml(const struct stage *stage, const char *path, struct toml_file *file,
                    struct error *err)
{
	*file = (struct toml_file){ .path = path };
	if (stage_read(stage, path, &file->text, err) < 0)
		return -1;
	if (!file->text)
		file->text = xstrdup("");
	return toml_file_check(file, err);
}

int stage_put_toml(struct stage *stage, const struct toml_file *file, struct error *err)
{
	if (!file->edited)
		return 0;
	if (toml_file_check(file, err) < 0)
		return error_wrap(err, "the edit would break a file");
	return stage_put(stage, file->path, *file->text ? file->text : NULL, err);
}

int stage_check_access(const struct stage *stage, struct error *err)
{
	for (const struct change *change = NULL; stage_next(stage, &change);) {
		cleanup_free char *copy = xstrdup(change->real);
		char *directory = dirname(copy);

		while (access(directory, W_OK) < 0) {
			if (errno != ENOENT)
				return error_set(err, errno, "cannot write in %s", directory);
			directory = dirname(directory);
		}
	}
	return 0;
}

/* True of the files that a failed commit had not reached, when that commit is undone. */
static bool is_on_disk(const struct change *change)
{
	cleanup_free char *text = NULL;

	return read_disk(change->real, &text, DROP_ERROR) == 0 && text_equal(text, change->after);
}

int stage_commit(const struct stage *stage, struct error *err)
{
	for (const struct change *change = NULL; stage_next(stage, &change);) {
		stage_sweep(change->real);
		if (change->after && !is_on_disk(change) &&
		    (file_make_parents(change->real, 0755, err) < 0 ||
		     file_replace(change->real, change->after, 0644, FILE_DURABLE, err) < 0))
			return -1;
	}
	for (const struct change *change = NULL; stage_next(stage, &change);)
		if (!change->after && unlink(change->real) < 0 && errno != ENOENT)
			return error_set(err, errno, "cannot delete %s", change->real);
	return 0;
}

void stage_reverse(struct stage *stage)
{
	struct change *reversed = NULL;

	for (struct change *change; (change = stage->first); reversed = change) {
		char *after = change->after;

		stage->first = change->next;
		change->next = reversed;
		change->after = change->before;
		change->before = after;
	}
	stage->first = reversed;
}
