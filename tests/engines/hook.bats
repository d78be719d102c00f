#!/usr/bin/env bats
# The hook under real runc and crun.

load ../lib/bundles

setup() {
	setup_bundle
	POD=$BATS_TEST_TMPDIR/sandboxes/pod/shm
}

teardown() {
	teardown_bundle
}

@test "a container with hints is resized, at either stage, and a plain one is left alone" {
	for runtime in runc crun; do
		# What nofile a config without one gets is the runtime's choice.
		write_policy '[defaults]' 'apply = none'
		nofile=$(start $runtime | tail -n 1)
		rm "$POLICY"
		equal "$(start $runtime | xargs)" "$((64 * MIB)) $nofile"
		holds "$(last_decision)" '.left_alone == "no_sign" and .not_applied == []'
	done
	set_variable SHMRUN_SHM=2G
	for runtime in runc crun; do
		equal "$(start $runtime | head -n 1)" $((2 * GIB))
		holds "$(last_decision)" '.shm.action == "set" and (.container | startswith("test-"))'
	done
	edit_config '.hooks = {prestart: .hooks.createRuntime} | .root.path = "'"$BUNDLE"'/rootfs"'
	for runtime in runc crun; do
		equal "$(start $runtime | head -n 1)" $((2 * GIB))
	done
}

@test "the mount keeps its flags, and the memory limit caps its size" {
	edit_config '.annotations["shmrun/shm"] = "8G" | .linux.resources.memory.limit = 1073741824'
	set_script "$SHM_BYTES; grep /dev/shm /proc/mounts"
	run -0 start runc
	equal "${lines[0]}" "$(cap_under "$GIB")"
	contains "${lines[1]}" rw,nosuid,nodev,noexec
}

@test "a size that the user chose is kept" {
	set_variable SHMRUN_SHM=2G
	edit_config '(.mounts[] | select(.destination == "/dev/shm") | .options) = ["size=100m"]'
	equal "$(start runc | head -n 1)" $((100 * MIB))
	mount_shm "$POD" 200m
	bind_shm "$POD"
	equal "$(start crun | head -n 1)" $((200 * MIB))
	holds "$(last_decision)" '.shm.action == "keep"'
}

@test "a config's nofile rises under crun, and is reported as not applied under runc" {
	set_variable SHMRUN_SHM=2G
	edit_config ".process.rlimits = [{type: \"RLIMIT_NOFILE\", soft: 1024, hard: $HARD_NOFILE}]"
	equal "$(start crun | tail -n 1)" "$HARD_NOFILE"
	equal "$(start runc | tail -n 1)" 1024
	holds "$(last_decision)" '.nofile.action == "skip" and any(.not_applied[]; test("nofile.*overwrite"))'
}

@test "an inherited nofile rises, or the log says that it did not, under old and new runtimes" {
	require "$CACHE"/runtimes/bin/{runc,crun}
	set_variable SHMRUN_SHM=2G
	for runtime in crun "$CACHE/runtimes/bin/crun"; do
		equal "$(start "$runtime" | tail -n 1)" "$HARD_NOFILE"
	done
	for runtime in runc "$CACHE/runtimes/bin/runc"; do
		soft=$(start "$runtime" | tail -n 1)
		holds "$(last_decision)" "if $soft == 1024 then any(.not_applied[]; test(\"nofile\"))
			else .nofile.soft == $soft end"
	done
	edit_config 'del(.hooks)'
	write_policy '[host]' "runtime = $CACHE/runtimes/bin/runc"
	equal "$(start shmrun-runtime | tail -n 1)" "$HARD_NOFILE"
}

@test "where vm.max_map_count may not be raised, the container starts and the log says so" {
	write_policy '[host]' "max_map_count = $(($(cat /proc/sys/vm/max_map_count) + 1))"
	set_variable SHMRUN_SHM=2G
	equal "$(start runc | head -n 1)" $((2 * GIB))
	holds "$(last_decision)" 'any(.not_applied[]; test("cannot raise vm.max_map_count"))'
}

@test "the host's shm is never resized, by whatever path it is bound" {
	mount -o remount,size=64m /dev/shm
	mkdir -p /dev/shm/part "$POD" "$BATS_TEST_TMPDIR/link/sandboxes/pod"
	mount --bind /dev/shm "$POD"
	ln -s /dev/shm "$BATS_TEST_TMPDIR/link/sandboxes/pod/shm"
	set_variable SHMRUN_SHM=2G
	for source in /dev/shm /dev/shm/part "$POD" "$BATS_TEST_TMPDIR/link/sandboxes/pod/shm"; do
		bind_shm "$source"
		for runtime in runc crun; do
			equal "$(start $runtime | head -n 1)" $((64 * MIB))
			holds "$(last_decision)" '.shm.action == "skip"'
		done
	done
	equal "$(size_of /dev/shm)" $((64 * MIB))
}

@test "a volume is never resized, even through a path that looks like an engine's" {
	volume=$BATS_TEST_TMPDIR/volume
	mount_shm "$volume"
	mkdir -p "$volume/sandboxes/pod/shm" "${POD%/*}"
	ln -s "$volume" "$POD"
	set_variable SHMRUN_SHM=2G
	for source in "$volume" "$volume/sandboxes/pod/shm" "$POD"; do
		bind_shm "$source"
		equal "$(start runc | head -n 1)" $((64 * MIB))
	done
}

