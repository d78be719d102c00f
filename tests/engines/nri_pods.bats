#!/usr/bin/env bats
# The Helm chart on a real cluster with containerd 2 and a recent runc. The tests run in order.
# No sanitizers: nri.bats runs the same code, and an image cannot hold their runtime.

load ../lib/chart

MAP_COUNT=/proc/sys/vm/max_map_count
POLICY='[rule students]
match_namespace = students
shm_max = 192M'

setup_file() {
	use_recent_engines
	require helm patchelf shmrun-nri shmrun-report
	ulimit -Sn 1024
	mkdir -p /etc/containerd
	ctr oci spec 2>/dev/null | jq 'del(.linux.cgroupsPath) | .process.rlimits[0].hard = 4096' >/etc/containerd/low.json
	jq '.process.rlimits[0].soft = 2000' /etc/containerd/low.json >/etc/chosen.json
	local runtimes='plugins."io.containerd.grpc.v1.cri".containerd.runtimes'
	CONTAINERD_SETTINGS="[$runtimes.runc]
		runtime_type = 'io.containerd.runc.v2'
		[$runtimes.other]
		runtime_type = 'io.containerd.runc.v2'
		options = {BinaryName = '$(command -v crun)'}
		[$runtimes.chosen]
		runtime_type = 'io.containerd.runc.v2'
		base_runtime_spec = '/etc/chosen.json'
		[$runtimes.low]
		runtime_type = 'io.containerd.runc.v2'
		base_runtime_spec = '/etc/containerd/low.json'" start_cluster
	# A plain file stands in, so that the machine's own value stays.
	echo 65530 >"$CLUSTER/max_map_count"
	mount --bind "$CLUSTER/max_map_count" $MAP_COUNT
	for name in other low chosen; do
		jq -n --arg name $name '{apiVersion: "node.k8s.io/v1", kind: "RuntimeClass", metadata: {$name}, handler: $name}'
	done | kubectl create -f -
	kubectl create namespace students
	import_chart_image
}

teardown_file() {
	stop_cluster
}

# pod NAMESPACE NAME [FILTER]: starts a pod that asks for 1G, and waits for its reports.
pod() {
	# shellcheck disable=SC2016 # the pod's shell expands it
	create_pod "$1" "$2" "echo got \$($SHM_BYTES) \$(ulimit -n) \"\$SHMRUN_DECISION\"; sleep 999" \
		'.metadata.annotations = {"shmrun/shm": "1G"} |
		.spec.containers[0].lifecycle.postStart.exec.command = ["sh", "-c", "echo exec $(ulimit -n). >/proc/1/fd/1"] |
		'"${3-.}"
	await kubelet pod_says "$1" "$2" main got
	await kubelet pod_says "$1" "$2" main exec
}

# got NAMESPACE POD SIZE NOFILE
got() {
	contains "$(pod_log "$1" "$2" main)" "got $3 $4"
	contains "$(pod_log "$1" "$2" main)" "exec $4."
}

has_now() {
	[[ $(($(stat -f -c '%b * %S' "/proc/$(pid_of "$1" main)/root/dev/shm"))) == "$2" ]]
}

is_ready() {
	kubectl -n shmrun wait --for "condition=Ready=$2" --timeout 120s "pod/$1"
}

@test "before the plugin, doctor and install point to it" {
	pod default early
	got default early $((64 * MIB)) 1024
	contains "$(shmrun doctor | grep ' nri ')" 'offered, but shmrun-nri is not connected'
	contains "$(shmrun install containerd --dry-run)" 'the plugin is the better way'
}

@test "the chart's pod registers and grows what runs, with no change to the engine" {
	before=$(cat /run/containerd.test-pid && find /etc/containerd -type f -exec cksum {} +)
	deploy "$POLICY"
	start_plugin plugin
	is_ready plugin true
	wait_for 30 has_now early "$GIB"
	equal "$(<$MAP_COUNT)" 1048576
	contains "$(shmrun doctor | grep ' nri ')" 'shmrun-nri is connected'
	equal "$(cat /run/containerd.test-pid && find /etc/containerd -type f -exec cksum {} +)" "$before"
	[[ ! -e /var/log/shmrun && ! -e /etc/shmrun ]]
}

