#include "report/decision_events.h"

#include <string.h>

#include "monitor/container_facts.h"
#include "store/log_entry.h"
#include "store/log_file.h"
#include "util/stamp.h"
#include "util/text.h"

static time_t time_of(const struct json *entry)
{
	return stamp_parse(json_text_at(entry, "time"));
}

static bool sets(const struct json *entry, const char *action)
{
	return text_equal(json_text_at(entry, action), "set");
}

static bool would_change(const struct json *entry)
{
	json_foreach(part, entry)
		if (text_equal(json_text_at(part, "action"), "would_set"))
			return true;
	return false;
}

/* Whether nothing shows that it is an ML job, so that at most shm_others was meant for it. */
static bool is_ordinary(const struct json *entry)
{
	if (text_equal(json_text_at(entry, "evidence"), evidence_names[EVIDENCE_FRAMEWORK]))
		return false;
	return json_true(json_get(entry, "shm_only")) ||
	       log_entry_exemption(entry) == EXEMPT_NO_SIGN;
}

static void warn(const struct node *node, const struct pod_ref *ref, const struct json *entry,
                 enum note_kind kind, const struct json *text)
{
	static const char *const reasons[NOTE_SHM] = { [NOTE_OTHER] = "LimitTooLow",
		                                       [NOTE_BAD_HINT] = "BadHint",
		                                       [NOTE_CAPPED] = "Capped",
		                                       [NOTE_TOO_LOW] = "LimitTooLow",
		                                       [NOTE_LEFTOVERS] = "Leftovers" };
	bool is_audit = text_equal(json_text_at(entry, "mode"), "audit");

	/* A container that is no ML job hears only of its own mistakes and troubles. */
	if (!json_string(text) || (kind == NOTE_SHM && is_ordinary(entry)))
		return;

	struct event event = event_warning(
		ref, kind < NOTE_SHM ? reasons[kind] : "NotApplied",
		kind == NOTE_LEFTOVERS && !json_get(entry, "removed") ? "" : text->text,
		time_of(entry));

	TEXT_SET(event.message, "%s%s",
	         is_audit && kind != NOTE_BAD_HINT ? "audit; this would hold: " : "", text->text);
	node->post(&event);
}

static void post(const struct node *node, const struct pod_ref *ref, const struct json *entry)
{
	const struct json *warnings = json_get(entry, "warnings");
	bool is_own = text_equal(json_text_at(entry, "shm.owner"), "engine");
	bool would = would_change(entry);
	uint64_t size = 0;

	json_count(json_path(entry, "shm.size_bytes"), &size);

	/* A pod's containers share their /dev/shm, so outside an audit it is told of each size
	 * once. */
	cleanup_free char *key = text_new("%s%s%s", would ? ref->container : "",
	                                  would ? " would " : "", count_show(size).text);
	struct event sized = event_new(ref, "Sized", key, time_of(entry));

	TEXT_SET(sized.message, "%s", json_text_at(entry, "summary"));
	if (would || (!is_ordinary(entry) &&
	              (sets(entry, "shm.action") || (sets(entry, "nofile.action") && !is_own))))
		node->post(&sized);
	json_foreach(warning, warnings)
		warn(node, ref, entry, log_entry_kind(entry, warnings, warning), warning);
	json_foreach(failure, json_get(entry, "not_applied"))
		warn(node, ref, entry, NOTE_KIND_COUNT, failure);
	warn(node, ref, entry, NOTE_SHM, json_get(entry, "error"));
}

static void count(struct node *node, const struct json *entry)
{
	if (sets(entry, "shm.action") || sets(entry, "nofile.action"))
		node->counters.sized++;
	else if (would_change(entry))
		node->counters.would_size++;
	else
		node->counters.left_alone++;
	node->counters.caps += log_entry_note(entry, NOTE_CAPPED) != NULL;
	node->counters.faults +=
		*json_text_at(entry, "error") || json_first(json_get(entry, "not_applied"));
}

static void take_line(struct decision_follower *follower, struct node *node, const char *line,
                      bool is_new)
{
	cleanup_json struct json *entry = json_parse(line, strlen(line), DROP_ERROR);
	struct watched_container *container = node_find_decided(node, entry);
	time_t age = time(NULL) - time_of(entry);

	if (entry && is_new)
		count(node, entry);
	if (container) {
		struct monitor *monitor = &container->monitor;

		container->decision_due = 0;
		container_facts_update(
			&monitor->facts,
			&(struct fact_sources){ &monitor->usage, .decisions = entry });
		if (age < RECENT_SECONDS)
			post(node, &container->ref, entry);
	} else if (age <= LOG_START_SECONDS && *json_text_at(entry, "pod")) {
		/* As text, which takes a tenth of the memory. */
		strv_add(&follower->waiting, line);
	}
}

void decisions_open(struct decision_follower *follower, const char *path)
{
	/* A container that is still running may have been planned before the last rotation. */
	cleanup_free char *older = text_new("%s" LOG_OLDER_SUFFIX, path);

	follower->log = tail_open(path, older);
}

/* For new containers, or to forget old entries. So the list needs no limit but their age. */
static void retry_waiting(struct decision_follower *follower, struct node *node)
{
	if (!node->has_newcomer && follower->waiting.count <= 2 * follower->left_waiting)
		return;

	cleanup_strv struct strv waited = follower->waiting;

	follower->waiting = (struct strv){ 0 };
	strv_foreach(line, &waited)
		take_line(follower, node, line, false);
	follower->left_waiting = follower->waiting.count;
}

/* Every container has an entry. So this one check covers all that can keep one from coming. */
static void count_undecided(const struct decision_follower *follower, struct node *node)
{
	for (size_t i = 0; i < node->count; i++) {
		struct watched_container *container = node_container(node, i);
		const struct pod_ref *ref = &container->ref;

		if (container->decision_due == 0 ||
		    node->setup.probes->now() < container->decision_due)
			continue;
		container->decision_due = 0;
		node->counters.undecided++;
		fprintf(stderr,
		        "shmrun-report: %s/%s/%s started, but %s has no entry for it: the plugin or "
		        "the hook did not run, or its log is unwritable, off or elsewhere\n",
		        ref->namespace, ref->pod, ref->container, follower->log.path);
	}
}

void decisions_follow(struct decision_follower *follower, struct node *node)
{
	char *text = follower->text;

	retry_waiting(follower, node);
	for (size_t got; (got = tail_read(&follower->log, text + follower->length,
	                                  sizeof(follower->text) - follower->length));) {
		char *line = text, *end = text + follower->length + got;

		for (char *newline; (newline = memchr(line, '\n', (size_t)(end - line)));
		     line = newline + 1) {
			*newline = '\0';
			take_line(follower, node, line, true);
		}
		/* No entry fills the buffer, so such a line is damage, and is dropped. */
		follower->length = (size_t)(end - line) % sizeof(follower->text);
		memmove(text, line, follower->length);
	}
	count_undecided(follower, node);
}
