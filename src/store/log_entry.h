/* Reads the decision log's entries, whichever release wrote them. */
#pragma once

#include "core/plan.h"
#include "util/json.h"

/* Adds to list the file's last entries, at most that many. A damaged line is passed over. */
int log_entries_read(struct json *list, const char *path, size_t most, struct error *err);

/*
 * Adds the entries in which key has that value, from the file and from the one before it. list
 * stays in the order of time, so it can take those of several logs. path may be NULL.
 */
void log_entries_find(struct json *list, const char *path, const char *key, const char *value);

/* notes is the entry's "warnings" or "not_applied", and note is one of them. */
enum note_kind log_entry_kind(const struct json *entry, const struct json *notes,
                              const struct json *note);

/* Returns the text of its first note of that kind, or NULL. */
const char *log_entry_note(const struct json *entry, enum note_kind kind);

enum exemption log_entry_exemption(const struct json *entry);

/* Returns the plan's outcome and bounds, without its inputs, reasons and warnings. */
struct plan log_entry_plan(const struct json *entry);
