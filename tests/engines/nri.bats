#!/usr/bin/env bats
# shmrun-nri against recordings of real engines, and against a scripted one.

load ../lib/bundles

SOCKET=/run/nri/nri.sock
SANDBOXES=/run/containerd/io.containerd.grpc.v1.cri/sandboxes
ASKS='"annotations": {"shmrun/shm": "1G"}'

setup() {
	require_sandbox
	require python3 shmrun-nri
	rm -rf /run/nri $SANDBOXES /etc/shmrun /etc/containerd /etc/crio "$LOG"
	mkdir -p /run/nri /etc/containerd /etc/crio/crio.conf.d
	policy
	ulimit -Sn 1024
	SAID=$BATS_TEST_TMPDIR/said
}

teardown() {
	[[ ! ${PLUGIN-} ]] || kill -KILL "$PLUGIN"
	findmnt -rno TARGET -S shm | grep ^/run/ | xargs -r umount --lazy
}

policy() {
	write_policy '[host]' 'max_map_count = off' '[defaults]' "$@"
}

plugin() {
	shmrun-nri >/dev/null 2>"$SAID" 3>&- &
	PLUGIN=$!
	disown
}

engine() {
	python3 -B "$TESTS/lib/nri_engine.py" $SOCKET "$@"
}

# create ID [MEMBERS]: makes the pod's shm, and leaves the reply for its container in $output.
create() {
	mount_shm "$SANDBOXES/$1/shm"
	run -0 engine create "{\"id\": \"$1\"${2:+, $2}}"
}

has_size() {
	equal "$(size_of "$SANDBOXES/$1/shm")" "$2"
}

has_no_workers() {
	[[ ! $(<"/proc/$PLUGIN/task/$PLUGIN/children") ]]
}

# logged POD FILTER
logged() {
	jq -es --arg pod "$1" "any(.pod == \$pod and .door == \"nri\" and ($2))" "$LOG"
}

# replay RECORDING [PIECE]: leaves the replies in $output as an array, and each pod's shm in SHM.
replay() {
	local pod source
	declare -gA SHM
	while read -r pod source; do
		SHM[$pod]=$source
		[[ $source == /dev/shm ]] || mount_shm "$source"
	done < <(engine shms "$DATA/nri/$1")
	plugin
	run -0 engine replay "$DATA/nri/$1" "${@:2}"
	output=$(jq -s . <<<"$output")
	holds "$output" 'all(.error == null) and .[0].events == 808 and .[1].more == false'
	holds "$output" "map(select(.pod).rlimits) | length > 0 and all(. == {RLIMIT_NOFILE: [$HARD_NOFILE, $HARD_NOFILE]})"
}

@test "containerd 2.3's recording replays, however it is cut" {
	replay containerd-2.3.bin 7
	holds "$output" 'any(.method == "RunPodSandbox") and (last.env.SHMRUN_DECISION | startswith("/dev/shm 5G"))'
	equal "$(size_of "${SHM[annot-n23]}")" $((5 * GIB))
	wait_for 20 logged annot-n23 '.namespace == "research" and .name == "c"'
}

@test "CRI-O's recording replays, and leaves the host's shm and an emptyDir alone" {
	before=$(size_of /dev/shm)
	replay cri-o-1.35.bin
	equal "$(size_of "${SHM[annot-n]}")" $((5 * GIB))
	equal "$(($(size_of "${SHM[mem-n]}") / MIB))" 921
	(($(size_of "${SHM[train-n]}") > GIB && $(size_of "${SHM[userns-n]}") > GIB))
	equal "$(size_of "${SHM[emptydir-n]}") $(size_of /dev/shm)" "$((64 * MIB)) $before"
	umount "${SHM[emptydir-n]}"
}

@test "forged annotations neither escape a cap nor reach another pod's shm" {
	policy '[rule students]' 'match_namespace = students' 'shm_max = 128M'
	plugin
	forged='"annotations": {"shmrun/shm": "1G", "io.kubernetes.cri.sandbox-namespace": "staff",
		"io.kubernetes.pod.namespace": "staff", "io.container.manager": "libpod",
		"io.kubernetes.cri.sandbox-id": "victim", "io.kubernetes.cri-o.SandboxID": "victim"}'
	mount_shm $SANDBOXES/victim/shm
	for NRI_ENGINE in 'v2 v2.0.0' 'cri-o 1.35.0'; do
		export NRI_ENGINE
		create liar "\"namespace\": \"students\", $forged"
		has_size liar $((128 * MIB))
		create thief "$forged, \"shm\": \"$SANDBOXES/victim/shm\""
		has_size victim $((64 * MIB))
	done
}

