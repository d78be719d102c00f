#!/usr/bin/env bats
# shmrun-nri beside a scripted engine. No shm is mounted, so every resize is a fault.

load ../lib/cli

ASKS='"annotations": {"shmrun/shm": "1G"}'
SPARES_SYSTEM=('on_error = fail' '[rule system]' 'match_namespace = kube-system' 'on_error = continue')

teardown() {
	[[ ! ${PLUGIN-} ]] || kill "$PLUGIN"
}

# plugin POLICY-LINE...
plugin() {
	require python3 shmrun-nri
	policy '[host]' 'max_map_count = off' "log = $PWD/log" '[defaults]' "$@"
	ASAN_OPTIONS=verify_asan_link_order=0 LD_PRELOAD=$BUILD/tests/tools/crash.so \
		shmrun-nri --socket nri.sock --policy policy.conf --engine-config . >out 2>said 3>&- &
	PLUGIN=$!
	disown
}

# engine ARGUMENT...: leaves the replies in $output, as an array.
engine() {
	output=$(python3 -B "$TESTS/lib/nri_engine.py" nri.sock "$@" | jq -s .)
}

# logged POD FILTER
logged() {
	wait_for 30 jq -es --arg pod "$1" "any(.pod == \$pod and ($2))" log
}

@test "a container's limits are raised though its shm cannot be, and the log says both" {
	ulimit -Sn 1024
	plugin
	engine create "{\"id\": \"job\", $ASKS, \"limit\": $((4 * GIB)), \"devices\": [\"/dev/nvidia0\"]}"
	holds "$output" '.[0] | .error == null and .rlimits.RLIMIT_NOFILE[0] > 1024 and (.env.SHMRUN_DECISION | contains("not applied"))'
	logged job '.error != null and .nofile.action == "set" and .inputs.gpus.value == 1'
}

@test "the recordings of real engines get an answer to every call" {
	plugin
	for recording in containerd-2.3 cri-o-1.35; do
		engine replay "$DATA/nri/$recording.bin" 100
		holds "$output" 'all(.error == null) and any(.env.SHMRUN_DECISION)'
	done
	engine garbage
	holds "$output" '(.[:7] | all(.closed)) and (.[7:] | all(.error == null))'
}

@test "after a fault or a crash, the rule of the container's own namespace holds" {
	plugin "${SPARES_SYSTEM[@]}"
	engine create "{\"id\": \"fault\", $ASKS, \"namespace\": \""{kube-system,team}'"}' \
		'{"id": "crash", "shm": "/CRASH=abort/sandboxes/crash/shm", '"$ASKS"', "namespace": "'{kube-system,team}'"}'
	holds "$output" 'map(.error != null) == [false, true, false, true] and (.[3].error | contains("crashed"))'
	logged crash '.namespace == "kube-system" and (.error | contains("crashed"))'
}

@test "a container that crashes its worker in a catch-up costs no other" {
	plugin
	engine catch-up '{"id": "doomed", "state": 3, "shm": "/CRASH=fault/sandboxes/doomed/shm", '"$ASKS}" "{\"id\": \"later\", \"state\": 3, $ASKS}"
	logged doomed '.error | contains("crashed")'
	logged later '.error | contains("No such file")'
}

@test "the seccomp filter allows the calls on a socket, however an architecture numbers them" {
	for architecture in x86_64 aarch64 ppc64le s390x; do
		run -0 "$BUILD/confine-rules" $architecture
		for call in socket socketpair connect getsockopt sendto; do
			contains "$output" "\"$call\""
		done
		lacks "$output" '"execve"'
	done
	# This one is glibc's send(3) on POWER. Like the calls above there, it has a negative number here.
	contains "$("$BUILD/confine-rules" ppc64le)" '"send"'
}
