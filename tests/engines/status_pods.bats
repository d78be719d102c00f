#!/usr/bin/env bats
# shmrun status, grow, explain and watch, on a pod under a real kubelet.

load ../lib/kubernetes

setup_file() {
	start_cluster
	kubectl create namespace students
	jq -n --arg image "$IMAGE" --arg report "while :; do echo \"shm \$($SHM_BYTES)\"; sleep 1; done" '{
		apiVersion: "v1", kind: "Pod", metadata: {namespace: "students", name: "train-0"},
		spec: {nodeName: "node", hostNetwork: true, containers: [("main", "helper") | {name: .,
			image: $image, imagePullPolicy: "Never", command: ["sh", "-c", $report],
			resources: {limits: {memory: "1Gi"}}}]}}' | kubectl create -f -
	await kubelet pod_says students train-0 main shm
	await kubelet pod_says students train-0 helper shm
}

teardown_file() {
	stop_cluster
}

@test "a pod's containers are found by its name, without its sandbox" {
	for name in train-0 students/train-0; do
		run -0 shmrun status --json "$name"
		holds "$output" '.containers | map(.name) == ["students/train-0/helper", "students/train-0/main"]'
	done
	holds "$output" ".containers | all(.engine == \"containerd\" and
		.shm.size_bytes == $((64 * MIB)) and .memory.limit_bytes == $GIB)"
	run -0 shmrun status --prometheus --engine containerd
	equal "$(grep -c '^shmrun_shm_size_bytes{.*,namespace="students",pod="train-0"}' <<<"$output")" 2
}

@test "grow keeps to the rule of the pod's namespace, and all its containers see it" {
	printf '[host]\nengine = containerd\n[rule students]\nmatch_namespace = students\nshm_max = 192M\n' \
		>"$BATS_TEST_TMPDIR/policy"
	run -0 shmrun grow --policy "$BATS_TEST_TMPDIR/policy" students/train-0/main 8G
	contains "$output" "grown from 64M to 192M"
	wait_for 30 pod_says students train-0 helper "shm $((192 * MIB))"
}

@test "explain and watch take a pod, running or ended, and give a pod's remedy" {
	create_pod students filler \
		'dd if=/dev/zero of=/dev/shm/batch bs=1M count=99; while [ -e /dev/shm/batch ]; do sleep 0.1; done; exit 1' \
		'.spec.restartPolicy = "Never" | .spec.containers[0] += {resources: {limits: {memory: "1Gi"}},
			env: [{name: "PYTORCH_VERSION", value: "2"}]}'
	await kubelet pod_says students filler main 'No space'
	for name in filler students/filler students/filler/main; do
		run -0 shmrun explain --json --container "$name"
		holds "$output" '.container.running and (.causes[0] | .cause == "shm" and (.fix | contains("`resources.limits.memory: 9Gi`") and contains("`shmrun/shm: 8Gi`")))'
	done
	shmrun watch filler >"$BATS_TEST_TMPDIR/log" 2>&1 3>&- &
	wait_for 60 grep 'shm (high confidence)' "$BATS_TEST_TMPDIR/log"
	rm "/proc/$(shmrun status --json filler | jq '.containers[0].pid')/root/dev/shm/batch"
	wait $!
	contains "$(<"$BATS_TEST_TMPDIR/log")" 'the job has ended'
	run -0 shmrun explain --json --container students/filler
	holds "$output" '.container.exit_status == null and .causes[0].cause == "shm" and (.unseen | contains("kubectl describe"))'
	run -125 shmrun watch train-0
	contains "$output" 'name one, such as students/train-0/helper'
}