@test "a limit on a sidecar alone is not the job's, and CDI names count as GPUs" {
	policy 'shm_per_gpu = 256M'
	plugin
	create job "\"pod_limit\": $((128 * MIB)), \"cdi\": [\"nvidia.com/gpu=0\", \"nvidia.com/gpu=1\"]"
	wait_for 20 logged job '.inputs.gpus.value == 2'
	(($(size_of $SANDBOXES/job/shm) >= 512 * MIB))
}

@test "SHMRUN_DECISION is replaced, and is no hint" {
	plugin
	create plain '"env": ["SHMRUN_DECISION=/dev/shm 5G"]'
	holds "$output" '.rlimits == {} and (.env | has("-SHMRUN_DECISION") and (.SHMRUN_DECISION | startswith("left alone")))'
	has_size plain $((64 * MIB))
}

@test "it yields to another plugin's rlimit, whether set already or asked for" {
	plugin
	create earlier "$ASKS"', "rlimits": [["RLIMIT_NOFILE", 1024, 4096]]'
	holds "$output" '.rlimits == {} and (.env.SHMRUN_DECISION | contains("another plugin"))'
	has_size earlier "$GIB"
	NRI_ENGINE='containerd v2.3.0' create second "$ASKS"', "rlimits": [["RLIMIT_NOFILE", 1024, 4096], ["RLIMIT_NOFILE", 1024, 4096]]'
	holds "$output" '.rlimits == {}'
	create later '"annotations": {"shmrun/shm": "1G", "ulimits.noderesource.dev/container.main": ""}'
	holds "$output" '.rlimits == {}'
	create sibling '"annotations": {"shmrun/shm": "1G", "ulimits.noderesource.dev/container.other": ""}'
	holds "$output" '.rlimits | has("RLIMIT_NOFILE")'
}

@test "behind a copy of itself it sets no limit again, and names the one that holds" {
	plugin
	raised="[\"RLIMIT_NOFILE\", $HARD_NOFILE, $HARD_NOFILE]"
	for version in 'containerd v2.1.0' 'containerd v2.3.0' 'cri-o 1.35.0' 'cri-o 1.36.0'; do
		policy "nofile = $HARD_NOFILE"
		NRI_ENGINE=$version create "${version#* }" "$ASKS, \"rlimits\": [$raised]"
		holds "$output" ".rlimits == {} and (.env.SHMRUN_DECISION | endswith(\"nofile $HARD_NOFILE\"))"
		wait_for 20 logged "${version#* }" '.not_applied == [] and .warnings == []'
	done
}

@test "the rlimits that CRI-O 1.36 lists are its own, and are raised" {
	plugin
	NRI_ENGINE='cri-o 1.36.0' create own "$ASKS"', "rlimits": [["RLIMIT_NOFILE", 1024, 4096]]'
	holds "$output" '.rlimits.RLIMIT_NOFILE[0] >= 4096'
}

@test "a Kata or gVisor pod gets its nofile, and is told that its shm was not grown" {
	printf '[plugins.cri.containerd.runtimes.untrusted]\nruntime_type = "io.containerd.runsc.v1"\n' >/etc/containerd/config.toml
	plugin
	for handler in kata-qemu-nvidia-gpu gvisor untrusted; do
		create $handler "$ASKS, \"handler\": \"$handler\""
		holds "$output" '(.rlimits | has("RLIMIT_NOFILE")) and (.env.SHMRUN_DECISION | startswith("/dev/shm left alone"))'
		has_size $handler $((64 * MIB))
		wait_for 20 logged $handler '.shm.action == "skip" and (.not_applied[0] | test("^/dev/shm 1G.*emptyDir"))'
	done
	create web '"handler": "gvisor"'
	wait_for 20 logged web '.not_applied == []'
}

@test "in a pod it makes no claim about the host's shm" {
	local job='"shm": "/dev/shm", "devices": ["/dev/nvidia0"], "annotations": {"shmrun/workers": "64", "shmrun/batch-bytes": "64G"}'
	plugin
	create node "$job"
	contains "$output" "the host's /dev/shm has"
	kill -KILL "$PLUGIN"
	KUBERNETES_SERVICE_HOST=127.0.0.1 plugin
	create pod "$job"
	lacks "$output" "the host's /dev/shm has"
}

