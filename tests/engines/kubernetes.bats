#!/usr/bin/env bats
# Pods under a real kubelet, after shmrun install and after the DaemonSet. The tests run in order.
# No sanitizers: hook.bats and install.bats run the same code, without a cluster.

load ../lib/kubernetes

CONTRIB=$TESTS/../contrib/kubernetes
POLICY='[defaults]
shm_min = 128M
shm_per_gpu = 256M
[host]
max_map_count = off
[rule students]
match_namespace = students
shm_max = 192M
[rule research]
match_namespace = research
shm_max = 2G'

setup_file() {
	require_sandbox
	start_cluster
	cp /etc/containerd/config.toml "$CLUSTER/original.toml"
	for namespace in students research; do
		kubectl create namespace "$namespace"
	done
	# Reports until it is killed, so that its last line is the present size.
	# shellcheck disable=SC2016
	printf '#!/bin/sh\nwhile :; do echo "shm $(%s) nofile $(ulimit -n)"; sleep 1; done\n' "$SHM_BYTES" |
		tee "$CLUSTER"/rootfs/bin/{torchrun,nginx} >/dev/null
	chmod +x "$CLUSTER"/rootfs/bin/{torchrun,nginx}
	import_image localhost/jobs:test "$CLUSTER/rootfs"
}

teardown_file() {
	[[ ${SHMRUN_SANDBOX-} ]] || return 0
	stop_cluster
	rm -rf /etc/shmrun /etc/containerd /var/lib/shmrun/containerd
	findmnt -rn -S node-test -o TARGET | xargs -r umount -l
}

# pod NAMESPACE NAME [FILTER]: starts a trainer's pod, as the jq filter changes it.
pod() {
	jq -n --arg namespace "$1" --arg name "$2" '{apiVersion: "v1", kind: "Pod",
		metadata: {namespace: $namespace, name: $name},
		spec: {nodeName: "node", hostNetwork: true, terminationGracePeriodSeconds: 0,
			containers: [{name: "main", image: "localhost/jobs:test", imagePullPolicy: "Never",
				command: ["torchrun", "--nproc-per-node", "2", "train.py", "--num-workers", "1"]}]}} |'"${3-.}" |
		kubectl create -f -
}

# report NAMESPACE POD [CONTAINER]: waits for a container to start, and prints its last line.
report() {
	await kubelet pod_says "$1" "$2" "${3-main}" nofile
	pod_log "$1" "$2" "${3-main}" | tail -n 1
}

# spec_of POD: the config.json of its container.
spec_of() {
	jq -s --arg name "$1" '.[] | select(.annotations | .["io.kubernetes.cri.sandbox-name"] == $name and
		.["io.kubernetes.cri.container-type"] == "container")' \
		/run/containerd/io.containerd.runtime.v2.task/k8s.io/*/config.json
}

@test "before the install, a trainer has 64 MiB" {
	pod default before
	contains "$(report default before)" "shm $((64 * MIB)) "
}

@test "install registers the hook, and doctor asks for the restart until it is done" {
	rm -rf /etc/shmrun /var/log/shmrun
	mkdir /etc/shmrun
	echo "$POLICY" >/etc/shmrun/policy.conf
	run -0 shmrun install containerd
	contains "$output" "containerd accepts /etc/containerd/config.toml"
	run -1 shmrun doctor
	contains "$output" "fix: systemctl restart containerd"
	restart_containerd
	shmrun doctor
}

@test "an unchanged trainer is sized, and differs from before only by the hook" {
	pod default trainer
	equal "$(report default trainer)" "shm $((512 * MIB)) nofile $HARD_NOFILE"
	local same='del(.hooks, .ociVersion, .annotations, .linux.cgroupsPath) |
		.mounts |= (map(del(select(.type == "bind").source)) | sort_by(.destination)) |
		.linux.namespaces |= map(.type) | .process.env |= sort'
	diff <(spec_of before | jq -S "$same") <(spec_of trainer | jq -S "$same")
}

@test "a pod in a capped namespace gets the cap, whatever it asks for or forges" {
	pod research asks '.metadata.annotations["shmrun/shm"] = "1G"'
	pod students asks '.metadata.annotations["shmrun/shm"] = "1G"'
	pod students forges '.metadata.annotations = {"shmrun/shm": "1G", "shmrun/namespace": "research",
			"io.kubernetes.cri.sandbox-namespace": "research", "io.kubernetes.pod.namespace": "research"} |
		.metadata.labels["io.kubernetes.pod.namespace"] = "research" |
		.spec.containers[0].env = [{name: "SHMRUN_SHM", value: "1G"}, {name: "SHMRUN_SHM_MAX", value: "1G"}]'
	contains "$(report research asks)" "shm $GIB "
	contains "$(report students asks)" "shm $((192 * MIB)) "
	contains "$(report students forges)" "shm $((192 * MIB)) "
}

