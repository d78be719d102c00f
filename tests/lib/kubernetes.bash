# A cluster of one node, inside tests/lib/sandbox: etcd, kube-apiserver, kubelet and containerd.
# It has no scheduler and no controllers until start_controllers, so each pod names its node.

# shellcheck source=tests/lib/engines.bash
source "${BASH_SOURCE[0]%/*}/engines.bash"

PATH=$PATH:$CACHE/tools/bin:$CACHE/helm/bin:$CACHE/promtool
CLUSTER=/var/lib/cluster
export KUBECONFIG=$CLUSTER/kubeconfig

# launch NAME ARGUMENT...: starts a daemon, with its log and its pid under its name.
launch() {
	# bats waits for its descriptors 3 and 4 to close, and a shim can outlive its containerd.
	"$@" >>"/var/log/$1.log" 2>&1 3>&- 4>&- &
	echo $! >"/run/$1.test-pid"
}

halt() {
	local pid
	pid=$(cat "/run/$1.test-pid" 2>/dev/null) || return 0
	rm "/run/$1.test-pid"
	kill "-${2-TERM}" "$pid" 2>/dev/null || return 0
	wait_for 30 is_gone "$pid"
}

is_gone() {
	[[ $(cut -d' ' -f3 "/proc/$1/stat" || echo Z) == Z ]]
}

# await NAME COMMAND...: waits for the command to succeed, or shows the end of NAME's log.
await() {
	wait_for 120 "${@:2}" || {
		tail -n 20 "/var/log/$1.log" >&2
		return 1
	}
}

restart_containerd() {
	halt containerd
	launch containerd
	await containerd ctr version
}

# import_image NAME ROOTFS: gives containerd an image of one layer, whose command sleeps.
import_image() {
	local work flags=()
	[[ $(ctr --version) != *' 2.'* ]] || flags=(--local)
	work=$(mktemp -d)
	tar -C "$2" -cf "$work/layer.tar" .
	jq -n --arg layer "sha256:$(sha256sum <"$work/layer.tar" | cut -d' ' -f1)" \
		--arg architecture "$(uname -m | sed 's/x86_64/amd64/; s/aarch64/arm64/')" '{
		architecture: $architecture, os: "linux",
		config: {Env: ["PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"],
			Cmd: ["sleep", "86400"]},
		rootfs: {type: "layers", diff_ids: [$layer]}}' >"$work/config.json"
	jq -n --arg name "$1" '[{Config: "config.json", RepoTags: [$name], Layers: ["layer.tar"]}]' \
		>"$work/manifest.json"
	tar -C "$work" -c manifest.json config.json layer.tar | ctr -n k8s.io images import "${flags[@]}" - >/dev/null
	rm -r "$work"
}

# CONTAINERD_SETTINGS may hold more of its config.
start_containerd() {
	mkdir -p /etc/containerd
	cat >/etc/containerd/config.toml <<-EOF
		version = 2

		[plugins."io.containerd.internal.v1.opt"]
		path = "/var/lib/containerd/opt"

		[plugins."io.containerd.grpc.v1.cri"]
		sandbox_image = "$IMAGE"
		restrict_oom_score_adj = true
		disable_apparmor = true
		${CONTAINERD_SETTINGS-}
	EOF
	restart_containerd
	make_rootfs "$CLUSTER/rootfs"
	import_image "$IMAGE" "$CLUSTER/rootfs"
}

start_apiserver() {
	launch etcd --data-dir "$CLUSTER/etcd" --unsafe-no-fsync
	openssl genrsa -out "$CLUSTER/accounts.key" 2048 2>/dev/null
	echo 'test-token,admin,admin,system:masters' >"$CLUSTER/tokens.csv"
	jq -n '{apiVersion: "v1", kind: "Config", "current-context": "test",
		clusters: [{name: "test",
			cluster: {server: "https://127.0.0.1:6443", "insecure-skip-tls-verify": true}}],
		users: [{name: "test", user: {token: "test-token"}}],
		contexts: [{name: "test", context: {cluster: "test", user: "test"}}]}' >"$KUBECONFIG"
	launch_apiserver
}

# APISERVER_FLAGS may be an array of more flags.
launch_apiserver() {
	launch kube-apiserver --etcd-servers http://127.0.0.1:2379 --cert-dir "$CLUSTER/certs" \
		--bind-address 127.0.0.1 --advertise-address 127.0.0.1 --endpoint-reconciler-type none \
		--token-auth-file "$CLUSTER/tokens.csv" --authorization-mode RBAC --allow-privileged \
		--service-cluster-ip-range 10.0.0.0/24 --disable-admission-plugins ServiceAccount \
		--service-account-issuer test --service-account-key-file "$CLUSTER/accounts.key" \
		--service-account-signing-key-file "$CLUSTER/accounts.key" "${APISERVER_FLAGS[@]}"
	await kube-apiserver ready_apiserver
}

ready_apiserver() {
	sleep 0.5
	kubectl get --raw /readyz
}