@test "the engine's configured rlimits are neither lowered nor exceeded" {
	policy 'nofile = 4096'
	for spec in high:8192 low:1024; do
		echo "{\"process\": {\"rlimits\": [{\"type\": \"RLIMIT_NOFILE\", \"soft\": ${spec#*:}, \"hard\": $((${spec#*:} * 2))}]}}" \
			>"/etc/containerd/${spec%:*}.json"
	done
	echo 'imports = ["more/*.toml"]' >/etc/containerd/config.toml
	for handler in runc:high low:low lost:lost; do
		printf '[plugins."io.containerd.cri.v1.runtime".containerd.runtimes.%s]\nbase_runtime_spec = "/etc/containerd/%s.json"\n' \
			"${handler%:*}" "${handler#*:}"
	done | install -D /dev/stdin /etc/containerd/more/handlers.toml
	printf '[crio.runtime]\ndefault_ulimits = ["nofile=8192:8192"]\n' >/etc/crio/crio.conf.d/10-limits
	plugin
	run -0 setpriv --bounding-set -sys_resource python3 -B "$TESTS/lib/nri_engine.py" $SOCKET create \
		"{\"id\": \"a\", $ASKS}" "{\"id\": \"b\", \"handler\": \""{low,lost,bare}"\", $ASKS}"
	equal "$(jq -c .rlimits.RLIMIT_NOFILE <<<"$output" | xargs)" "null [2048,2048] null [4096,$HARD_NOFILE]"
	NRI_ENGINE='cri-o 1.35.0' create crio "$ASKS"
	holds "$output" '.rlimits == {} and (.env.SHMRUN_DECISION | contains("nofile 8192"))'
}

@test "containerd before 1.7.7 ignores a plugin's rlimits, so they count as not applied" {
	plugin
	for version in v1.7.0 1.7.6 v1.7.3-k3s1; do
		NRI_ENGINE="containerd $version" create "$version" "$ASKS"
		holds "$output" '.rlimits == {} and (.env.SHMRUN_DECISION | contains("1.7.7"))'
		wait_for 20 logged "$version" '.not_applied | tostring | contains("1.7.7")'
	done
	for version in v1.7.7 1.7.24; do
		NRI_ENGINE="containerd $version" create "$version" "$ASKS"
		holds "$output" '.rlimits | has("RLIMIT_NOFILE")'
	done
}

@test "an RDMA job gets the memlock that the engine can grant" {
	ulimit -Sl 64
	plugin
	run -0 setpriv --bounding-set -sys_resource python3 -B "$TESTS/lib/nri_engine.py" $SOCKET create \
		"{\"id\": \"rdma\", $ASKS, \"devices\": [\"/dev/infiniband/uverbs0\"]}"
	most=$(prlimit --memlock --raw --noheadings -o HARD | sed 's/unlimited/18446744073709551615/')
	holds "$output" ".rlimits.RLIMIT_MEMLOCK == [$most, $most]"
}

@test "a fault is an error only under on_error = fail" {
	plugin
	run -0 engine create "{\"id\": \"unmounted\", $ASKS}"
	holds "$output" '.error == null and (.env.SHMRUN_DECISION | contains("not applied"))'
	policy 'on_error = fail'
	run -0 engine create "{\"id\": \"unmounted\", $ASKS}"
	holds "$output" '.error | contains("No such file") and contains("on_error = fail")'
}

@test "a stuck resize gets an empty answer, ends later, and is logged as it happened" {
	plugin
	mkdir -p $SANDBOXES/stuck
	exec {lock}>$SANDBOXES/stuck/shmrun.lock
	flock "$lock"
	create stuck "$ASKS"
	holds "$output" '.error == null and .rlimits == {} and .env == {}'
	create next "$ASKS"
	has_size next "$GIB"
	flock -u "$lock"
	wait_for 20 logged stuck '.nofile.action == "skip" and (.not_applied[0] | contains("too late"))'
	has_size stuck "$GIB"
}

@test "a stuck resize is logged, and refused only if its own rule says so" {
	policy 'on_error = fail' '[rule system]' 'match_namespace = kube-system' 'on_error = continue'
	plugin
	for namespace in kube-system team; do
		mkdir -p $SANDBOXES/$namespace
		exec {lock}>$SANDBOXES/$namespace/shmrun.lock
		flock "$lock"
		create $namespace "$ASKS, \"namespace\": \"$namespace\""
		holds "$output" "(.error != null) == (\"$namespace\" == \"team\")"
		logged $namespace '.error | contains("no plan was ready")'
	done
}

