#!/usr/bin/env bats
# The advice in Events, on a small node that has the chart's plugin and reporter.
# shellcheck disable=SC2016 # the pods' shells expand these
# No sanitizers: an image cannot hold their runtime, and advice_platforms.bats runs the same code.
# Takes turns: oom

load ../lib/room
load ../lib/advice

setup_file() {
	use_recent_engines
	require helm patchelf curl shmrun-nri shmrun-report
	start_reporting_cluster $'[host]\nmax_map_count = off'
	await kubelet pod_says shmrun plugin report reporting
}

teardown_file() {
	stop_cluster
}

# warnings POD
warnings() {
	kubectl get events --field-selector "involvedObject.name=$1,source=shmrun,type=Warning" -o json |
		jq -r '.items[] | "\(.reason) \(.message)"'
}

# verdict POD
verdict() {
	warnings "$1" | grep -m 1 ^LimitReached
}

# Turns the settings on stdin into a filter for the pod.
as_filter() {
	sed -E 's/^resources.limits.memory: (.*)/main(memory("\1")) |/; s/^(shmrun[^:]*): (.*)/.metadata.annotations["\1"] = "\2" |/'
}

# A pod's job waits at this until the reporter measures it.
HELD='until [ -e /tmp/go ]; do sleep 0.1; done'

release() {
	wait_for 60 has_metric "shmrun_memory_used_bytes.*pod=\"$1\".*"
	touch "/proc/$(pid_of "$1" main)/root/tmp/go"
}

@test "a pod that runs out of memory, or of shm with memory, passes with its Event's fix" {
	local -A starts=([cgroup_oom]='main(ml | memory("128Mi"))' [both]='main(ml | memory("128Mi"))'
		[shm]='main(ml | memory("128Mi")) | .metadata.annotations["shmrun/shm"] = "70Mi"')
	local -A jobs=([cgroup_oom]=${JOBS[cgroup_oom]} [shm]=${JOBS[both]}
		[both]="dd if=/dev/zero of=/dev/shm/kept bs=1M count=90; dd if=/dev/zero of=/dev/null bs=60M count=1 && ${JOBS[both]}")
	for row in "${!jobs[@]}"; do
		pod "${row/_/-}" "$HELD; ${jobs[$row]}; sleep 999" "${starts[$row]}"
	done
	for row in "${!jobs[@]}"; do
		release "${row/_/-}"
	done
	for row in "${!jobs[@]}"; do
		wait_for 60 verdict "${row/_/-}"
		event=$(verdict "${row/_/-}")
		echo "$event"
		contains "$event" "LimitReached ${row/both/cgroup_oom} (high confidence)"
		contains "$event" 'Fix: recreate the pod with'
		pod "mended-${row/_/-}" "${jobs[$row]}; sleep 999" "${starts[$row]} | $(first_change <<<"${event#*Fix: }" | as_filter) ."
	done
	for row in "${!jobs[@]}"; do
		await kubelet pod_says default "mended-${row/_/-}" main passed
	done
	delete_pods
}

@test "a log forwarder and a cache get no Event, and a neighbour's victim hears of the node's memory" {
	local volume='.spec.volumes = [{name: "ram", emptyDir: {medium: "Memory"}}] |
		main(.volumeMounts = [{name: "ram", mountPath: "/ram"}])'
	jq -r .log "$DATA/failures.jsonl" >"$BATS_TEST_TMPDIR/errors"
	pod forwarder 'echo "$ERRORS"; echo started; exec sleep 999' \
		"main(variable(\"ERRORS\"; $(jq -Rs . "$BATS_TEST_TMPDIR/errors")) | memory(\"128Mi\"))"
	pod cache "$(cache 400)" 'main(memory("512Mi"))'
	pod victim "$HELD; dd if=/dev/zero of=/dev/null bs=900M count=1; sleep 999" 'main(memory("2Gi"))'
	pod hog 'dd if=/dev/zero of=/ram/all bs=1M count=3000; echo started; exec sleep 999' "$volume"
	await kubelet pod_says default cache main healthy
	started forwarder
	started hog
	release victim
	wait_for 60 verdict victim
	run verdict victim
	contains "$output" 'host_memory (high confidence)'
	contains "$output" "the jobs in kubepods share 4G; the cgroup pod$(kubectl get pod hog -o jsonpath='{.metadata.uid}') holds the most"
	# Longer than a doubtful verdict waits.
	sleep 7
	equal "$(warnings forwarder && warnings cache)" ''
	run -0 shmrun explain --json --engine containerd --container default/cache
	holds "$output" '.causes[0] | .cause == "shm" and .confidence == "low" and (.fix | startswith("leave the size"))'
}