# Its cgroups are as by default, below a root of the test's own. KUBELET_SETTINGS may hold more of
# its config.
start_kubelet() {
	local setting hierarchy root=shmrun-test-$RANDOM$RANDOM
	echo $root >"$CLUSTER/cgroup-root"
	for hierarchy in $(findmnt -rno TARGET -t cgroup,cgroup2); do
		mkdir "$hierarchy/$root"
	done
	# kubelet insists on these values. Plain files stand in, so that it changes nothing real.
	for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
		kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
		echo "${setting#*=}" >"$CLUSTER/${setting##*/}"
		mount --bind "$CLUSTER/${setting##*/}" "/proc/sys/${setting%=*}"
	done
	cat >"$CLUSTER/kubelet.yaml" <<-EOF
		apiVersion: kubelet.config.k8s.io/v1beta1
		kind: KubeletConfiguration
		enableServer: false
		cgroupRoot: /$root
		localStorageCapacityIsolation: false
		failSwapOn: false
		failCgroupV1: false
		makeIPTablesUtilChains: false
		evictionHard: {memory.available: 1Mi}
		imageGCHighThresholdPercent: 100
		syncFrequency: 2s
		staticPodPath: $CLUSTER/static
		authentication: {webhook: {enabled: false}}
		authorization: {mode: AlwaysAllow}
		featureGates: {KubeletInUserNamespace: true, KubeletCrashLoopBackOffMax: true}
		${KUBELET_SETTINGS-}
	EOF
	launch kubelet --config "$CLUSTER/kubelet.yaml" --kubeconfig "$KUBECONFIG" --hostname-override node
	await kubelet kubectl get node node
}

start_cluster() {
	require_sandbox
	require containerd ctr runc busybox jq openssl etcd kube-apiserver kubelet kubectl
	mkdir -p "$CLUSTER/static"
	start_containerd
	start_apiserver
	start_kubelet
}

# What a DaemonSet and a ResourceQuota need. The reporter's pod gets the cluster's CA from them too.
start_controllers() {
	require kube-controller-manager kube-scheduler
	launch kube-controller-manager --kubeconfig "$KUBECONFIG" --leader-elect=false --secure-port 0 \
		--root-ca-file "$CLUSTER/certs/apiserver.crt" \
		--controllers daemonset,garbagecollector,resourcequota,root-ca-cert-publisher
	launch kube-scheduler --kubeconfig "$KUBECONFIG" --leader-elect=false --secure-port 0
}

# Prints CONTAINERD_SETTINGS for pods that are not on the node's network. They get an address, and no link.
pod_network() {
	mkdir -p "$CLUSTER/cni"
	install /dev/stdin "$CLUSTER/cni/loopback" <<-'EOF'
		#!/bin/sh
		cat >/dev/null
		echo '{"cniVersion": "1.0.0", "interfaces": [{"name": "eth0"}], "ips": [{"address": "192.0.2.2/24", "interface": 0}]}'
	EOF
	echo '{"cniVersion": "1.0.0", "name": "pods", "type": "loopback"}' >"$CLUSTER/cni/pods.conf"
	echo "cni = {bin_dir = '$CLUSTER/cni', conf_dir = '$CLUSTER/cni'}"
}

stop_cluster() {
	local daemon hierarchy
	[[ -e /run/containerd.test-pid ]] || return 0
	for daemon in kubelet kube-scheduler kube-controller-manager kube-apiserver etcd; do
		halt "$daemon" KILL
	done
	# Deleting each task removes its cgroups, which would outlive the sandbox.
	ctr -n k8s.io tasks list -q | xargs -r ctr -n k8s.io tasks delete --force >/dev/null 2>&1 || :
	halt containerd
	[[ -e $CLUSTER/cgroup-root ]] || return 0
	for hierarchy in $(findmnt -rno TARGET -t cgroup,cgroup2); do
		# A process that was killed a moment ago can still hold one.
		find "$hierarchy/$(<"$CLUSTER/cgroup-root")" -depth -type d -delete 2>/dev/null || :
	done
}

# create_pod NAMESPACE NAME SCRIPT [FILTER]: a pod whose container main runs SCRIPT. The jq FILTER edits it.
create_pod() {
	jq -n --arg image "$IMAGE" --arg namespace "$1" --arg name "$2" --arg script "$3" '{
		apiVersion: "v1", kind: "Pod", metadata: {$namespace, $name},
		spec: {nodeName: "node", hostNetwork: true, containers: [{name: "main", image: $image,
			imagePullPolicy: "Never", command: ["sh", "-c", $script]}]}} | '"${4-.}" | kubectl create -f -
}

# pod_log NAMESPACE POD CONTAINER: kubelet serves no logs here, so this reads its files.
pod_log() {
	cut -d' ' -f4- /var/log/pods/"$1_$2"_*/"$3"/*.log
}

# pod_says NAMESPACE POD CONTAINER TEXT
pod_says() {
	[[ $(pod_log "$1" "$2" "$3") == *"$4"* ]]
}
