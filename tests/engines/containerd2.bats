#!/usr/bin/env bats
# install and doctor with containerd 2, and pods under it with a recent runc. The tests run in order.
# No sanitizers: install.bats and hook.bats run the same code, without a cluster.

load ../lib/kubernetes

CONFIG=/etc/containerd/config.toml
LOG=/var/log/shmrun/decisions.jsonl

setup_file() {
	use_recent_engines
	ulimit -Sn 1024
	start_cluster
	mkdir /etc/shmrun
	cat >/etc/shmrun/policy.conf <<-EOF
		[host]
		max_map_count = off
		[rule students]
		match_namespace = students
		shm_max = 192M
	EOF
	shmrun install containerd
	restart_containerd
	kubectl create namespace students
}

teardown_file() {
	stop_cluster
}

# pod NAMESPACE NAME [FILTER]: starts a pod that asks for 1G, and waits for its container main.
pod() {
	create_pod "$1" "$2" "echo got \$($SHM_BYTES) \$(ulimit -n); sleep 999" \
		'.metadata.annotations = {"shmrun/shm": "1G"} | '"${3-.}"
	await kubelet pod_says "$1" "$2" main got
}

# decision POD CONTAINER
decision() {
	jq --arg pod "$1" --arg name "$2" 'select(.pod == $pod and .name == $name)' "$LOG"
}

@test "the log names the pod and its container, and doctor the nofile that was not applied" {
	pod default job
	equal "$(pod_log default job main)" "got $GIB 1024"
	holds "$(decision job main)" ".namespace == \"default\" and .shm.size_bytes == $GIB"
	run -1 shmrun doctor
	contains "$(grep -A1 ^problem <<<"$output")" $'problem  nofile '
	contains "$output" 'LimitNOFILE='
	contains "$output" '1 went without nofile'
}

@test "doctor's remedy for nofile works" {
	halt containerd
	ulimit -Sn "$HARD_NOFILE" # as LimitNOFILE does
	restart_containerd
	pod default mended
	equal "$(pod_log default mended main)" "got $GIB $HARD_NOFILE"
	shmrun doctor
}

@test "after an init container with no limit, the job gets its own cap, and the log gives that size" {
	pod default pair '.spec.initContainers = [.spec.containers[0] + {name: "fetch", command: ["true"]}] |
		.spec.containers[0].resources.limits.memory = "256Mi"'
	contains "$(pod_log default pair main)" "got $(cap_under $((256 * MIB))) "
	holds "$(decision pair main)" ".shm.size_bytes == $(cap_under $((256 * MIB)))"
}

@test "grow keeps to a namespace's cap, whichever engine the policy names" {
	pod students capped
	contains "$(pod_log students capped main)" "got $((192 * MIB)) "
	cp /etc/shmrun/policy.conf "$BATS_TEST_TMPDIR/unnamed"
	sed 's/^max_map_count.*/engine = cri-o/' /etc/shmrun/policy.conf >"$BATS_TEST_TMPDIR/other"
	for policy in unnamed other; do
		run -125 shmrun grow --policy "$BATS_TEST_TMPDIR/$policy" students/capped 8G
		contains "$output" 'capped at 192M'
	done
	run -0 shmrun check
	lacks "$output" warning
}

@test "grow goes by the policy that the hook was registered with" {
	printf '[defaults]\nshm_max = 128M\n[host]\nmax_map_count = off\n' >/etc/site.conf
	shmrun install containerd --policy /etc/site.conf
	restart_containerd
	pod default site
	run -125 shmrun grow default/site 8G
	contains "$output" 'capped at 128M'
}

# Leaves the cluster without its containerd.
@test "a config with no version gets containerd's own, or is refused if it has old settings" {
	shmrun uninstall containerd
	stop_cluster
	for text in '' 'disabled_plugins = []'; do
		rm -r /etc/containerd
		[[ ! $text ]] || install -D -m 644 /dev/stdin $CONFIG <<<"$text"
		shmrun install containerd
		contains "$(head -n 1 $CONFIG)" "$(containerd config default | grep ^version)"
		contains "$(containerd config dump)" shmrun-base-spec.json
		shmrun uninstall containerd
		mkdir -p /etc/containerd
	done
	printf '[plugins.cri]\nsandbox_image = "pause"\n' | tee $CONFIG >"$BATS_TEST_TMPDIR/original"
	run -125 shmrun install containerd
	contains "$output" 'has been undone: containerd config dump shows the runtime runc without the hook'
	cmp $CONFIG "$BATS_TEST_TMPDIR/original"
	equal "$(ls /etc/containerd)" config.toml
	[[ ! -e /var/lib/shmrun/containerd ]]
}

@test "doctor notices a registration that containerd ignores, or a config that it cannot read" {
	printf 'disabled_plugins = []\n' >$CONFIG
	PATH=$BUILD:/usr/bin shmrun install containerd
	sed -i '/^version/d; s/"io.containerd.grpc.v1.cri"/cri/' $CONFIG
	run -1 shmrun doctor
	contains "$output" 'without the hook'
	contains "$output" 'fix: shmrun uninstall containerd && shmrun install containerd'
	shmrun uninstall containerd && shmrun install containerd
	contains "$(containerd config dump)" shmrun-base-spec.json

	sed -i '1a imports = ["/etc/containerd/newer.toml"]' $CONFIG
	printf 'version = 4\n' >/etc/containerd/newer.toml
	run -1 shmrun doctor
	contains "$(grep ^problem <<<"$output")" 'containerd config dump: '
}
