#!/usr/bin/env bats
# shmrun status and shmrun grow, on real containers.
# shellcheck disable=SC2016 # the containers' shells expand these

load ../lib/bundles

# Holds 60M of shm in an unlinked file; then a child takes 90 descriptors, of its 100.
BUSY='exec 3>/dev/shm/held; rm /dev/shm/held; head -c 62914560 /dev/zero >&3
	(ulimit -Sn 100; for n in $(seq 11 96); do eval "exec $n</dev/null"; done; touch /tmp/ready; sleep 600) &
	wait'

setup_file() {
	start_docker
	start_podman
	docker run -d --name busy --network none --memory 256m "$IMAGE" sh -c "$BUSY"
	podman run -d --name idle "$IMAGE" sleep 600 3>&-
	wait_for 30 docker exec busy test -e /tmp/ready
}

teardown_file() {
	podman rm --all --force --time 0
	stop_docker
}

# start_idle ENGINE NAME [FLAG...]
start_idle() {
	"$1" run -d --name "$2" --network none "${@:3}" "$IMAGE" sleep 600 3>&-
}

# Runs shmrun as a user who is not root, but is in the group of Docker's socket.
as_docker_user() {
	require setpriv
	cp "$BUILD/shmrun" "$TMPDIR/shmrun"
	DOCKER_CONFIG=/nonexistent setpriv --reuid 65534 --regid "$(stat -c %g /run/docker.sock)" \
		--clear-groups "$TMPDIR/shmrun" "$@"
}

@test "status reads unlinked shm, the worst process and the memory limit" {
	run -0 shmrun status --json busy
	holds "$output" ".containers | length == 1 and (.[0] | .engine == \"docker\" and
		.shm == {used_bytes: $((60 * MIB)), size_bytes: $((64 * MIB)), near_limit: true, host: false, huge_pages: false} and
		.nofile.used >= 88 and .nofile.limit == 100 and .nofile.near_limit and .nofile.pid != .pid and
		.mappings.used > 0 and .mappings.limit == $(</proc/sys/vm/max_map_count) and
		.memory.used_bytes >= $((60 * MIB)) and .memory.limit_bytes == $((256 * MIB)))"
}

@test "the table has both engines' containers, and marks what is near its limit" {
	run -0 shmrun status
	contains "$(grep '^busy  *docker' <<<"$output")" "60M/64M !"
	lacks "$(grep '^idle  *podman' <<<"$output")" "!"
	contains "$(grep '^idle  *podman' <<<"$output")" "0/62.5M"
}

@test "a container is named by its id, the start of that, or a pid" {
	id=$(docker inspect -f '{{.Id}}' busy)
	for word in "$id" "${id:0:12}" "$(docker inspect -f '{{.State.Pid}}' busy)"; do
		holds "$(shmrun status --json "$word")" '.containers | map(.name) == ["busy"]'
	done
	run -125 shmrun status absent
	contains "$output" 'no running container, pod or process is called "absent"'
}

@test "a name that both engines have must be narrowed" {
	start_idle docker twin
	start_idle podman twin
	run -125 shmrun status twin
	contains "$output" '"twin" could be'
	holds "$(shmrun status --json --engine podman twin)" '.containers | map(.engine) == ["podman"]'
}

@test "metrics are in Prometheus's text format, with names escaped" {
	run -0 --separate-stderr shmrun status --prometheus busy
	contains "$output" "# TYPE shmrun_shm_used_bytes gauge"
	contains "$output" "shmrun_shm_used_bytes{name=\"busy\",id=\"$(docker inspect -f '{{.Id}}' busy)\",engine=\"docker\"} $((60 * MIB))"
	printf 'a"b\\c\td' >"/proc/$BASHPID/comm"
	pid=$BASHPID
	run -0 --separate-stderr shmrun status --prometheus "$pid"
	contains "$output" 'shmrun_nofile_used{name="a\"b\\c?d['"$pid"']"} '
}

@test "a user in Docker's group gets the limits, and is told what needs root" {
	run -0 as_docker_user status --json --engine docker busy
	holds "$output" ".containers[0] | .shm.size_bytes == $((64 * MIB)) and .shm.used_bytes == null and
		.mappings.used == null and .nofile.limit != null and .memory.limit_bytes == $((256 * MIB))"
	holds "$output" '.notes[0] | test("shm in use.*mappings without root")'
	run -125 as_docker_user grow --engine docker busy 1G
	contains "$output" "use sudo"
}

@test "that user also gets a size of exactly half the RAM, which the mount table leaves out" {
	half=$((($(getconf _PHYS_PAGES) >> 1) * $(getconf PAGESIZE)))
	start_idle docker half --shm-size "$half"
	lacks "$(docker exec half grep ' /dev/shm ' /proc/mounts)" size=
	run -0 as_docker_user status --json --engine docker half
	holds "$output" ".containers[0].shm.size_bytes == $half"
}

