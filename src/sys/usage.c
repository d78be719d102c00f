#include "sys/usage.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>

#include "sys/file.h"
#include "sys/host.h"
#include "sys/inside.h"
#include "sys/mounts.h"
#include "sys/process.h"
#include "util/text.h"

/* A link in the image would be followed from the host's root, so none is followed. */
static int open_shm(pid_t pid)
{
	const int flags = O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
	cleanup_close int dev = process_open(pid, "root/dev", flags);

	return dev < 0 ? -1 : openat(dev, "shm", flags);
}

/* A container sees its own cgroup as the root, whatever /proc calls it, and its own /dev/shm. */
static void open_from_inside(struct usage *usage)
{
	struct cgroup *cgroup = &usage->cgroup;

	if (usage->pid == 1 || access(cgroup->path, F_OK) < 0)
		cgroup->path[cgroup->root_length] = '\0';
	cgroup->is_own = usage->pid == 1;
	usage->shm_fd = open("/dev/shm", O_PATH | O_CLOEXEC);
	usage->has_shm = usage->shm_fd >= 0;
}

struct usage usage_open(pid_t pid, const char *id)
{
	cleanup_free char *table = process_read(pid, "cgroup");
	struct usage usage = { .pid = pid,
		               .pid_fd = (int)syscall(SYS_pidfd_open, pid, 0),
		               .shm_fd = -1,
		               .is_inside = inside_container_of(pid) };
	struct mount_entry shm;

	usage.cgroup = cgroup_locate(CGROUP_MOUNT, table, id);
	if (usage.is_inside) {
		open_from_inside(&usage);
		return usage;
	}
	if (usage.cgroup.is_own)
		usage.room = cgroup_room(&usage.cgroup);
	usage.has_shm = mounts_find_on(pid, "/dev/shm", &shm, DROP_ERROR) > 0;
	if (usage.has_shm) {
		usage.of[METER_SHM].limit = shm.size;
		usage.shm_device = shm.device;
		usage.shm_has_huge_pages = shm.has_huge_pages;
		usage.shm_is_hosts = host_shm_is(shm.device);
		usage.shm_fd =
			usage.shm_is_hosts ? open("/dev/shm", O_PATH | O_CLOEXEC) : open_shm(pid);
	}
	return usage;
}

void usage_close(struct usage *usage)
{
	close_descriptor(&usage->shm_fd);
	close_descriptor(&usage->pid_fd);
}

bool usage_has_ended(const struct usage *usage)
{
	if (usage->pid_fd < 0)
		return kill(usage->pid, 0) < 0 && errno == ESRCH;
	return poll(&(struct pollfd){ usage->pid_fd, POLLIN, 0 }, 1, 0) > 0;
}

static void read_shm(struct usage *usage, struct gauge *gauge)
{
	struct statvfs status;

	/* A tmpfs with no size counts no blocks. */
	gauge->known =
		usage->shm_fd >= 0 && fstatvfs(usage->shm_fd, &status) == 0 && status.f_blocks;
	if (gauge->known) {
		gauge->limit = (uint64_t)status.f_blocks * status.f_frsize;
		gauge->used = gauge->limit - (uint64_t)status.f_bfree * status.f_frsize;
	}
}

static void read_memory(struct usage *usage, struct gauge *gauge)
{
	struct cgroup_memory memory;

	/* A cgroup that other processes share is reported only if it has a limit. */
	gauge->known = cgroup_read_memory(&usage->cgroup, &memory) &&
	               (usage->cgroup.is_own || usage->is_inside || memory.limit != UNLIMITED);
	if (gauge->known) {
		gauge->used = memory.used;
		gauge->limit = memory.limit;
		usage->shmem = memory.shmem;
		usage->oom_kills = memory.oom_kills;
		usage->memory_holder = memory.holder;
	}
}

/*
 * Under cgroup v1, only a container's own cgroup is sure to have the same path in the pids
 * hierarchy.
 */
static void read_pids(struct usage *usage, struct gauge *gauge)
{
	const struct cgroup *cgroup = &usage->cgroup;
	struct cgroup_pids pids;

	gauge->known = (cgroup->is_own || cgroup->is_v2) && cgroup_read_pids(cgroup, &pids) &&
	               (cgroup->is_own || pids.limit != UNLIMITED);
	if (gauge->known) {
		gauge->used = pids.used;
		gauge->limit = pids.limit;
		usage->pids_refusals = pids.refusals;
		usage->pids_holder = pids.holder;
	}
}

