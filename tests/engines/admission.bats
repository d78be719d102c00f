#!/usr/bin/env bats
# The chart's admission policy on a real API server and kubelet. The tests run in order.
# shellcheck disable=SC2016 # jq's variables
# No sanitizers: the API server does the work.

load ../lib/chart

# shellcheck disable=SC2034 # launch_apiserver reads it
APISERVER_FLAGS=(--feature-gates MutatingAdmissionPolicy=true --runtime-config admissionregistration.k8s.io/v1beta1=true)
ADMISSION=(--set admission.enabled=true --set-json 'admission.shmMax="200G"' --set-json 'admission.excludeNamespaces=["kube-*"]'
	--set-json 'admission.shmMaxByNamespace={"students": "1.5 GiB", "students*": "3g", "research-*": "none"}')
POLICY='[defaults]
apply = ml
shm_max = 200G
[host]
max_map_count = off
[rule system]
match_namespace = kube-*
apply = none
[rule students]
match_namespace = students
shm_max = 1.5 GiB
[rule other-students]
match_namespace = students*
shm_max = 3g
[rule research]
match_namespace = research-*
shm_max = none'

setup_file() {
	use_recent_engines
	require helm patchelf python3 shmrun-nri
	ulimit -Sn 1024
	CONTAINERD_SETTINGS=$(pod_network) start_cluster
	for namespace in students students-b research-a baseline; do
		kubectl create namespace $namespace
	done
	kubectl label namespace baseline pod-security.kubernetes.io/enforce=baseline
}

teardown_file() {
	stop_cluster
}

pod_jq() {
	jq -L "$TESTS/lib" "${@:2}" "include \"admission\"; $1"
}

# pods CASES: prints a pod for each result of the filter.
pods() {
	pod_jq "[pod | ($1)] | to_entries[] | .value * {metadata: {name: \"pod-\(.key)\"}}" -nc
}

# Prints the pods of its input as the API server would store them. It fails if one is refused.
admit() {
	kubectl create --dry-run=server -o json -f -
}

# gives CASES FILTER RESULT: the filter gives this for each of those pods, once admitted.
gives() {
	local admitted
	admitted=$(pods "$1" | admit) || return
	equal "$(pod_jq "$2" -c <<<"$admitted" | uniq)" "$3"
}

# agrees CASES: each pod gets the largest size that shmrun plans for a container of it, to the MiB.
# On this host, a job's share is below the 8G for each GPU that it gets anywhere.
agrees() {
	local directory=$BATS_TEST_TMPDIR name config planned admitted
	echo "$POLICY" >"$directory/policy"
	pods "$1" >"$directory/pods"
	admitted=$(admit <"$directory/pods")
	planned=$(pod_jq '"\(.metadata.name) \(configs)"' -r <"$directory/pods" | while read -r name config; do
		echo "$config" >"$directory/config.json"
		shmrun plan --json --policy "$directory/policy" --host-memory 16T --host-gpus 2048 --engine containerd \
			--bundle "$directory" | sed "1a \"name\": \"$name\","
	done | jq -s 'group_by(.name) | map({(.[0].name): (map(.shm.size_bytes // 0) | max / 1048576)}) | add')
	equal "$(pod_jq '([$planned[.metadata.name], 64] | max) as $plan | select(given - $plan | fabs >= 1) |
		{given: given, $plan, annotations: .metadata.annotations, spec}' -c --argjson planned "$planned" <<<"$admitted")" ''
	equal "$(jq length <<<"$planned") $(jq -s length <<<"$admitted")" "$(wc -l <"$directory/pods") $(wc -l <"$directory/pods")"
}

