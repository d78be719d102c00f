#!/usr/bin/env bats
# A kernel of its own, with cgroup v2 and every capability: host-wide limits really change there.
# The guest boots once and runs guest.sh, which prints one "name: result" line for each case.
# shellcheck disable=SC2016 # the guest's shells expand these
# No sanitizers: they are very slow under emulation, and hook.bats runs the same code.

load ../lib/bundles

add_program() {
	local library
	install -D "$1" "$ROOT/bin/${1##*/}"
	for library in $(ldd "$1" | grep -o '/[^ ]*'); do
		install -D "$library" "$ROOT$library"
	done
}

# add_case NAME JQ-FILTER: a config that prints the soft and hard nofile, and how many_maps ends.
add_case() {
	mkdir -p "$ROOT/cases/$1"
	jq "$2" "$BUNDLE/config.json" >"$ROOT/cases/$1/config.json"
}

setup_file() {
	require qemu-system-x86_64 cpio runc crun busybox jq
	[[ -e $CACHE/vmlinuz ]] || missing "a kernel at $CACHE/vmlinuz"
	local ROOT=$BATS_FILE_TMPDIR/root BUNDLE=$BATS_FILE_TMPDIR/bundle
	make_rootfs "$ROOT"
	for program in "$BUILD"/{shmrun,shmrun-runtime,tests/tools/many_maps} "$(command -v runc)" "$(command -v crun)"; do
		add_program "$program"
	done
	install "$BATS_TEST_DIRNAME/guest.sh" "$ROOT/init"

	make_bundle "$BUNDLE"
	set_script 'many_maps 2>/dev/null && maps=passes; echo $(ulimit -Sn) $(ulimit -Hn) ${maps:-fails}'
	edit_config '.root.path = "/image" | .hooks.createRuntime[0].path = "/bin/shmrun"'
	local hint='.process.env += ["SHMRUN_WORKERS=2"]'
	local usual='.process.rlimits = [{type: "RLIMIT_NOFILE", soft: 1024, hard: 4096}]'
	add_case plain '.'
	add_case hook "$hint"
	add_case runtime "$hint | $usual | del(.hooks)"
	add_case rdma '.linux.devices = [{path: "/dev/infiniband/uverbs0", type: "c", major: 1, minor: 3}] |
		.process.args = ["sh", "-c", "ulimit -l"]'
	local fill='echo $(($(stat -f -c "%b * %S" /dev/shm) >> 20)); cat /dev/zero 2>&1 >/dev/shm/fill; echo full; exec sleep 999'
	add_case filler "$hint | .process.args[2] = $(jq -Rn --arg fill "$fill" '$fill')"
	local size='.process.args[2] = "echo $(($(stat -f -c \"%b * %S\" /dev/shm) >> 20))"'
	add_case sliced "$hint | $size | del(.hooks) | .linux.cgroupsPath = \"/slow.slice/job\""
	local pages='.process.args[2] = "grep -o \"size=524288k.*\" /proc/mounts | cut -d\" \" -f1"'
	local huge='.process.env += ["SHMRUN_SHM=512M", "SHMRUN_HUGE_PAGES=on"]'
	add_case huge "$huge | $pages"
	add_case huge-runtime "$huge | $pages | del(.hooks)"
	local pod='.annotations = {"io.kubernetes.cri.sandbox-id": "pod", "io.kubernetes.cri.container-name": "NAME"} |
		.linux.cgroupsPath = "/kubepods/pod1/ID" | (.mounts[] | select(.destination == "/dev/shm")) =
		{destination: "/dev/shm", type: "bind", source: "/run/sandboxes/pod/shm", options: ["rbind"]}'
	local filler='echo $(($(stat -f -c "%b * %S" /dev/shm) >> 20)); dd if=/dev/zero bs=100M count=1 2>/dev/null |
		{ head -c 1 >/dev/null; cat /dev/zero >/dev/shm/$RANDOM$RANDOM; pidof dd >/dev/null && echo healthy; }'
	add_case main "$hint | $pod | .linux.resources.memory.limit = 256 * $MIB | .process.args[2] = $(jq -Rs <<<"$filler")"
	add_case side "$pod"' | .process.args[2] = "until [ -e /dev/shm/go ]; do sleep 1; done; echo a >/dev/shm/side; exec sleep 999"'
	add_case high "$hint | $usual | del(.hooks) | .process.rlimits[0].hard = 2000000"

	(cd "$ROOT" && find . | cpio --quiet -o -H newc) >"$BATS_FILE_TMPDIR/initrd"
	timeout 600 qemu-system-x86_64 -nic none -m 1536 -nographic -no-reboot -kernel "$CACHE/vmlinuz" \
		-initrd "$BATS_FILE_TMPDIR/initrd" -append 'console=ttyS0 quiet panic=-1' </dev/null |
		tr -d '\r' >"$BATS_FILE_TMPDIR/console"
}

result() {
	sed -n "s/^$1: //p" "$BATS_FILE_TMPDIR/console" | grep . || cat "$BATS_FILE_TMPDIR/console"
}

@test "without shmrun's help, 100,000 shared mappings fail" {
	equal "$(result plain)" '1024 4096 fails 65530'
}

@test "the hook raises vm.max_map_count and the hard nofile, under runc and crun" {
	equal "$(result hook-runc)" '1048576 1048576 passes 1048576'
	equal "$(result hook-crun)" '1048576 1048576 passes 1048576'
}

@test "the runtime raises both too" {
	equal "$(result runtime)" '1048576 1048576 passes 1048576'
}

@test "a container with an RDMA device can lock any amount, by the hook and by the runtime" {
	equal "$(result rdma-hook)" 'unlimited 1048576'
	equal "$(result rdma-runtime)" 'unlimited 1048576'
}

@test "neither falls when it is above the policy's value" {
	equal "$(result higher)" '1048576 2000000 passes 3000000'
}

@test "the wrapper raises vm.max_map_count only with --tune-host" {
	equal "$(result wrapper)" 65530
	equal "$(result tune-host)" 1048576
}

@test "where it may not be raised, the container starts and the log says so" {
	equal "$(result refused)" '1048576 1048576 fails 65530'
	contains "$(result log)" 'not applied: cannot raise vm.max_map_count'
}

@test "of two unlimited jobs that fill their shm, the second runs out of room, and nothing is killed" {
	read -r first _ <<<"$(result filler-1)"
	read -r second _ <<<"$(result filler-2)"
	((first > 600 && second < first * 2 / 3 && second > 300))
	contains "$(result filler-2)" 'No space left on device full'
	equal "$(result oom)" 'oom_kill 0'
	contains "$(result bounded)" 'of shared memory in use'
	contains "$(result crowded)" "granted 1"
	contains "$(result crowded)" 'problem'
}

@test "a slice's MemoryHigh stands for the RAM" {
	equal "$(result high-mark)" 100
}

@test "under cgroup v2, a wedged pod steps back at its second restart, beside a sidecar whose file stays" {
	equal "$(result wedged)" '230 230 115 healthy'
	contains "$(result spared)" side
}

@test "a container that asks for huge pages starts sized, whether the kernel allows, denies or lacks them" {
	for way in hook runtime; do
		contains "$(result huge-allowed-$way)" huge=within_size
		for kernel in allowed denied lacking; do
			contains "$(result huge-$kernel-$way)" size=524288k
		done
		lacks "$(result huge-denied-$way) $(result huge-lacking-$way)" huge=
	done
	contains "$(result huge-denied-log)" 'shmem_enabled is deny'
}
