/* Writes what an install or an uninstall has staged, and keeps the record in step. */
#pragma once

#include "install/record.h"

/* If the engine then turns out not to run shmrun, every file is put back. */
int commit_install(struct setup *setup, struct record *record, struct error *err);

/*
 * count is the length of both arrays. If a file cannot be written, all are put back as they were.
 */
int commit_uninstall(struct setup *setups, const struct record *records, size_t count,
                     struct error *err);