static void add_children(struct strv *pids, const char *parent)
{
	cleanup_strv struct strv lists = file_glob("/proc/%s/task/*/children", parent);

	strv_foreach(list, &lists) {
		cleanup_free char *text = file_read(list, MIB, NULL, DROP_ERROR);

		strv_split(pids, text, " \n");
	}
}

struct strv usage_processes(const struct usage *usage)
{
	struct strv pids = { 0 };

	if (usage->cgroup.is_own)
		cgroup_processes(&usage->cgroup, &pids);
	if (pids.count)
		return pids;
	strv_take(&pids, text_new("%d", usage->pid));
	for (size_t i = 0; i < pids.count; i++)
		add_children(&pids, pids.items[i]);
	return pids;
}

static struct gauge count_descriptors(pid_t pid)
{
	cleanup_free char *path = text_new("/proc/%d/fd", pid);
	struct gauge gauge = { .pid = pid };
	struct process_limit limit;
	struct stat status;

	if (stat(path, &status) < 0 || !process_get_limit(pid, RLIMIT_NOFILE, &limit))
		return gauge;
	gauge.limit = limit.soft;
	gauge.hard = limit.hard;
	/* Since Linux 6.2 the directory's size is the count, and any user may see it. */
	gauge.used = (uint64_t)status.st_size;

	DIR *directory = gauge.used ? NULL : opendir(path);

	gauge.known = gauge.used || directory;
	if (!directory)
		return gauge;
	for (const struct dirent *entry; (entry = readdir(directory));)
		gauge.used += entry->d_name[0] != '.';
	closedir(directory);
	return gauge;
}

static struct gauge count_mappings(pid_t pid)
{
	cleanup_close int fd = process_open(pid, "maps", O_RDONLY);
	struct gauge gauge = { .pid = pid, .known = fd >= 0, .limit = UNLIMITED };
	char text[16 << 10];

	for (ssize_t got; fd >= 0 && (got = read(fd, text, sizeof(text))) > 0;)
		for (const char *at = text; (at = memchr(at, '\n', (size_t)(text + got - at)));
		     at++)
			gauge.used++;
	return gauge;
}

static double fullness(const struct gauge *gauge)
{
	return gauge->known && gauge->limit ? (double)gauge->used / (double)gauge->limit : -1;
}

static void read_worst_process(const struct usage *usage, struct gauge *worst,
                               struct gauge (*count)(pid_t pid))
{
	cleanup_strv struct strv pids = usage_processes(usage);
	uint64_t pid;

	worst->known = false;
	strv_foreach(text, &pids) {
		/* A process in another PID namespace is listed as 0. */
		if (!count_parse(text, &pid) || !pid)
			continue;

		struct gauge gauge = count((pid_t)pid);

		if (fullness(&gauge) > fullness(worst) || (!worst->limit && gauge.limit))
			*worst = gauge;
	}
}

void usage_read(struct usage *usage, enum meter meter)
{
	struct gauge *gauge = &usage->of[meter];

	if (meter == METER_SHM) {
		read_shm(usage, gauge);
	} else if (meter == METER_MEMORY) {
		read_memory(usage, gauge);
	} else if (meter == METER_PIDS) {
		read_pids(usage, gauge);
	} else if (meter == METER_NOFILE) {
		read_worst_process(usage, gauge, count_descriptors);
	} else {
		gauge->limit = 0;
		read_worst_process(usage, gauge, count_mappings);
		gauge->limit = host_map_count();
	}
}

void usage_read_all(struct usage *usage)
{
	for (enum meter meter = 0; meter < METER_COUNT; meter++)
		usage_read(usage, meter);
}

bool gauge_is_near(const struct gauge *gauge)
{
	return fullness(gauge) * 100 >= NEAR_PERCENT;
}

struct size_text meter_show(enum meter meter, uint64_t amount)
{
	return meter == METER_SHM || meter == METER_MEMORY ? size_show(amount) : count_show(amount);
}

const char *meter_name(enum meter meter)
{
	static const char *const names[METER_COUNT] = { "/dev/shm", "descriptors", "mappings",
		                                        "memory", "pids" };

	return names[meter];
}
