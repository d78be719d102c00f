#include "engine/daemon.h"

#include <signal.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "sys/executable.h"
#include "sys/file.h"
#include "sys/process.h"
#include "util/size.h"
#include "util/text.h"

#define USUAL_SOCKETS DOCKER_SOCKET " /run/docker.sock"
#define DOCKER_PID_FILE "/run/docker.pid"

/* No engine's daemon takes operands, so a word that is no flag is the value of the one before. */
static void read_flags(pid_t pid, struct strv *flags)
{
	cleanup_strv struct strv words = { 0 };

	if (pid > 0)
		process_arguments(pid, &words);
	strv_foreach(word, &words) {
		const char *next = word_at[1];
		const char *flag = word + strspn(word, "-");

		if (flag != word)
			strv_take(flags, strchr(flag, '=')
			                         ? text_new("%s", flag)
			                         : text_new("%s=%s", flag,
			                                    next && *next != '-' ? next : "true"));
	}
}

char *daemon_flag(pid_t pid, const char *names)
{
	cleanup_strv struct strv flags = { 0 };

	read_flags(pid, &flags);
	strv_foreach(flag, &flags) {
		char *value = flag;

		if (text_in_list(strsep(&value, "="), names))
			return xstrdup(value);
	}
	return NULL;
}

void daemon_docker_settings(pid_t pid, const struct json *config, struct strv *settings)
{
	cleanup_strv struct strv all = { 0 };

	read_flags(pid, &all);
	json_collect(config, &all);
	strv_foreach(setting, &all)
		if (!text_ends_with(setting, "="))
			strv_add(settings, setting);
}

/* Whether it runs, as root or not, in this PID namespace: engines also run inside containers. */
static bool runs_here(pid_t pid, bool as_root)
{
	cleanup_free char *status = process_read(pid, "status");
	cleanup_free char *only_pid = text_new("\nNSpid:\t%d\n", pid);

	return status && (strstr(status, "\nUid:\t0\t") != NULL) == as_root &&
	       !strstr(status, "\nState:\tZ") && strstr(status, only_pid);
}

/* dockerd starts a containerd of its own, which is not the host's. */
static bool is_hosts_own(pid_t pid, const void *unused)
{
	cleanup_free char *config = daemon_flag(pid, "config");

	(void)unused;
	return runs_here(pid, true) && !(config && strstr(config, "/docker/"));
}

pid_t daemon_find(const char *name)
{
	return process_find(name, is_hosts_own, NULL);
}

static bool is_rootless(pid_t pid, const void *unused)
{
	(void)unused;
	return runs_here(pid, false);
}

bool daemon_has_rootless_podman(void)
{
	return process_find("catatonit podman", is_rootless, NULL);
}

static bool is_service(pid_t pid, const void *unused)
{
	cleanup_strv struct strv words = { 0 };

	(void)unused;
	process_arguments(pid, &words);
	return kill(pid, 0) == 0 && strv_has(&words, "system") && strv_has(&words, "service");
}

pid_t daemon_find_podman_service(void)
{
	return process_find("podman", is_service, NULL);
}

/*
 * Does not connect, which would start it. If the socket is a link or a mount, it leads to some
 * other daemon.
 */
bool daemon_docker_is_stopped(const char *socket)
{
	struct stat own, directory;

	if (!text_in_list(socket, USUAL_SOCKETS) || lstat(socket, &own) < 0 ||
	    !S_ISSOCK(own.st_mode) || stat("/run", &directory) < 0 ||
	    own.st_dev != directory.st_dev || access(DOCKER_PID_FILE, F_OK) == 0)
		return false;

	cleanup_free char *installed = executable_find("dockerd", SEARCH_PATH_AND_SYSTEM);

	return installed && !daemon_find("dockerd");
}

pid_t daemon_behind_docker_socket(const char *socket, bool may_start)
{
	pid_t recorded = (pid_t)(file_read_count(DOCKER_PID_FILE) & INT32_MAX);
	bool usual = text_in_list(socket, USUAL_SOCKETS);
	bool running = usual && process_is_named(recorded, "dockerd");
	pid_t peer = running || !usual || may_start ? process_listening_on(socket) : -1;

	if (peer > 0 && !process_is_named(peer, "systemd init"))
		return peer;
	return running ? recorded : MIN(peer, 0);
}

/* Only root may connect to containerd, but anyone may read its unit's list of processes. */
pid_t daemon_behind_containerd_socket(const char *socket)
{
	static const char *const units[] = {
		"/sys/fs/cgroup/system.slice/containerd.service/cgroup.procs",
		"/sys/fs/cgroup/systemd/system.slice/containerd.service/cgroup.procs",
	};
	pid_t pid = process_listening_on(socket);

	for (size_t i = 0; pid <= 0 && i < ARRAY_SIZE(units); i++) {
		cleanup_free char *list = file_read(units[i], MIB, NULL, DROP_ERROR);

		if (list && text_equal(socket, CONTAINERD_SOCKET))
			pid = (pid_t)strtol(list, NULL, 10);
	}
	return pid;
}
