#include "sys/container_id.h"

#include <string.h>

#include "sys/mounts.h"
#include "sys/process.h"
#include "util/text.h"

#define HEX_DIGITS "0123456789abcdef"
#define PODMAN_MARKER "/run/.containerenv"

bool container_id_is_valid(const char *text)
{
	return text && strspn(text, HEX_DIGITS) == ID_LENGTH && !text[ID_LENGTH];
}

/*
 * Returns the last id in a cgroup's path, which is the innermost container's. conmon's cgroup has a
 * container's id in its name too, but conmon is not in that container.
 */
static struct container_id last_id(const char *text)
{
	static const char monitor[] = "conmon-";
	const size_t monitor_length = strlen(monitor);
	struct container_id id = { "" };

	for (const char *at = text; at && *(at += strcspn(at, HEX_DIGITS));) {
		size_t length = strspn(at, HEX_DIGITS);

		if (length == ID_LENGTH && ((size_t)(at - text) < monitor_length ||
		                            !text_after(at - monitor_length, monitor)))
			memcpy(id.text, at, ID_LENGTH);
		at += length;
	}
	return id;
}

struct container_id container_id_of(pid_t pid)
{
	cleanup_free char *cgroups = process_read(pid, "cgroup");
	char *memory = cgroups ? strstr(cgroups, ":memory:") : NULL;

	return last_id(memory ? strsep(&memory, "\n") : cgroups);
}

/* Rootless podman may have no cgroup, but it binds a file from the container's directory. */
static struct container_id id_in_podmans_bind(pid_t pid)
{
	cleanup_free char *marker = text_new("/proc/%d/root" PODMAN_MARKER, pid);
	struct mount_entry bind;
	bool is_bound = access(marker, F_OK) == 0 &&
	                mounts_find_on(pid, PODMAN_MARKER, &bind, DROP_ERROR) > 0;

	return last_id(is_bound ? bind.root : NULL);
}

bool container_id_has_process(pid_t pid, const char *id)
{
	return pid > 0 && container_id_is_valid(id) &&
	       (text_equal(container_id_of(pid).text, id) ||
	        text_equal(id_in_podmans_bind(pid).text, id));
}

struct scan_state {
	const struct container_scan *scan;
	struct container_id own; /* when shmrun itself runs in a container */
	struct mount_entry own_root;
	struct strv found;
};

/* Until a starting container has left this root, its /dev/shm is the host's. */
static bool has_other_root(pid_t pid, struct mount_entry *own)
{
	struct mount_entry root;

	/* Only now, and only once, since a host's table can be long. */
	if (!*own->target)
		mounts_find_on(0, "/", own, DROP_ERROR);
	return mounts_find_on(pid, "/", &root, DROP_ERROR) > 0 &&
	       (root.device != own->device || !text_equal(root.root, own->root));
}

static bool scan_process(pid_t pid, void *context)
{
	struct scan_state *state = context;
	const struct container_scan *scan = state->scan;
	struct container_id id = container_id_of(pid);

	if (!*id.text || text_equal(id.text, state->own.text))
		id = id_in_podmans_bind(pid);
	if (*id.text && !strv_has(&state->found, id.text) &&
	    (!scan->wants || scan->wants(&id, scan->context)) &&
	    has_other_root(pid, &state->own_root)) {
		strv_add(&state->found, id.text);
		scan->take(&id, pid, scan->context);
	}
	return true;
}

void container_scan(const struct container_scan *scan)
{
	struct scan_state state = { scan, .own = container_id_of(0) };

	process_visit_all(scan_process, &state);
	strv_free(&state.found);
}