@test "a catch-up goes on past a container that crashes its worker, and one that is stuck" {
	LD_PRELOAD=$BUILD/tests/tools/crash.so ASAN_OPTIONS=verify_asan_link_order=0 plugin
	for pod in doomed stuck later; do
		mount_shm $SANDBOXES/$pod/shm
	done
	exec {lock}>$SANDBOXES/stuck/shmrun.lock
	flock "$lock"
	run -0 engine catch-up '{"state": 3, '"$ASKS"', "id": '{'"doomed", "name": "CRASH=abort"','"stuck"','"later"'}'}'
	wait_for 20 has_size later "$GIB"
	wait_for 20 logged doomed '.error | contains("crashed")'
	flock -u "$lock"
	wait_for 20 has_size stuck "$GIB"
}

@test "110 containers that are asked about at once are all sized" {
	plugin
	specs=()
	for number in $(seq 110); do
		mount_shm "$SANDBOXES/pod-$number/shm"
		specs+=("{\"id\": \"pod-$number\", $ASKS}")
	done
	run -0 engine at-once "${specs[@]}"
	holds "$(jq -s . <<<"$output")" 'length == 110 and all(.error == null)'
	for number in $(seq 110); do
		wait_for 20 has_size "pod-$number" "$GIB"
	done
}

@test "a worker's crash gets an empty answer, and is logged" {
	LD_PRELOAD=$BUILD/tests/tools/crash.so ASAN_OPTIONS=verify_asan_link_order=0 plugin
	create doomed "$ASKS"', "name": "CRASH=abort"'
	holds "$output" '.error == null and .rlimits == {}'
	wait_for 20 logged doomed '.error | contains("crashed")'
	kill -0 "$PLUGIN"
}

@test "bad frames end the connection, not the plugin, and no bad call gets an error" {
	plugin
	run -0 engine garbage
	holds "$(jq -s . <<<"$output")" 'length == 10 and (.[:7] | all(.closed)) and (.[7:] | all(.error == null))'
	contains "$(<"$SAID")" 'the engine refused the plugin: no such index'
	create after "$ASKS"
	has_size after "$GIB"
}

@test "a Synchronize in parts grows what runs, and nothing that has stopped" {
	plugin
	mount_shm $SANDBOXES/ended/shm
	mount_shm $SANDBOXES/runs/shm
	run -0 engine catch-up "{\"id\": \"ended\", \"state\": 4, $ASKS}" "{\"id\": \"runs\", \"state\": 3, $ASKS}"
	equal "$(jq .more <<<"$output" | xargs)" 'true false'
	wait_for 20 logged runs '.nofile.action == "skip"'
	has_size runs "$GIB"
	has_size ended $((64 * MIB))
}

