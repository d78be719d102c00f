#!/usr/bin/env bats
# Events on a real cluster, under the chart's own service account and role. The tests run in order.
# shellcheck disable=SC2016 # backquotes mark a remedy, and the pods' shells expand the rest
# No sanitizers: report.bats runs the same code, and an image cannot hold their runtime.

load ../lib/chart

POLICY=$'[defaults]\napply = ml\nshm_max = 256M\n[host]\nmax_map_count = off'

setup_file() {
	use_recent_engines
	require helm patchelf curl promtool shmrun-nri shmrun-report
	ulimit -Sn 1024
	start_reporting_cluster "$POLICY"
	await kubelet pod_says shmrun plugin report reporting
}

teardown_file() {
	stop_cluster
}

# pod NAME SCRIPT [FILTER]
pod() {
	create_pod default "$1" "echo started; $2" '.spec.restartPolicy = "Never" | '"${3-.}"
	await kubelet pod_says default "$1" main started
}

# events POD: prints TYPE REASON MESSAGE for each of shmrun's.
events() {
	kubectl get events --field-selector "involvedObject.name=$1,source=shmrun" -o json |
		jq -r '.items[] | "\(.type) \(.reason) \(.message)"' | sort
}

has_event() {
	events "$1" | grep -E "$2"
}

# gets_event POD PATTERN [SECONDS]: within 15 seconds, by default.
gets_event() {
	wait_for "${3-15}" has_event "$1" "$2" || {
		events "$1"
		pod_log shmrun plugin report
		return 1
	}
}

# A pod's script waits at this until release lets it go on.
HELD='until [ -e /dev/shm/go ]; do sleep 0.1; done'

# release POD: once the reporter has found its process.
release() {
	wait_for 60 has_metric "shmrun_shm_size_bytes.*pod=\"$1\".*"
	touch "/proc/$(pid_of "$1" main)/root/dev/shm/go"
}

@test "the role can do nothing but post Events" {
	local account=--as=system:serviceaccount:shmrun:shmrun-report
	kubectl auth can-i $account create events
	for other in 'get pods' 'list events' 'delete events'; do
		# shellcheck disable=SC2086 # a verb and a resource
		run -1 kubectl auth can-i $account $other
	done
	[[ ! -e /proc/$(pid_of plugin nri)/root/var/run/secrets ]]
}

@test "the reporter listens on loopback only, and each of its threads is confined" {
	local reporter
	reporter=$(pid_of plugin report)
	equal "$(metrics_addresses)" 127.0.0.1:9747
	# The engine's default filter, and its own.
	equal "$(grep -h Seccomp_filters /proc/"$reporter"/task/*/status | sort -u | cut -f2)" \
		$(($(grep Seccomp_filters /proc/self/status | cut -f2) + 2))
}

@test "with the reporter's container and filter, a program cannot write the node's files or trace its processes" {
	local rootfs=$CLUSTER/prober canary=$CLUSTER/canary sleeper
	[[ -x $BUILD/tests/unit/test_confine ]] || missing test_confine
	make_rootfs "$rootfs"
	"$TESTS/../contrib/kubernetes/bundle.sh" "$BUILD/tests/unit/test_confine" "$rootfs"
	import_image localhost/prober "$rootfs"
	echo intact >"$canary"
	sleep 999 3>&- 4>&- &
	sleeper=$!
	kubectl -n shmrun get pod plugin -o json | jq --arg canary "/proc/1/root$canary" --arg pid $sleeper '{apiVersion, kind,
		metadata: {name: "prober"}, spec: (.spec | {nodeName, hostPID, hostNetwork, restartPolicy: "Never", containers: [.containers[1] |
		{name, securityContext, image: "localhost/prober", imagePullPolicy: "Never",
			command: ["sh", "-c", "/opt/shmrun/bin/shmrun \($canary) \($pid); echo status $?"]}]})}' | kubectl create -f -
	await kubelet pod_says default prober report status
	kill $sleeper
	equal "$(pod_log default prober report)" 'status 0'
	equal "$(<"$canary")" intact
}

@test "in a pod, --ready answers only for that pod's plugin" {
	KUBERNETES_SERVICE_HOST=192.0.2.1 nsenter --mount --target "$(pid_of plugin nri)" /opt/shmrun/bin/shmrun-nri --socket /nri/nri.sock --ready
	run -1 env KUBERNETES_SERVICE_HOST=192.0.2.1 shmrun-nri --ready
	shmrun-nri --ready
}

@test "a capped pod and a mistyped hint show in kubectl describe" {
	pod ordinary 'sleep 999'
	pod capped 'sleep 999' '.metadata.annotations = {"shmrun/shm": "5Gi"}'
	gets_event capped '^Warning Capped /dev/shm capped at 256M.* 5G that was asked for'
	gets_event capped '^Normal Sized /dev/shm 256M .*else 5G'
	kubectl describe pod capped | grep -E 'Warning +Capped .* shmrun '
	pod mistyped 'sleep 999' '.metadata.annotations = {"shmrun/shmm": "5Gi"}'
	gets_event mistyped '^Warning BadHint .*did you mean'
}

