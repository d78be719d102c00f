#!/usr/bin/env bats
# helm upgrade from the last release, with its own image, under pods that it sized. The tests run in order.
# No sanitizers: nri.bats runs the same code, and an image cannot hold their runtime.
# Takes turns: oom

load ../lib/room

RELEASED=$CACHE/released
POLICY=$'[host]\nmax_map_count = off'

setup_file() {
	use_recent_engines
	require helm patchelf curl shmrun-nri shmrun-report "$RELEASED/shmrun-nri"
	start_cluster
	start_controllers
	import_chart_image
	make_rootfs "$CLUSTER/released"
	"$RELEASED/contrib/kubernetes/bundle.sh" "$RELEASED/shmrun" "$CLUSTER/released"
	import_image localhost/shmrun:released "$CLUSTER/released"
}

teardown_file() {
	stop_cluster
}

listens_on() {
	[[ $(metrics_addresses) == "$1" ]]
}

# states POD...: the process, the size and the content of each.
states() {
	local name
	for name; do
		echo "$name $(pid_of "$name" main) $(stat -f -c %b "$(shm_of "$name")") $(cksum <"$(shm_of "$name")/data")"
	done
}

@test "an upgrade changes no running pod, even when a sidecar restarts after it" {
	local script="head -c 30m /dev/urandom >/dev/shm/data; $IDLE"
	pod early "$script" 'main(memory("512Mi") | variable("SHMRUN_DISABLE"; "1"))'
	CHART=$RELEASED/contrib/helm/shmrun deploy "$POLICY" "${ADDRESS[@]}" --set image.tag=released,minReadySeconds=1 --wait
	pod plain "$script" 'main(memory("512Mi")) | .spec.containers += [another("side") | memory("64Mi")]'
	pod job "$script" 'main(ml) | .spec.containers += [another("side")]'
	pod wedged "$(cache 400)" 'main(memory("512Mi"))'
	for name in early plain job; do
		started $name
	done
	has_size plain $((128 * MIB))
	await kubelet has_restarted wedged 1
	before=$(states early plain job)
	wait_for 60 listens_on '*:9747'

	deploy "$POLICY" "${ADDRESS[@]}" --set minReadySeconds=1 --wait
	for name in plain job; do
		kill -KILL "$(pid_of $name side)"
		await kubelet has_restarted $name 1 side
	done
	equal "$(states early plain job)" "$before"
}

@test "a pod that the release's room had wedged recovers, and a new one gets no such room" {
	await kubelet pod_says default wedged main healthy
	has_size wedged $((64 * MIB))
	pod later "$IDLE" 'main(memory("512Mi"))'
	started later
	has_size later $((64 * MIB))
}

@test "the upgrade closes the node's port, and report.host opens it again" {
	wait_for 60 listens_on 127.0.0.1:9747
	deploy "$POLICY" "${ADDRESS[@]}" --set minReadySeconds=1,report.host=0.0.0.0 --wait
	wait_for 60 listens_on 0.0.0.0:9747
	wait_for 60 has_metric 'shmrun_shm_peak_bytes.*pod="job".* [1-9].*'
}
