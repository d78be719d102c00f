#!/usr/bin/env bats
# shmrun status and shmrun grow, on a pod under a real kubelet.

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
