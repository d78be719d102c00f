# The Helm chart, on the cluster of kubernetes.bash.

# shellcheck source=tests/lib/kubernetes.bash
source "${BASH_SOURCE[0]%/*}/kubernetes.bash"

CHART=$TESTS/../contrib/helm/shmrun
# The cluster has no network that would route its service address.
ADDRESS=(--set-json 'report.env=[{"name": "KUBERNETES_SERVICE_HOST", "value": "127.0.0.1"},
	{"name": "KUBERNETES_SERVICE_PORT", "value": "6443"}]')

import_chart_image() {
	make_rootfs "$CLUSTER/plugin"
	"$TESTS/../contrib/kubernetes/bundle.sh" "$BUILD/shmrun" "$CLUSTER/plugin"
	import_image "localhost/shmrun:$VERSION" "$CLUSTER/plugin"
}

# deploy POLICY [OPTION...]
deploy() {
	helm upgrade --install shmrun "$CHART" --namespace shmrun --create-namespace \
		--set image.repository=localhost/shmrun --set-literal "policy=$1" "${@:2}"
}

# start_chart_pod NAME: does what the DaemonSet's controller would.
start_chart_pod() {
	kubectl -n shmrun get daemonset shmrun-nri -o json | jq --arg name "$1" '.spec.template |
		{apiVersion: "v1", kind: "Pod", metadata: (.metadata + {$name}), spec: (.spec + {nodeName: "node"})}' |
		kubectl -n shmrun create -f -
}

start_plugin() {
	start_chart_pod "$1"
	await kubelet pod_says shmrun "$1" nri 'registered with containerd'
}

# start_reporting_cluster POLICY: with the chart's pod "plugin", whose reporter reaches the API server.
start_reporting_cluster() {
	start_cluster
	import_chart_image
	kubectl create namespace shmrun
	kubectl -n shmrun create configmap kube-root-ca.crt --from-file "ca.crt=$CLUSTER/certs/apiserver.crt"
	deploy "$1" "${ADDRESS[@]}"
	start_plugin plugin
}

# Prints the addresses on which the metrics' port listens.
metrics_addresses() {
	ss -Hltn 'sport = 9747' | awk '{ print $4 }' | xargs
}

# pid_of POD CONTAINER
pid_of() {
	local id
	id=$(ctr -n k8s.io containers list -q "labels.\"io.kubernetes.pod.name\"==$1,labels.\"io.kubernetes.container.name\"==$2")
	ctr -n k8s.io tasks list | grep -F "$id" | awk '$3 == "RUNNING" { print $2 }'
}
