# Compose projects on a real Docker or podman, inside tests/lib/sandbox.

# shellcheck source=tests/lib/engines.bash
source "${BASH_SOURCE[0]%/*}/engines.bash"

# The engine that the functions below ask.
ENGINE=${ENGINE-docker}

# use_compose ENVIRONMENT: makes that one's Compose the plugin, and the docker-compose on PATH.
use_compose() {
	local program=$CACHE/$1/bin/docker-compose
	require "$program"
	mkdir -p ~/.docker/cli-plugins
	ln -sf "$program" ~/.docker/cli-plugins/
	PATH=$HOME/.docker/cli-plugins:$PATH
}

# Puts a podman that has "podman compose" first in PATH, and starts its service.
start_podman_service() {
	require "$CACHE"/clients/bin/{podman,conmon} "$CACHE/runtimes/bin/crun"
	mkdir -p "$TMPDIR/podman" /run/podman
	ln -sf "$CACHE"/clients/bin/{podman,conmon} "$TMPDIR/podman"
	export PATH=$TMPDIR/podman:$PATH PODMAN_IGNORE_CGROUPSV1_WARNING=1 PODMAN_COMPOSE_WARNING_LOGS=false
	# This build looks for its configuration below its own prefix.
	export CONTAINERS_CONF=/etc/containers/containers.conf
	start_podman
	echo "runtimes = {crun = [\"$CACHE/runtimes/bin/crun\"]}" >>/etc/containers/containers.conf
	podman system service --time 0 >/var/log/podman.log 2>&1 3>&- 4>&- &
	echo $! >/run/podman/service.pid
	wait_for 60 docker -H unix:///run/podman/podman.sock ps
}

stop_podman_service() {
	[[ -e /run/podman/service.pid ]] || return 0
	ENGINE=podman remove_containers
	kill "$(cat /run/podman/service.pid)"
}

# with_each COMMAND...: runs it under Compose 2 and 5, on Docker and on podman, with no containers.
with_each() {
	local version
	for ENGINE in docker podman; do
		for version in compose2 tools; do
			echo "on $ENGINE, with the Compose of $version"
			use_compose $version
			"$@"
			remove_containers
		done
	done
	ENGINE=docker
}

# new_project NAME: writes the services on stdin, which can merge *base, and enters the project.
new_project() {
	mkdir -p "$BATS_TEST_TMPDIR/$1/below"
	cd "$BATS_TEST_TMPDIR/$1" || return
	{
		echo "x-base: &base {image: $IMAGE, network_mode: none, stop_grace_period: 0s}"
		echo services:
		sed 's/^/  /'
	} >compose.yaml
}

# sizes SERVICE: prints its shm size and the soft nofile of its first process.
sizes() {
	"$ENGINE" exec "${PWD##*/}-$1-1" sh -c "$SHM_BYTES; awk '/open files/ { print \$4 }' /proc/1/limits" | xargs
}

# shm_of SERVICE
shm_of() {
	sizes "$1" | cut -d' ' -f1
}

# Prints the name and the id of each running container of this directory's project.
running() {
	"$ENGINE" ps --no-trunc --filter "label=com.docker.compose.project=${PWD##*/}" --format '{{.Names}} {{.ID}}' | sort
}

remove_containers() {
	"$ENGINE" ps -aq | xargs -r "$ENGINE" kill >/dev/null 2>&1 || :
	"$ENGINE" ps -aq | xargs -r "$ENGINE" rm -f >/dev/null
}

# Prints the socket of each relay that has not ended.
relay_sockets() {
	compgen -G "$TMPDIR/shmrun-??????/api"
}

no_relay_is_left() {
	! compgen -G "$TMPDIR/shmrun-??????" && ! pgrep -x -r R,S shmrun
}
