/* The two forms in which engines write an rlimit: as --ulimit, and in an OCI config. */
#pragma once

#include "core/request.h"
#include "util/json.h"
#include "util/size.h"

/* Reads NAME=SOFT[:HARD] if it names limit. Returns whether it did. */
bool ulimit_parse(const char *text, enum limit limit, struct limit_state *state);

/* Digits, or -1 for no limit. */
struct size_text ulimit_show(uint64_t value);

/* Returns the entry of a process's rlimits for limit, or NULL. */
struct json *oci_limit_entry(const struct json *process, enum limit limit);

/* Copies that entry's values into state, if there is one. */
void oci_read_limit(const struct json *process, enum limit limit, struct limit_state *state);
