#include "install/target.h"

#include "engine/config_files.h"
#include "engine/daemon.h"
#include "sys/executable.h"
#include "sys/process.h"
#include "util/text.h"

const struct target targets[TARGET_COUNT] = {
	{
		.name = "docker",
		.engine = "dockerd",
		.program = "shmrun-runtime",
		.add = docker_add,
		.remove = docker_remove,
		.before_commit = docker_keep_handover,
		.ask_runtimes = docker_ask_runtimes,
		.list_configs = docker_list_configs,
		.files =
			"/etc/default/docker /etc/sysconfig/docker "
			"/etc/systemd/system/docker.service /etc/systemd/system/docker.service.d/*.conf",
		.configs = "*.json",
		.validator = "dockerd --validate --config-file=@",
		.blank_config = "{}",
		/* A reload takes new settings, but keeps those that have gone. */
		.restart = "systemctl restart docker",
		.reload = "systemctl reload docker",
	},
	{
		.name = "podman",
		.engine = "podman",
		.program = "shmrun",
		.add = hooks_dir_add,
		.remove = hooks_dir_remove,
		.review = podman_review,
		.list_configs = hooks_dir_list_configs,
		.files =
			"/etc/containers/*/hooks.d/*.json /usr/share/containers/oci/hooks.d/*.json",
		.configs = "*.conf",
		.validator = "CONTAINERS_CONF=@ podman --version",
		.blank_config = "",
		.runs_as_users = true,
	},
	{
		.name = "containerd",
		.engine = "containerd",
		.program = "shmrun",
		.add = containerd_add,
		.remove = containerd_remove,
		.verify = containerd_verify,
		.review = containerd_review,
		.files = "/etc/containerd/*.toml /etc/containerd/*/*.toml /etc/containerd/*.json "
			 "/var/lib/rancher/*/agent/etc/containerd/*.toml*",
		.configs = "*.toml",
		.validator = "containerd --config=@ config dump",
		.blank_config = "version = 2\n",
		.restart = "systemctl restart containerd",
	},
	{
		.name = "cri-o",
		.engine = "crio",
		.program = "shmrun",
		.add = hooks_dir_add,
		.remove = hooks_dir_remove,
		.list_configs = hooks_dir_list_configs,
		.files = CRIO_DIRECTORY "/*/hooks.d/*.json",
		.configs = "*.conf */crio.conf.d/*",
		.validator = "crio --config=@ --config-dir= config",
		.blank_config = "",
		.restart = "systemctl restart crio",
	},
};

const struct target *target_find(const char *name, struct error *err)
{
	struct suggestion suggestion = { .typed = name };

	for (const struct target *target = targets; target < targets + TARGET_COUNT; target++) {
		if (text_same_name(name, target->name) || text_same_name(name, target->engine))
			return target;
		suggestion_offer(&suggestion, target->name);
	}
	if (suggestion.best)
		error_set(err, 0, "unknown engine \"%s\"; did you mean \"%s\"?", name,
		          suggestion.best);
	else
		error_set(err, 0, "unknown engine \"%s\"; use docker, podman, containerd or cri-o",
		          name);
	return NULL;
}

void setup_free(struct setup *setup)
{
	stage_clear(&setup->stage);
	free(setup->handover);
	free(setup->by_hand);
	strv_free(&setup->found);
	strv_free(&setup->notes);
}

pid_t setup_daemon(const struct setup *setup)
{
	return *setup->stage.root ? 0 : daemon_find(setup->target->engine);
}

bool setup_started_before(pid_t daemon, struct timespec time)
{
	double started = process_start_time(daemon);

	return started > 0 && started + 0.01 < (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

char *setup_engine_program(const struct setup *setup)
{
	pid_t daemon = setup_daemon(setup);
	char *program = daemon ? process_executable(daemon) : NULL;

	return program || *setup->stage.root
	               ? program
	               : executable_find(setup->target->engine, SEARCH_PATH_AND_SYSTEM);
}

int setup_verify(const struct setup *setup, struct error *err)
{
	return setup->target->verify ? setup->target->verify(setup, err) : 0;
}

void setup_note(struct setup *setup, const char *format, ...)
{
	char note[1024];
	va_list args;

	va_start(args, format);
	text_vformat(note, sizeof(note), format, args);
	va_end(args);
	if (!strv_has(&setup->notes, note))
		strv_add(&setup->notes, note);
}
