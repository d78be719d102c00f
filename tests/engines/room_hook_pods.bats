#!/usr/bin/env bats
# As room_pods.bats, on a node that has the hook in place of the plugin.
# No sanitizers: hook.bats runs the same code.
# Takes turns: oom

load ../lib/room

setup_file() {
	start_cluster
	install -D /dev/stdin /etc/shmrun/policy.conf <<<$'[host]\nmax_map_count = off'
	shmrun install containerd
	restart_containerd
}

teardown_file() {
	stop_cluster
}

@test "no init container or sidecar lifts a job's cap, or overrules its variables" {
	check_sidecars
}

@test "a wedged pod is healthy within four restarts, and keeps what was staged" {
	check_wedge /var/log/shmrun/decisions.jsonl
}

@test "leftovers = remove takes only a dead run's entries, and only from an enlarged shm" {
	check_removal
}
