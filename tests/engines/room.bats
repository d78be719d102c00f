#!/usr/bin/env bats
# Real programs in images of their own, under the runtime, the hook and the wrapper. The tests run in order.
# shellcheck disable=SC2016 # backquotes mark a remedy, and containers' shells expand the rest
# No sanitizers: runtime.bats runs the same code.
# Takes turns: oom

load ../lib/bundles
load ../lib/images

setup_file() {
	start_docker
	start_podman
	# The sandbox keeps the engine's own files in memory.
	DISK=$(mktemp -dp /var/tmp)
	export DISK
	make_python_rootfs "$TMPDIR/mine" torch torch
	make_python_rootfs "$TMPDIR/sums" programs joblib
	make_rootfs "$TMPDIR/web"
	mkdir -p "$TMPDIR/web/usr/local/lib/python3.12/site-packages/flask"
	for image in mine sums web; do
		tar -C "$TMPDIR/$image" -c . | docker import - $image
		tar -C "$TMPDIR/$image" -c . | podman import - $image
	done
	tar -C "$TMPDIR/sums" -c . | docker import -c 'ENV TMPDIR=/scratch' - scratchy
	tar -C "$TMPDIR/sums" -c . | docker import -c 'ENV JOBLIB_TEMP_FOLDER=/own' - opinionated
}

teardown_file() {
	stop_docker
	rm -rf "$DISK"
}

# python_job ENVIRONMENT: sets JOB to the words of a run that has those programs in its PATH.
python_job() {
	python_mounts "$1"
	JOB=(run --rm --network none -e "PATH=${PYTHON%/*}:/bin" -e PYTHONDONTWRITEBYTECODE=1 "${MOUNTS[@]}")
}

# The array and its copy fit the limit only if that copy is on a disk.
SUMS=(-m 2560m --memory-swap 2560m)
SUM=(python /tests/frameworks/joblib_job.py 1300)

@test "under the wrapper and a memory limit, joblib keeps to the disk that the container has" {
	python_job programs
	run -0 shmrun docker "${JOB[@]}" "${SUMS[@]}" -v "$DISK:/tmp" sums "${SUM[@]}"
	run -0 shmrun docker "${JOB[@]}" "${SUMS[@]}" --read-only --tmpfs /tmp:size=10m -v "$DISK:/scratch" scratchy "${SUM[@]}"
}

@test "joblib is not sent to a place that is read-only or a small tmpfs, and an image's own choice stays" {
	python_job programs
	for flag in --read-only --tmpfs=/tmp:size=10m; do
		run -0 shmrun docker "${JOB[@]}" "${SUMS[@]}" $flag sums "${SUM[@]:0:2}" 100
	done
	equal "$(shmrun -q docker "${JOB[@]}" "${SUMS[@]}" opinionated sh -c 'echo $JOBLIB_TEMP_FOLDER')" /own
}

@test "an image with PyTorch and no other sign cannot run a DataLoader before shmrun is installed" {
	python_job torch
	run ! docker "${JOB[@]}" mine python job.py
	grep -E 'unable to allocate shared memory|No space left|Bus error' <<<"$output" || contains "$output" 'shared memory'
}

@test "once it is, an image with Flask alone keeps the engine's size, unless the policy gives shm_others one" {
	shmrun install docker
	shmrun install podman
	reload_docker shmrun
	equal "$(docker run --rm --network none web sh -c "$SHM_BYTES")" $((64 * MIB))
	equal "$(podman run --rm web sh -c "$SHM_BYTES")" $((64000 * 1024))
	write_policy '[defaults]' 'shm_others = 1800M'
	for engine in docker podman; do
		equal "$($engine run --rm --network none web sh -c "$SHM_BYTES")" $((1800 * MIB))
	done
	rm "$POLICY"
}

@test "the image with PyTorch now runs its DataLoader" {
	python_job torch
	for engine in docker podman; do
		run -0 $engine "${JOB[@]}" mine python job.py
		holds "$(last_decision)" ".evidence == \"framework\" and .shm.size_bytes == $MODEST and .nofile.action == \"skip\""
	done
}

@test "joblib passes as a job too: the runtime steers it, also in an exec, and the hook keeps the size modest" {
	python_job programs
	JOB+=("${SUMS[@]}" -e PYTORCH_VERSION=2 -v "$DISK:/tmp")
	docker "${JOB[@]}" -d --name steered sums sleep 999
	run -0 docker exec steered "${SUM[@]}"
	equal "$(docker exec steered sh -c "$SHM_BYTES")" "$(cap_under $((2560 * MIB)))"
	docker rm -f steered
	run -0 podman "${JOB[@]}" sums "${SUM[@]}"
	holds "$(last_decision)" ".shm.size_bytes == 640 * $MIB"
}

@test "status and doctor add up what has been granted" {
	docker run -d --name owner --network none --ipc shareable -e SHMRUN_SHM=1G web sh -c 'head -c 10485760 /dev/zero >/dev/shm/a; echo done; sleep 999'
	docker run -d --network none --ipc container:owner web sleep 999
	docker run -d --network none -e SHMRUN_SHM=512M web sleep 999
	wait_for 30 sh -c 'docker logs owner | grep done'
	holds "$(shmrun status --json)" ".host | .shm_granted_bytes == 1536 * $MIB and .shm_used_bytes == 10 * $MIB and .memory_bytes > .shared_bytes"
	contains "$(shmrun status)" 'granted 1.5G of /dev/shm and use 10M'
	contains "$(shmrun doctor || true)" 'granted 1.5G of /dev/shm and use 10M'
}

@test "no container passes its cap, or leaves an audit, while the policy is rewritten in place" {
	local setting engine
	for setting in 'shm_max = 256M':256 'mode = audit':64; do
		write_policy '[defaults]' "${setting%:*}"
		cp "$POLICY" "$BATS_TEST_TMPDIR/new"
		touch "$BATS_TEST_TMPDIR/go"
		# A slow writer, so that most starts find the file empty or cut short.
		while [[ -e $BATS_TEST_TMPDIR/go ]]; do
			{
				sleep 0.05
				head -n 1
				sleep 0.05
				cat
			} <"$BATS_TEST_TMPDIR/new" >"$POLICY"
			sleep 0.05
		done 3>&- &
		sizes=$(for engine in {docker,podman}{,,,,}; do
			$engine run --rm --network none -e SHMRUN_SHM=10G web sh -c "$SHM_BYTES"
		done)
		rm "$BATS_TEST_TMPDIR/go"
		wait $!
		holds "$(jq -s . <<<"$sizes")" "length == 10 and max <= ${setting#*:} * $MIB"
	done
}

@test "a policy that stays emptied leaves a container unchanged and is logged, until it has been so for long" {
	: >"$POLICY"
	equal "$(docker run --rm --network none -e SHMRUN_SHM=1G web sh -c "$SHM_BYTES")" $((64 * MIB))
	holds "$(last_decision)" '.error | contains("is being written")'
	touch -d '1 minute ago' "$POLICY"
	equal "$(docker run --rm --network none -e SHMRUN_SHM=1G web sh -c "$SHM_BYTES")" "$GIB"
}
