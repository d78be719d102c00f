/* shmrun doctor's checks, each of which fills in one result. */
#pragma once

#include "core/policy.h"
#include "core/request.h"
#include "install/target.h"

struct doctor {
	const char *root; /* with no slash at its end, so empty for this system */
	const struct policy *policy;

	/* Set by doctor_check_engine, for this running system only. */
	bool is_registered, has_podman_hook;

	/* Set by doctor_read_log. */
	char *log;              /* NULL if it is off */
	struct json *decisions; /* the recent ones, oldest first */
	struct error log_error;
	bool log_is_stuck;  /* root's latest entry went to the spare file */
	bool has_users_own; /* some came from this user's rootless engine */
};

struct check_result {
	char detail[1024];
	char fix[512]; /* empty if all is well */
};

/* Returns a report, as shmrun-install(8) describes it, with no checks yet. The caller frees it. */
struct json *doctor_report_new(void);

/* Adds a check, with its detail formatted. fix is NULL if all is well. */
void doctor_report_add(struct json *report, const char *name, const char *fix, const char *format,
                       ...) __attribute__((format(printf, 4, 5)));

/* Runs every check of a host. Returns the report, which the caller frees. */
struct json *doctor_examine(struct doctor *doctor);

void doctor_check_engine(struct doctor *doctor, const struct target *target,
                         struct check_result *result);

void doctor_read_log(struct doctor *doctor);

/* Returns why the latest container that was to get this part of a plan did not, or NULL. */
const char *doctor_latest_failure(const struct doctor *doctor, enum note_kind part);

/* Adds the latest entries of the decision log to list, oldest first. */
void doctor_check_decisions(const struct doctor *doctor, struct json *list,
                            struct check_result *result);

/* Notes that the plugin would be better, if the engine that is being set up offers NRI. */
void doctor_advise_nri(struct setup *setup);

void doctor_check_nri(const struct doctor *doctor, struct check_result *result);
