#!/usr/bin/env bats
# shellcheck disable=SC2016 # jq and other shells expand these
# Whatever goes wrong, the container starts. timeout only turns a hang into a failure.

load ../lib/bundles

setup() {
	setup_bundle
	set_variable SHMRUN_SHM=2G
}

teardown() {
	if [[ ${THAWER-} ]]; then
		kill -- "-$THAWER" || true
		fsfreeze --unfreeze /var/log/shmrun 2>/dev/null || true
	fi
	umount --lazy /var/log/shmrun 2>/dev/null || true
	teardown_bundle
}

# hook_with PID: runs the hook as a runtime would.
hook_with() {
	jq -n --argjson pid "$1" --arg bundle "$BUNDLE" '{id: "x", pid: $pid, bundle: $bundle}' |
		timeout 10 shmrun hook
}

@test "a full log directory leaves no half-written line" {
	mkdir /var/log/shmrun
	mount -t tmpfs -o size=4k log /var/log/shmrun
	for _ in 1 2 3 4; do
		equal "$(start crun | head -n 1)" $((2 * GIB))
	done
	(($(jq -s length "$LOG") < 4))
	equal "$(tail -c 1 "$LOG" | od -An -c | tr -d ' ')" '\n'
}

@test "a read-only log directory, or a log that is a FIFO, stops nothing" {
	mkdir /var/log/shmrun
	mkfifo "$LOG"
	equal "$(start runc | head -n 1)" $((2 * GIB))
	mount -t tmpfs -o ro log /var/log/shmrun
	equal "$(start runc | head -n 1)" $((2 * GIB))
}

# Puts the log on a disk of its own, and freezes that.
freeze_log() {
	require fsfreeze mkfs.ext4
	truncate -s 8M "$BATS_TEST_TMPDIR/disk"
	mkfs.ext4 -q "$BATS_TEST_TMPDIR/disk"
	mount --mkdir -o loop "$BATS_TEST_TMPDIR/disk" /var/log/shmrun || missing "a loop device"
	# No signal ends a process that waits for a frozen disk, so a hang has to be ended this way.
	setsid sh -c 'sleep 120; fsfreeze --unfreeze /var/log/shmrun' >/dev/null 2>&1 3>&- &
	THAWER=$!
	disown
	fsfreeze --freeze /var/log/shmrun
}

@test "a frozen log disk holds up no container, and gets each entry once it thaws" {
	freeze_log
	edit_config '.hooks.createRuntime[0].timeout = 4'
	equal "$(start runc | head -n 1)" $((2 * GIB))
	# In the foreground, crun would stay until the hook's worker has ended too. No engine runs it so.
	crun run --detach --bundle "$BUNDLE" frozen </dev/null >"$BATS_TEST_TMPDIR/out" 3>&-
	wait_for 30 grep -x $((2 * GIB)) "$BATS_TEST_TMPDIR/out"
	crun delete --force frozen
	edit_config --arg library "$BUILD/tests/tools/crash.so" '.hooks.createRuntime[0].env = ["LD_PRELOAD=" + $library]'
	set_variable CRASH=abort
	equal "$(start runc | head -n 1)" $((64 * MIB))
	edit_config 'del(.hooks)'
	equal "$(start shmrun-runtime | head -n 1)" $((2 * GIB))
	fsfreeze --unfreeze /var/log/shmrun
	wait_for 30 jq -es 'map(.error == null) | sort == [false, true, true, true]' "$LOG"
}

@test "under podman too, a container runs to its end while the log's disk is frozen" {
	start_podman
	shmrun install podman
	freeze_log
	run -0 podman run --rm -e SHMRUN_SHM=512M "$IMAGE" sh -c "$SHM_BYTES"
	fsfreeze --unfreeze /var/log/shmrun
	shmrun uninstall podman
	equal "$output" $((512 * MIB))
}

# hook_tells_syslog PATTERN: runs the hook with a /dev/log of the test's own.
hook_tells_syslog() {
	require socat
	mkdir "$BATS_TEST_TMPDIR/dev"
	socat -u "UNIX-RECV:$BATS_TEST_TMPDIR/dev/log" "CREATE:$BATS_TEST_TMPDIR/syslog" 3>&- &
	local listener=$!
	wait_for 10 test -S "$BATS_TEST_TMPDIR/dev/log"
	export -f hook_with
	export BUNDLE
	unshare -m bash -c 'mount --bind "$1" /dev && hook_with $$' - "$BATS_TEST_TMPDIR/dev"
	wait_for 10 grep "$1" "$BATS_TEST_TMPDIR/syslog"
	kill $listener
}

