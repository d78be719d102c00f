#!/usr/bin/env bats
# shmrun exec's command line. tests/engines/exec.bats has the spilling, which needs a small /dev/shm.

load ../lib/cli

execute() {
	TMPDIR=$PWD shmrun exec --policy policy.conf "$@"
}

@test "options end at the command, whose words and status pass unchanged" {
	run -0 execute -q docker --workers x -v '' 'a b'
	equal "$output" $'docker\n--workers\nx\n-v\n\na b'
	run -3 execute -q -- sh -c 'exit 3'
	run -127 execute -q -- --help
}

@test "a mistake in shmrun's own options or hints starts nothing" {
	run -125 execute
	contains "$output" "usage: shmrun exec"
	run -125 execute --ipc host touch ran
	contains "$output" "--ipc does not go with exec"
	run -125 env SHMRUN_WORKERS=many shmrun exec --policy policy.conf touch ran
	contains "$output" SHMRUN_WORKERS
	run -125 wrap --spill-dir . docker ps
	[[ ! -e ran ]]
}

@test "in an audit, a bad hint is a warning" {
	policy '[defaults]' 'mode = audit'
	run -0 env SHMRUN_WORKERS=many TMPDIR="$PWD" shmrun exec --policy policy.conf touch ran
	contains "$output" "warning: SHMRUN_WORKERS"
	[[ -e ran ]]
}

@test "the need is read from the command, as the wrapper reads it" {
	job=(torchrun --nproc-per-node 2 train.py --batch-size 64 --workers 3)
	run -0 execute --dry-run -v "${job[@]}"
	contains "$output" "$(shmrun plan --policy policy.conf docker run image "${job[@]}" | grep -o '^need: [^;]*')"
	contains "$output" "need: 2 x "
}

@test "nofile rises to the policy's value at most, and is never lowered" {
	ulimit -Sn 100
	for case in 200:200 50:100 keep:100; do
		policy '[defaults]' "nofile = ${case%:*}"
		equal "$(execute -q sh -c 'ulimit -n')" "${case#*:}"
	done
}

@test "it removes a spill directory that nobody keeps, and follows no link in it" {
	mkdir -p shmrun-spill-0123456789abcde/inner kept
	touch shmrun-spill-0123456789abcde/inner/{name,.hidden} kept/file
	ln -s "$PWD/kept" shmrun-spill-0123456789abcde/link
	[[ $(stat -c %d .) != "$(stat -c %d /dev/shm)" ]] || skip "this directory is in /dev/shm"
	execute -q true
	equal "$(echo shmrun-* kept/*)" "shmrun-* kept/file"
}

@test "the command runs though nobody reads the line" {
	mkfifo pipe
	exec 8<>pipe
	exec 9>pipe 8>&-
	execute touch ran 2>&9
	[[ -e ran ]]
}