@test "a web server, an emptyDir and the node's own shm are untouched" {
	node_shm=$(eval "$SHM_BYTES")
	pod default web '.spec.containers[0].command = ["nginx"]'
	pod default empty-dir '.spec.volumes = [{name: "shm", emptyDir: {medium: "Memory", sizeLimit: "32Mi"}}] |
		.spec.containers[0].volumeMounts = [{name: "shm", mountPath: "/dev/shm"}]'
	pod default host-ipc '.spec.hostIPC = true | .metadata.annotations["shmrun/shm"] = "1T"'
	equal "$(report default web)" "$(report default before)"
	contains "$(report default empty-dir)" "shm $((32 * MIB)) "
	contains "$(report default host-ipc)" "shm $node_shm "
}

@test "four containers of one pod end at the largest of their sizes" {
	# shellcheck disable=SC2016 # jq's variables
	pod default four '.spec.containers |= [.[0] + (("300M", "700M", "900M", "500M") as $size |
		{name: "c\($size | ascii_downcase)", env: [{name: "SHMRUN_SHM", value: $size}]})]'
	contains "$(report default four c500m)" "shm $((900 * MIB)) "
	for container in c300m c700m c900m; do
		await kubelet pod_says default four "$container" "shm $((900 * MIB)) "
	done
}

@test "after uninstall, the config is the original and a trainer has 64 MiB" {
	shmrun uninstall containerd
	cmp /etc/containerd/config.toml "$CLUSTER/original.toml"
	restart_containerd
	pod default after
	contains "$(report default after)" "shm $((64 * MIB)) "
	rm -r /etc/shmrun
}

@test "kube-apiserver accepts the manifests, and shmrun their policy" {
	kubectl apply --validate=strict --warnings-as-errors -f "$CONTRIB/shmrun.yaml"
	kubectl -n shmrun get configmap shmrun-policy -o 'jsonpath={.data.policy\.conf}' >"$CLUSTER/shipped.conf"
	run -0 shmrun check "$CLUSTER/shipped.conf"
	lacks "$output" warning
}

set_policy() {
	kubectl -n shmrun patch configmap shmrun-policy -p "$(jq -n --arg text "$1" '{data: {"policy.conf": $text}}')"
}

# installer ACTION: does the DaemonSet controller's part, and systemd's when the pod asks for it.
installer() {
	kubectl -n shmrun get daemonset shmrun -o json | jq --arg action "$1" '.spec.template |
		.apiVersion = "v1" | .kind = "Pod" | .metadata.name = $action | .spec.nodeName = "node" |
		.spec.containers[0] |= (.image = "localhost/shmrun:test" | .imagePullPolicy = "Never" |
			.readinessProbe.periodSeconds = 1 |
			.env |= map(select(.name != "ACTION")) +
				[{name: "ACTION", value: $action}, {name: "POLICY_CHECK_SECONDS", value: "1"}])' |
		kubectl -n shmrun create -f -
	wait_for 120 test -s /run/systemctl.call || {
		pod_log shmrun "$1" node >&2
		return 1
	}
	equal "$(cat /run/systemctl.call)" "restart containerd"
	restart_containerd
	rm /run/systemctl.call
	kubectl -n shmrun wait --for condition=Ready --timeout 120s "pod/$1"
}

@test "the DaemonSet's pod installs on the node, with the ConfigMap's policy" {
	require patchelf
	mount -t tmpfs node-test /opt
	mount -t tmpfs node-test /usr/local/sbin
	cat >/usr/local/sbin/systemctl <<-'EOF'
		#!/bin/sh
		echo "$*" >/run/systemctl.call
		while [ -e /run/systemctl.call ]; do sleep 0.1; done
	EOF
	chmod +x /usr/local/sbin/systemctl
	make_rootfs "$CLUSTER/installer"
	"$CONTRIB/bundle.sh" "$BUILD/shmrun" "$CLUSTER/installer"
	import_image localhost/shmrun:test "$CLUSTER/installer"
	set_policy "$POLICY"

	installer install
	holds "$(cat /etc/containerd/shmrun-base-spec.json)" '.hooks.createRuntime[0].path == "/opt/shmrun/bin/shmrun"'
	equal "$(LD_DEBUG=libs /opt/shmrun/bin/shmrun doctor 2>&1 | grep 'calling init' | grep -cv /opt/shmrun/)" 0
	pod students installed
	contains "$(report students installed)" "shm $((192 * MIB)) "
}

@test "a changed ConfigMap reaches the node, and a broken one does not" {
	require patchelf
	set_policy "${POLICY/192M/160M}"
	wait_for 120 grep 160M /etc/shmrun/policy.conf
	set_policy "${POLICY/shm_max/shm_maxx}"
	await kubelet pod_says shmrun install node "keeps its former policy"
	kubectl -n shmrun wait --for condition=Ready=false --timeout 120s pod/install
	pod students changed
	contains "$(report students changed)" "shm $((160 * MIB)) "
}

@test "with ACTION=uninstall, it restores the node" {
	require patchelf
	kubectl -n shmrun delete pod install
	installer uninstall
	cmp /etc/containerd/config.toml "$CLUSTER/original.toml"
	[[ ! -e /opt/shmrun ]]
	pod students restored
	contains "$(report students restored)" "shm $((64 * MIB)) "
}
