#include "sys/cgroup.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "sys/file.h"
#include "util/size.h"
#include "util/text.h"

enum {
	ANCESTORS_MOST = 4,
	DEPTH_MOST = 8 /* a container that may make cgroups chooses how deep they go */
};

/* Version 1 shows no limit as a number just under 2^63. */
#define LIMIT_MOST (UINT64_C(1) << 62)

static const struct layout {
	const char *usage, *limit, *events;              /* files */
	const char *active_file, *inactive_file, *shmem; /* keys of memory.stat */
} layouts[] = {
	{ "memory.usage_in_bytes", "memory.limit_in_bytes", "memory.oom_control",
	  "total_active_file", "total_inactive_file", "total_shmem" },
	{ "memory.current", "memory.max", "memory.events", "active_file", "inactive_file",
	  "shmem" },
};

/*
 * A cgroup outside this process's cgroup namespace is named from a common ancestor, whose own name
 * is hidden. Where the host's hierarchy is mounted, a container's id makes it unique all the same.
 */
static char *find_outside(const char *mount, bool is_v1, const char *path, const char *id)
{
	char above[PATH_MAX];

	TEXT_SET(above, "%s%s", mount, is_v1 ? "/memory" : "");

	size_t root_length = strlen(above);

	while (text_after(path, "/../"))
		path += strlen("/..");

	cleanup_free char *tail = text_escape_glob(path);

	for (int depth = 0; *id && strstr(path, id) && depth <= ANCESTORS_MOST; depth++) {
		cleanup_strv struct strv found = file_glob("%s%s/", above, tail);

		if (found.count)
			return xstrdup(found.items[0] + root_length);
		TEXT_APPEND(above, "/*");
	}
	return NULL;
}

struct cgroup cgroup_locate(const char *mount, const char *table, const char *id)
{
	struct cgroup cgroup = { 0 };
	cleanup_strv struct strv lines = { 0 };
	const char *v1 = NULL, *v2 = NULL;

	strv_split(&lines, table, "\n");
	strv_foreach(line, &lines) {
		v1 = v1 ? v1 : text_after(strchr(line, ':'), ":memory:");
		v2 = v2 ? v2 : text_after(line, "0::");
	}

	const char *path = v1 ? v1 : v2;

	cleanup_free char *outside =
		path && text_after(path, "/..") ? find_outside(mount, v1, path, id) : NULL;

	if (path && text_after(path, "/.."))
		path = outside;
	if (!path)
		return cgroup;

	/* The container's first process may have moved to a cgroup below the container's. */
	const char *name = *id ? strstr(path, id) : NULL;
	size_t length = name ? (size_t)(strchrnul(name, '/') - path) : strlen(path);

	cgroup.is_v2 = !v1;
	cgroup.is_own = name;
	TEXT_SET(cgroup.path, "%s%s", mount, v1 ? "/memory" : "");
	cgroup.root_length = strlen(cgroup.path);
	TEXT_APPEND(cgroup.path, "%.*s", (int)length, path);
	return cgroup;
}

/* systemd keeps a-b.slice inside a.slice. */
static void append_slice(struct cgroup *cgroup, const char *slice, size_t length)
{
	for (size_t end = 1; end <= length; end++)
		if (end == length || slice[end] == '-')
			TEXT_APPEND(cgroup->path, "/%.*s.slice", (int)end, slice);
}

struct cgroup cgroup_named(const char *mount, uid_t user, const char *name)
{
	struct cgroup cgroup = { 0 };
	const char *suffix = strchr(name, '/') ? NULL : strstr(name, ".slice");

	if ((!*name && !user) || strstr(name, ".."))
		return cgroup;
	TEXT_SET(cgroup.path, "%s/memory", mount);
	cgroup.is_v2 = access(cgroup.path, F_OK) < 0;
	if (cgroup.is_v2)
		TEXT_SET(cgroup.path, "%s", mount);
	cgroup.root_length = strlen(cgroup.path);
	if (user)
		TEXT_APPEND(cgroup.path, "/user.slice/user-%u.slice/user@%u.service", user, user);
	if (suffix)
		append_slice(&cgroup, name, (size_t)(suffix - name));
	else
		TEXT_APPEND(cgroup.path, "/%s", name + (*name == '/'));
	cgroup.is_inactive = suffix && access(cgroup.path, F_OK) < 0;
	return cgroup;
}