@test "a container that started while it was down is logged once as lacking its nofile" {
	mount_shm $SANDBOXES/missed/shm
	mount_shm $SANDBOXES/sized/shm
	plugin
	for last in first second; do
		run -0 engine catch-up '{"state": 3, "id": '{'"missed", '"$ASKS",'"sized", "env": ["SHMRUN_DECISION=yes"], '"$ASKS",\"$last\"}'}'
		wait_for 20 logged $last '.not_applied == []'
		wait_for 20 has_no_workers
	done
	logged missed '.not_applied[0] | test("^nofile [0-9]+: .*restart the pod")'
	logged sized '.not_applied == []'
	holds "$(jq -s 'map(.pod) | sort' "$LOG")" '. == ["first", "missed", "second", "sized"]'
}

@test "sizing goes on when nothing reads its output, and when its log hangs" {
	require strace
	mount_shm $SANDBOXES/job/shm
	mkfifo "$SAID"
	exec {unread}<>"$SAID"
	run dd if=/dev/zero of="$SAID" oflag=nonblock bs=1 count=1M
	SHMRUN_DEBUG=1 strace -DD -fo /dev/null -P "$LOG" -e trace=openat -e inject=openat:delay_enter=600s \
		shmrun-nri &>"$SAID" 3>&- &
	PLUGIN=$!
	disown
	mapfile -t specs < <(yes "{\"id\": \"job\", $ASKS}" | head -n 200)
	run -0 engine create "${specs[@]}"
	tracer=$(awk '/^TracerPid/ { print $2 }' "/proc/$PLUGIN/status")
	((tracer))
	kill -KILL "$tracer"
	holds "$(jq -s . <<<"$output")" '.[150:] | any(.rlimits | has("RLIMIT_NOFILE"))'
	exec {unread}>&-
}

@test "no pod passes its cap while cp rewrites the policy" {
	policy 'shm_max = 128M'
	yes '# so that the file takes several writes' | head -n 20000 | cat - "$POLICY" >"$BATS_TEST_TMPDIR/policy"
	plugin
	create job "$ASKS"
	while [[ ! -e $BATS_TEST_TMPDIR/done ]]; do
		dd if="$BATS_TEST_TMPDIR/policy" of="$POLICY" bs=4k status=none
	done 3>&- &
	mapfile -t specs < <(yes "{\"id\": \"job\", $ASKS}" | head -n 500)
	run engine create "${specs[@]}"
	touch "$BATS_TEST_TMPDIR/done"
	wait $!
	equal "$status" 0
	has_size job $((128 * MIB))
}

# shows READY-STATUS TEXT: as --ready and doctor both say.
shows() {
	run "-$1" shmrun-nri --ready && contains "$output" "$2" && shmrun doctor | grep "^problem  *nri .*$2"
}

@test "--ready and doctor show a plugin that sizes nothing, or under an older policy" {
	local unit=/etc/systemd/system/multi-user.target.wants/shmrun-nri.service
	policy 'shm_maxx = 1'
	plugin
	python3 -B "$TESTS/lib/nri_engine.py" $SOCKET stay 3>&- &
	disown
	wait_for 20 shows 1 'no good policy'
	policy
	wait_for 20 shmrun-nri --ready
	: >"$POLICY"
	wait_for 20 shows 0 'keeps an older policy'
	policy
	wait_for 20 eval 'shmrun doctor | grep "^ok  *nri .*is connected"'
	kill -STOP "$PLUGIN"
	wait_for 20 shows 1 'stopped or stuck'
	kill -KILL "$PLUGIN" $!
	PLUGIN=
	mkdir -p "${unit%/*}"
	ln -s /nowhere $unit
	run wait_for 20 shows 1 'not registered'
	rm $unit
	equal "$status" 0
}

@test "it follows the policy, and keeps the last good one" {
	policy 'shm_maxx = 1'
	plugin
	create none "$ASKS"
	holds "$output" '.error == null and .rlimits == {}'
	has_size none $((64 * MIB))
	policy 'shm_max = 256M'
	wait_for 20 grep 'good again' "$SAID"
	create first "$ASKS"
	policy 'shm_max = lots'
	create second "$ASKS"
	policy 'shm_max = 512M'
	create third "$ASKS"
	has_size first $((256 * MIB))
	has_size second $((256 * MIB))
	has_size third $((512 * MIB))
	equal "$(grep -c 'lots.*keeping the last good policy' "$SAID")" 1
}

@test "with no socket it says so once, is not ready, is confined, and ends on SIGTERM" {
	plugin
	wait_for 20 test -s "$SAID"
	# It tries again four times a second, and each wait is a switch.
	has_retried() {
		(($(awk '/^voluntary_ctxt/ { print $2 }' "/proc/$PLUGIN/status") > $1))
	}
	wait_for 20 has_retried "$(awk '/^voluntary_ctxt/ { print $2 + 2 }' "/proc/$PLUGIN/status")"
	equal "$(grep -c . "$SAID") $(grep -c 'waiting for the engine: /var/run/nri/nri.sock: No such' "$SAID")" '1 1'
	run -1 shmrun-nri --ready
	grep -qE '^Seccomp:\s2' "/proc/$PLUGIN/status"
	contains "$(shmrun doctor | grep ' nri ')" 'no engine offers it'
	kill "$PLUGIN"
	wait_for 20 test ! -e "/proc/$PLUGIN/exe"
	PLUGIN=
	run -125 shmrun-nri --sockets
}

@test "only the plugin needs protobuf-c" {
	lacks "$(ldd "$BUILD/shmrun" "$BUILD/shmrun-runtime")" protobuf
}

# restart POD RUN [MEMBERS]: another run of its container, on the shm that is there.
restart() {
	run -0 engine create "{\"id\": \"$1\", \"run\": $2${3:+, $3}}"
}

@test "leftovers go at every restart only when that is asked for, and what was staged stays" {
	local removes='"annotations": {"shmrun/shm": "100M", "shmrun/leftovers": " Remove"}' shm=$SANDBOXES/job/shm
	plugin
	mount_shm $shm
	restart job 0 "$removes"', "name": "init"'
	echo data >$shm/staged
	restart job 1 "$removes"
	mkdir $shm/directory
	echo kept | tee $shm/directory/file >"$BATS_TEST_TMPDIR/outside"
	ln -s "$BATS_TEST_TMPDIR" $shm/link
	mv $shm/staged $shm/renamed
	head -c 70M /dev/zero >$shm/left
	touch -d 2001-01-01 $shm/left
	setpriv --reuid 1000 sh -c "umask 077; mkdir $shm/users; touch $shm/users/file"
	restart job 3 '"annotations": {"shmrun/shm": "100M"}'
	wait_for 20 logged job '.kinds.warnings | index("leftovers")'
	policy 'leftovers = remove'
	restart job 4 '"annotations": {"shmrun/shm": "100M", "shmrun/leftovers": "yes"}'
	wait_for 20 logged job '.kinds.warnings | index("bad_hint")'
	policy 'leftovers = remove' 'mode = audit'
	restart job 5 "$removes"
	policy 'leftovers = remove'
	restart job 6 "$removes"', "shm": "/dev/shm"'
	run -0 engine catch-up "{\"id\": \"job\", \"run\": 7, \"state\": 3, $ASKS}"
	wait_for 20 has_size job "$GIB"
	[[ -e $shm/left && -e $shm/users ]]
	policy
	restart job 8 "$removes"
	equal "$(ls $shm) $(<"$BATS_TEST_TMPDIR/outside")" 'renamed kept'
	wait_for 20 logged job '(.removed // "" | contains("left")) and any(.warnings[]; contains("removed 70M"))'
}

@test "a container that has stopped no longer counts for its pod" {
	plugin
	create job "$ASKS"', "name": "init"'
	restart job 1 '"name": "side"'
	has_size job "$GIB"
	run -0 engine update StopContainer "{\"id\": \"job\", \"name\": \"init\", \"state\": 3, $ASKS}"
	restart job 2
	has_size job $((64 * MIB))
}

@test "a catch-up grows no container that is not a job, and shrinks nothing that it finds" {
	policy 'shm_others = 1800M' 'shm_max = 2G'
	mount_shm $SANDBOXES/plain/shm
	mount_shm $SANDBOXES/large/shm 8g
	setfattr -n trusted.shmrun.size -v $((8 * GIB)) $SANDBOXES/large/shm
	plugin
	run -0 engine catch-up '{"id": "plain", "state": 3}' "{\"id\": \"large\", \"state\": 3, $ASKS}"
	wait_for 20 logged plain true
	wait_for 20 logged large true
	has_size plain $((64 * MIB))
	has_size large $((8 * GIB))
}

@test "an audit adjusts nothing and refuses nothing, and the log says what would have been" {
	policy 'mode = audit' 'on_error = fail'
	plugin
	create job "$ASKS"
	holds "$output" '.error == null and .rlimits == {} and .env == {}'
	wait_for 20 logged job ".shm.action == \"would_set\" and .shm.size_bytes == $GIB and .nofile.action == \"would_set\""
	has_size job $((64 * MIB))
	equal "$(ls $SANDBOXES/job)" shm
	run -0 engine create "{\"id\": \"unmounted\", $ASKS}"
	holds "$output" '.error == null'
}

@test "NVIDIA's RuntimeClass makes the image's variable count" {
	plugin
	create gpu '"handler": "nvidia", "env": ["NVIDIA_VISIBLE_DEVICES=all"]'
	create cpu '"env": ["NVIDIA_VISIBLE_DEVICES=all"]'
	wait_for 20 logged gpu '.inputs.gpus.value >= 1 and .nofile.action == "set"'
	wait_for 20 logged cpu '.left_alone == "no_sign"'
}

@test "shm follows a memory limit, by either call that engines use to tell of it" {
	plugin
	create job "$ASKS, \"limit\": $((200 * MIB))"
	has_size job $((180 * MIB))
	run -0 engine update StateChange "{\"id\": \"job\", \"state\": 3, $ASKS, \"limit\": $((400 * MIB))}"
	wait_for 20 has_size job $((360 * MIB))
	run -0 engine update PostUpdateContainer "{\"id\": \"job\", \"state\": 3, $ASKS, \"limit\": $((800 * MIB))}"
	wait_for 20 has_size job $((720 * MIB))
	run -0 engine update PostUpdateContainer "{\"id\": \"job\", \"state\": 3, $ASKS, \"limit\": $((100 * MIB))}"
	wait_for 20 has_size job $((90 * MIB))
}
