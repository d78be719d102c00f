#!/usr/bin/env bats
# helm install and helm upgrade, with a real scheduler and DaemonSet controller. The tests run in order.
# No sanitizers: nri.bats runs the same code, and an image cannot hold their runtime.

load ../lib/chart

# shellcheck disable=SC2034 # launch_apiserver reads it
APISERVER_FLAGS=(--admission-control-config-file "$CLUSTER/admission.json")
WAIT=(--wait --timeout 3m --set minReadySeconds=1)

setup_file() {
	use_recent_engines
	require helm patchelf curl shmrun-nri shmrun-report
	ulimit -Sn 1024
	# As on GKE, a critical pod needs a quota.
	jq -n '"apiserver.config.k8s.io/v1" as $apiVersion | {$apiVersion, kind: "AdmissionConfiguration", plugins: [{name: "ResourceQuota",
		configuration: {$apiVersion, kind: "ResourceQuotaConfiguration", limitedResources: [{resource: "pods",
		matchScopes: [{scopeName: "PriorityClass", operator: "In", values: ["system-node-critical"]}]}]}}]}' |
		install -D /dev/stdin "$CLUSTER/admission.json"
	start_cluster
	start_controllers
	import_chart_image
}

teardown_file() {
	stop_cluster
}

# cap SIZE [OPTION...]: installs or upgrades the chart, with this shm_max.
cap() {
	deploy $'[host]\nmax_map_count = off\n[defaults]\nshm_max = '"$1" "${@:2}"
}

# job_gets NAME MIB: a new pod that asks for 1G starts with this much, and with its nofile.
job_gets() {
	create_pod default "$1" "echo got \$($SHM_BYTES) \$(ulimit -n)" '.metadata.annotations = {"shmrun/shm": "1G"} | .spec.restartPolicy = "Never"'
	await kubelet pod_says default "$1" main got
	equal "$(pod_log default "$1" main)" "got $(($2 * MIB)) $HARD_NOFILE"
}

# chart_pods FILTER: prints that of each pod of the DaemonSet. One that has ended stays listed for a moment.
chart_pods() {
	kubectl -n shmrun get pods -l app.kubernetes.io/name=shmrun-nri -o json |
		jq -cr ".items[] | select(.status.phase | IN(\"Pending\", \"Running\")) | $1"
}

# There is one such pod, and it is ready.
is_ready() {
	[[ $(chart_pods '.status.conditions[] | select(.type == "Ready").status') == True ]]
}

# status_says TEXT: the status of a pod in the chart's namespace has it.
status_says() {
	contains "$(kubectl -n shmrun get pods -o json | jq '.items[].status')" "$1"
}

@test "on a node with no NRI socket, the pod's status says so" {
	cap 100M --set socket=/run/none/nri.sock
	await kubelet status_says 'this node has no NRI socket at /run/none/nri.sock'
}

@test "with no distribution it works on a node that has only one engine's directories, and adds none to /etc" {
	rm -rf /etc/crio
	cap 600M "${WAIT[@]}"
	job_gets first 600
	[[ ! -e /etc/crio ]]
}

@test "a new cap is in force when the upgrade returns, and the new reporter gets the port" {
	cap 300M "${WAIT[@]}"
	equal "$(chart_pods '.metadata.annotations["shmrun-policy"][-4:]')" 300M
	job_gets lowered 300
	await kubelet has_metric 'shmrun_decisions_total.*sized.* [1-9].*'
	equal "$(chart_pods '[.status.containerStatuses[].restartCount]')" '[0,0]'
}

@test "a bad policy or path fails the upgrade with its cause, and the old policy outlives its pod" {
	run ! cap $'400M\nshm_maxx = 1G' "${WAIT[@]}"
	status_says 'policy.conf:5: unknown key \"shm_maxx\"'
	run ! cap 400M "${WAIT[@]}" --set stateDir=/run/containerd/io.containerd.runtime.v2.task/none
	status_says 'stateDir=/run/containerd/io.containerd.grpc.v1.cri/sandboxes;'
	kubectl -n shmrun delete pod "$(chart_pods .metadata.name)"
	await kubelet is_ready
	job_gets kept 300
}

@test "without Helm's hooks, the old pod stays and the roll-out does not end" {
	cap $'400M\nshm_mux = 1G' --no-hooks
	await kubelet status_says 'unknown key \"shm_mux\"'
	run ! cap $'400M\nshm_mux = 1G' --no-hooks --wait --timeout 3s
	equal "$(chart_pods .metadata.name | wc -l)" 2
	job_gets beside 300
}

@test "an upgrade pushes no job off a full node" {
	free=$(kubectl get node node -o json | jq -r '.status.allocatable.cpu | tonumber * 1000 - 350')
	cap 300M "${WAIT[@]}"
	await kubelet is_ready
	create_pod default full 'echo started; sleep 999' \
		".spec.containers[0].resources.requests.cpu = \"${free}m\" | .spec.terminationGracePeriodSeconds = 0"
	await kubelet pod_says default full main started
	cap 400M
	await kube-scheduler status_says 'Insufficient cpu'
	cap 400M "${WAIT[@]}" --set updateStrategy.rollingUpdate.maxUnavailable=1
	holds "$(kubectl get pod full -o json)" '.status.phase == "Running" and .metadata.deletionTimestamp == null'
	kubectl delete pod full
}

@test "the released values install where a critical pod needs a quota, as on GKE" {
	run ! create_pod default uncovered true '.spec.priorityClassName = "system-node-critical"'
	contains "$output" 'insufficient quota'
	cap 500M "${WAIT[@]}" -f "$DATA/released/values.yaml" --set platform=gke
	equal "$(chart_pods .spec.priorityClassName)" system-node-critical
	job_gets critical 500
}

@test "off the node's network, the reporter's probe reaches its loopback" {
	local probe
	mapfile -t probe < <(helm template "$CHART" --set hostNetwork=false | kubectl label --local -f - -o json unused- |
		jq -r 'select(.kind == "DaemonSet").spec.template.spec.containers[1].livenessProbe.exec.command[]')
	await kubelet has_metric 'shmrun_containers_hidden 0'
	equal "$(nsenter --mount --target "$(pid_of "$(chart_pods .metadata.name)" report)" "${probe[@]}")" ok
}

@test "for OpenShift, the pod's account may use the privileged SCC" {
	cap 500M --set platform=openshift,plugin=false
	account=$(kubectl -n shmrun get daemonset shmrun-nri -o 'jsonpath={.spec.template.spec.serviceAccountName}')
	holds "$(jq -n --arg user "system:serviceaccount:shmrun:$account" '{apiVersion: "authorization.k8s.io/v1",
		kind: "SubjectAccessReview", spec: {$user, resourceAttributes: {namespace: "shmrun", verb: "use", name: "privileged",
		group: "security.openshift.io", resource: "securitycontextconstraints"}}}' | kubectl create -o json -f -)" .status.allowed
}

@test "a cluster that serves no admission policies is told so" {
	run ! cap 500M --set admission.enabled=true
	contains "$output" 'this cluster serves no MutatingAdmissionPolicy'
}