@test "syslog is told of a frozen log disk" {
	freeze_log
	edit_config '.hooks.createRuntime[0].timeout = 4'
	hook_tells_syslog 'hook x: .*disk does not answer'
}

@test "the log is bounded, and keeps one older file" {
	start crun
	yes "$(last_decision)" | head -n $((MIB / $(stat -c %s "$LOG"))) >"$LOG.full"
	mv "$LOG.full" "$LOG"
	start crun
	equal "$(jq -s length "$LOG")" 1
	(($(stat -c %s "$LOG.1") <= MIB))
}

@test "each decision goes to syslog, with the container's id" {
	hook_tells_syslog 'shmrun\[.*hook x: '
}

@test "with no usable /run, the runtime and the hook still size the container" {
	export -f start
	export BUNDLE
	edit_config 'del(.hooks)'
	run -0 unshare -m bash -c 'mount -t tmpfs -o ro run /run && start shmrun-runtime --root "$1"' \
		- "$BATS_TEST_TMPDIR/state"
	equal "${lines[0]}" $((2 * GIB))
	holds "$(last_decision)" 'any(.not_applied[]; test("later exec"))'
	BUNDLE=$BATS_TEST_TMPDIR/second
	make_bundle "$BUNDLE"
	set_variable SHMRUN_SHM=3G
	run -0 unshare -m bash -c 'mount -t tmpfs -o ro run /run && start runc --root "$1"' \
		- "$BATS_TEST_TMPDIR/state"
	equal "${lines[0]}" $((3 * GIB))
}

@test "a container that has died is logged" {
	true &
	wait $!
	run -0 hook_with $!
	holds "$(last_decision)" '.error | test("cannot open the /dev/shm of process")'
}

@test "a lock that a pod's process holds on its shm is not waited for" {
	pod=$BATS_TEST_TMPDIR/sandboxes/pod/shm
	mount_shm "$pod"
	bind_shm "$pod"
	exec {lock}<"$pod"
	flock "$lock"
	equal "$(start runc {lock}<&- | head -n 1)" $((2 * GIB))
}

@test "a hook that stalls before its resize does not shrink what a later one sets" {
	require strace
	pod=$BATS_TEST_TMPDIR/sandboxes/pod/shm
	mount_shm "$pod"
	bind_shm "$pod"
	exec {tenant}<"$pod"
	flock "$tenant"
	jq -n --arg bundle "$BUNDLE" "{id: \"slow\", pid: $$, \$bundle}" |
		strace -f -o "$BATS_TEST_TMPDIR/trace" -e fspick,fstatfs -e inject=fspick:delay_enter=3s shmrun hook 3>&- &
	wait_for 10 grep fspick "$BATS_TEST_TMPDIR/trace"
	set_variable SHMRUN_SHM=4G
	equal "$(start crun {tenant}<&- | head -n 1)" $((4 * GIB))
	wait $!
	equal "$(size_of "$pod")" $((4 * GIB))
	contains "$(<"$LOG")" 'the former 2G was set for slow'
}

@test "a hook that must give up says for which container, before the runtime's timeout" {
	pod=$BATS_TEST_TMPDIR/sandboxes/pod/shm
	mount_shm "$pod"
	bind_shm "$pod"
	edit_config '.hooks.createRuntime[0].timeout = 8 | .annotations += {"io.kubernetes.cri.sandbox-id": "pod",
		"io.kubernetes.cri.sandbox-name": "train-0", "io.kubernetes.cri.container-name": "main"}'
	exec {stuck}>"${pod%/*}/shmrun.lock"
	flock "$stuck"
	equal "$(start runc {stuck}<&- | head -n 1)" $((64 * MIB))
	holds "$(last_decision)" '(.error | test("gave up")) and (.container | startswith("test-")) and
		.pod == "train-0" and .name == "main"'
}

@test "a crash in the hook is logged with the container's id, and the container starts" {
	edit_config --arg library "$BUILD/tests/tools/crash.so" '.hooks.createRuntime[0].env = ["LD_PRELOAD=" + $library]'
	for kind in fault abort; do
		set_variable CRASH=$kind
		equal "$(start runc | head -n 1)" $((64 * MIB))
		holds "$(last_decision)" '(.error | test("crashed")) and (.container | startswith("test-"))'
	done
	write_policy '[defaults]' 'on_error = fail'
	run ! start runc
}

@test "a hook that inherits SIGCHLD as ignored still learns how its worker died" {
	edit_config --arg library "$BUILD/tests/tools/crash.so" '.hooks.createRuntime[0] |= {path: "/usr/bin/env",
		args: ["env", "--ignore-signal=CHLD", "LD_PRELOAD=" + $library, .path, "hook"]}'
	set_variable CRASH=abort
	equal "$(start runc | head -n 1)" $((64 * MIB))
	holds "$(last_decision)" '.error | test("Aborted")'
}

