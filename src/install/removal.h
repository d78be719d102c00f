/*
 * Readies the host for the deletion of shmrun's programs. An engine fails every container whose
 * hook or runtime is missing, and a daemon goes by the config that it read at its start.
 */
#pragma once

#include "install/record.h"

/* Stages an uninstall: the backups first, then what is left in files that have changed since. */
int removal_stage(struct setup *setup, const struct record *record, struct error *err);

/* Whether the staged uninstall is of a copy of shmrun other than this one. */
bool removal_is_of_other_copy(const struct setup *setup);

/* Before an uninstall is committed, notes that the running daemon will go on calling shmrun. */
int removal_mark_daemon(const struct setup *setup, struct error *err);

/* Whether the daemon was marked at an uninstall, and has not been restarted since. */
bool removal_awaits_restart(const struct setup *setup);

/*
 * Fails, and names the next step, if the engine would need this copy even after the staged
 * uninstall.
 */
int removal_check(const struct setup *setup, struct error *err);

/* Fails if a container is running through shmrun-runtime, which must then also stop it. */
int removal_check_containers(struct error *err);
