#!/usr/bin/env bats
# The hook on a busy node.
# No sanitizers: faults.bats runs the same code, on fewer containers.

load ../lib/bundles

setup_file() {
	require_sandbox
	require python3
	fill_mount_table 5000
}

setup() {
	setup_bundle
	cd "$BATS_TEST_TMPDIR" || return
}

teardown() {
	teardown_bundle
}

@test "110 containers started at once among 5,000 mounts are all sized and all logged" {
	edit_config --arg root "$BUNDLE/rootfs" '.root.path = $root'
	for i in $(seq 110); do
		install -D -t "$i" "$BUNDLE/config.json"
		BUNDLE=$PWD/$i set_variable "SHMRUN_SHM=$((100 + i))M"
		# Half have a pod's shm, and half a tmpfs of their own.
		((i % 2)) || mount_shm "$PWD/sandboxes/$i/shm"
		((i % 2)) || BUNDLE=$PWD/$i bind_shm "$PWD/sandboxes/$i/shm"
	done
	seq 110 | xargs -P 110 -I @ sh -c 'crun run --bundle @ burst-@ </dev/null >@/out'
	for i in $(seq 110); do
		equal "$(head -n 1 "$i/out")" $(((100 + i) * MIB))
	done
	equal "$(jq -s 'map(select(.shm.action == "set" and .error == null).container) | unique | length' "$LOG")" 110
}

# Prints the files that the hook opens while the bundle starts.
opened_by_hook() {
	edit_config --arg strace "$(command -v strace)" --arg hook "$BUILD/shmrun" --arg trace "$PWD/trace" \
		'.hooks.createRuntime = [{path: $strace, args: ["strace", "-f", "-o", $trace, "-e", "openat", $hook, "hook"]}]'
	equal "$(start runc | head -n 1)" $((2 * GIB))
	cat trace
}

kernel_is_at_least() {
	printf '%s\n' "$1" "$(uname -r)" | sort -CV || skip "Linux $1 is needed"
}

@test "for a pod's shm, the hook reads no mount table" {
	require strace
	kernel_is_at_least 5.9
	set_variable SHMRUN_SHM=2G
	mount_shm "$PWD/sandboxes/pod/shm"
	bind_shm "$PWD/sandboxes/pod/shm"
	run -0 opened_by_hook
	contains "$output" config.json
	lacks "$output" mountinfo
}

@test "for a container's own tmpfs, the hook reads only the container's mount table" {
	require strace
	kernel_is_at_least 5.18
	set_variable SHMRUN_SHM=2G
	run -0 opened_by_hook
	equal "$(grep -c mountinfo <<<"$output")" 1
}