@test "a hook that is killed as it resizes is logged, and the container starts" {
	require strace
	edit_config --arg strace "$(command -v strace)" '.hooks.createRuntime[0] |= {path: $strace,
		args: ["strace", "-f", "-o", "/dev/null", "-e", "inject=fsconfig:signal=KILL", .path, "hook"]}'
	for runtime in runc crun; do
		equal "$(start $runtime | head -n 1)" $((64 * MIB))
		holds "$(last_decision)" '(.error | test("killed")) and (.container | startswith("test-"))'
	done
}

@test "a hook that is killed after its resize is not logged as having changed nothing" {
	require strace
	edit_config --arg strace "$(command -v strace)" '.hooks.createRuntime[0] |= {path: $strace,
		args: ["strace", "-f", "-o", "/dev/null", "-e", "inject=fsetxattr:signal=KILL", .path, "hook"]}'
	equal "$(start runc | head -n 1)" $((2 * GIB))
	holds "$(last_decision)" '(.error | test("killed")) and (.summary | test("unknown"))'
}

@test "a crash in the hook as it reads the config is judged by the rule of the pod's namespace" {
	write_policy '[host]' 'engine = containerd' '[defaults]' 'on_error = fail' \
		'[rule system]' 'match_namespace = kube-system' 'on_error = continue'
	edit_config --arg library "$BUILD/tests/tools/crash.so" '.hooks.createRuntime[0].env = ["LD_PRELOAD=" + $library]'
	set_variable CRASH=abort
	edit_config '.annotations["io.kubernetes.cri.sandbox-namespace"] = "kube-system"'
	equal "$(start runc | head -n 1)" $((64 * MIB))
	edit_config '.annotations["io.kubernetes.cri.sandbox-namespace"] = "team"'
	run ! start runc
	holds "$(last_decision)" '.namespace == "team" and (.error | test("crashed"))'
}

@test "a crash in shmrun-runtime is logged, and the container starts unless the policy says fail" {
	edit_config 'del(.hooks)'
	for kind in fault abort; do
		set_variable CRASH=$kind
		equal "$(LD_PRELOAD=$BUILD/tests/tools/crash.so start shmrun-runtime | head -n 1)" $((64 * MIB))
		holds "$(last_decision)" '.door == "runtime" and (.error | test("crashed")) and (.container | startswith("test-"))'
	done
	write_policy '[defaults]' 'on_error = fail'
	LD_PRELOAD=$BUILD/tests/tools/crash.so run -125 start shmrun-runtime
	contains "$output" crashed
}

@test "a config that is a FIFO, and a state that never ends, do not hang the hook" {
	rm "$BUNDLE/config.json"
	mkfifo "$BUNDLE/config.json"
	run -0 hook_with $$
	holds "$(last_decision)" '.error | test("not a regular file")'
	run -0 timeout 30 shmrun hook <>"$BUNDLE/config.json"
}

@test "bad state and bad arguments are logged, and exit 0" {
	for state in '' '{' '[]' '{"pid": -1, "bundle": 3}'; do
		run -0 shmrun hook <<<"$state"
		holds "$(last_decision)" '.error | test("state")'
	done
	run -0 shmrun hook --engin3 containerd <<<"{\"pid\": $$, \"bundle\": \"$BUNDLE\"}"
	holds "$(last_decision)" '.error | test("did you mean --engine")'
}

@test "on_error = fail turns a fault into a refusal" {
	write_policy '[defaults]' 'on_error = fail'
	run -1 shmrun hook <<<'{'
	equal "$(start runc | head -n 1)" $((2 * GIB))
}

@test "200 containers, started 20 at a time, all get their planned size" {
	edit_config --arg root "$BUNDLE/rootfs" '.root.path = $root'
	for i in $(seq 200); do
		mkdir "$BATS_TEST_TMPDIR/$i"
		sed "s/SHMRUN_SHM=2G/SHMRUN_SHM=$((100 + i))M/" "$BUNDLE/config.json" \
			>"$BATS_TEST_TMPDIR/$i/config.json"
	done
	cd "$BATS_TEST_TMPDIR"
	seq 200 | xargs -P 20 -I @ sh -c 'crun run --bundle @ many-@ </dev/null >@/out'
	for i in $(seq 200); do
		equal "$(head -n 1 "$i/out")" $(((100 + i) * MIB))
	done
	equal "$(jq -s 'map(.container) | unique | length' "$LOG")" 200
}
