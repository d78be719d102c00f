#include "report/node.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "monitor/container_facts.h"
#include "sys/mounts.h"
#include "sys/process.h"
#include "util/text.h"

#define BUDGET 0.005 /* of a core */

enum {
	TAIL_BYTES = 256 << 10, /* of what a container has printed since it was last read */
	DECISION_SECONDS = 10,  /* by which an entry may come after its container has started */
	ID_TELLING_LENGTH = 12
};

struct node node_new(const char *links, void (*post)(const struct event *event))
{
	const struct monitor_setup setup = {
		.probes = &monitor_real_probes,
		.tell = finding_post,
		.interval = { [METER_SHM] = 0.9,
		              [METER_NOFILE] = 5,
		              [METER_MAPS] = 5,
		              [METER_MEMORY] = 3,
		              [POLL_LOG] = 0.9 },
		.share = BUDGET,
		/* Much that is healthy climbs a little, so only a good part of the limit counts. */
		.climb_percent = { [METER_SHM] = 10, [METER_NOFILE] = 10, [METER_MAPS] = 10 },
		.patience = 5,
	};

	/* Now, so that no container pays for it out of its share. */
	scan_prepare();
	return (struct node){ .links = links, .post = post, .setup = setup };
}

struct watched_container *node_container(const struct node *node, size_t index)
{
	return (struct watched_container *)node->monitors[index];
}

struct watched_container *node_find(const struct node *node, const char *id)
{
	for (size_t i = 0; *id && i < node->count; i++)
		if (text_equal(node_container(node, i)->id.text, id))
			return node_container(node, i);
	return NULL;
}

static bool may_be(const struct watched_container *container, const char *id)
{
	return !container_id_is_valid(container->id.text) && container_id_is_valid(id) &&
	       text_after(id, container->id.text);
}

struct watched_container *node_find_decided(const struct node *node, const struct json *entry)
{
	const char *id = json_text_at(entry, "container");
	struct watched_container *found = node_find(node, id);

	for (size_t i = 0; !found && i < node->count; i++) {
		struct watched_container *container = node_container(node, i);
		const struct pod_ref *ref = &container->ref;

		if (may_be(container, id) &&
		    text_equal(ref->namespace, json_text_at(entry, "namespace")) &&
		    text_equal(ref->pod, json_text_at(entry, "pod")) &&
		    text_equal(ref->container, json_text_at(entry, "name"))) {
			found = container;
			found->is_sought = !found->monitor.usage.pid;
			TEXT_SET(found->id.text, "%s", id);
		}
	}
	return found;
}

/* A link is named POD_NAMESPACE_CONTAINER-ID.log, but the kubelet cuts it to NAME_MAX bytes. */
static struct container_id id_in(const char *link, const struct pod_ref *ref)
{
	size_t start = strlen(ref->pod) + strlen(ref->namespace) + strlen(ref->container) + 3;
	struct container_id id = { "" };

	if (start < strlen(link) - strlen(".log"))
		TEXT_SET(id.text, "%.*s", (int)strcspn(link + start, "."), link + start);
	return id;
}

static void add(struct node *node, const char *link)
{
	cleanup_free char *path = text_new("%s/%s", node->links, link);
	cleanup_free char *log = realpath(path, NULL);
	struct pod_ref ref;
	struct stat status;

	if (!log || stat(log, &status) < 0 || !container_log_names_pod(log, &ref))
		return;

	struct watched_container *container = must(malloc(sizeof(*container)));
	struct monitor *monitor = &container->monitor;

	*container = (struct watched_container){ monitor_new(&node->setup, node), id_in(link, &ref),
		                                 ref, .is_listed = true, .is_sought = true };
	TEXT_SET(container->link, "%s", link);
	if (node->was_read)
		container->decision_due = node->setup.probes->now() + DECISION_SECONDS;
	monitor->log_file = tail_open(log, NULL);
	monitor->log_file.most = TAIL_BYTES;
	if (time(NULL) - status.st_mtime >= RECENT_SECONDS)
		monitor->log_file.offset = status.st_size;
	monitor->facts.start.launcher = LAUNCHER_POD;
	monitor->facts.end_unknown = true;
	container_facts_update(&monitor->facts, &(struct fact_sources){ .ran_here = true });
	node->monitors = must(reallocarray(node->monitors, node->count + 1, sizeof(void *)));
	node->monitors[node->count++] = monitor;
	node->has_newcomer = true;
}

