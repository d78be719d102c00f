#!/usr/bin/env bats
# What the Helm chart renders. rollout.bats and admission.bats give it to a cluster.
# No sanitizers: it runs no program of shmrun's.

load ../lib/chart

MANIFESTS=$TESTS/../contrib/kubernetes
SERVES=admissionregistration.k8s.io

setup() {
	require helm kubectl jq
}

# rendered KIND [OPTION...]: prints the objects of that kind, as JSON.
rendered() {
	helm template shmrun "$CHART" --namespace shmrun "${@:2}" | kubectl label --local -f - -o json unused- |
		jq --arg kind "$1" 'select(.kind == $kind)'
}

host_paths() {
	rendered DaemonSet --set report.enabled=false,raiseMapCount=false "$@" |
		jq -r '[.spec.template.spec.volumes[].hostPath.path | values] | join(" ")'
}

# refuses TEXT OPTION...
refuses() {
	run ! helm template "$CHART" "${@:2}"
	contains "$output" "$1"
}

@test "it passes lint, and the manifests are what it renders" {
	helm lint --strict "$CHART"
	"$CHART/../render" | diff - "$MANIFESTS/shmrun-nri.yaml"
	"$CHART/../render" admission | diff - "$MANIFESTS/shmrun-admission.yaml"
	run ! "$CHART/../render" --set plugn=false
}

@test "by default it suits containerd and CRI-O, and a distribution or a path narrows that" {
	local sandboxes=containerd/io.containerd.grpc.v1.cri/sandboxes always='/sys/fs/cgroup /var/run/nri'
	equal "$(host_paths)" "$always /run/$sandboxes /run/containers/storage"
	equal "$(host_paths --set distribution=containerd)" "$always /run/$sandboxes /etc/containerd"
	equal "$(host_paths --set distribution=CRI-O)" "$always /run/containers/storage /etc/crio"
	equal "$(host_paths --set distribution=k3s)" "$always /run/k3s/$sandboxes /var/lib/rancher/k3s/agent/etc/containerd"
	equal "$(host_paths --set socket=/a/b.sock,stateDir=/c,engineConfigDir=none)" '/sys/fs/cgroup /a /c'
	refuses 'not one of auto, containerd, cri-o' --set distribution=k4s
}

@test "a mistyped key or a bad value is refused" {
	local mistake
	for mistake in polcy=x image.digets=x report.prot=1 admission.enable=true resources.limit.cpu=1 alerts.label.a=b \
		updateStrategy.maxSurge=1 affinity.nodeAfinity.a=b; do
		refuses "not allowed" --set $mistake
	done
	for mistake in stateDir=run/x report.port=70000 image.digest=abc hostNetwork=no platform=aks podAnnotations.a=true \
		admission.shmMax=64 admission.shmMax=lots admission.shmMaxByNamespace.a=1X "admission.excludeNamespaces={a'b}"; do
		refuses "/${mistake%%[.=]*}" --set "$mistake"
	done
}

