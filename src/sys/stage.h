/*
 * A system's files, as they would be after some changes. The changes are gathered in memory, so
 * that none is made until all are known. A stage with no changes reads what is on disk.
 */
#pragma once

#include "util/json.h"
#include "util/toml_edit.h"

struct change {
	char *path;           /* as the engine sees it */
	char *real;           /* on this machine: under the root, with every link followed */
	char *before, *after; /* NULL for no file */
	struct change *next;
};

struct stage {
	const char *root; /* with no slash at its end, so empty for this system */
	struct change *first;
};

#define THIS_SYSTEM (&(const struct stage){ .root = "" })

/* Moves *change, NULL at first, to the next file whose staged text is not what is on disk. */
bool stage_next(const struct stage *stage, const struct change **change);
bool stage_has_changes(const struct stage *stage);

/* Forgets every change. */
void stage_clear(struct stage *stage);

/* Returns where path is on this machine, which the caller frees. No link leads out of the root. */
char *stage_locate(const struct stage *stage, const char *path);

/* Adds the files on disk that match a pattern, in name order. */
void stage_glob(const struct stage *stage, const char *pattern, struct strv *paths);

/* Sets *text to a copy of the file as staged, or to NULL if there is none. Returns 0 or -1. */
int stage_read(const struct stage *stage, const char *path, char **text, struct error *err);

/* Returns an object that the caller frees, or NULL. A missing or blank file is an empty object. */
struct json *stage_read_json(const struct stage *stage, const char *path, struct error *err);

/* Stages a copy of text; or the file's deletion, if text is NULL. */
int stage_put(struct stage *stage, const char *path, const char *text, struct error *err);

/* Leaves the file's layout alone if it already holds these values. */
int stage_put_json(struct stage *stage, const char *path, const struct json *json,
                   struct error *err);

/* A missing file is an empty one. The caller frees file, even after a failure. */
int stage_read_toml(const struct stage *stage, const char *path, struct toml_file *file,
                    struct error *err);

/* Stages the file if it was edited; its deletion, if that has left it empty. */
int stage_put_toml(struct stage *stage, const struct toml_file *file, struct error *err);

/* Fails if a directory that a change needs is closed to this process. */
int stage_check_access(const struct stage *stage, struct error *err);

/*
 * Writes the files in the order in which they were first staged, and then deletes in the order in
 * which they were last staged. Callers choose that order so that, if this is killed halfway, no
 * file names one that is missing.
 */
int stage_commit(const struct stage *stage, struct error *err);

/* Swaps each change's two texts, so that committing again undoes a commit. */
void stage_reverse(struct stage *stage);

/* Deletes the temporary files that a killed run left beside a file on this machine. */
void stage_sweep(const char *real);
