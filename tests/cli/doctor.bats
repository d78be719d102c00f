#!/usr/bin/env bats
# shmrun doctor, on a system under --root.

load ../lib/common

setup() {
	require jq
	ROOT=$(realpath "$BATS_TEST_TMPDIR")/root
	POLICY=$BATS_TEST_TMPDIR/site.conf
	mkdir -p "$ROOT/bin"
	# Run from inside the root, the programs register themselves as /bin/NAME.
	cp "$BUILD/shmrun" "$BUILD/shmrun-runtime" "$ROOT/bin/"
	printf '[defaults]\nnofile = keep\n[host]\nlog = /decisions.jsonl\n' >"$POLICY"
	chmod 644 "$POLICY"
}

register() {
	"$ROOT/bin/shmrun" install "$1" --root "$ROOT"
}

doctor() {
	shmrun doctor --root "$ROOT" --policy "$POLICY" "$@"
}

# finding NAME: the check of that name, in the report that was just run.
finding() {
	jq --arg name "$1" '.checks[] | select(.name == $name)' <<<"$output"
}

# problem NAME DETAIL FIX: doctor fails for this check alone.
problem() {
	run -1 doctor --json
	holds "$output" ".ok == false and [.checks[] | select(.status != \"ok\").name] == [\"$1\"]"
	contains "$(finding "$1" | jq -r .detail)" "$2"
	contains "$(finding "$1" | jq -r .fix)" "$3"
	run -1 doctor
	contains "$(grep -A1 ^problem <<<"$output")" "fix: "
}

# decision SUMMARY ERROR: appends to the log; both are JSON.
decision() {
	jq -cn --argjson summary "$1" --argjson error "$2" '{version: 1, time: "2026-01-01T00:00:00Z",
		door: "hook", container: "0123456789abcdef", namespace: null, $summary,
		not_applied: ["nofile: runc overwrites it"], $error}' >>"$ROOT/decisions.jsonl"
}

@test "a host with nothing registered is ok, and every check is reported" {
	run -0 doctor --json
	holds "$output" '.ok and .decisions == [] and all(.checks[]; .status == "ok" and .fix == null and .detail != "")'
	equal "$(jq -r '[.checks[].name] | join(" ")' <<<"$output")" \
		"docker podman containerd cri-o policy kernel seccomp gpus shm huge_pages nofile max_map_count privileges nri decisions"
	contains "$(finding containerd)" "shmrun install containerd"
	contains "$(finding max_map_count)" "$(cat /proc/sys/vm/max_map_count)"
	contains "$(finding kernel)" "$(uname -r)"
}

@test "each registration is found, and doctor writes nothing" {
	for engine in docker podman containerd cri-o; do
		register "$engine"
	done
	before=$(find "$ROOT" -printf '%p %T@\n')
	run -0 doctor --json
	holds "$output" '[.checks[:4][].detail] == ["runs /bin/shmrun-runtime"] + [range(3) | "runs /bin/shmrun"]'
	equal "$(find "$ROOT" -printf '%p %T@\n')" "$before"
}

@test "a registered program that has gone is a problem" {
	register podman
	rm "$ROOT/bin/shmrun"
	problem podman "for want of /bin/shmrun" "shmrun install podman"
}

@test "a registration that was overwritten, overridden or outgrown is a problem that its fix mends" {
	register docker
	echo '{}' >"$ROOT/etc/docker/daemon.json"
	problem docker "no longer runs shmrun" "shmrun install docker"
	register docker

	register cri-o
	printf '[crio.runtime]\nhooks_dir = ["/site"]\n' >"$ROOT/etc/crio/crio.conf.d/99-site.conf"
	problem cri-o "no longer runs shmrun" "shmrun install cri-o"
	register cri-o

	register podman
	printf '[engine]\nhooks_dir = ["/site"]\n' |
		install -D -m 644 /dev/stdin "$ROOT/etc/containers/containers.rootful.conf.d/site.conf"
	problem podman site.conf "shmrun install podman"
	register podman

	register containerd
	printf '[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.nvidia]\nruntime_type = "io.containerd.runc.v2"\n' \
		>>"$ROOT/etc/containerd/config.toml"
	problem containerd "config.toml is out of date" "shmrun install containerd"
	register containerd
	doctor
}

@test "a hook that was registered by hand is found" {
	mkdir -p "$ROOT/usr/share/containers/oci/hooks.d"
	jq '.hook.path = "/bin/shmrun"' "$BUILD/hooks/shmrun-podman.json" >"$ROOT/usr/share/containers/oci/hooks.d/mine.json"
	run -0 doctor --json
	contains "$(finding podman)" "runs /bin/shmrun"
}

@test "shmrun-runtime as a BinaryName is a problem if it bypasses NVIDIA's runtime, or has gone" {
	mkdir -p "$ROOT/etc/containerd"
	cat >"$ROOT/etc/containerd/config.toml" <<-EOF
		version = 2
		[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.nvidia]
		runtime_type = "io.containerd.runc.v2"
		options.BinaryName = "/bin/shmrun-runtime"
	EOF
	register containerd
	problem containerd "NVIDIA's runtime is bypassed" 'give BinaryName its former value'
	run -0 shmrun uninstall containerd --root "$ROOT"
	contains "$output" 'the runtime nvidia still has shmrun-runtime as its BinaryName'
	rm "$ROOT/bin/shmrun-runtime"
	problem containerd 'for want of /bin/shmrun-runtime' 'give BinaryName its former value'
}

@test "a nofile that the latest sized container did not get is a problem" {
	sed -i /nofile/d "$POLICY"
	decision '"/dev/shm 2G"' null
	echo '{"version": 1, "summary": "left alone: no GPUs", "not_applied": []}' >>"$ROOT/decisions.jsonl"
	run -1 doctor --json
	holds "$(finding nofile)" '.status == "problem" and (.detail | test("runc overwrites")) and (.fix | test("LimitNOFILE"))'
}

@test "a broken policy is a problem, with its line" {
	printf '[defaults]\nshm_maxx = 1G\n' >>"$POLICY"
	problem policy "site.conf:6" "shmrun check"
}

@test "a hard nofile limit that nothing has raised is a problem" {
	: >"$POLICY"
	lowered() {
		ulimit -n 1024
		((EUID != 0)) || exec setpriv --bounding-set -sys_resource shmrun doctor --root "$ROOT" --json
		doctor --json
	}
	run -1 lowered
	holds "$(finding nofile)" '.status == "problem" and (.detail | contains("1024"))'
}

@test "the last five decisions are shown safely, and only the latest one's fault counts" {
	for n in 1 2 3 4 5; do
		decision "\"size $n\"" '"an old fault"'
	done
	decision '"clear\u001b[2J"' null
	run -0 doctor --json
	holds "$output" '.decisions | length == 5 and .[0].summary == "size 2"'
	run -0 doctor
	contains "$output" "0123456789ab clear?[2J"
	contains "$output" "not applied: nofile: runc overwrites it"

	decision '"nothing changed"' '"cannot resize"'
	printf '{"cut' >>"$ROOT/decisions.jsonl"
	problem decisions "cannot resize" "decisions.jsonl"
}

@test "a registered policy that is broken is a problem, though the default one is sound" {
	printf '[defaults]\nshm_max = 1G\n' | install -m 644 /dev/stdin "$ROOT/own.conf"
	"$ROOT/bin/shmrun" install podman --root "$ROOT" --policy "$ROOT/own.conf"
	doctor
	echo 'shm_maxx = 1G' >>"$ROOT/own.conf"
	problem podman 'own.conf:3' "shmrun check $ROOT/own.conf"
}
