#!/usr/bin/env bats
# Takes shmrun's advice at its word: a real job fails, gets the printed remedy, and then passes.
# shellcheck disable=SC2016 # backquotes mark a remedy, and containers' shells expand the rest
# No sanitizers: watch.bats and diagnose.bats run the same code, without PyTorch.
# Takes turns: oom

load ../lib/compose
load ../lib/advice

setup_file() {
	start_docker
}

teardown_file() {
	remove_containers
	stop_docker
}

setup() {
	python_mounts torch
	LOG=$BATS_TEST_TMPDIR/log
}

# job SCRIPT [ARGUMENT...]: sets JOB to what follows the engine's flags.
job() {
	JOB=(--network none "${MOUNTS[@]}" "$IMAGE" "$PYTHON" -B "/tests/frameworks/$1" "${@:2}")
}

# Prints the settings of the last verdict's first fix, one on each line.
remedy() {
	tac <<<"$output" | sed '/the job failed/q' | tac | grep -m 1 ' fix: ' | first_change
}

# follow_advice CAUSE [FLAG...]: JOB fails of CAUSE under --watch, and passes with the fix's flags.
follow_advice() {
	local flags
	run ! shmrun --watch docker run --rm "${@:2}" "${JOB[@]}"
	contains "$(sed -n '/the job failed/{n;p}' <<<"$output")" "shmrun: $1 ("
	ADVICE=$output
	read -ra flags < <(remedy | xargs)
	((${#flags[@]}))
	run -0 shmrun docker run --rm "${@:2}" "${flags[@]}" "${JOB[@]}"
}

@test "a job that fails on shm" {
	job torch_job.py --workers 2 --batch-size 128 --deadline 200
	follow_advice shm --shm-size 64m
}

@test "a job that fails on shmrun's cap under a memory limit" {
	job hold_job.py 1.2
	printf '[defaults]\nmemory_share = 50%%\n' | install -D -m 644 /dev/stdin /etc/shmrun/policy.conf
	follow_advice shm --memory 2g
	rm -r /etc/shmrun
	contains "$ADVICE" '`--shm-size=8G` and `--memory=10G`'
	lacks "$ADVICE" 'shmrun grow'
}

@test "a job that fails on the policy's shm_max" {
	job hold_job.py 0.3
	printf '[defaults]\nshm_max = 256M\n' | install -D -m 644 /dev/stdin /etc/shmrun/policy.conf
	follow_advice shm
	rm -r /etc/shmrun
}

@test "a job that fails on nofile" {
	job torch_job.py --workers 2 --batch-size 4 --sample-shape 16 --tensors-per-sample 500 --keep 2 --settle --deadline 40
	follow_advice nofile --ulimit nofile=1024
}

@test "a job that fails on its memory limit" {
	job hold_job.py 0.8
	follow_advice cgroup_oom --memory 512m --shm-size 4g
}

@test "a DataLoader that is killed at its memory limit gets the memory and the size together" {
	job torch_job.py --workers 2 --batch-size 256 --keep 4 --steps 6 --settle --deadline 200
	follow_advice cgroup_oom --memory 700m --memory-swap 700m
	contains "$ADVICE" '`--shm-size=8G` and `--memory=9G` and `--memory-swap=9G`'
}

@test "a job whose sparse file swells in huge pages is told of them, and passes without" {
	local sparse='for n in $(seq 0 199); do printf x | dd of=/dev/shm/sparse bs=2M seek=$n conv=notrunc 2>&1 || exit; done'
	local start=(docker run --network none "$IMAGE" sh -c "truncate -s 1G /dev/shm/sparse; $sparse")
	[[ $(shmrun --dry-run --huge-pages on "${start[@]}" 2>&1) == *', huge pages'* ]] || skip "no huge pages here"
	run ! shmrun --watch --huge-pages on --shm 128M "${start[@]}"
	contains "$output" '`--huge-pages off`'
	for verdict in "$(shmrun explain --json <<<"$output")" "$(shmrun explain --json --container "$(docker ps -lq)")"; do
		equal "$(setting shm "$verdict")" --shm-size=8G
		contains "$verdict" '`--huge-pages off`'
	done
	holds "$verdict" ".container.shm_bytes == 128 * $MIB"
	shmrun --huge-pages off --shm 128M "${start[@]}" >/dev/null
	run -137 shmrun --huge-pages on docker run --memory 128m --memory-swap 128m --shm-size 1g \
		--network none "$IMAGE" sh -c "${JOBS[both]}"
	contains "$(shmrun explain --container "$(docker ps -lq)" | grep -m 1 fix:)" '`--huge-pages off`'
}

@test "a Compose service gets a key that works" {
	use_compose tools
	new_project advised <<-'EOF'
		fill:
		  <<: *base
		  command: dd if=/dev/zero of=/dev/shm/batch bs=1M count=100
	EOF
	run ! docker compose up --exit-code-from fill
	run -0 shmrun explain --container advised-fill-1
	contains "$output" 'in the service fill, set `shm_size: '
	echo "    $(remedy)" >>compose.yaml
	docker compose up --exit-code-from fill
}

@test "a Compose service that shmrun sized is advised more than it had, and no other service's size" {
	use_compose tools
	new_project sized <<-'EOF'
		train:
		  <<: *base
		  environment: [SHMRUN_SHM=9G]
		  command: fallocate -l 10G /dev/shm/batch
		small:
		  <<: *base
		  environment: [SHMRUN_SHM=1G]
		  depends_on: [train]
		  command: "true"
	EOF
	run shmrun docker compose up
	contains "$output" 'shmrun: train: /dev/shm 9G'
	equal "$(setting shm "$(shmrun explain --json <<<"$output")")" 'shm_size: 36G'
}

@test "a job that passed is told to keep its size, with which it survives a pause" {
	job torch_job.py --workers 2 --batch-size 64 --steps 8 --deadline 200
	run -0 shmrun --watch docker run --rm "${JOB[@]}"
	contains "$output" 'was enough'
	lacks "$output" --shm
	run -0 shmrun docker run --rm "${JOB[@]}" --settle
}

# hang NAME [FLAG...]: sets HANG to a run whose DataLoader prints an error and then waits for ever.
hang() {
	job torch_job.py --workers 2 --batch-size 128 --collate stack --deadline 600
	HANG=(docker run --name "$1" --shm-size 64m "${@:2}" "${JOB[@]}")
}

# named_while_hung NAME: also prints how long after the job's own error that was.
named_while_hung() {
	wait_for 200 grep -q 'shmrun: shm (high confidence)' "$LOG"
	equal "$(docker inspect -f '{{.State.Running}}' "$1")" true
	local error
	error=$(docker logs -t "$1" 2>&1 | grep -m 1 'unable to allocate shared' | cut -d' ' -f1)
	echo "# named $(($(date -r "$LOG" +%s%3N) - $(date -d "$error" +%s%3N))) ms after the error" >&3
}

@test "a DataLoader's hang is named while it lasts, attached" {
	hang attached
	shmrun --watch "${HANG[@]}" >"$LOG" 2>&1 3>&- &
	named_while_hung attached
	docker rm -f attached
}

@test "a DataLoader's hang is named while it lasts, detached" {
	hang detached -d
	run -0 shmrun --watch "${HANG[@]}"
	read -ra command < <(grep -o 'shmrun watch .*' <<<"$output")
	"${command[@]}" >"$LOG" 2>&1 3>&- &
	named_while_hung detached
	kill $!
	wait $!
	equal "$(docker inspect -f '{{.State.Running}}' detached)" true
}
