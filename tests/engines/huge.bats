#!/usr/bin/env bats
# Huge pages through the wrapper, the runtime and the hook. The tests run in order.
# shellcheck disable=SC2016,SC2154 # the containers' shells expand these; bats sets stderr

load ../lib/bundles

SETTINGS=/sys/kernel/mm/transparent_hugepage
# Prints the size in MiB, the mode, and the size of a large file's pages.
REPORT=(sh -c 'truncate -s 8M /dev/shm/a; echo $(($(stat -f -c "%b * %S" /dev/shm) >> 20)) $(stat -c %a /dev/shm) $(stat -c %o /dev/shm/a)')
HUGE='1024 1777 2097152'
SMALL='1024 1777 4096'
RUN=(run --rm --network none)

setup_file() {
	[[ $(shmrun doctor | grep huge_pages) == *'available to'* ]] || missing 'a kernel that suits huge pages'
	start_docker
	start_podman
}

teardown_file() {
	stop_docker
}

teardown() {
	! mountpoint -q $SETTINGS/defrag || umount $SETTINGS/defrag
	rm -rf /etc/shmrun/policy.conf
}

# A plain file stands in, so that the machine's own setting stays.
pretend_defrag_always() {
	echo '[always] defer never' >"$BATS_TEST_TMPDIR/defrag"
	mount --bind "$BATS_TEST_TMPDIR/defrag" $SETTINGS/defrag
}

@test "the wrapper alone gives them through a volume, which keeps the mount's flags and goes with --rm" {
	for engine in docker podman; do
		equal "$(shmrun -q --shm 1G $engine "${RUN[@]}" "$IMAGE" "${REPORT[@]}")" "$SMALL"
		equal "$(shmrun -q --shm 1G --huge-pages on $engine "${RUN[@]}" "$IMAGE" "${REPORT[@]}")" "$HUGE"
		equal "$(shmrun -q $engine "${RUN[@]}" -e SHMRUN_HUGE_PAGES=on --shm-size 1g -u 1000 "$IMAGE" "${REPORT[@]}")" "$HUGE"
		run -0 shmrun -q --huge-pages on $engine "${RUN[@]}" "$IMAGE" grep ' /dev/shm ' /proc/mounts
		contains "${lines[-1]}" nosuid,nodev,noexec
		equal "$($engine volume ls -q)" ''
	done
}

@test "so does rootless podman" {
	require newuidmap
	add_tester
	busybox_tarball | as_tester podman import --quiet - "$IMAGE"
	equal "$(as_tester /var/lib/programs/shmrun -q --shm 1G --huge-pages on podman run --rm "$IMAGE" "${REPORT[@]}")" "$HUGE"
}

@test "it leaves the volume out where another container could join, and keeps the size" {
	run -0 --separate-stderr shmrun --shm 1G --huge-pages on docker run -d --name owner --network none --ipc shareable "$IMAGE" sleep 999
	contains "$stderr" 'warning: no huge pages: '
	equal "$(docker "${RUN[@]}" --ipc container:owner "$IMAGE" "${REPORT[@]}")" "$SMALL"
	docker rm -f owner
}

@test "the runtime and the hook give them, and the wrapper then leaves it to those" {
	shmrun install docker
	shmrun install podman
	reload_docker shmrun
	for engine in docker podman; do
		equal "$($engine "${RUN[@]}" -e SHMRUN_SHM=1G -e SHMRUN_HUGE_PAGES=on "$IMAGE" "${REPORT[@]}")" "$HUGE"
		holds "$(last_decision)" '.huge_pages.action == "set"'
		equal "$($engine "${RUN[@]}" --shm-size 1g -e SHMRUN_HUGE_PAGES=on "$IMAGE" "${REPORT[@]}")" "$HUGE"
		shmrun -q --shm 1G --huge-pages on $engine run -d --name owner --network none --ipc shareable "$IMAGE" sleep 999 3>&-
		equal "$($engine volume ls -q)" ''
		equal "$($engine "${RUN[@]}" --ipc container:owner "$IMAGE" "${REPORT[@]}")" "$HUGE"
		holds "$(shmrun status --json --engine $engine owner)" '.containers[0].shm.huge_pages'
		$engine kill owner
		$engine rm -f owner
	done
}

@test "the policy turns them on for jobs only, a job can decline, and never overrules it" {
	write_policy '[defaults]' 'huge_pages = on'
	for engine in docker podman; do
		equal "$($engine "${RUN[@]}" -e SHMRUN_SHM=1G "$IMAGE" "${REPORT[@]}")" "$HUGE"
		equal "$($engine "${RUN[@]}" --shm-size 1g "$IMAGE" "${REPORT[@]}")" "$SMALL"
		equal "$(shmrun -q --shm 1G --huge-pages off $engine "${RUN[@]}" -e SHMRUN_WORKERS=2 "$IMAGE" "${REPORT[@]}")" "$SMALL"
	done
	write_policy '[defaults]' 'huge_pages = never'
	equal "$(docker "${RUN[@]}" -e SHMRUN_SHM=1G -e SHMRUN_HUGE_PAGES=on "$IMAGE" "${REPORT[@]}")" "$SMALL"
	holds "$(last_decision)" '.kinds.warnings == ["huge_pages"]'
}

@test "on a kernel that does not suit, a container starts with its size, and the reason is given" {
	pretend_defrag_always
	for engine in docker podman; do
		run -0 --separate-stderr shmrun --shm 1G --huge-pages on $engine "${RUN[@]}" "$IMAGE" "${REPORT[@]}"
		equal "$output" "$SMALL"
		contains "$stderr" 'defrag is always'
	done
	equal "$(podman "${RUN[@]}" -e SHMRUN_SHM=1G -e SHMRUN_HUGE_PAGES=on "$IMAGE" "${REPORT[@]}")" "$SMALL"
	holds "$(last_decision)" '.huge_pages | .action == "skip" and (.reason | contains("defrag"))'
	contains "$(shmrun doctor | grep huge_pages)" 'defrag is always'
}

@test "if the kernel refuses the option, the hook still gives the size, even under on_error = fail" {
	require strace
	setup_bundle
	write_policy '[defaults]' 'on_error = fail'
	set_variable SHMRUN_SHM=1G
	set_variable SHMRUN_HUGE_PAGES=on
	set_script "${REPORT[2]}"
	edit_config --arg strace "$(command -v strace)" '.hooks.createRuntime[0] |= {path: $strace, env: ["ASAN_OPTIONS=detect_leaks=0"],
		args: ["strace", "-fo/dev/null", "-etrace=fsconfig", "-einject=fsconfig:error=EINVAL:when=3", .path, "hook"]}'
	equal "$(start runc)" "$SMALL"
	holds "$(last_decision)" '.shm.action == "set" and .huge_pages.action == "skip" and .kinds.warnings == ["huge_pages"]'
}