@test "the plain manifest works, and deleting it ends that" {
	sed 's,k8s.io/v1$,k8s.io/v1beta1,' "$TESTS/../contrib/kubernetes/shmrun-admission.yaml" >"$CLUSTER/plain.yaml"
	kubectl apply --validate=strict --warnings-as-errors -f "$CLUSTER/plain.yaml"
	wait_for 60 gives 'gpus(2)' given 16384
	gives 'hint("shm"; "7E")' given $((1 << 40))
	kubectl delete -f "$CLUSTER/plain.yaml"
	wait_for 60 gives 'gpus(2)' given 64
}

@test "alone, it installs for the version that the cluster serves, and its notes hold" {
	run -0 helm install shmrun "$CHART" -n shmrun --create-namespace --wait "${ADMISSION[@]}" --set plugin=false,report.enabled=false
	equal "$(helm get manifest shmrun -n shmrun | grep ^kind: | xargs)" 'kind: MutatingAdmissionPolicy kind: MutatingAdmissionPolicyBinding'
	wait_for 60 gives 'gpus(1)' given 8192
	contains "$(eval "$(grep -A 1 'kubectl run' <<<"$output")")" '"sizeLimit":"1Gi"'
	contains "$output" 'MPS can also use the plain name nvidia.com/gpu'
}

@test "its sizes are those of shmrun plan" {
	agrees '(., gpus(1), gpus(8), gpus(32)) | (., memory("70Mi", "100M", "1Gi", "30G", "500Gi")) | (., hint("shm"; "5G"))'
	agrees 'within("students", "students-b", "research-a", "kube-system") | gpus(1), (gpus(8) | memory("500Gi")), hint("shm"; "1T")'
	agrees '(gpus(1), hint("shm"; "9G")) | memory("4Gi") | (sidecar(.), sidecar(limit("memory"; "100Mi")),
		init(limit("nvidia.com/gpu"; 2) | limit("memory"; "6Gi")), (own("/dev/shm") | sidecar(limit("nvidia.com/gpu"; 1))),
		(sidecar(limit("nvidia.com/gpu"; 1)) | .spec.resources.limits.memory = "5Gi"))'
}

@test "so are those of public launches with accelerators" {
	agrees "$(jq -sc 'map(select(.gpus > 0 and .memory_limit) | [.gpus, .memory_limit, .args]) | select(length > 5)' \
		"$DATA/launches.jsonl")"'[] as [$gpus, $limit, $command] |
		within("research-a") | gpus($gpus) | memory($limit) | main.command = $command'
}

@test "it reads a hint as shmrun does, however it is written" {
	agrees '(., gpus(1)) | hint("shm"; "2g", "2GB", " 2 GiB\r\n", "1.5Gi", ".5g", "3.G", "1e3M", "100M", "100000k", "1000000000",
		"65M", "1M", "1k", "1T", "7E", "8E", "1e999G", "9" * 400, "", "0", "8", "-1G", "+1G", "0x10G", "1,5G", "1.2.3G", ".", "G",
		"2ib", "2 G B", "NaN", "inf", "２G", "2G\u0027 + \"")'
	agrees '(., gpus(1)) | (main |= variable("SHMRUN_SHM"; "3G", "bad")) | (., hint("shm"; "2G", "bad"))'
	agrees 'gpus(1) | (., (main |= variable("SHMRUN_DISABLE"; "1", "0"))) | (., hint("disable"; "1", "true", "False", "off", ""), hint("Disable"; "1"))'
}

@test "it knows other accelerators, and no look-alike" {
	gives 'main |= limit("amd.com/gpu", "nvidia.com/mig-1g.10gb", "aws.amazon.com/neuroncore", "google.com/tpu"; 2)' given 16384
	gives 'main |= limit("nvidia.com/gpumem", "nvidiaxcom/gpu", "example.com/dongle"; 2)' given 64
	gives 'gpus(0)' given 64
}