@test "a pod that fills its shm is warned, whichever user it runs as" {
	pod filling 'head -c 60000000 /dev/zero >/dev/shm/fill; sleep 999' '.spec.securityContext.runAsUser = 1000'
	gets_event filling '^Warning NearLimit /dev/shm near the limit: 5[0-9.]+M of 64M; recreate the pod with the annotation `shmrun/shm: 256Mi`'
}

@test "a pod that ends with no message and no room left gets the verdict" {
	pod silent "$HELD; cat /dev/zero >/dev/shm/fill 2>/dev/null; exit 135"
	release silent
	gets_event silent '^Warning LimitReached shm \(medium confidence\).*64M was seen in use'
}

@test "a job's peak stands beside its grant, and outlasts it" {
	local labels='\{.*container="main",namespace="default",pod="peaked"\}'
	pod peaked "head -c $((50 * MIB)) /dev/zero >/dev/shm/fill; $HELD; rm /dev/shm/fill" '.metadata.annotations = {"shmrun/shm": "128M"}'
	wait_for 60 has_metric "shmrun_shm_used_bytes$labels $((50 * MIB))"
	release peaked
	wait_for 60 eval "! has_metric 'shmrun_shm_used_bytes$labels .*'"
	has_metric "shmrun_shm_peak_bytes$labels $((50 * MIB))"
	has_metric "shmrun_shm_granted_bytes$labels $((128 * MIB))"
}

@test "a pod that has opted out, or has a volume of its own, is not advised a hint" {
	local job='dd if=/dev/zero of=/dev/shm/batch bs=1M count=99 && echo fits'
	local out='.metadata.annotations = {"shmrun/disable": "1"}'
	local volume='.spec.volumes = [{name: "shm", emptyDir: {medium: "Memory"}}] |
		.spec.containers[0].volumeMounts = [{name: "shm", mountPath: "/dev/shm"}]'
	pod exempt "$job" "$out"
	gets_event exempt '^Warning LimitReached .*emptyDir with `medium: Memory`'
	pod mounted "$job" "$out | $volume"
	await kubelet pod_says default mounted main fits
	pod small "$job" "$volume | .spec.volumes[0].emptyDir.sizeLimit = \"16Mi\""
	gets_event small '^Warning LimitReached .*sizeLimit'
	lacks "$(events exempt && events small)" shmrun/shm
}

@test "a namespace that is being deleted does not hold up the queue" {
	kubectl create namespace doomed
	create_pod doomed doomed "$HELD; head -c 60000000 /dev/zero >/dev/shm/fill; sleep 999"
	await kubelet has_metric 'shmrun_shm_size_bytes.*pod="doomed".*'
	kubectl delete namespace doomed --wait=false
	release doomed
	await kubelet pod_says shmrun plugin report 'an Event was refused'
	lacks "$(pod_log shmrun plugin report | grep 'being terminated')" waiting
}

@test "a pod whose descriptors climb is warned, and its remedy works" {
	local remedy
	pod leaking 'for n in $(seq 11 900); do eval "exec $n</dev/null"; sleep 0.03; done; sleep 999'
	# A climb has to be watched for a while.
	gets_event leaking '^Warning Climbing descriptors climb steadily' 90
	gets_event leaking '^Warning NearLimit descriptors' 90
	remedy=$(events leaking | grep -o 'ulimit -Sn [0-9]*')
	pod raised "$remedy; "'for n in $(seq 11 2000); do eval "exec $n</dev/null"; done; echo opened'
	await kubelet pod_says default raised main opened
}

