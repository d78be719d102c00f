#include "install/preflight.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "sys/child.h"
#include "sys/file.h"
#include "sys/process.h"
#include "util/text.h"

#define BY_HAND "add the hook by hand to "

/* Each list is separated by spaces, and may be empty. */
static const struct manager {
	const char *target, *name;
	const char *programs; /* globs of its own daemon's path */
	const char *signs;    /* files that show that it is in charge */
	const char *traces;   /* files that show so only if no other daemon is running */
	const char *advice;
} managers[] = {
	{ "containerd", "k3s or RKE2", "*/rancher/k3s/* */rancher/rke2/* */k3s",
	  "/run/k3s/containerd/containerd.sock",
	  "/var/lib/rancher/k3s/agent/etc/containerd /var/lib/rancher/rke2/agent/etc/containerd",
	  BY_HAND "its template, agent/etc/containerd/config.toml.tmpl" },
	{ "containerd", "k0s", "*/k0s/bin/*", "/run/k0s/containerd.sock",
	  "/etc/k0s/containerd.toml", BY_HAND "a file in /etc/k0s/containerd.d" },
	{ "containerd", "MicroK8s", "*/snap/microk8s/*", "", "/var/snap/microk8s/current",
	  BY_HAND "its args/containerd-template.toml" },
	{ "containerd", "EKS's nodeadm", "", "/usr/bin/nodeadm", "",
	  BY_HAND "containerd.config in the node's NodeConfig" },
	{ "cri-o", "OpenShift", "", "/etc/machine-config-daemon", "", BY_HAND "a MachineConfig" },
	{ "docker", "a snap", "*/snap/*", "", "/var/snap/docker/current",
	  "use the wrapper: alias docker='shmrun docker'" },
};

static bool any_exists(const struct stage *stage, const char *paths)
{
	cleanup_strv struct strv list = { 0 };

	strv_split(&list, paths, " ");
	strv_foreach(path, &list) {
		cleanup_free char *real = stage_locate(stage, path);

		if (access(real, F_OK) == 0)
			return true;
	}
	return false;
}

static bool runs_one_of(pid_t pid, const void *programs)
{
	cleanup_free char *program = process_executable(pid);

	return program && text_matches(program, programs);
}

/* Its daemon may run beside the host's own, as k3s's does beside Docker's containerd. */
static bool is_in_charge(const struct manager *manager, const struct setup *setup, pid_t daemon)
{
	return (!*setup->stage.root &&
	        process_find(setup->target->engine, runs_one_of, manager->programs)) ||
	       any_exists(&setup->stage, manager->signs) ||
	       (!daemon && any_exists(&setup->stage, manager->traces));
}

static bool daemon_sees(pid_t daemon, const char *path)
{
	cleanup_free char *root = text_new("/proc/%d/root", daemon);
	cleanup_free char *real = realpath(path, NULL);
	cleanup_free char *inside = text_new("%s%s", root, real ? real : "");
	struct stat ours, theirs;

	/* Only root may look. */
	if (!real || access(root, X_OK) < 0 || stat(real, &ours) < 0)
		return true;
	return stat(inside, &theirs) == 0 && ours.st_dev == theirs.st_dev &&
	       ours.st_ino == theirs.st_ino;
}

int setup_check_reach(const struct setup *setup, struct error *err)
{
	const struct target *target = setup->target;
	pid_t daemon = target->restart ? setup_daemon(setup) : 0;

	for (const struct manager *manager = managers; manager < managers + ARRAY_SIZE(managers);
	     manager++)
		if (text_equal(manager->target, target->name) &&
		    is_in_charge(manager, setup, daemon))
			return error_set(
				err, 0,
				"this host's %s is run by %s, which keeps its own configuration; %s",
				target->engine, manager->name, manager->advice);
	if (daemon && setup->program && !daemon_sees(daemon, setup->program))
		return error_set(err, 0,
		                 "%s has a file system of its own, in which it cannot see %s; "
		                 "use the wrapper, or install shmrun where it can",
		                 target->engine, setup->program);
	return 0;
}

/* Returns 0 if the engine accepts text, or else -1 with the last line that it printed. */
static int run_validator(const struct target *target, const char *engine, const char *file,
                         const char *text, struct error *err)
{
	cleanup_strv struct strv words = { 0 }, argv = { 0 };
	cleanup_capture struct capture answer = { 0 };

	strv_split(&words, target->validator, " ");
	strv_add(&argv, "/usr/bin/env");
	strv_foreach(word, &words) {
		if (text_ends_with(word, "@"))
			strv_take(&argv, text_new("%.*s%s", (int)strlen(word) - 1, word, file));
		else
			strv_add(&argv, text_equal(word, target->engine) ? engine : word);
	}
	if (file_replace(file, text, 0600, FILE_VOLATILE, err) < 0)
		return -1;

	int status = child_capture(argv.items, 0, &answer, err);

	return status <= 0 ? status : error_set(err, 0, "%s", capture_last_line(&answer));
}

/* Returns 1 if the engine accepts the change, 0 if it can check no file at all, or -1. */
static int validate_change(const struct target *target, const char *engine,
                           const struct change *change, struct error *err)
{
	/* The copy goes beside the file, so that its relative imports are found. */
	cleanup_free char *file =
		text_new("%s.shmrun-XXXXXX", change->before ? change->path : P_tmpdir "/config");
	cleanup_close int fd = mkostemp(file, O_CLOEXEC);
	int result = 1;

	if (fd < 0)
		return 0;
	if (run_validator(target, engine, file, change->after, err) < 0)
		result = run_validator(target, engine, file, target->blank_config, DROP_ERROR) < 0
		                 ? 0
		                 : -1;
	unlink(file);
	return result < 0 ? error_wrap(err, "%s refuses %s", target->engine, change->path) : result;
}

int setup_validate(struct setup *setup, struct error *err)
{
	const struct target *target = setup->target;
	cleanup_free char *engine = setup_engine_program(setup);

	for (const struct change *change = NULL; stage_next(&setup->stage, &change);) {
		if (!change->after || !text_matches(change->path, target->configs))
			continue;

		int result = engine ? validate_change(target, engine, change, err) : 0;

		if (result < 0)
			return -1;
		if (result)
			setup_note(setup, "%s accepts %s.", target->engine, change->path);
		else
			setup_note(setup, "%s was not validated: no %s that can do so is at hand.",
			           change->path, target->engine);
	}
	return 0;
}
