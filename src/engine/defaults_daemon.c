/* The defaults of the engines that have a daemon: Docker and nerdctl. */
#include <errno.h>
#include <linux/capability.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>

#include "engine/config_files.h"
#include "engine/daemon.h"
#include "engine/defaults.h"
#include "engine/docker_client.h"
#include "engine/huge_way.h"
#include "engine/ulimit.h"
#include "sys/file.h"
#include "sys/process.h"
#include "util/text.h"

/* Returns the path of the socket that the client would use, or NULL. The caller frees it. */
static char *local_socket(const struct strv *globals)
{
	cleanup_docker_client struct docker_client client = { 0 };

	/* Docker Desktop's socket is local, but its daemon is in a virtual machine. */
	if (docker_client_read(&client, globals, DROP_ERROR) < 0 ||
	    text_equal(client.context, "desktop-linux") || !text_after(client.host, "unix://"))
		return NULL;
	return xstrdup(text_after(client.host, "unix://"));
}

/*
 * Go raises a daemon's own soft nofile, to the hard limit or to one below it, and may give its
 * children the original back. So a container may get less than the daemon shows.
 */
static void inherit_limits(struct request *request, pid_t daemon)
{
	struct limit_state *nofile = &request->limits[LIMIT_NOFILE];

	defaults_inherit_limits(request, daemon);
	nofile->soft_may_be_less = true;
	if (nofile->soft + 1 == nofile->hard)
		nofile->soft = 0;
}

/* Adds the daemon's settings to flags, with its default-ulimits in the form of the flag. */
static void read_settings(pid_t pid, struct strv *flags, struct request *request)
{
	cleanup_free char *path = docker_config_path(pid, request->rootless);
	struct error err;
	cleanup_json struct json *config = stage_read_json(THIS_SYSTEM, path, &err);

	daemon_docker_settings(pid, config, flags);
	/* A daemon does not start without the file that its flag names, so it is only hidden here.
	 */
	bool is_hidden = config && strv_value(flags, "config-file") && access(path, F_OK) < 0;

	if (is_hidden)
		error_set(&err, errno, "%s", path);
	if (!config || is_hidden)
		defaults_note_unread(request, &err);
	json_foreach(entry, json_get(config, "default-ulimits")) {
		cleanup_strv struct strv fields = { 0 };
		const char *soft = "0", *hard = "0";

		json_collect(entry, &fields);
		strv_foreach(field, &fields) {
			soft = text_matches(field, "soft=*") ? strchr(field, '=') + 1 : soft;
			hard = text_matches(field, "hard=*") ? strchr(field, '=') + 1 : hard;
		}
		strv_take(flags, text_new("default-ulimit=%s=%s:%s", entry->key ? entry->key : "",
		                          soft, hard));
	}
}

/* A container's limits come from containerd, which is dockerd's child unless one was running. */
static pid_t find_starter(pid_t dockerd, const struct strv *flags)
{
	const char *named = strv_value(flags, "containerd");
	pid_t containerd = daemon_behind_containerd_socket(named ? named : CONTAINERD_SOCKET);

	if (containerd <= 0)
		return dockerd;
	return named || process_grantable_limit(containerd, RLIMIT_NOFILE) <
	                               process_grantable_limit(dockerd, RLIMIT_NOFILE)
	               ? containerd
	               : dockerd;
}

static void apply_daemon_flags(const struct strv *flags, struct request *request,
                               struct defaults *defaults)
{
	const char *size = strv_value(flags, "default-shm-size");
	const char *runtime = strv_value(flags, "default-runtime");
	const char *cgroup = strv_value(flags, "cgroup-parent");

	if (cgroup)
		TEXT_SET(request->cgroup, "%s", cgroup);
	if (size)
		size_parse(size, &request->shm.size);
	defaults->runtime = runtime ? xstrdup(runtime) : NULL;
	request->huge.volume_obstacle = huge_volume_obstacle(strv_value(flags, "default-ipc-mode"));
	if (strv_value(flags, "userns-remap"))
		request->host_ipc_obstacle = "the daemon's userns-remap";
	strv_foreach(flag, flags)
		for (enum limit i = 0; text_after(flag, "default-ulimit=") && i < LIMIT_COUNT; i++)
			ulimit_parse(strchr(flag, '=') + 1, i, &request->limits[i]);
}

/* podman serves Docker's API too. Until its first request, systemd holds the socket for it. */
static bool read_podman_service(const char *socket, pid_t pid, struct request *request,
                                struct defaults *defaults)
{
	cleanup_free char *real = pid > 0 ? NULL : realpath(socket, NULL);
	bool rootless = pid > 0 ? !process_has_capability(pid, CAP_SYS_ADMIN)
	                        : text_after(real, "/run/user/") != NULL;

	if (!process_is_named(pid, "podman") && !(real && text_ends_with(real, "/podman.sock")))
		return false;
	defaults_read_containers_conf(&(struct strv){ 0 }, rootless, request, defaults);
	request->huge.volume_obstacle =
		"podman's API takes no tmpfs volume; have the admin run shmrun install podman";
	if (pid <= 0 || defaults->podman_ulimits.count)
		defaults_leave_limits(request, "podman's service sets it; use --ulimit");
	else
		inherit_limits(request, pid);
	return true;
}

bool defaults_docker_is_stopped(const struct command *command)
{
	cleanup_free char *socket =
		command->engine->id == ENGINE_DOCKER ? local_socket(&command->globals) : NULL;

	return socket && daemon_docker_is_stopped(socket);
}

void defaults_of_docker(const struct command *command, struct request *request,
                        struct defaults *defaults)
{
	cleanup_free char *socket = local_socket(&command->globals);
	pid_t pid = socket ? daemon_behind_docker_socket(socket, defaults->may_start_daemon) : -1;
	cleanup_strv struct strv flags = { 0 };

	/* Any other program on the socket is a proxy, and the daemon may be on another machine. */
	if (!socket || (pid > 0 && !process_is_named(pid, "dockerd podman"))) {
		defaults_set_remote(request);
		return;
	}
	if (read_podman_service(socket, pid, request, defaults))
		return;
	request->rootless = pid > 0 && !process_has_capability(pid, CAP_SYS_ADMIN);
	read_settings(pid, &flags, request);
	/* With no daemon nothing can start, so this process's limits are good enough for a plan. */
	inherit_limits(request, pid > 0 ? find_starter(pid, &flags) : 0);
	apply_daemon_flags(&flags, request, defaults);
	if (pid == 0)
		defaults_leave_limits(request,
		                      "the daemon's own limit cannot be read; use --ulimit");
}

void defaults_of_nerdctl(const struct command *command, struct request *request,
                         struct defaults *defaults)
{
	const char *address = strv_value(&command->globals, "address");

	(void)defaults;
	request->huge.volume_obstacle = "nerdctl has no tmpfs volumes";
	if (!address && !(address = strv_value(&command->globals, "host")))
		address = getenv("CONTAINERD_ADDRESS");
	if (!address || !*address)
		address = CONTAINERD_SOCKET;
	if (text_after(address, "unix://"))
		address = text_after(address, "unix://");

	/* For anyone but root, containerd is rootless and has that user's limits. */
	pid_t pid = geteuid() == 0 ? daemon_behind_containerd_socket(address) : -1;

	request->rootless = geteuid() != 0;
	if (pid == 0)
		defaults_leave_limits(request,
		                      "containerd's own limit cannot be read; use --ulimit");
	else
		inherit_limits(request, MAX(pid, 0));
}
