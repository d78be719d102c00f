#!/usr/bin/env bats
# On a node where shmrun sizes nothing, a pod fails on each limit, gets the remedy, and then passes.
# No sanitizers: advice_platforms.bats runs the same code.

load ../lib/kubernetes
load ../lib/advice

# The soft limit that containerd 2 gives a pod.
LOW='ulimit -Sn 1024'

setup_file() {
	start_cluster
	set_pids_limit 20
}

teardown_file() {
	stop_cluster
}

set_pids_limit() {
	sed -i '/^podPidsLimit/d' "$CLUSTER/kubelet.yaml"
	echo "podPidsLimit: $1" >>"$CLUSTER/kubelet.yaml"
	halt kubelet KILL
	launch kubelet --config "$CLUSTER/kubelet.yaml" --kubeconfig "$KUBECONFIG" --hostname-override node
}

# advised CAUSE: runs that job in a pod that outlives it, and prints the setting in its remedy.
advised() {
	create_pod default "$1" "$LOW; (${JOBS[$1]}); echo ended; exec sleep 600" >&2
	await kubelet pod_says default "$1" main ended >&2
	setting "$1" "$(shmrun explain --json --engine containerd --container "default/$1")"
}

# passes NAME SCRIPT [FILTER]
passes() {
	create_pod default "$1" "$LOW; $2; sleep 600" "${3-.}"
	await kubelet pod_says default "$1" main passed
}

@test "shm: an emptyDir, since no annotation would work here" {
	medium=$(advised shm)
	passes mounted "${JOBS[shm]}" ".spec.volumes = [{name: \"shm\", emptyDir: {medium: \"${medium#medium: }\"}}] |
		.spec.containers[0].volumeMounts = [{name: \"shm\", mountPath: \"/dev/shm\"}]"
}

@test "nofile: a command before the job" {
	command=$(advised nofile)
	passes raised "$command; ${JOBS[nofile]}"
}

@test "pids: the kubelet's limit" {
	key=$(advised pids)
	equal "$key" 'podPidsLimit: 80'
	holds "$(shmrun explain --json --engine containerd --container default/pids)" '.causes[0].confidence == "high"'
	set_pids_limit "${key#* }"
	passes many "${JOBS[pids]}"
}