@test "it knows device classes and partitions, and an amount of memory or cores is no count" {
	local class=deviceclass.resource.kubernetes.io
	gives "main |= limit(\"$class/gpu.nvidia.com\", \"$class/gpu.amd.com\", \"$class/mig.nvidia.com\", \"amd.com/cpx_nps4\", \"amd.com/spx_nps1\"; 1),
		main.resources.requests[\"$class/gpu.nvidia.com\"] = 1" given 8192
	gives "main |= limit(\"$class/dra.cpu\"; 1)" given 64
	gives 'main |= limit("huawei.com/Ascend910B-memory", "huawei.com/Ascend310P-core"; 32768) | ., (main |= limit("huawei.com/Ascend910B"; 1))' given 8192
	gives 'main |= (limit("huawei.com/Ascend910B-memory"; 32768) | limit("huawei.com/Ascend910B"; 2))' given 16384
}

@test "it leaves alone a pod that shows a sign of MPS" {
	local affinity='def needs($key; $operator; $values): .spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution
		.nodeSelectorTerms = [{matchExpressions: [{$key, $operator, $values}]}];'
	gives '(., hint("shm"; "2G")) | (main |= limit("nvidia.com/gpu.shared"; 1)), init(limit("nvidia.com/gpu.shared"; 1))' given 64
	gives "$affinity"' gpus(1) | (main |= variable("CUDA_MPS_ACTIVE_THREAD_PERCENTAGE"; "50")),
		.spec.nodeSelector["nvidia.com/gpu.sharing-strategy", "cloud.google.com/gke-gpu-sharing-strategy"] = "mps",
		.spec.nodeSelector["nvidia.com/mps.capable"] = "true", .spec.nodeSelector["nvidia.com/gpu.product"] = "Tesla-T4-SHARED",
		needs("nvidia.com/gpu.sharing-strategy"; "In"; ["mps", "none"])' given 64
	gives "$affinity"' gpus(1) | .spec.nodeSelector["nvidia.com/mps.capable"] = "false",
		.spec.nodeSelector["nvidia.com/gpu.sharing-strategy"] = "time-slicing",
		needs("nvidia.com/gpu.sharing-strategy"; "NotIn"; ["mps"]), needs("nvidia.com/gpu.product"; "Exists"; null)' given 8192
}

@test "it leaves alone host IPC, mirror pods, Windows and a pod's own /dev/shm" {
	gives 'gpus(1) | .spec.hostIPC = true,
		(.spec.nodeName = "node" | .metadata.annotations["kubernetes.io/config.mirror"] = "hash"),
		.spec.os.name = "windows", .spec.nodeSelector["kubernetes.io/os"] = "windows",
		.spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms =
			[{matchExpressions: [{key: "kubernetes.io/os", operator: "In", values: ["windows"]}]}],
		.metadata.annotations["io.kubernetes.cri-o.ShmSize"] = "1Gi",
		(own("/dev/shm", "/dev/shm/", "//dev/./shm", "dev/shm", "/run/../dev/shm", "/dev") | sidecar(.))' '[given, sharing]' '[64,[]]'
	gives 'gpus(1) | .spec.os.name = "linux", .spec.nodeSelector["kubernetes.io/os"] = "linux",
		own("/dev/shm/cache", "/data/dev/shm", "/dev/shm2")' '[given, sharing]' '[8192,["main"]]'
}

@test "every container shares the volume, and no manifest gets its pod refused" {
	gives 'gpus(1) | sidecar(.) | init(.) | ., .spec.volumes = [], main.volumeMounts = [],
		(main |= (variable("A"; "1") | variable("A"; "2") | .ports = [{containerPort: 80}, {containerPort: 80}])),
		main.env = [{name: "SHMRUN_SHM", valueFrom: {fieldRef: {fieldPath: "metadata.name"}}}]' \
		'[given, sharing]' '[8192,["main","side","init"]]'
	gives 'gpus(1) | volume("own"; "Memory") | sidecar(mount("own"; "/dev/shm"))' sharing '["main"]'
	gives 'gpus(1) | volume("shmrun-shm"; "", "Memory") | (., (main |= mount("shmrun-shm"; "/data")))' sharing '[]'
	gives 'gpus(1) | .spec.volumes = [{name: "disk", persistentVolumeClaim: {claimName: "disk"}}] |
		main.volumeDevices = [{name: "disk", devicePath: "/dev/shm"}]' sharing '[]'
	gives 'gpus("1e15"), (gpus(1) | memory("1e40", "0")) | within("research-a")' 'given > 64' true
	gives 'gpus(1) | .spec.containers += [container("c\(range(50))") | .env = [{name: "V\(range(100))"}]]' 'sharing | length' 51
	gives 'gpus(1) | .spec.containers += [container("c\(range(3000))")]' '.spec.containers | length' 3001
}

@test "a copy of an admitted pod keeps its size" {
	equal "$(pods 'gpus(1)' | admit | pod_jq '.spec.volumes[0].emptyDir.sizeLimit = "1Gi" | sidecar(.)' | admit |
		pod_jq '[given, sharing]' -c)" '[1024,["main","side"]]'
}