@test "a decoy behind an image's symlinked /dev is never resized" {
	decoy=$BATS_TEST_TMPDIR/decoy
	mount_shm "$decoy/shm"
	rmdir "$BUNDLE/rootfs/dev"
	mkdir -p "$BUNDLE/rootfs$decoy"
	ln -s "$decoy" "$BUNDLE/rootfs/dev"
	set_variable SHMRUN_SHM=2G
	# Some runtimes refuse such an image; those that start it must give it its own size.
	started=0
	for runtime in runc crun; do
		if sizes=$(start $runtime); then
			equal "${sizes%%$'\n'*}" $((2 * GIB))
			started=1
		fi
		equal "$(size_of "$decoy/shm")" $((64 * MIB))
	done
	equal $started 1
}

@test "a volume that a link puts on /dev/shm is never resized, though the config shows a tmpfs" {
	volume=$BATS_TEST_TMPDIR/volume
	mount_shm "$volume"
	ln -s /dev/shm "$BUNDLE/rootfs/data"
	set_variable SHMRUN_SHM=2G
	edit_config --arg source "$volume" '.mounts += [{destination: "/data", type: "bind", $source, options: ["rbind"]}]'
	for runtime in runc crun; do
		equal "$(start $runtime | head -n 1)" $((64 * MIB))
		holds "$(last_decision)" '.error | test("is a volume")'
	done
}

@test "a read-only bind leaves the pod's shm writable" {
	mount_shm "$POD"
	bind_shm "$POD" ro
	set_variable SHMRUN_SHM=2G
	equal "$(start runc | head -n 1)" $((2 * GIB))
	touch "$POD/written"
	contains "$(findmnt -no OPTIONS "$POD")" rw,nosuid,nodev,noexec
}

@test "containers of a pod that start together end at the largest of their sizes" {
	mount_shm "$POD"
	for size in 3 1 4 2; do
		BUNDLE=$BATS_TEST_TMPDIR/$size
		make_bundle "$BUNDLE"
		bind_shm "$POD"
		set_variable "SHMRUN_SHM=${size}00M"
	done
	for size in 3 1 4 2; do
		BUNDLE=$BATS_TEST_TMPDIR/$size start crun >/dev/null 3>&- &
		jobs+=($!)
	done
	wait "${jobs[@]}"
	equal "$(size_of "$POD")" $((400 * MIB))
}

@test "rootless runc resizes too; crun, which hides its process from the hook, needs the runtime" {
	add_tester
	BUNDLE=/var/lib/tester/bundle
	make_rootfs $BUNDLE/rootfs
	chown -R tester $BUNDLE
	as_tester runc spec --rootless --bundle $BUNDLE
	edit_config '.process.terminal = false
		| .hooks.createRuntime = [{path: "/var/lib/programs/shmrun", args: ["shmrun", "hook"]}]'
	set_script "$SHM_BYTES"
	set_variable SHMRUN_SHM=2G
	equal "$(as_tester runc run --bundle $BUNDLE one </dev/null)" $((2 * GIB))
	write_policy '[host]' 'runtime = crun'
	equal "$(as_tester /var/lib/programs/shmrun-runtime run --bundle $BUNDLE two </dev/null)" $((2 * GIB))
}

@test "a bad hint is logged, and the container starts" {
	set_variable SHMRUN_WORKERS=many
	equal "$(start runc | head -n 1)" $((64 * MIB))
	holds "$(last_decision)" '.warnings[0] | test("SHMRUN_WORKERS.*many")'
}

@test "a broken or writable policy changes nothing, and stops nothing" {
	set_variable SHMRUN_SHM=2G
	write_policy '[defaults]' 'on_error = fail' 'shm_maxx = 1G'
	equal "$(start runc | head -n 1)" $((64 * MIB))
	holds "$(last_decision)" '.error | test("policy.conf:3")'
	write_policy '[defaults]' 'shm_max = 1G'
	equal "$(start runc | head -n 1)" "$GIB"
	chmod o+w "$POLICY"
	equal "$(start runc | head -n 1)" $((64 * MIB))
	holds "$(last_decision)" '.error | test("chmod go-w")'
}

@test "without openat2 and fspick, a bind is resized and a private tmpfs is reported" {
	edit_config --arg refuse "$BUILD/tests/tools/old_kernel" --arg hook "$BUILD/shmrun" \
		'.hooks.createRuntime = [{path: $refuse, args: [$refuse, $hook, "hook"]}]'
	set_variable SHMRUN_SHM=2G
	equal "$(start runc | head -n 1)" $((64 * MIB))
	holds "$(last_decision)" '.error | test("Linux 5.6")'
	mount_shm "$POD"
	bind_shm "$POD" ro
	equal "$(start runc | head -n 1)" $((2 * GIB))
	contains "$(findmnt -no OPTIONS "$POD")" rw,nosuid,nodev,noexec
}

@test "the hook is confined before it reads its state" {
	mkfifo "$BATS_TEST_TMPDIR/state"
	shmrun hook <>"$BATS_TEST_TMPDIR/state" 3>&- &
	hook=$!
	own_filters=$(awk '/^Seccomp_filters/ { print $2 }' /proc/self/status)
	until state=$(grep -A9999 -B9999 "^Seccomp_filters:.$((own_filters + 1))" "/proc/$hook/status"); do
		kill -0 $hook
	done
	echo '{' >"$BATS_TEST_TMPDIR/state"
	kill $hook
	contains "$state" $'NoNewPrivs:\t1'
	# SYS_RESOURCE, SYS_ADMIN, SYS_PTRACE and DAC_OVERRIDE at most.
	equal $((0x$(awk '/^CapPrm/ { print $2 }' <<<"$state") & ~0x1128000a)) 0
}
