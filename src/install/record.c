#include "install/record.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>

#include "sys/file.h"
#include "util/hash.h"
#include "util/text.h"

#define RECORD_NAME "record.json"

static char *directory_of(const struct setup *setup)
{
	return text_new(RECORD_DIRECTORY "/%s", setup->target->name);
}

int record_read(struct record *record, const struct setup *setup, struct error *err)
{
	cleanup_free char *directory = directory_of(setup);
	struct stat status;
	uint64_t version = 0;

	record->directory = stage_locate(&setup->stage, directory);

	cleanup_free char *path = text_new("%s/" RECORD_NAME, record->directory);

	if (stat(path, &status) < 0)
		return errno == ENOENT ? 0 : error_set(err, errno, "%s", path);
	record->saved = status.st_mtim;
	record->json = file_read_json(path, err);
	json_count(json_get(record->json, "version"), &version);
	if (version > RECORD_VERSION)
		return error_set(err, 0,
		                 "%s has format version %" PRIu64
		                 "; use the newer shmrun that wrote it",
		                 path, version);
	if (version == 0)
		return error_set(err, 0,
		                 "%s is damaged; delete it, and shmrun will find its own "
		                 "edits without it",
		                 path);
	return 0;
}

void record_free(struct record *record)
{
	free(record->directory);
	json_free(record->json);
	free(record->as_read);
}

static bool is_as_written(const struct json *file, const char *text)
{
	return text && text_equal(json_string(json_get(file, "written")), hash_of(text).text);
}

/* Lists the missing directories above path, outermost first. */
static void add_missing_parents(struct json *list, const struct stage *stage, const char *path)
{
	for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
		cleanup_free char *parent = xstrndup(path, (size_t)(slash - path));
		cleanup_free char *real = stage_locate(stage, parent);

		if (access(real, F_OK) < 0)
			json_add_bool(list, parent, true);
	}
}

static int add_change(struct record *record, const struct change *change, struct error *err)
{
	struct json *files = json_ensure(record->json, "files", JSON_OBJECT);
	struct json *file = json_ensure(files, change->path, JSON_OBJECT);
	cleanup_free char *backup = NULL;

	if (!change->after) {
		json_remove(files, file);
		return 0;
	}
	/* A backup is named by its content, so it never replaces one that is still in use. */
	if (change->before && !is_as_written(file, change->before)) {
		backup = text_new("%s.%s", text_basename(change->path),
		                  hash_of(change->before).text);

		cleanup_free char *path = text_new("%s/%s", record->directory, backup);

		/* An engine's config may hold a registry's password. */
		if (file_replace(path, change->before, 0600, FILE_DURABLE, err) < 0)
			return -1;
	}
	if (backup || !change->before)
		json_add_string(file, "backup", backup);
	json_add_string(file, "written", hash_of(change->after).text);
	return 0;
}

int record_save(struct record *record, const struct setup *setup, struct error *err)
{
	cleanup_free char *directory = directory_of(setup);
	cleanup_free char *inside = text_new("%s/", directory);
	cleanup_free char *path = text_new("%s/" RECORD_NAME, record->directory);

	if (record->json)
		record->as_read = json_format(record->json, JSON_INDENTED);
	else
		record->json = json_add(NULL, NULL, JSON_OBJECT);
	json_add_count(record->json, "version", RECORD_VERSION);
	json_add_string(record->json, "program", setup->program);
	json_add_string(record->json, "policy", setup->policy);

	struct json *made = json_ensure(record->json, "directories", JSON_OBJECT);

	add_missing_parents(made, &setup->stage, inside);
	for (const struct change *change = NULL; stage_next(&setup->stage, &change);)
		add_missing_parents(made, &setup->stage, change->path);
	if (file_make_parents(path, 0755, err) < 0)
		return -1;
	for (const struct change *change = NULL; stage_next(&setup->stage, &change);)
		if (add_change(record, change, err) < 0)
			return -1;

	cleanup_free char *text = json_format(record->json, JSON_INDENTED);

	return file_replace(path, text, 0644, FILE_DURABLE, err);
}

static int restore_file(const struct record *record, const struct json *file, struct stage *stage,
                        struct error *err)
{
	const char *backup = json_string(json_get(file, "backup"));
	cleanup_free char *text = NULL;

	if (stage_read(stage, file->key, &text, err) < 0)
		return -1;
	if (!is_as_written(file, text))
		return 0;
	if (!backup)
		return stage_put(stage, file->key, NULL, err);

	cleanup_free char *path = text_new("%s/%s", record->directory, backup);
	cleanup_free char *original = file_read(path, JSON_MAX_BYTES, NULL, err);

	/* Without its backup, the file is treated as one that has changed. */
	if (!original)
		return err->code == ENOENT ? 0 : -1;
	return stage_put(stage, file->key, original, err);
}

int record_restore(const struct record *record, struct setup *setup, struct error *err)
{
	json_foreach(file, json_get(record->json, "files"))
		if (file->key && restore_file(record, file, &setup->stage, err) < 0)
			return -1;
	return 0;
}

/* Visits the keys from last to first, so that a directory is emptied before it is removed. */
static void visit_places(const struct json *member, const struct stage *stage,
                         void (*visit)(const char *real))
{
	if (!member || !member->key)
		return;
	visit_places(member->next, stage, visit);

	cleanup_free char *real = stage_locate(stage, member->key);

	visit(real);
}

static void remove_if_empty(const char *directory)
{
	rmdir(directory);
}

int record_delete(const struct record *record, const struct setup *setup, struct error *err)
{
	cleanup_free char *path = text_new("%s/" RECORD_NAME, record->directory);
	cleanup_free char *copy = xstrdup(record->directory);
	cleanup_free struct dirent **entries = NULL;

	visit_places(json_first(json_get(record->json, "files")), &setup->stage, stage_sweep);
	if (unlink(path) < 0 && errno != ENOENT)
		return error_set(err, errno, "cannot delete %s", path);
	for (int i = scandir(record->directory, &entries, NULL, NULL); i-- > 0; free(entries[i])) {
		cleanup_free char *backup =
			text_new("%s/%s", record->directory, entries[i]->d_name);

		unlink(backup);
	}
	if (rmdir(record->directory) == 0)
		rmdir(dirname(copy));
	visit_places(json_first(json_get(record->json, "directories")), &setup->stage,
	             remove_if_empty);
	return 0;
}

int record_revert(const struct record *record, const struct setup *setup, struct error *err)
{
	cleanup_free char *path = text_new("%s/" RECORD_NAME, record->directory);

	if (!record->as_read)
		return record_delete(record, setup, err);
	if (file_replace(path, record->as_read, 0644, FILE_DURABLE, err) < 0)
		return -1;
	/* doctor compares this time with the daemon's start. */
	utimensat(AT_FDCWD, path, (struct timespec[]){ record->saved, record->saved }, 0);
	return 0;
}