static char *read_in(const char *directory, const char *name)
{
	cleanup_free char *path = text_new("%s/%s", directory, name);

	return file_read(path, 16 * MIB, NULL, DROP_ERROR);
}

/* Finds "key N" at the start of a line. text may be NULL. */
static bool find_count(const char *text, const char *key, uint64_t *count)
{
	for (const char *line = text; line; line = strchr(line, '\n')) {
		const char *rest = text_after(line += *line == '\n', key);

		if (rest && *rest == ' ') {
			*count = strtoull(rest, NULL, 10);
			return true;
		}
	}
	return false;
}

static bool read_count(const char *directory, const char *name, uint64_t *count)
{
	cleanup_free char *text = read_in(directory, name);

	return text && count_parse(text_trim(text), count) && *count < LIMIT_MOST;
}

/* Cuts directory down to its parent. Returns false at the root. */
static bool go_up(char *directory, size_t root_length)
{
	char *slash = strrchr(directory + root_length, '/');

	if (slash)
		*slash = '\0';
	return slash;
}

static bool is_pods(const char *path)
{
	return strstr(path, "kubepods") && text_matches(text_basename(path), "pod* *-pod*.slice");
}

struct cgroup_holder cgroup_holder(const char *path)
{
	struct cgroup_holder holder;

	TEXT_SET(holder.name, "%s", is_pods(path) ? "" : text_basename(path));
	return holder;
}

/* holder may be NULL. */
static uint64_t lowest_of(const struct cgroup *cgroup, const char *file,
                          struct cgroup_holder *holder)
{
	cleanup_free char *directory = xstrdup(cgroup->path);
	uint64_t lowest = UNLIMITED, limit;

	for (bool more = *directory; more; more = go_up(directory, cgroup->root_length)) {
		if (!read_count(directory, file, &limit) || limit >= lowest)
			continue;
		lowest = limit;
		if (holder && !text_equal(directory, cgroup->path))
			*holder = cgroup_holder(directory + cgroup->root_length);
	}
	return lowest;
}

uint64_t cgroup_lowest_limit(const struct cgroup *cgroup)
{
	return lowest_of(cgroup, layouts[cgroup->is_v2].limit, NULL);
}

/* An engine puts an id in the name of a cgroup for one pod or task. People name the shared ones. */
static bool has_long_id(const char *name)
{
	for (; *name; name++)
		if (strspn(name, "0123456789abcdef-_") >= 32)
			return true;
	return false;
}

bool cgroup_holds_one_job(const char *path)
{
	const char *name = text_basename(path);

	return is_pods(path) || has_long_id(name) ||
	       (text_ends_with(name, ".service") && !text_after(name, "user@"));
}

/* Returns false if there is no such cgroup, or it has no memory controller. */
static bool read_room(const char *directory, bool is_v2, uint64_t *room)
{
	cleanup_free char *text = read_in(directory, layouts[is_v2].limit);
	uint64_t high;

	if (!text || !count_parse(text_trim(text), room) || *room >= LIMIT_MOST)
		*room = UNLIMITED;
	if (is_v2 && read_count(directory, "memory.high", &high))
		*room = MIN(*room, high);
	return text || *room != UNLIMITED;
}

struct cgroup_room cgroup_room(const struct cgroup *cgroup)
{
	cleanup_free char *directory = xstrdup(cgroup->path);
	struct cgroup_room room = { UNLIMITED, UNLIMITED, 0, { "" } };
	bool is_shared = false;
	uint64_t limit;

	for (bool more = *directory; more; more = go_up(directory, cgroup->root_length)) {
		const char *name = directory + cgroup->root_length;

		if (!read_room(directory, cgroup->is_v2, &limit))
			continue;
		if (!cgroup->is_own || !text_equal(directory, cgroup->path))
			is_shared = is_shared || !cgroup_holds_one_job(name);
		if (!is_shared) {
			room.own = MIN(room.own, limit);
		} else if (limit < room.shared) {
			cleanup_free char *statistics = read_in(directory, "memory.stat");

			room.shared = limit;
			room.holder = cgroup_holder(name);
			find_count(statistics, layouts[cgroup->is_v2].shmem, &room.shmem);
		}
	}
	return room;
}

