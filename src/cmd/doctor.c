/*
 * shmrun doctor: checks this host's set-up or this container's limits, and gives each problem a
 * fix.
 */
#include "doctor/doctor.h"

#include "cmd/verbs.h"
#include "doctor/checkup.h"
#include "install/system.h"
#include "store/policy_files.h"
#include "sys/inside.h"
#include "util/text.h"

/* The log holds text that tenants wrote, which TEXT_SET makes safe for a terminal. */
static void print_decision(const struct json *entry)
{
	char line[1024];

	TEXT_SET(line, "%s %.12s %s", json_text_at(entry, "time"), json_text_at(entry, "container"),
	         json_text_at(entry, "summary"));
	printf("%24s%s\n", "", line);
	json_foreach(why, json_get(entry, "not_applied")) {
		TEXT_SET(line, "%s", why->text ? why->text : "");
		printf("%26snot applied: %s\n", "", line);
	}
}

static void print_report(const struct json *report)
{
	json_foreach(check, json_get(report, "checks")) {
		printf("%-8s %-14s %s\n", json_text_at(check, "status"),
		       json_text_at(check, "name"), json_text_at(check, "detail"));
		if (*json_text_at(check, "fix"))
			printf("%24sfix: %s\n", "", json_text_at(check, "fix"));
	}
	json_foreach(entry, json_get(report, "decisions"))
		print_decision(entry);
}

static struct json *examine(const struct options *options, const char *root,
                            const struct policy *policy, struct error *err)
{
	if (options->root || !inside_container())
		return doctor_examine(&(struct doctor){ .root = root, .policy = policy });
	return policy_usable(policy, err) < 0 ? NULL : checkup_examine(policy, err);
}

int cmd_doctor(const struct options *options, struct error *err)
{
	cleanup_free char *root = system_root(options->root, err);

	if (!root)
		return -1;

	cleanup_policy struct policy policy = system_policy(root, options->policy);

	policy_review(&policy);

	cleanup_json struct json *report = examine(options, root, &policy, err);

	if (!report)
		return -1;
	if (options->json)
		json_print(stdout, report, JSON_INDENTED);
	else
		print_report(report);
	return !json_true(json_get(report, "ok"));
}