@test "the plugin's container has the node's devices in /sys, but nothing of its /etc or its /dev/shm" {
	root=/proc/$(pid_of plugin nri)/root
	touch /etc/shmrun-canary
	equal "$(find "$root/" -path "$root/proc" -prune -o -path "$root/sys" -prune -o -path "$root/run" -prune -o -name shmrun-canary -print)" ''
	lacks "$(findmnt --task "$(pid_of plugin nri)" -rno MAJ:MIN | sed 's/.*/<&>/')" "<$(mountpoint -d /etc)>"
	equal "$(ls "$root/sys/devices/virtual")" "$(ls /sys/devices/virtual)"
	lacks "$(findmnt --task "$(pid_of plugin nri)" -rno MAJ:MIN | sed 's/.*/<&>/')" "<$(mountpoint -d /dev/shm)>"
}

@test "the chart's pod is among the last to be killed, and preempts nobody" {
	holds "$(kubectl -n shmrun get pod plugin -o json)" '.status.qosClass == "Guaranteed" and .spec.preemptionPolicy == "Never"'
	# The kubelet asks for -997, but this engine gives no less than its own.
	for container in nri report; do
		(($(<"/proc/$(pid_of plugin $container)/oom_score_adj") <= $(</proc/self/oom_score_adj)))
	done
}

@test "nofile holds in the first process and in exec, under each handler" {
	pod default job
	got default job "$GIB" "$HARD_NOFILE"
	contains "$(pod_log default job main)" "/dev/shm 1G (asked for by shmrun/shm=1G), nofile $HARD_NOFILE"
	pod default other '.spec.runtimeClassName = "other"'
	got default other "$GIB" "$HARD_NOFILE"
	pod default low '.spec.runtimeClassName = "low"'
	contains "$(pod_log default low main | grep -E "^got $GIB (4096|[0-9]{5,}) ")" got
	# Only the base spec, in a directory that the pod does not mount, has that value.
	pod default chosen '.spec.runtimeClassName = "chosen"'
	got default chosen "$GIB" 2000
	contains "$(pod_log shmrun plugin nri)" 'default/job/main: /dev/shm 1G'
	holds "$(tail -n 1 "/proc/$(pid_of plugin nri)/root/var/log/shmrun/decisions.jsonl")" '.door == "nri" and .pod == "chosen"'
}

@test "the cap is the job's memory limit, not the plugin's or a sidecar's" {
	pod default limited '.spec.containers[0].resources.limits.memory = "640Mi"'
	got default limited $((576 * MIB)) "$HARD_NOFILE"
	pod default beside '.spec.containers |= [{name: "side", image: .[0].image, resources: {limits: {memory: "100Mi"}}}] + .'
	got default beside "$GIB" "$HARD_NOFILE"
}

@test "a namespace's cap holds against hints and forged annotations" {
	pod students capped '.metadata.annotations += {"io.kubernetes.cri.sandbox-namespace": "default",
		"io.kubernetes.pod.namespace": "default"} |
		.spec.containers[0].env = [{name: "SHMRUN_SHM", value: "8G"}, {name: "SHMRUN_DECISION", value: "forged"}]'
	got students capped $((192 * MIB)) "$HARD_NOFILE"
	lacks "$(pod_log students capped main)" forged
}

