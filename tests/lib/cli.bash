# For the tests of the command line, which need no engine and no root.

# shellcheck source=tests/lib/common.bash
source "${BASH_SOURCE[0]%/*}/common.bash"

# Works in an empty directory, with the default policy and engines that only print their arguments.
setup() {
	local engine
	cd "$BATS_TEST_TMPDIR" || return
	umask 022
	mkdir bin
	for engine in docker podman nerdctl runc crun; do
		printf '#!/bin/sh\nprintf "%%s\\n" "%s" "$@"\n' "$engine" >"bin/$engine"
		chmod +x "bin/$engine"
	done
	echo '# The defaults.' >policy.conf
	: >containers.conf
	PATH=$PWD/bin:$PATH
	export HOME=$PWD CONTAINERS_CONF=$PWD/containers.conf DOCKER_HOST=unix://$PWD/no-daemon
	unset DOCKER_CONTEXT DOCKER_CONFIG CONTAINER_HOST CONTAINER_CONNECTION SHMRUN_DISABLE
}

# policy LINE...
policy() {
	printf '%s\n' "$@" >policy.conf
}

# plan ARGUMENT...: as JSON, for a host with 8 GPUs and 512G.
plan() {
	shmrun plan --json --policy policy.conf --host-gpus 8 --host-memory 512G "$@"
}

# wrap ARGUMENT...
wrap() {
	shmrun --policy policy.conf "$@"
}

# bundle NAME [JQ-FILTER]: puts a saved config in the present directory.
bundle() {
	jq "${2-.}" "$DATA/oci-configs/$1.json" >config.json
}