@test "a later webhook can add a sidecar, or a /dev/shm of its own" {
	launch python3 "$TESTS/lib/webhook.py" 8443 "$CLUSTER"/certs/apiserver.{crt,key}
	jq -n --rawfile authority "$CLUSTER/certs/apiserver.crt" '{apiVersion: "admissionregistration.k8s.io/v1",
		kind: "MutatingWebhookConfiguration", metadata: {name: "later"}, webhooks: [{name: "later.example.com",
		admissionReviewVersions: ["v1"], sideEffects: "None", objectSelector: {matchLabels: {patched: "yes"}},
		clientConfig: {url: "https://127.0.0.1:8443", caBundle: ($authority | @base64)},
		rules: [{apiGroups: [""], apiVersions: ["v1"], operations: ["CREATE"], resources: ["pods"]}]}]}' | kubectl create -f -
	local later='def later(additions): .metadata.labels.patched = "yes" |
		.metadata.annotations.patch = ([additions | {op: "add", path: "/spec/\(.[0])/-", value: .[1]}] | tojson); gpus(1)'
	wait_for 60 gives "$later"' | later(["containers", container("mesh")])' sharing '["main","mesh"]'
	gives "$later"' | later(["volumes", {name: "own"}], ["containers/0/volumeMounts", {name: "own", mountPath: "/dev/shm"}])' \
		'[main.volumeMounts[].name]' '["own"]'
	halt python3
}

# gpu_pod NAME: a pod under the baseline level, which writes 100M. The variable is what a device plugin would set.
gpu_pod() {
	create_pod baseline "$1" "head -c $((100 * MIB)) /dev/zero >/dev/shm/batch
		echo got \$(stat -c %s /dev/shm/batch) of \$($SHM_BYTES) nofile \$(ulimit -n); sleep 999" \
		'del(.spec.hostNetwork) | .spec.containers[0] += {resources: {limits: {"nvidia.com/gpu": 1, memory: "640Mi"}},
			env: [{name: "NVIDIA_VISIBLE_DEVICES", value: "GPU-0"}]}'
	await kubelet pod_says baseline "$1" main got
}

@test "with no plugin, a GPU pod under the baseline level fills more than 64M" {
	run ! create_pod baseline on-the-host true
	contains "$output" 'violates PodSecurity "baseline'
	gpu_pod alone
	equal "$(pod_log baseline alone main)" "got $((100 * MIB)) of $((576 * MIB)) nofile 1024"
}

@test "beside the plugin, it gets nofile too" {
	import_chart_image
	deploy "$POLICY" "${ADMISSION[@]}" --set report.enabled=false
	start_plugin plugin
	gpu_pod beside
	equal "$(pod_log baseline beside main)" "got $((100 * MIB)) of $((576 * MIB)) nofile $HARD_NOFILE"
	equal "$(kubectl -n baseline get pod beside -o json | pod_jq given)" 576
}