@test "a PyTorch pod that dies of shm gets the verdict, and its remedy works" {
	python_mounts torch
	# Through a variable, since a command that names PyTorch would get it room.
	local job='$INTERPRETER -B /tests/frameworks/hold_job.py 0.1' hint
	local mounts=".spec.containers[0].env = [{name: \"INTERPRETER\", value: \"$PYTHON\"}] |
		.spec.volumes = [{name: \"tests\", hostPath: {path: \"$TESTS\"}}] |
		.spec.containers[0].volumeMounts = [{name: \"tests\", mountPath: \"/tests\", readOnly: true}] |
		reduce ([\"$CACHE/torch\", \"/lib\", \"/lib64\", \"/usr/lib\"] | to_entries[]) as \$each (.;
			.spec.volumes += [{name: \"v\(\$each.key)\", hostPath: {path: \$each.value}}] |
			.spec.containers[0].volumeMounts += [{name: \"v\(\$each.key)\", mountPath: \$each.value, readOnly: true}])"
	pod torch "$job" "$mounts"
	await kubelet pod_says default torch main RuntimeError
	gets_event torch '^Warning LimitReached shm \(high confidence\)'
	lacks "$(events torch)" torch_
	hint=$(events torch | grep LimitReached | grep -o 'shmrun/shm: [0-9A-Za-z]*')
	pod mended "$job" "$mounts | .metadata.annotations = {\"shmrun/shm\": \"${hint#* }\"}"
	await kubelet pod_says default mended main held
}

@test "the metrics and the alert rules pass promtool" {
	run -0 curl -sf 127.0.0.1:9747/metrics
	promtool check metrics <<<"$output"
	grep -E "^shmrun_shm_size_bytes\{name=\"default/capped/main\".*pod=\"capped\"\} $((256 * MIB))" <<<"$output"
	grep -E '^shmrun_memory_used_bytes\{name="default/filling/main"' <<<"$output"
	grep -E '^shmrun_mappings_used\{name="default/filling/main"' <<<"$output"
	grep -x 'shmrun_verdicts_total{cause="shm"} 4' <<<"$output"
	grep -x 'shmrun_caps_total 2' <<<"$output"
	grep -x 'shmrun_containers_hidden 0' <<<"$output"
	promtool check rules "$CHART/alerts.yaml"
	run -0 "$CHART/../render" --set podMonitor.enabled=true,alerts.enabled=true,plugin=false
	contains "$output" 'kind: PodMonitor'
	contains "$output" 'alert: ShmrunShmNearLimit'
	lacks "$output" SYS_ADMIN
}

@test "a pod with a name of 200 characters is measured and told" {
	local long
	long=$(printf 'p%.0s' {1..200})
	pod "$long" 'sleep 999' '.metadata.annotations = {"shmrun/shm": "128M"}'
	gets_event "$long" '^Normal Sized /dev/shm 128M' 60
	wait_for 60 has_metric "shmrun_shm_size_bytes.*pod=\"$long\".*"
}

@test "a GPU pod with hostIPC is not told of the plugin's own shm" {
	pod shared 'echo "$SHMRUN_DECISION."; sleep 999' '.spec.hostIPC = true | .metadata.annotations = {"shmrun/gpus": "8", "shmrun/workers": "16"}'
	await kubelet pod_says default shared main "it is the host's"
	lacks "$(pod_log default shared main)" ' free'
	gets_event shared '^Normal Sized' 60
}

@test "a restarted reporter repeats nothing, and an ordinary pod has no Event" {
	before=$(kubectl get events --field-selector source=shmrun -o json | jq -c '[.items[].metadata.resourceVersion]')
	kill "$(pid_of plugin report)"
	wait_for 90 compgen -G '/var/log/pods/shmrun_plugin_*/report/1.log'
	wait_for 60 has_metric 'shmrun_events_sent_total ([7-9]|..)'
	wait_for 60 has_metric 'shmrun_events_waiting 0'
	equal "$(kubectl get events --field-selector source=shmrun -o json | jq -c '[.items[].metadata.resourceVersion]')" "$before"
	equal "$(events ordinary)" ''
}

@test "a pod starts while the API server is down, and its Events arrive afterwards" {
	halt kube-apiserver KILL
	jq -n --arg image "$IMAGE" --arg report "echo got \$($SHM_BYTES); sleep 999" '{apiVersion: "v1", kind: "Pod",
		metadata: {name: "static", annotations: {"shmrun/shm": "128M"}}, spec: {hostNetwork: true, containers:
		[{name: "main", image: $image, imagePullPolicy: "Never", command: ["sh", "-c", $report]}]}}' >"$CLUSTER/static/pod.json"
	await kubelet pod_says default static-node main "got $((128 * MIB))"
	await kubelet pod_says shmrun plugin report 'waiting for the API server'
	launch_apiserver
	gets_event static-node '^Normal Sized /dev/shm 128M' 90
}

@test "after an upgrade of the chart, a remedy for an older pod still keeps within its cap" {
	pod older "$HELD; head -c 60000000 /dev/zero >/dev/shm/fill; sleep 999"
	kubectl -n shmrun delete pod plugin --grace-period 1 --timeout 120s
	pod missed 'sleep 999' '.metadata.annotations = {"shmrun/shm": "128M"}'
	start_plugin second
	release older
	gets_event older '^Warning NearLimit .*`shmrun/shm: 256Mi`' 90
	equal "$(events older | wc -l)" 1
	gets_event missed '^Warning NotApplied nofile .*restart the pod' 90
	lacks "$(events capped)" NotApplied
}

@test "beside the hook, the reporter runs alone" {
	kubectl -n shmrun delete pod second --grace-period 1 --timeout 120s
	printf '%s\n' "$POLICY" | install -D -m 644 /dev/stdin /etc/shmrun/policy.conf
	shmrun install containerd
	restart_containerd
	deploy "$POLICY" "${ADDRESS[@]}" --set plugin=false
	start_chart_pod alone
	await kubelet pod_says shmrun alone report reporting
	pod hooked 'sleep 999' '.metadata.annotations = {"shmrun/shm": "5Gi"}'
	gets_event hooked '^Normal Sized /dev/shm 256M'
	gets_event hooked '^Warning Capped'
	gets_event hooked '^Warning NotApplied nofile.* use shmrun-nri'
}