struct cgroup cgroup_of_pod(const struct cgroup *cgroup)
{
	struct cgroup pod = *cgroup;

	while (*pod.path && !is_pods(pod.path))
		if (!go_up(pod.path, pod.root_length))
			*pod.path = '\0';
	pod.is_own = false;
	return pod;
}

uint64_t cgroup_pod_oom_kills(const struct cgroup *pod)
{
	cleanup_free char *events =
		*pod->path && pod->is_v2 ? read_in(pod->path, "memory.events") : NULL;
	uint64_t count = 0;

	if (*pod->path && !pod->is_v2)
		cgroup_host_oom_kills(&count);
	find_count(events, "oom_kill", &count);
	return count;
}

/* For cgroup v1. An allocation can fail a little short of the limit. */
static bool has_peaked_at(const char *directory, uint64_t limit)
{
	uint64_t peak;

	return read_count(directory, "memory.max_usage_in_bytes", &peak) &&
	       peak >= limit - limit / 20;
}

bool cgroup_pod_reached(const struct cgroup *pod, uint64_t limit)
{
	return pod->is_v2 || (*pod->path && limit && has_peaked_at(pod->path, limit));
}

/* Returns an entry of one of the kernel's tables of pages, or 0. */
static uint64_t read_page_table(const char *path, uint64_t index)
{
	cleanup_close int fd = open(path, O_RDONLY | O_CLOEXEC);
	uint64_t entry;

	return pread(fd, &entry, sizeof(entry), (off_t)(index * sizeof(entry))) == sizeof(entry)
	               ? entry
	               : 0;
}

bool cgroup_pod_inherited(const struct cgroup *pod, int fd)
{
	const uint64_t frame_mask = (UINT64_C(1) << 55) - 1;
	const size_t page_size = (size_t)getpagesize();
	off_t data = lseek(fd, 0, SEEK_DATA);
	void *page = mmap(NULL, page_size, PROT_READ, MAP_SHARED | MAP_POPULATE, fd, MAX(data, 0));
	struct stat status;

	if (page == MAP_FAILED)
		return false;

	uint64_t frame =
		read_page_table("/proc/self/pagemap", (uintptr_t)page / page_size) & frame_mask;
	uint64_t holder = frame ? read_page_table("/proc/kpagecgroup", frame) : 0;

	munmap(page, page_size);
	return stat(pod->path, &status) == 0 && holder == status.st_ino;
}

static uint64_t pids_refusals(const char *directory)
{
	cleanup_free char *events = read_in(directory, "pids.events");
	uint64_t count = 0;

	find_count(events, "max", &count);
	return count;
}

bool cgroup_read_pids(const struct cgroup *cgroup, struct cgroup_pids *pids)
{
	if (!*cgroup->path)
		return false;

	/* Under version 1, an engine gives a container the same path in each hierarchy. */
	int mount_length = (int)(cgroup->root_length - (cgroup->is_v2 ? 0 : strlen("/memory")));
	const char *hierarchy = cgroup->is_v2 ? "" : "/pids",
		   *own = cgroup->path + cgroup->root_length;
	size_t root_length = (size_t)mount_length + strlen(hierarchy);
	cleanup_free char *directory =
		text_new("%.*s%s%s", mount_length, cgroup->path, hierarchy, own);
	uint64_t used, limit, least_left = UNLIMITED;

	*pids = (struct cgroup_pids){ .limit = UNLIMITED };
	if (!read_count(directory, "pids.current", &pids->used))
		return false;
	do {
		bool is_own = text_equal(directory + root_length, own);

		/* A recent kernel counts a refusal where the limit is. Other parents are shared. */
		if (is_own || is_pods(directory))
			pids->refusals += pids_refusals(directory);
		if (!read_count(directory, "pids.max", &limit) ||
		    !read_count(directory, "pids.current", &used) ||
		    limit - MIN(limit, used) >= least_left)
			continue;
		least_left = limit - MIN(limit, used);
		pids->used = used;
		pids->limit = limit;
		if (!is_own)
			pids->holder = cgroup_holder(directory + root_length);
	} while (go_up(directory, root_length));
	return true;
}

