#include "report/event.h"

#include <string.h>
#include <sys/param.h>

#include "util/hash.h"
#include "util/size.h"
#include "util/stamp.h"
#include "util/text.h"

struct event event_new(const struct pod_ref *about, const char *reason, const char *key,
                       time_t when)
{
	cleanup_free char *identity = text_new("%s %s %s", about->uid, reason, key);
	struct event event = {
		.about = *about, .reason = reason, .first = when, .last = when, .count = 1
	};

	/* A name has at most 253 characters, and no part of it may end in a dash or be empty. */
	int length = (int)MIN(strlen(about->pod), 200);

	while (length && strchr(".-", about->pod[length - 1]))
		length--;
	TEXT_SET(event.name, "%.*s.%s", length, about->pod, hash_of(identity).text);
	return event;
}

struct event event_warning(const struct pod_ref *about, const char *reason, const char *subject,
                           time_t when)
{
	cleanup_free char *key = text_new("%s %s", about->container, subject);
	struct event event = event_new(about, reason, key, when);

	event.is_warning = true;
	return event;
}

/* What a repeat changes. */
static struct json *latest_part(const struct event *event, uint64_t count)
{
	struct json *root = json_add(NULL, NULL, JSON_OBJECT);
	struct json *metadata = json_add(root, "metadata", JSON_OBJECT);

	json_add_string(json_add(metadata, "annotations", JSON_OBJECT), EVENT_RUN_KEY,
	                count_show(event->about.run).text);
	json_add_string(root, "message", event->message);
	json_add_count(root, "count", count);
	json_add_string(root, "lastTimestamp", stamp_show(event->last).text);
	return root;
}

char *event_creation(const struct event *event, const char *node)
{
	cleanup_json struct json *root = latest_part(event, event->count);
	cleanup_free char *field = text_new("spec.containers{%s}", event->about.container);
	struct json *pod = json_add(root, "involvedObject", JSON_OBJECT);
	struct json *source = json_add(root, "source", JSON_OBJECT);

	json_add_string(root, "apiVersion", "v1");
	json_add_string(root, "kind", "Event");
	json_add_string(json_get(root, "metadata"), "name", event->name);
	json_add_string(pod, "apiVersion", "v1");
	json_add_string(pod, "kind", "Pod");
	json_add_string(pod, "namespace", event->about.namespace);
	json_add_string(pod, "name", event->about.pod);
	json_add_string(pod, "uid", event->about.uid);
	json_add_string(pod, "fieldPath", field);
	json_add_string(source, "component", "shmrun");
	json_add_string(source, "host", node);
	json_add_string(root, "reportingComponent", "shmrun");
	json_add_string(root, "reportingInstance", node);
	json_add_string(root, "type", event->is_warning ? "Warning" : "Normal");
	json_add_string(root, "reason", event->reason);
	json_add_string(root, "firstTimestamp", stamp_show(event->first).text);
	return json_format(root, JSON_ONE_LINE);
}

char *event_patch(const struct event *event, const struct json *stored)
{
	const struct json *annotations = json_path(stored, "metadata.annotations");
	uint64_t counted_run = 0, count = 1;

	count_parse(json_string(json_get(annotations, EVENT_RUN_KEY)), &counted_run);
	json_count(json_get(stored, "count"), &count);
	if (!event->is_warning || counted_run >= event->about.run)
		return NULL;

	cleanup_json struct json *patch =
		latest_part(event, count + MIN(event->count, event->about.run - counted_run));

	return json_format(patch, JSON_ONE_LINE);
}
