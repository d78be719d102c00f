#!/usr/bin/env bats
# Which pods the chart's plugin gives room, and takes it back from, on a small node.
# shellcheck disable=SC2016 # the pods' shells expand these
# No sanitizers: nri.bats runs the same code, and an image cannot hold their runtime.
# Takes turns: oom

load ../lib/room
load ../lib/images

POLICY=$'[host]\nmax_map_count = off\n[rule trial]\nmatch_namespace = trial\nmode = audit'

setup_file() {
	use_recent_engines
	require helm patchelf curl shmrun-nri shmrun-report
	start_reporting_cluster "$POLICY"
	make_python_rootfs "$CLUSTER/python" torch torch
	import_image localhost/mine:1 "$CLUSTER/python"
	mkdir -p "$CLUSTER"/{flask,ray}/usr/lib/python3/dist-packages
	for package in flask ray; do
		make_rootfs "$CLUSTER/$package"
		mkdir "$CLUSTER/$package/usr/lib/python3/dist-packages/$package"
	done
	import_image localhost/web:1 "$CLUSTER/flask"
	import_image localhost/actors:1 "$CLUSTER/ray"
}

teardown_file() {
	stop_cluster
}

# has_event NAMESPACE POD PATTERN
has_event() {
	kubectl -n "$1" get events --field-selector "involvedObject.name=$2,source=shmrun" -o json |
		jq -r '.items[] | "\(.reason) \(.message)"' | grep -E "$3"
}

decisions() {
	echo "/proc/$(pid_of plugin nri)/root/var/log/shmrun/decisions.jsonl"
}

@test "a job with no limit gets half of what the node's pods share, and filling that kills nobody" {
	pod neighbour "$(cache 400)"
	await kubelet pod_says default neighbour main healthy
	pod greedy 'cat /dev/zero >/dev/shm/fill; echo started; exec sleep 999' 'main(ml)'
	started greedy
	pod_says default greedy main 'No space left on device'
	limit=$(cat /sys/fs/cgroup/{memory/"$(<"$CLUSTER/cgroup-root")"/kubepods/memory.limit_in_bytes,"$(<"$CLUSTER/cgroup-root")"/kubepods/memory.max} 2>/dev/null || :)
	has_size greedy "$(half_of "$limit")"
	holds "$(kubectl get pods -A -o json)" '[.items[].status.containerStatuses[].restartCount] | add == 0'
	wait_for 60 has_event default greedy '^Sized .*50% of the 4G that is shared in kubepods'
	delete_pods
}

@test "a cache that is no ML job keeps 64M, stays healthy, and gets no Sized Event" {
	pod cache "$(cache 400)" 'main(memory("512Mi"))'
	await kubelet pod_says default cache main healthy
	has_size cache $((64 * MIB))
	equal "$(restarts_of cache)" 0
	run ! has_event default cache ^Sized
	delete_pods
}

@test "an image with PyTorch and no other sign runs a DataLoader, and one with Flask keeps 64M" {
	python_mounts torch
	volumes=$(printf '%s\n' "${MOUNTS[@]}" | jq -Rn '[inputs | split(":") | select(length > 1)] | to_entries |
		map({name: "v\(.key)", hostPath: {path: .value[0]}, mountPath: .value[1]})')
	pod loader '' "$volumes"' as $volumes | .spec.volumes = ($volumes | map({name, hostPath})) | .spec.restartPolicy = "Never" |
		main(.image = "localhost/mine:1" | .command = ["python", "-B", "job.py"] | .securityContext.runAsUser = 1000 |
			variable("PATH"; "'"${PYTHON%/*}"':/bin") | .volumeMounts = ($volumes | map({name, mountPath, readOnly: true})))'
	pod web "$IDLE" 'main(.image = "localhost/web:1")'
	started web
	has_size web $((64 * MIB))
	kubectl wait --for 'jsonpath={.status.phase}=Succeeded' --timeout 300s pod/loader
	holds "$(jq -s . "$(decisions)")" 'any(.pod == "loader" and .evidence == "framework" and .nofile.action == "skip")'
	delete_pods
}

@test "under a memory limit joblib is steered where the root is writable, and Ray keeps the size modest" {
	local says='echo "started <$JOBLIB_TEMP_FOLDER>"; exec sleep 999' job='ml | memory("3Gi")'
	pod steered "$says" "main($job)"
	pod locked "$says" "main($job | .securityContext.readOnlyRootFilesystem = true)"
	pod actors "$says" "main($job"' | .image = "localhost/actors:1")'
	await kubelet pod_says default steered main 'started </tmp>'
	await kubelet pod_says default locked main 'started <>'
	started actors
	has_size steered "$(cap_under $((3 * GIB)))"
	has_size actors $((768 * MIB))
	delete_pods
}

@test "a pod that asks for huge pages has them for all its containers, and its Event says so" {
	pod huge "$IDLE" '.metadata.annotations = {"shmrun/huge-pages": "on", "shmrun/shm": "1Gi"} | .spec.containers += [another("side")]'
	started huge side
	has_size huge "$GIB"
	contains "$(findmnt --task "$(pid_of huge side)" -no OPTIONS /dev/shm)" huge=within_size
	wait_for 60 has_event default huge '^Sized /dev/shm 1G .*, huge pages'
	delete_pods
}

@test "no init container or sidecar lifts a job's cap, or overrules its variables" {
	check_sidecars
}

@test "a pod's shm follows its memory limit, up and down" {
	pod resized "$IDLE" 'main(ml | memory("512Mi"))'
	started resized
	for size in 1024 256; do
		kubectl patch pod resized --subresource resize -p '{"spec": {"containers": [{"name": "main", "resources": {"limits": {"memory": "'$size'Mi"}}}]}}'
		await kubelet has_size resized "$(cap_under $((size * MIB)))"
	done
	delete_pods
}

@test "a wedged pod is healthy within four restarts, keeps what was staged, and is told" {
	check_wedge "$(decisions)"
	wait_for 60 has_event default wedged '^Leftovers .*OOM-killed twice.*shmrun removed .*lowered /dev/shm from 230.4M to 115.2M'
}

@test "leftovers = remove takes only a dead run's entries, and only from an enlarged shm" {
	check_removal
}

@test "an audit changes nothing, and reports each container that enforcement would change" {
	kubectl create namespace trial
	create_pod trial audited "$IDLE" "$SPEC"' .spec.containers += [(another("twin"), another("asks") | variable("SHMRUN_SHM"; "1G")),
		(another("actors") | .image = "localhost/actors:1")]'
	await kubelet pod_says trial audited actors started
	has_size audited $((64 * MIB))
	changed() {
		[[ $(kubectl -n trial get events --field-selector source=shmrun,reason=Sized -o json |
			jq -r '[.items[] | select(.message | contains("would have")).involvedObject.fieldPath] | sort | join(" ")') == \
			'spec.containers{actors} spec.containers{asks} spec.containers{twin}' ]]
	}
	wait_for 60 changed
	wait_for 60 has_metric "shmrun_shm_would_size_bytes.*pod=\"audited\".* $GIB"
	has_metric 'shmrun_host_shm_granted_bytes [1-9][0-9]*'
}
