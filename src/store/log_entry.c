#include "store/log_entry.h"

#include <string.h>

#include "store/log_file.h"
#include "sys/file.h"
#include "util/size.h"
#include "util/text.h"

/*
 * Entries of version 0.1.0 have no kinds, so these patterns tell them from the texts. They describe
 * stored entries, and must not change with today's wording.
 */
static const char *const former_notes[NOTE_KIND_COUNT] = {
	[NOTE_BAD_HINT] = "ignored?* *?is?no?hint;*",
	[NOTE_CAPPED] = "*capped?at*",
	[NOTE_TOO_LOW] = "*?but?the?job?* *?but?a?process?* *?but?RDMA?*",
	[NOTE_SHM] = "the?size*",
	[NOTE_NOFILE] = "nofile*",
	[NOTE_MEMLOCK] = "memlock*",
	[NOTE_MAP_COUNT] = "cannot?raise?vm.max_map_count*",
	[NOTE_EXEC_LIMITS] = "limits?for?a?later?exec*",
	[NOTE_CONFINEMENT] = "confinement*",
};
static const char *const former_exemptions[EXEMPTION_COUNT] = {
	[EXEMPT_OPTED_OUT] = "left alone: opted out",
	[EXEMPT_BY_POLICY] = "left alone: the policy",
	[EXEMPT_NO_SIGN] = "left alone: no GPUs",
	[EXEMPT_SANDBOX] = "left alone",
};

static int read_entries(struct json *list, const char *path, const char *key, const char *value,
                        size_t most, struct error *err)
{
	cleanup_free char *text = file_read(path, 2 * (size_t)LOG_MAX_BYTES, NULL, err);
	cleanup_strv struct strv lines = { 0 };

	if (!text)
		return -1;
	strv_split(&lines, text, "\n");
	for (size_t i = lines.count > most ? lines.count - most : 0; i < lines.count; i++) {
		const char *line = lines.items[i];
		cleanup_json struct json *entry =
			!key || strstr(line, value) ? json_parse(line, strlen(line), DROP_ERROR)
						    : NULL;

		if (json_is(entry, JSON_OBJECT) &&
		    (!key || text_equal(json_text_at(entry, key), value)))
			json_add_copy(list, NULL, entry);
	}
	return 0;
}

int log_entries_read(struct json *list, const char *path, size_t most, struct error *err)
{
	return read_entries(list, path, NULL, NULL, most, err);
}

void log_entries_find(struct json *list, const char *path, const char *key, const char *value)
{
	if (!path)
		return;

	cleanup_free char *older = text_new("%s" LOG_OLDER_SUFFIX, path);
	cleanup_json struct json *found = json_add(NULL, NULL, JSON_ARRAY);

	read_entries(found, older, key, value, SIZE_MAX, DROP_ERROR);
	read_entries(found, path, key, value, SIZE_MAX, DROP_ERROR);
	json_merge(list, found, "time");
}

enum note_kind log_entry_kind(const struct json *entry, const struct json *notes,
                              const struct json *note)
{
	const struct json *name = json_first(json_get(json_get(entry, "kinds"), notes->key));

	for (const struct json *each = notes->first; name && each != note; each = each->next)
		name = name->next;
	for (enum note_kind kind = NOTE_OTHER + 1; kind < NOTE_KIND_COUNT; kind++)
		if (name ? text_equal(json_string(name), note_kind_names[kind])
		         : former_notes[kind] && json_string(note) &&
		                    text_matches(note->text, former_notes[kind]))
			return kind;
	return NOTE_OTHER;
}

const char *log_entry_note(const struct json *entry, enum note_kind kind)
{
	const struct json *notes = json_get(entry, kind < NOTE_SHM ? "warnings" : "not_applied");

	json_foreach(note, notes)
		if (log_entry_kind(entry, notes, note) == kind)
			return json_string(note);
	return NULL;
}

enum exemption log_entry_exemption(const struct json *entry)
{
	const struct json *name = json_get(entry, "left_alone");

	for (enum exemption kind = EXEMPT_NOT + 1; kind < EXEMPTION_COUNT; kind++)
		if (name ? text_equal(json_string(name), exemption_specs[kind].name)
		         : former_exemptions[kind] && text_after(json_text_at(entry, "summary"),
		                                                 former_exemptions[kind]))
			return kind;
	return EXEMPT_NOT;
}

static enum action action_at(const struct json *entry, const char *path)
{
	for (enum action action = ACTION_KEEP; action <= ACTION_WOULD_SET; action++)
		if (text_equal(json_text_at(entry, path), action_name(action)))
			return action;
	return ACTION_SKIP;
}

static void read_shm(const struct json *entry, struct shm_plan *shm)
{
	shm->action = action_at(entry, "shm.action");
	shm->host_ipc = json_true(json_path(entry, "shm.host_ipc"));
	shm->is_enlarged = json_path(entry, "shm.enlarged")
	                           ? json_true(json_path(entry, "shm.enlarged"))
	                           : shm->action == ACTION_SET;
	shm->is_lowered = json_true(json_path(entry, "shm.lowered"));
	json_count(json_path(entry, "shm.size_bytes"), &shm->size);
	json_count(json_path(entry, "cap.bytes"), &shm->cap);
	TEXT_SET(shm->cap_reason, "%s", json_text_at(entry, "cap.reason"));
	for (enum cap_kind kind = 0; kind < CAP_KIND_COUNT; kind++)
		if (text_equal(json_text_at(entry, "cap.kind"), cap_kind_name(kind)))
			shm->cap_kind = kind;
	for (enum shm_owner owner = OWNER_HOST; owner < OWNER_NONE; owner++)
		if (text_equal(json_text_at(entry, "shm_owner"), shm_owner_name(owner)))
			shm->owner = owner;
}

struct plan log_entry_plan(const struct json *entry)
{
	struct plan plan = { .exemption = log_entry_exemption(entry),
		             .applies = json_get(entry, "shm"),
		             .shm_only = json_true(json_get(entry, "shm_only")),
		             .audit = text_equal(json_text_at(entry, "mode"), "audit"),
		             .ignores_hints = json_true(json_get(entry, "ignores_hints")),
		             .shm.cap = UNLIMITED };

	for (enum evidence kind = 0; kind < EVIDENCE_COUNT; kind++)
		if (text_equal(json_text_at(entry, "evidence"), evidence_names[kind]))
			plan.evidence = kind;
	read_shm(entry, &plan.shm);
	plan.huge.action = action_at(entry, "huge_pages.action");
	json_count(json_path(entry, "shm.need_bytes"), &plan.need.shm);
	for (enum limit i = 0; i < LIMIT_COUNT; i++) {
		const struct json *limit = json_get(entry, limit_specs[i].name);

		plan.limits[i].action = action_at(limit, "action");
		json_count(json_get(limit, "soft"), &plan.limits[i].soft);
	}
	return plan;
}