static void note_link(struct node *node, const char *link)
{
	for (size_t i = 0; i < node->count; i++) {
		if (text_equal(node_container(node, i)->link, link)) {
			node_container(node, i)->is_listed = true;
			return;
		}
	}
	add(node, link);
}

static void read_links(struct node *node)
{
	DIR *directory = opendir(node->links);

	if (!directory)
		return;
	for (const struct dirent *entry; (entry = readdir(directory));)
		if (text_ends_with(entry->d_name, ".log"))
			note_link(node, entry->d_name);
	closedir(directory);
	node->was_read = true;
}

static struct watched_container *find_owner(const struct node *node, const struct container_id *id)
{
	for (size_t i = 0; i < node->count; i++) {
		struct watched_container *container = node_container(node, i);

		if (strlen(container->id.text) >= ID_TELLING_LENGTH &&
		    text_after(id->text, container->id.text)) {
			container->id = *id;
			return container;
		}
	}
	return NULL;
}

static void check_access(struct watched_container *container, pid_t pid)
{
	const struct pod_ref *ref = &container->ref;
	cleanup_close int root = process_open(pid, "root", O_PATH);

	container->is_hidden = root < 0 && (errno == EACCES || errno == EPERM);
	if (container->is_hidden)
		fprintf(stderr,
		        "shmrun-report: %s/%s/%s cannot be measured; the reporter needs "
		        "CAP_SYS_PTRACE, and no AppArmor or SELinux profile that forbids its use\n",
		        ref->namespace, ref->pod, ref->container);
}

static bool is_sought(const struct container_id *id, void *node)
{
	const struct watched_container *container = find_owner(node, id);

	return container && container->is_sought;
}

static void attach(const struct container_id *id, pid_t pid, void *node)
{
	struct watched_container *container = find_owner(node, id);
	struct mount_entry shm;

	if (mounts_find_on(pid, "/dev/shm", &shm, DROP_ERROR) < 0)
		return;
	container->is_sought = false;
	check_access(container, pid);
	monitor_attach(&container->monitor, usage_open(pid, container->id.text));

	enum shm_owner *owner = &container->monitor.facts.start.shm_owner;

	/* An engine mounts a pod's own under this name; the host's and an emptyDir have another. */
	if (*owner == OWNER_ENGINE && container->monitor.usage.has_shm &&
	    !text_equal(shm.source, "shm"))
		*owner = OWNER_USER;
}

void node_refresh(struct node *node)
{
	size_t kept = 0;
	bool is_any_sought = false;

	node->has_newcomer = false;
	read_links(node);
	for (size_t i = 0; i < node->count; i++) {
		struct watched_container *container = node_container(node, i);

		if (container->is_listed) {
			container->is_listed = false;
			is_any_sought |= container->is_sought;
			node->monitors[kept++] = &container->monitor;
		} else {
			monitor_free(&container->monitor);
			free(container);
		}
	}
	node->count = kept;
	if (is_any_sought)
		container_scan(&(struct container_scan){ attach, node, is_sought });
}

static void note_shm(struct watched_container *container)
{
	const struct usage *usage = &container->monitor.usage;
	const struct gauge *shm = &usage->of[METER_SHM];

	if (!shm->known || usage->shm_is_hosts)
		return;
	container->shm_peak = MAX(container->shm_peak, shm->used);
	container->shm_size = shm->limit;
}

void node_poll(struct node *node)
{
	for (size_t i = 0; i < node->count; i++) {
		struct monitor *monitor = node->monitors[i];
		bool was_running = monitor->facts.running;

		monitor_poll(monitor);
		note_shm(node_container(node, i));
		/* The process that was found may be an exec's, so its end is not yet the
		 * container's. */
		node_container(node, i)->is_sought = was_running && !monitor->facts.running;
	}
	node->setup.share = monitor_fair_share(node->monitors, node->count, BUDGET);
}