@test "hostIPC, an emptyDir and a hostPath that imitates a sandbox's shm are untouched" {
	local mount='.spec.containers[0].volumeMounts = [{name: "shm", mountPath: "/dev/shm"}]'
	local imitation=/run/containerd/io.containerd.grpc.v1.cri/sandboxes/imitation/shm
	host=$(eval "$SHM_BYTES")
	pod default host '.spec.hostIPC = true | .metadata.annotations["shmrun/shm"] = "900G"'
	got default host "$host" "$HARD_NOFILE"
	pod default volume "$mount"' | .spec.volumes = [{name: "shm", emptyDir: {medium: "Memory", sizeLimit: "64Mi"}}]'
	got default volume $((64 * MIB)) "$HARD_NOFILE"
	mkdir -p $imitation
	mount -t tmpfs -o size=64m shm $imitation
	pod default imitator "$mount | .spec.volumes = [{name: \"shm\", hostPath: {path: \"$imitation\"}}]"
	got default imitator $((64 * MIB)) "$HARD_NOFILE"
}

# set_policy POD TEXT: changes the file under a running plugin, as no upgrade would.
set_policy() {
	kubectl -n shmrun annotate --overwrite pod "$1" "shmrun-policy=$2"
}

@test "a changed policy is followed, and a broken one is not" {
	set_policy plugin "${POLICY/192M/160M}"
	wait_for 120 grep 160M "/proc/$(pid_of plugin nri)/root/policy/shmrun/policy.conf"
	pod students changed
	got students changed $((160 * MIB)) "$HARD_NOFILE"
	set_policy plugin "${POLICY/shm_max/shm_maxx}"
	await kubelet pod_says shmrun plugin nri 'keeping the last good policy'
	pod students kept
	got students kept $((160 * MIB)) "$HARD_NOFILE"
}

@test "a pod starts while the plugin is stopped, and is grown when it goes on" {
	plugin=$(pid_of plugin nri)
	kill -STOP "$plugin"
	pod default stopped
	got default stopped $((64 * MIB)) 1024
	run -1 shmrun-nri --ready
	kill -CONT "$plugin"
	wait_for 30 has_now stopped "$GIB"
	wait_for 30 shmrun-nri --ready
}

@test "a pod starts while the plugin is gone or has no good policy, and is grown later" {
	kill -KILL "$(pid_of plugin nri)"
	await kubelet pod_says shmrun plugin nri 'no pod is sized until it is mended'
	pod default broken
	got default broken $((64 * MIB)) 1024
	set_policy plugin "$POLICY"
	wait_for 120 has_now broken "$GIB"
	kubectl -n shmrun delete pod plugin
	pod default killed
	got default killed $((64 * MIB)) 1024
	start_plugin second
	wait_for 120 has_now killed "$GIB"
}

@test "it survives the engine's restart, and agrees with the hook and with a second copy" {
	plugin=$(pid_of second nri)
	shmrun install containerd
	restart_containerd
	wait_for 60 shmrun-nri --ready
	equal "$(pid_of second nri)" "$plugin"
	launch shmrun-nri
	await shmrun-nri grep registered /var/log/shmrun-nri.log
	pod default both 'del(.metadata.annotations) | .spec.containers[0] += {env: [{name: "SHMRUN_GPUS", value: "1"}],
		resources: {limits: {memory: "1280Mi"}}}'
	halt shmrun-nri
	got default both $((1152 * MIB)) "$HARD_NOFILE"
	holds "$(jq 'select(.door == "hook" and .pod == "both" and .name == "main")' /var/log/shmrun/decisions.jsonl)" \
		".shm.action == \"keep\" and .shm.size_bytes == $((1152 * MIB)) and .not_applied == []"
	shmrun uninstall containerd
	restart_containerd
}

@test "after helm uninstall nothing is left, and sized pods keep their size" {
	helm uninstall shmrun --namespace shmrun
	kubectl -n shmrun delete pod second
	equal "$(kubectl -n shmrun get daemonsets,serviceaccounts,priorityclasses -o name | grep -v /system-)" ''
	run -1 shmrun-nri --ready
	has_now job "$GIB"
	pod default after
	got default after $((64 * MIB)) 1024
}
