#include "store/decision.h"

#include <errno.h>
#include <syslog.h>
#include <time.h>

#include "core/plan.h"
#include "store/log_file.h"
#include "sys/process.h"
#include "util/stamp.h"
#include "util/text.h"

enum {
	LOG_FORMAT_VERSION = 1
};

struct decision_name decision_name(const struct decision_subject *about)
{
	struct decision_name name;

	TEXT_SET(name.text, *about->name ? "%s" : "%.12s",
	         *about->name ? about->name : about->container);
	return name;
}

bool decision_fails_on_error(const struct decision *decision, const struct policy *policy)
{
	const struct decision_subject *about = &decision->about;

	if (decision->is_assessed)
		return decision->fails_on_error;
	return policy_fails_on_error(policy, about->is_described ? about->namespace : NULL);
}

/* Adds what a remedy must respect if the job fails later, whether or not it was sized. */
static void add_bounds(const struct decision *decision, struct json *entry)
{
	const struct shm_plan *shm = &decision->plan.shm;
	struct json *cap = json_add(entry, "cap", JSON_OBJECT);

	if (shm->cap != UNLIMITED)
		json_add_count(cap, "bytes", shm->cap);
	json_add_string(cap, "kind", cap_kind_name(shm->cap_kind));
	json_add_string(cap, "reason", shm->cap_reason);
	json_add_string(entry, "shm_owner", shm_owner_name(shm->owner));
	json_add_string(entry, "left_alone", exemption_specs[decision->plan.exemption].name);
	json_add_bool(entry, "ignores_hints", decision->plan.ignores_hints);
	if (decision->request.memory_limit)
		json_add_count(entry, "memory_limit_bytes", decision->request.memory_limit);
}

static struct decision_line summarize(const struct decision *decision, const struct error *fault)
{
	struct decision_line line;

	if (decision->planned)
		TEXT_SET(line.text, "%s", plan_summarize(&decision->plan).text);
	else if (decision->is_unfinished)
		TEXT_SET(line.text, "it is unknown what was applied");
	else
		TEXT_SET(line.text, "nothing changed");
	for (size_t i = 0; i < decision->not_applied.count; i++)
		TEXT_APPEND(line.text, "; not applied: %s", decision->not_applied.text[i]);
	if (fault)
		TEXT_APPEND(line.text, "; %s: %s", decision->planned ? "not applied" : "error",
		            fault->message);
	return line;
}

struct decision_line decision_line(const struct decision *decision, const struct error *fault)
{
	struct decision_line line = summarize(decision, fault);

	for (size_t i = 0; decision->planned && i < decision->plan.warnings.count; i++)
		TEXT_APPEND(line.text, "; warning: %s", decision->plan.warnings.text[i]);
	return line;
}

struct json *decision_entry(const struct decision *decision, const struct error *fault)
{
	const struct decision_subject *about = &decision->about;
	struct json *entry = json_add(NULL, NULL, JSON_OBJECT);

	json_add_count(entry, "version", LOG_FORMAT_VERSION);
	json_add_string(entry, "time", stamp_show(time(NULL)).text);
	/* The format's name for the way in. */
	json_add_string(entry, "door", decision->way_in);
	json_add_string(entry, "container", about->container);
	json_add_string(entry, "namespace", *about->namespace ? about->namespace : NULL);
	json_add_string(entry, "pod", *about->pod ? about->pod : NULL);
	json_add_string(entry, "name", *about->name ? about->name : NULL);
	json_add_string(entry, "summary", summarize(decision, fault).text);
	json_add_string(entry, "error", fault ? fault->message : NULL);
	if (*decision->removed)
		json_add_string(entry, "removed", decision->removed);
	notes_add_json(&decision->not_applied, entry, "not_applied");
	if (decision->planned && (decision->plan.applies || decision->plan.warnings.count))
		plan_add_json(&decision->plan, entry);
	if (decision->planned)
		add_bounds(decision, entry);
	return entry;
}

/* A rootless engine is not meant to write the host's log, so that is no cause for a warning. */
static void log_to_spare(const char *text, const struct error *why)
{
	bool is_root = process_is_host_root();
	cleanup_free char *path = is_root ? text_new(LOG_SPARE_PATH) : log_users_path();

	error_drop(why);
	if (is_root || why->code != EACCES)
		log_to_syslog(LOG_WARNING, why->message);
	if (path)
		log_append(path, text, DROP_ERROR);
}

void decision_log(const struct decision *decision, const char *setting, const struct error *fault)
{
	cleanup_free char *path = log_path(setting);
	cleanup_json struct json *entry = decision_entry(decision, fault);
	cleanup_free char *text = json_format(entry, JSON_ONE_LINE);
	bool warns = decision->planned && decision->plan.warnings.count;
	char line[1800];
	struct error err;

	TEXT_SET(line, "%s %s: %s", decision->way_in, decision->about.container,
	         decision_line(decision, fault).text);
	log_to_syslog(fault ? LOG_ERR : warns ? LOG_WARNING : LOG_INFO, line);
	if (path && log_append(path, text, &err) < 0)
		log_to_spare(text, &err);
}
