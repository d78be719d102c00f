#include "engine/engine.h"

#include "util/text.h"

#define COMPOSE_PROGRAMS "docker-compose"
#define RUN_BOOLEANS                                                                               \
	"d i t P q detach interactive tty publish-all quiet rm init privileged read-only "         \
	"no-healthcheck oom-kill-disable sig-proxy help "
#define PODMAN_BOOLEANS "r D remote debug syslog noout trace transient-store "
#define NERDCTL_BOOLEANS                                                                           \
	"debug debug-full experimental insecure-registry kube-hide-dupe selinux-enabled "

const struct engine engines[ENGINE_COUNT] = {
	{ ENGINE_DOCKER, "docker", "docker docker.io docker.exe " COMPOSE_PROGRAMS,
	  "D debug tls tlsverify",
	  "H c l host context log-level config tlscacert tlscert tlskey builder",
	  RUN_BOOLEANS "use-api-socket disable-content-trust" },
	{ ENGINE_PODMAN, "podman", "podman podman-remote*", PODMAN_BOOLEANS,
	  "c H cdi-spec-dir cgroup-manager config conmon connection context cpu-profile db-backend "
	  "default-mounts-file events-backend hooks-dir host identity imagestore log-level "
	  "max-workers memory-profile module namespace network-backend network-cmd-path "
	  "network-config-dir cni-config-dir out registries-conf root runroot runtime runtime-flag "
	  "ssh storage-driver storage-opt tls-ca tls-cert tls-key tmpdir url volumepath "
	  "tls-details pull-option",
	  RUN_BOOLEANS PODMAN_BOOLEANS
	  "disable-content-trust env-host http-proxy no-hosts no-hostname passwd read-only-tmpfs "
	  "replace rmi rootfs tls-verify unsetenv-all" },
	{ ENGINE_NERDCTL, "nerdctl", "nerdctl", NERDCTL_BOOLEANS,
	  "a H n address host namespace snapshotter storage-driver cni-path cni-netconfpath "
	  "data-root cgroup-manager hosts-dir host-gateway-ip bridge-ip cdi-spec-dirs userns-remap "
	  "global-dns global-dns-opts global-dns-search",
	  RUN_BOOLEANS NERDCTL_BOOLEANS "rootfs" },
};

const struct engine compose_grammar = {
	ENGINE_DOCKER,
	"compose",
	COMPOSE_PROGRAMS,
	"all-resources compatibility dry-run no-ansi verbose D debug tls tlsverify",
	"f p file project-name project-directory profile env-file ansi progress parallel "
	"H c host context log-level config tlscacert tlscert tlskey",
	"d i t T P q detach interactive tty no-tty no-TTY rm build no-deps service-ports "
	"use-aliases quiet quiet-pull quiet-build remove-orphans dry-run help",
};

const struct engine *engine_find(const char *program)
{
	for (size_t i = 0; i < ENGINE_COUNT; i++)
		if (text_matches(text_basename(program), engines[i].programs))
			return &engines[i];
	return NULL;
}