@test "the usual values of a DaemonSet are honoured" {
	local digest name=app.kubernetes.io/name
	digest=sha256:$(printf '%064d' 7)
	run -0 rendered DaemonSet -f - <<-EOF
		{image: {digest: "$digest"}, affinity: {nodeAffinity: {a: b}}, env: [{name: A}], minReadySeconds: 0, revisionHistoryLimit: 2,
		labels: {a: b}, annotations: {c: d}, podLabels: {e: f, $name: other}, podAnnotations: {g: h}, global: {i: j}}
	EOF
	holds "$output" '.metadata.labels.a == "b" and .metadata.annotations.c == "d" and .spec.minReadySeconds == 0 and
		.spec.revisionHistoryLimit == 2 and .spec.selector.matchLabels + {e: "f"} == .spec.template.metadata.labels'
	holds "$output" ".spec.template | .metadata.annotations.g == \"h\" and (.spec | .affinity.nodeAffinity.a == \"b\" and
		.containers[0].env == [{name: \"A\"}] and all(.containers[], .initContainers[]; .image == \"shmrun:$VERSION@$digest\"))"
}

@test "an update strategy is never mixed with a default that contradicts it" {
	strategy() {
		rendered DaemonSet --set "updateStrategy.$1" | jq -c '.spec.updateStrategy | [.type, .rollingUpdate.maxSurge, .rollingUpdate.maxUnavailable]'
	}
	equal "$(strategy type=RollingUpdate)" '["RollingUpdate","10%",0]'
	equal "$(strategy rollingUpdate.maxSurge=3)" '["RollingUpdate",3,0]'
	equal "$(strategy rollingUpdate.maxUnavailable=25%)" '["RollingUpdate",null,"25%"]'
	equal "$(strategy type=OnDelete)" '["OnDelete",null,null]'
}

@test "a policy reaches the pod as it was saved" {
	local policy
	for policy in '' $'\xef\xbb\xbf[defaults]\r\n\tshm_max = 1G # "é" {{ .Values }} $(HOME)\r\n' $'  [defaults]\n\n\n'; do
		printf %s "$policy" >"$BATS_TEST_TMPDIR/policy"
		rendered DaemonSet --set-file "policy=$BATS_TEST_TMPDIR/policy" | jq -j '.spec.template.metadata.annotations["shmrun-policy"]' |
			cmp - "$BATS_TEST_TMPDIR/policy"
	done
}

@test "the released values still render, but not in place of the defaults, as --reuse-values gives them" {
	helm lint --strict "$CHART" -f "$DATA/released/values.yaml" --set image.tag=1,report.port=9000 --set-string report.port=9001
	cp -r "$CHART" "$BATS_TEST_TMPDIR/chart"
	cp "$DATA/released/values.yaml" "$BATS_TEST_TMPDIR/chart"
	CHART=$BATS_TEST_TMPDIR/chart refuses updateStrategy
}

# listens VALUES ADDRESS PROBE
listens() {
	run -0 rendered DaemonSet --set "$1"
	holds "$output" '.spec.template.spec | [.containers[], .initContainers[]? | .ports[]?] == [{name: "metrics", containerPort: 9747}]'
	equal "$(jq -r '.spec.template.spec.containers[-1] | .args[0], (.livenessProbe | .exec.command[-1] // .httpGet.host // "pod")' <<<"$output" |
		xargs)" "--listen=$2:9747 $3"
}

@test "metrics are on loopback unless the admin asks, the probe follows them, and their port is declared once" {
	listens plugin=true 127.0.0.1 127.0.0.1
	listens plugin=false 127.0.0.1 127.0.0.1
	listens hostNetwork=false 127.0.0.1 http://127.0.0.1:9747/healthz
	listens podMonitor.enabled=true '' pod
	listens 'report.host=[::]' '[::]' pod
	listens 'report.host=[::1],podMonitor.enabled=true' '[::1]' ::1
}

@test "requests equal limits, and stated resources are not mixed with those" {
	holds "$(rendered DaemonSet)" '.spec.template.spec | all(.containers[], .initContainers[]; .resources |
		.requests == .limits and .limits.cpu and .limits.memory)'
	holds "$(rendered DaemonSet --set resources.requests.cpu=1)" '.spec.template.spec.containers[0].resources == {requests: {cpu: 1}}'
}

@test "GKE and OpenShift are recognised, and get what they need" {
	local critical=(--set priorityClassName=system-node-critical)
	holds "$(rendered ResourceQuota "${critical[@]}" --api-versions networking.gke.io/v1)" \
		'.spec.scopeSelector.matchExpressions[0].values == ["system-node-critical"]'
	holds "$(rendered Role --api-versions security.openshift.io/v1)" '.rules[0].resourceNames == ["privileged"]'
	equal "$(rendered ResourceQuota "${critical[@]}")$(rendered Role)" ''
}

@test "the pod tolerates NRI's validator, and AppArmor lets the reporter see every pod" {
	holds "$(rendered DaemonSet)" '.spec.template | .metadata.annotations["tolerate-missing-nri-plugins.noderesource.dev"] == "true"
		and .spec.containers[1].securityContext.appArmorProfile.type == "Unconfined"'
}

@test "the reporter expects no decisions where only the admission policy sizes" {
	local admission=(--set admission.enabled=true --api-versions "$SERVES/v1/MutatingAdmissionPolicy")
	contains "$(rendered DaemonSet "${admission[@]}" --set plugin=false)" --log=off
	lacks "$(rendered DaemonSet "${admission[@]}")$(rendered DaemonSet --set plugin=false)" --log=off
}

@test "the admission policy takes the newest version that is served, and says if there is none" {
	version() {
		rendered MutatingAdmissionPolicy --set admission.enabled=true "${@/#/--api-versions=$SERVES/}" | jq -r .apiVersion
	}
	equal "$(version v1 v1beta1/MutatingAdmissionPolicy)" $SERVES/v1beta1
	equal "$(version {v1beta1,v1}/MutatingAdmissionPolicy)" $SERVES/v1
	refuses 'this cluster serves no MutatingAdmissionPolicy' --set admission.enabled=true --api-versions $SERVES/v1alpha1/MutatingAdmissionPolicy
}
