#!/usr/bin/env bats
# The wrapper on real Docker and podman.
# shellcheck disable=SC2154 # run sets stderr

load ../lib/bundles

setup_file() {
	start_docker
	start_podman
}

teardown_file() {
	stop_docker
}

# sizes [SHMRUN OPTION...] ENGINE [FLAG...]: prints a container's shm size and soft nofile.
sizes() {
	local options=()
	while [[ $1 == -* ]]; do
		options+=("$1")
		shift
	done
	shmrun -q "${options[@]}" "$1" run --rm --network none "${@:2}" "$IMAGE" \
		sh -c "$SHM_BYTES; ulimit -n" | xargs
}

@test "a container sees the planned size and nofile" {
	# A lesser share would follow the host's shared memory in use, from one call to the next.
	printf '[defaults]\nmemory_share = 70%%\n' >"$BATS_TEST_TMPDIR/policy.conf"
	policy=--policy=$BATS_TEST_TMPDIR/policy.conf
	for engine in docker podman; do
		planned=$(shmrun plan --json "$policy" $engine run "$IMAGE" | jq -r '"\(.shm.size_bytes) \(.nofile.soft)"')
		equal "$(sizes "$policy" $engine)" "$planned"
		((${planned% *} > 64 * MIB && ${planned#* } > 1024))
	done
}

@test "the user's own --shm-size and --ulimit are kept" {
	for engine in docker podman; do
		equal "$(sizes $engine --shm-size 100m --ulimit nofile=512:600 --ulimit nproc=4096)" \
			"$((100 * MIB)) 512"
	done
}

@test "a memory limit caps the size" {
	for engine in docker podman; do
		equal "$(sizes $engine -m 1g)" "$(cap_under "$GIB") $HARD_NOFILE"
	done
}

@test "host IPC works when the user or shmrun chooses it" {
	for engine in docker podman; do
		equal "$(sizes $engine --ipc=host)" "$(size_of /dev/shm) $HARD_NOFILE"
		equal "$(sizes --ipc=host $engine)" "$(size_of /dev/shm) $HARD_NOFILE"
	done
}

@test "stdin, stdout and the exit status are the engine's" {
	for engine in docker podman; do
		run -7 --separate-stderr shmrun $engine run -i --rm --network none "$IMAGE" \
			sh -c 'cat; exit 7' <<<hello
		equal "$output" hello
		contains "$stderr" 'shmrun: /dev/shm '
	done
}

@test "a terminal reaches the container" {
	require script
	for engine in docker podman; do
		run -0 script -qec "shmrun -q $engine run -it --rm --network none $IMAGE sh -c 'sleep 1; tty; sleep 1'" /dev/null
		contains "$output" /dev/pts/
	done
}

@test "a signal reaches the container" {
	for engine in docker podman; do
		shmrun -q $engine run --rm --network none "$IMAGE" \
			sh -c 'trap "exit 42" TERM; echo ready; while :; do sleep 0.1; done' \
			>"$BATS_TEST_TMPDIR/$engine" 3>&- &
		wait_for 60 grep ready "$BATS_TEST_TMPDIR/$engine"
		kill -TERM $!
		wait $! || equal $? 42
	done
}

@test "create works, through a link named after the engine" {
	mkdir "$BATS_TEST_TMPDIR/bin"
	ln -s "$BUILD/shmrun" "$BATS_TEST_TMPDIR/bin/docker"
	PATH=$BATS_TEST_TMPDIR/bin:$PATH
	docker container create --name made -e SHMRUN_SHM=3G "$IMAGE" true
	equal "$(docker inspect -f '{{.HostConfig.ShmSize}}' made)" $((3 * GIB))
}

@test "podman's other configured ulimits survive" {
	equal "$(shmrun -q podman run --rm "$IMAGE" sh -c 'ulimit -u')" 4096
}

@test "podman launches under ipcns = host, behind a docker script, a link, or its socket" {
	printf '[containers]\nipcns = "host"\n' | install -D -m 644 /dev/stdin /etc/containers/containers.conf.d/ipc.conf
	cd "$BATS_TEST_TMPDIR"
	mkdir script link
	printf '#!/bin/sh\n[ -e /etc/containers/nodocker ] || echo "This is podman." >&2\nexec %s "$@"\n' \
		"$(command -v podman)" | install /dev/stdin script/docker
	ln -s "$(command -v podman)" link/docker
	got=("$(PATH=$PWD/script:$PATH sizes docker)" "$(PATH=$PWD/link:$PATH sizes docker)")
	podman system service --time 0 "unix://$PWD/api" 3>&- &
	wait_for 30 test -S api
	owner=$(shmrun plan --json docker -H "unix://$PWD/api" run "$IMAGE" | jq -r .shm.owner)
	kill $!
	rm /etc/containers/containers.conf.d/ipc.conf
	equal "${got[*]} $owner" "$(size_of /dev/shm) $HARD_NOFILE $(size_of /dev/shm) $HARD_NOFILE host"
}

@test "no size is added for an ipcns = host that any release of podman would read" {
	add_tester
	rootless=/etc/containers/containers.rootless.conf
	for case in "env $HOME/.config/containers/containers.conf" 'env /etc/containers/containers.rootful.conf.d/a.conf' \
		"as_tester $rootless" "as_tester $rootless.d/a.conf" "as_tester $rootless.d/$(id -u tester)/a.conf"; do
		printf '[containers]\nipcns = "host"\n' | install -D -m 644 /dev/stdin "${case#* }"
		run -0 "${case% *}" /var/lib/programs/shmrun -q --dry-run podman run "$IMAGE"
		rm "${case#* }"
		lacks "$case: $output" --shm-size
	done
	contains "$(as_tester /var/lib/programs/shmrun -q --dry-run podman run "$IMAGE")" --shm-size

	# podman 6 sorts the drop-ins of all places by name, so there the system's comes last.
	printf '[containers]\nipcns = "host"\n' | install -D -m 644 /dev/stdin /etc/containers/containers.conf.d/z.conf
	as_tester mkdir -p .config/containers/containers.conf.d
	printf '[containers]\nipcns = "private"\n' >/var/lib/tester/.config/containers/containers.conf.d/a.conf
	run -0 as_tester /var/lib/programs/shmrun -q --dry-run podman run "$IMAGE"
	rm -r /etc/containers/containers.conf.d/z.conf /var/lib/tester/.config/containers/containers.conf.d
	lacks "$output" --shm-size
}

@test "a daemon.json that the user cannot read is named" {
	add_tester
	chmod 666 /run/docker.sock
	echo '{"default-shm-size": "10G"}' | install -D -m 600 /dev/stdin /etc/docker/daemon.json
	run -0 as_tester /var/lib/programs/shmrun --dry-run docker run "$IMAGE"
	rm /etc/docker/daemon.json
	contains "$output" "could not look at the engine's defaults (/etc/docker/daemon.json: Permission denied)"
}

@test "a build gets the size that it is given" {
	cd "$BATS_TEST_TMPDIR"
	# shellcheck disable=SC2016 # the build's shell expands it
	printf 'FROM %s\nRUN echo size $(%s)\n' "$IMAGE" "$SHM_BYTES" >Dockerfile
	contains "$(shmrun --shm 4G docker build --network none .)" "size $((4 * GIB))"
}

@test "a user in the docker group learns the daemon's limit, not their own" {
	add_tester
	chmod 666 /run/docker.sock
	run -0 as_tester prlimit --nofile=1024:2048 /var/lib/programs/shmrun -q \
		docker run --rm --network none "$IMAGE" sh -c 'ulimit -n'
	equal "$output" "$HARD_NOFILE"
}

@test "the hook under podman sizes a container with hints and a pod, but not a plain one" {
	hooks=$BATS_TEST_TMPDIR/hooks
	mkdir "$hooks"
	jq -n --arg path "$BUILD/shmrun" '{version: "1.0.0", hook: {path: $path, args: ["shmrun", "hook"]},
		when: {always: true}, stages: ["createRuntime"]}' >"$hooks/shmrun.json"
	for runtime in crun runc; do
		podman=(podman --runtime "$runtime" --hooks-dir "$hooks" run --rm)
		equal "$("${podman[@]}" "$IMAGE" sh -c "$SHM_BYTES")" $((64000 * 1024))
		equal "$("${podman[@]}" -e SHMRUN_SHM=2G "$IMAGE" sh -c "$SHM_BYTES")" $((2 * GIB))
		equal "$("${podman[@]}" -e SHMRUN_SHM=2G --shm-size 99m "$IMAGE" sh -c "$SHM_BYTES")" $((99 * MIB))
	done
	podman pod create --name pair --network host --infra-image "$IMAGE" --infra-command 'sleep 999'
	for size in 2 4 3; do
		podman --hooks-dir "$hooks" run --rm --pod pair --annotation "shmrun/shm=${size}G" "$IMAGE" true
	done
	equal "$(podman run --rm --pod pair "$IMAGE" sh -c "$SHM_BYTES")" $((3 * GIB))
	podman --hooks-dir "$hooks" run -d --pod pair -e SHMRUN_SHM=1G "$IMAGE" sleep 999 3>&-
	equal "$(podman --hooks-dir "$hooks" run --rm --pod pair "$IMAGE" sh -c "$SHM_BYTES")" "$GIB"
	podman pod rm -f -t 0 pair
}

@test "rootless podman works with the wrapper and with the hook" {
	require newuidmap
	add_tester
	install -d /var/lib/hooks
	jq -n '{version: "1.0.0", hook: {path: "/var/lib/programs/shmrun", args: ["shmrun", "hook"]},
		when: {always: true}, stages: ["prestart"]}' >/var/lib/hooks/shmrun.json
	busybox_tarball | as_tester podman import --quiet - "$IMAGE"
	job=("$IMAGE" sh -c "$SHM_BYTES")
	equal "$(as_tester /var/lib/programs/shmrun -q --shm 3G podman run --rm "${job[@]}")" $((3 * GIB))
	podman=(podman --hooks-dir /var/lib/hooks run --rm)
	equal "$(as_tester "${podman[@]}" "${job[@]}")" $((64000 * 1024))
	equal "$(as_tester "${podman[@]}" -e SHMRUN_SHM=2G "${job[@]}")" $((2 * GIB))
	equal "$(as_tester "${podman[@]}" -e SHMRUN_SHM=2G --userns keep-id "${job[@]}")" $((2 * GIB))
	# It binds device nodes, since it may not make them.
	write_policy '[defaults]' 'shm_per_gpu = 2G' 'workers = 0'
	equal "$(as_tester "${podman[@]}" --device /dev/null:/dev/nvidia0 --device /dev/zero:/dev/nvidia1 \
		"${job[@]}")" $((4 * GIB))
}
