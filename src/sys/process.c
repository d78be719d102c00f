#include "sys/process.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>

#include "sys/clock.h"
#include "sys/file.h"
#include "util/size.h"
#include "util/text.h"

enum {
	START_TIME_FIELD = 19 /* of /proc/PID/stat, counted from the one after the name */
};

static char *read_proc(pid_t pid, const char *name, size_t *length)
{
	cleanup_free char *path =
		pid ? text_new("/proc/%d/%s", pid, name) : text_new("/proc/self/%s", name);

	return file_read(path, MIB, length, DROP_ERROR);
}

char *process_read(pid_t pid, const char *name)
{
	return read_proc(pid, name, NULL);
}

int process_open(pid_t pid, const char *name, int flags)
{
	cleanup_free char *path = text_new("/proc/%d/%s", pid, name);

	return open(path, flags | O_CLOEXEC);
}

static uint64_t next_limit(char **rest)
{
	const char *word = strtok_r(NULL, " ", rest);
	uint64_t value = UNLIMITED;

	count_parse(word, &value);
	return value;
}

bool process_get_limit(pid_t pid, int resource, struct process_limit *limit)
{
	struct rlimit current;

	if (prlimit(pid, (unsigned)resource, NULL, &current) == 0) {
		*limit = (struct process_limit){ current.rlim_cur, current.rlim_max };
		return true;
	}

	/* prlimit refuses another user's process, but its limits file is open to all. */
	const char *label = resource == RLIMIT_NOFILE ? "Max open files" : "Max locked memory";
	cleanup_free char *text = process_read(pid, "limits");
	char *row = text ? strstr(text, label) : NULL;

	if (!row)
		return false;
	row += strlen(label);
	limit->soft = next_limit(&row);
	limit->hard = next_limit(&row);
	return true;
}

int process_raise_limit(pid_t pid, int resource, struct process_limit wanted, struct error *err)
{
	struct rlimit limit;

	if (prlimit(pid, (unsigned)resource, NULL, &limit) == 0) {
		limit.rlim_cur = MAX(limit.rlim_cur, wanted.soft);
		limit.rlim_max = MAX(limit.rlim_max, wanted.hard);
		if (prlimit(pid, (unsigned)resource, &limit, NULL) == 0)
			return 0;
	}
	return error_set(err, errno, "prlimit");
}

static bool in_host_user_namespace(pid_t pid)
{
	cleanup_free char *map = process_read(pid, "uid_map");

	/* A kernel without user namespaces has no such file. */
	return !map || strstr(map, " 0 4294967295");
}

bool process_has_capability(pid_t pid, int capability)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3, pid };
	struct __user_cap_data_struct held[2];

	return syscall(SYS_capget, &header, held) == 0 &&
	       (held[CAP_TO_INDEX(capability)].effective >> (capability % 32) & 1) &&
	       in_host_user_namespace(pid);
}

uint64_t process_grantable_limit(pid_t pid, int resource)
{
	struct process_limit limit;

	if (!process_get_limit(pid, resource, &limit))
		return 0;

	uint64_t most = process_has_capability(pid, CAP_SYS_RESOURCE) ? UNLIMITED : limit.hard;

	if (resource != RLIMIT_NOFILE)
		return most;

	uint64_t nr_open = file_read_count("/proc/sys/fs/nr_open");

	return nr_open ? MIN(most, nr_open) : limit.hard;
}

bool process_is_host_root(void)
{
	return geteuid() == 0 && in_host_user_namespace(0);
}

uid_t process_host_uid(void)
{
	cleanup_free char *map = geteuid() == 0 ? process_read(0, "uid_map") : NULL;
	char *outside = NULL;

	return map && strtoul(map, &outside, 10) == 0 ? (uid_t)strtoul(outside, NULL, 10)
	                                              : geteuid();
}

bool process_is_named(pid_t pid, const char *names)
{
	cleanup_free char *name = pid > 0 ? process_read(pid, "comm") : NULL;

	return name && text_in_list(text_trim(name), names);
}

int process_connect(const char *path, pid_t *listener, struct error *err)
{
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	struct ucred peer;
	socklen_t size = sizeof(peer);

	snprintf(address.sun_path, sizeof(address.sun_path), "%s", path);
	if (fd < 0 || connect(fd, (struct sockaddr *)&address, sizeof(address)) < 0 ||
	    getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) < 0) {
		error_set(err, strlen(path) < sizeof(address.sun_path) ? errno : ENAMETOOLONG, "%s",
		          path);
		close_descriptor(&fd);
		return -1;
	}
	*listener = peer.pid;
	return fd;
}

pid_t process_listening_on(const char *path)
{
	pid_t listener = -1;
	int fd = process_connect(path, &listener, DROP_ERROR);

	close_descriptor(&fd);
	return listener;
}

char *process_executable(pid_t pid)
{
	cleanup_free char *link = text_new("/proc/%d/exe", pid);

	return realpath(link, NULL);
}

void process_arguments(pid_t pid, struct strv *words)
{
	size_t length = 0;
	cleanup_free char *text = read_proc(pid, "cmdline", &length);

	for (size_t at = 0; text && at < length; at += strlen(text + at) + 1)
		strv_add(words, text + at);
}

void process_visit_all(process_visitor *visit, void *context)
{
	DIR *proc = opendir("/proc");
	uint64_t pid;

	if (!proc)
		return;
	for (const struct dirent *entry; (entry = readdir(proc));)
		if (count_parse(entry->d_name, &pid) && !visit((pid_t)pid, context))
			break;
	closedir(proc);
}

uint64_t process_birth(pid_t pid)
{
	cleanup_free char *stat = process_read(pid, "stat");
	const char *name_end = stat ? strrchr(stat, ')') : NULL;
	cleanup_strv struct strv fields = { 0 };
	uint64_t ticks;

	strv_split(&fields, name_end ? name_end + 1 : "", " ");
	return fields.count > START_TIME_FIELD &&
	                       count_parse(fields.items[START_TIME_FIELD], &ticks)
	               ? ticks
	               : 0;
}

double process_start_time(pid_t pid)
{
	uint64_t ticks = process_birth(pid);

	if (!ticks)
		return 0;

	/* In this order, a pause between the two readings makes the result later, never earlier. */
	double age = clock_read(CLOCK_BOOTTIME) - (double)ticks / (double)sysconf(_SC_CLK_TCK);

	return clock_read(CLOCK_REALTIME) - age;
}