@test "a grown container writes past its old size" {
	fill='head -c 104857600 /dev/zero >/dev/shm/fill'
	for engine in docker podman; do
		start_idle "$engine" "small-$engine"
		run ! "$engine" exec "small-$engine" sh -c "$fill"
		run -0 shmrun grow "small-$engine" 256M
		contains "$output" "to 256M"
		contains "$output" "A restart undoes this"
		"$engine" exec "small-$engine" sh -c "$fill"
		run -0 shmrun grow "small-$engine" 128M
		contains "$output" "never shrunk"
		equal "$("$engine" exec "small-$engine" sh -c "$SHM_BYTES")" $((256 * MIB))
	done
}

@test "grow keeps to the policy's cap and to the memory limit" {
	start_idle docker capped --memory 1g
	printf '[defaults]\nshm_max = 128M\n' >"$BATS_TEST_TMPDIR/policy"
	run -0 shmrun grow --policy "$BATS_TEST_TMPDIR/policy" capped 8G
	contains "$output" "capped at 128M (the policy's shm_max)"
	equal "$(docker exec capped sh -c "$SHM_BYTES")" $((128 * MIB))
	run -125 shmrun grow --policy "$BATS_TEST_TMPDIR/policy" capped 8G
	contains "$output" "raise that cap"
	run -0 shmrun grow capped 8G
	equal "$(docker exec capped sh -c "$SHM_BYTES")" "$(cap_under "$GIB")"
}

@test "grow refuses the host's shm, a volume and a user's tmpfs" {
	mkdir "$BATS_TEST_TMPDIR/volume"
	mount -t tmpfs -o size=1m shm "$BATS_TEST_TMPDIR/volume"
	start_idle docker on-host --ipc host
	start_idle docker on-volume -v "$BATS_TEST_TMPDIR/volume:/dev/shm"
	start_idle docker on-tmpfs --tmpfs /dev/shm:size=1m
	for name in on-host on-volume on-tmpfs; do
		before=$(docker exec "$name" sh -c "$SHM_BYTES")
		run -125 shmrun grow "$name" 1T
		contains "$output" "$name: its /dev/shm is"
		equal "$(docker exec "$name" sh -c "$SHM_BYTES")" "$before"
	done
	umount "$BATS_TEST_TMPDIR/volume"
	holds "$(shmrun status --json on-host)" '.containers[0].shm.host'
}

@test "a user measures, grows and watches their own rootless container" {
	require newuidmap
	add_tester
	busybox_tarball | as_tester podman import --quiet - "$IMAGE"
	as_tester podman run -d --name own --ulimit nofile=4096:4096 "$IMAGE" sleep 600 3>&-
	run -125 as_tester /var/lib/programs/shmrun grow --engine podman own 280M --nofile 8192
	contains "$output" "own: nofile was not raised: the hard limit is 4096"
	contains "$output" "to 280M"
	run -0 as_tester /var/lib/programs/shmrun grow --engine podman own 1G
	run -0 as_tester /var/lib/programs/shmrun status --json --engine podman own
	as_tester podman rm --force --time 0 own
	holds "$output" ".containers[0] | .shm.size_bytes == $GIB and .shm.used_bytes == 0 and .mappings.used > 0"
	# sudo would refuse the user's own policy, so a remedy must not name it.
	as_tester touch own.conf
	as_tester /var/lib/programs/shmrun --policy own.conf --watch podman run --rm --name full --shm-size 8m "$IMAGE" \
		sh -c 'cat /dev/zero >/dev/shm/fill; until [ -e /go ]; do sleep 0.1; done' >"$BATS_TEST_TMPDIR/said" 2>&1 3>&- &
	wait_for 60 grep 'shm (high confidence)' "$BATS_TEST_TMPDIR/said"
	as_tester podman exec --detach full touch /go
	wait $!
	output=$(<"$BATS_TEST_TMPDIR/said")
	contains "$output" "sudo shmrun grow"
	lacks "$output" --policy
}

@test "with dockerd stopped, status gives up on it and lists the rest" {
	podman run -d --name awake "$IMAGE" sleep 999
	kill -STOP "$(cat /run/docker.pid)"
	run timeout 60 shmrun status
	kill -CONT "$(cat /run/docker.pid)"
	equal "$status" 0
	contains "$output" awake
	contains "$output" 'docker gave no answer'
}

@test "grow takes a shareable shm where nerdctl mounts it" {
	id=$(printf 'a%.0s' {1..64})
	shm=$BATS_TEST_TMPDIR/nerdctl/1935db59/containers/default/$id/shm
	mount --mkdir -t tmpfs -o size=64m tmpfs "$shm"
	BUNDLE=$BATS_TEST_TMPDIR/bundle
	make_bundle "$BUNDLE"
	bind_shm "$shm"
	set_script 'sleep 999'
	runc run --detach --bundle "$BUNDLE" "nerd-$RANDOM" </dev/null >/dev/null 2>&1 3>&-
	run shmrun grow "$(runc list --format json | jq '.[0].pid')" 3G
	runc delete --force "$(runc list --quiet)"
	size=$(size_of "$shm")
	umount "$shm"
	equal "$status $size" "0 $((3 * GIB))"
}