bool cgroup_read_memory(const struct cgroup *cgroup, struct cgroup_memory *memory)
{
	const struct layout *layout = &layouts[cgroup->is_v2];
	cleanup_free char *usage = *cgroup->path ? read_in(cgroup->path, layout->usage) : NULL;
	uint64_t total, active = 0, inactive = 0;

	if (!usage || !count_parse(text_trim(usage), &total))
		return false;

	cleanup_free char *statistics = read_in(cgroup->path, "memory.stat");
	cleanup_free char *events = read_in(cgroup->path, layout->events);

	*memory = (struct cgroup_memory){ 0 };
	memory->limit = lowest_of(cgroup, layout->limit, &memory->holder);
	find_count(statistics, layout->active_file, &active);
	find_count(statistics, layout->inactive_file, &inactive);
	find_count(statistics, layout->shmem, &memory->shmem);
	memory->used = total - MIN(total, active + inactive);
	/* The last file to be read shows that the cgroup lasted through the others. */
	return find_count(events, "oom_kill", &memory->oom_kills) || events;
}

static bool has_run_out(const char *directory, bool is_v2)
{
	cleanup_free char *events = is_v2 ? read_in(directory, "memory.events") : NULL;
	uint64_t limit, count = 0;

	if (!read_count(directory, layouts[is_v2].limit, &limit))
		return false;
	return is_v2 ? find_count(events, "oom", &count) && count : has_peaked_at(directory, limit);
}

bool cgroup_read_ran_out(const struct cgroup *cgroup, bool *ran_out)
{
	cleanup_free char *directory = xstrdup(cgroup->path);

	do
		*ran_out = has_run_out(directory, cgroup->is_v2);
	while (!*ran_out && go_up(directory, cgroup->root_length) &&
	       cgroup_holds_one_job(directory));
	return *ran_out || access(cgroup->path, F_OK) == 0;
}

static void find_largest(const struct cgroup *cgroup, int depth, struct cgroup_user *largest)
{
	cleanup_free char *directory = text_escape_glob(cgroup->path);
	cleanup_strv struct strv children = file_glob("%s/*/", directory);
	struct cgroup child = *cgroup;
	struct cgroup_memory memory;

	strv_foreach(path, &children) {
		TEXT_SET(child.path, "%.*s", (int)strlen(path) - 1, path);
		if (!cgroup_read_memory(&child, &memory) || memory.used <= largest->used)
			continue;
		if (cgroup_holds_one_job(child.path) || text_ends_with(child.path, ".scope")) {
			*largest =
				(struct cgroup_user){ .used = memory.used, .shmem = memory.shmem };
			TEXT_SET(largest->name, "%s", text_basename(child.path));
		} else if (depth < ANCESTORS_MOST) {
			find_largest(&child, depth + 1, largest);
		}
	}
}

struct cgroup_user cgroup_largest_user(const struct cgroup *cgroup)
{
	const struct cgroup_holder holder = cgroup_room(cgroup).holder;
	struct cgroup_user largest = { 0 };
	struct cgroup shared = *cgroup;

	while (!text_equal(text_basename(shared.path), holder.name) &&
	       go_up(shared.path, shared.root_length))
		continue;
	if (*shared.path)
		find_largest(&shared, 0, &largest);
	return largest;
}

void cgroup_processes(const struct cgroup *cgroup, struct strv *pids)
{
	cleanup_free char *directory = text_escape_glob(cgroup->path);
	char levels[2 * DEPTH_MOST + 1] = "";

	for (int depth = 0; depth < DEPTH_MOST; depth++) {
		cleanup_strv struct strv groups = file_glob("%s%s/", directory, levels);

		if (!groups.count)
			return;
		strv_foreach(group, &groups) {
			cleanup_free char *text = read_in(group, "cgroup.procs");

			strv_split(pids, text, "\n");
		}
		TEXT_APPEND(levels, "/*");
	}
}

bool cgroup_host_oom_kills(uint64_t *count)
{
	cleanup_free char *text = read_in("/proc", "vmstat");

	return find_count(text, "oom_kill", count);
}
