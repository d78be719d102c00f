#!/usr/bin/env bats
# In locked-down containers with 64M: jobs that fit run as they do without exec, and others finish.
# shellcheck disable=SC2016 # the containers' shells expand these

load ../lib/exec

setup_file() {
	start_docker
	install_programs
	# Unlike busybox, it loads the library.
	install /bin/dash "$PREFIX/bin"
}

teardown_file() {
	stop_docker
}

setup() {
	make_disk
	locked_down torch
	FLAGS=()
}

teardown() {
	rm -rf "$DISK"
}

contained() {
	"${LOCKED[@]}" "${FLAGS[@]}" "$IMAGE" "$@"
}

# Root that can still change user, as in an image whose entrypoint does so.
as_root() {
	FLAGS+=(--user 0 --cap-add SETUID --cap-add SETGID -v /usr/bin/setpriv:/usr/bin/setpriv:ro)
}
AS_OTHER='/usr/bin/setpriv --reuid 1001 --regid 1001 --clear-groups'

# is_as_without OUTPUT COMMAND...: it prints this and succeeds, with and without exec.
is_as_without() {
	run -0 contained "${@:2}"
	equal "$output" "$1"
	run -0 contained shmrun exec -q "${@:2}"
	equal "$output" "$1"
}

# cases PREFIX CASE...: runs each case of segments.py behind PREFIX, on an empty /dev/shm.
cases() {
	contained dash -ec "for case; do
		$1 $PYTHON -B /tests/lib/segments.py \$case
		rm -f /dev/shm/*
	done" cases "${@:2}"
}

@test "segments that fit are seen by path, without the library and by another user, and leave files their room" {
	for front in '' 'shmrun exec -q'; do
		cases "$front" fits_{seen_by_everyone,nearly_full,sparse_beside_a_file,file_opened_by_path}
	done
	is_empty "$DISK"
	as_root
	is_as_without 1 dash -c "shm_user fill /one 1; env -i $AS_OTHER $PREFIX/bin/shm_user size /one"
}

@test "a segment that fits can be pinned, also beside one that has spilled" {
	contained shm_user pin 1 || skip "io_uring is not allowed here"
	contained shmrun exec -q dash -c 'shm_user fill /big 100 && shm_user pin 1'
}

@test "a GPU job that must spill to a disk is warned, and a tmpfs then works" {
	[[ $(stat -f -c %T "$DISK") != tmpfs ]] || skip "/var/tmp is no disk"
	FLAGS=(--tmpfs /fast:size=2g)
	contains "$(contained shmrun exec --gpus 1 true 2>&1)" "cannot be pinned for a GPU"
	lacks "$(contained shmrun exec true 2>&1)" pinned
	lacks "$(contained shmrun exec --gpus 1 --shm 1G --spill-dir /fast true 2>&1)" pinned
	contained shm_user pin 1 || return 0
	contained env SHMRUN_SPILL_ALL=1 shmrun exec --spill-dir /fast shm_user pin 1
}

@test "segments that do not fit together all work, and leave room for a file" {
	cases 'shmrun exec -q' together_{too_large,after_a_spill,no_longer}
	is_empty "$DISK"
}

@test "all who have a segment while it moves get the same memory" {
	cases 'shmrun exec -q' racers_{get_one_memory,under_another_exec} early_holder_{follows,reads_and_writes} \
		descriptors_keep_their_state lock_survives_the_move
}

@test "a spilled name that is removed by its path frees its memory" {
	cases 'shmrun exec -q' removed_by_path
}

@test "a segment that grows keeps its contents and its mappings" {
	cases 'shmrun exec -q' grows_{with_its_contents,after_a_second_open,by_writing,while_shared} mapped_before_it_is_sized
	cases 'SHMRUN_SPILL_ALL=1 shmrun exec -q' grows_while_shared
	cases 'shmrun exec -q --profile triton' grows_while_shared
}

@test "an entrypoint is process 1, and alone" {
	is_as_without '1 0 /proc/1' dash -c 'echo $$ $PPID /proc/[0-9]*'
	FLAGS=(--pids-limit 8)
	is_as_without full dash -c 'for i in 1 2 3 4 5 6 7; do sleep 600 & done; echo full'
	FLAGS=()
	is_as_without ended dash -c 'trap "kill 0" EXIT; echo ended'
	echo '::once:/bin/touch /tmp/booted' >"$DISK/inittab"
	"${LOCKED[@]}" -d --name booted -v "$DISK/inittab:/etc/inittab:ro" "$IMAGE" shmrun exec -q init
	wait_for 60 test -e "$DISK/booted"
	docker kill booted
}

@test "an entrypoint survives a HUP that it has no handler for" {
	contained shmrun exec -q dash -c 'touch /tmp/ready; until [ -e /tmp/go ]; do sleep 0.05; done' 3>&- &
	wait_for 60 test -e "$DISK/ready"
	docker kill -s HUP "$(docker ps -ql)"
	touch "$DISK/go"
	wait $!
}

@test "signals reach the caller and the command with their values, and ulimit -f 0 is not fatal" {
	run -0 contained dash -c 'trap "echo got" USR1; shmrun exec -q dash -c "kill -USR1 \$PPID"; true'
	equal "$output" got
	run -0 contained "$PYTHON" -c 'import ctypes, signal, subprocess, sys
signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGUSR1})
job = "import signal; print(flush=True); print(signal.sigwaitinfo({signal.SIGUSR1}).si_status)"
child = subprocess.Popen(["shmrun", "exec", "-q", sys.executable, "-c", job], stdout=subprocess.PIPE, text=True)
child.stdout.readline()
ctypes.CDLL(None).sigqueue(child.pid, signal.SIGUSR1, 42)
print(child.stdout.read())'
	equal "$output" 42
	run -0 contained dash -c 'ulimit -f 0; shmrun exec env 2>/tmp/log'
	contains "$output" libshmrun-spill.so
}

@test "a thread with a stack of 16 KiB can use semaphores and segments, spilled or not" {
	is_as_without '' shm_user stack 1
	contained dash -c 'cp /dev/zero /dev/shm/filler 2>&-; shmrun exec -q shm_user stack 1'
	FLAGS=(--ipc none)
	contained shmrun exec -q shm_user stack 1
}

@test "of eight threads that race for a name as the room changes, one wins" {
	run -0 contained dash -c "head -c $((64 * MIB - 65536)) /dev/zero >/dev/shm/filler; shmrun exec -q shm_user exclusive"
	equal "$output" "10000 winners"
}

@test "the directory is the first that meets the need, and a tmpfs counts against the memory limit" {
	[[ $(stat -f -c %T "$DISK") != tmpfs ]] || skip "/var/tmp is no disk"
	FLAGS=(--tmpfs /fast:size=100m -e TMPDIR=/fast)
	run -0 contained shmrun exec shm_user fill /big 200
	contains "$output" "spills to /tmp"
	contains "$(contained shmrun exec --shm 80M true 2>&1)" "spills to /fast"
	FLAGS=(--tmpfs /fast:size=8g -e TMPDIR=/fast --memory 700m --memory-swap 700m)
	run -0 contained shmrun exec shm_user fill /big 750
	contains "$output" "spills to /tmp"
	run -0 contained shmrun exec --spill-dir /fast true
	contains "$output" "spills to /fast"
	contains "$output" "name a directory on a disk"
}

@test "where a child that changes user could not follow, there is another directory or a warning" {
	as_root
	FLAGS+=(--tmpfs '/private:size=8g,mode=700,exec' -e TMPDIR=/private)
	run -0 contained shmrun exec --shm 100M dash -c "shm_user fill /big 70; $AS_OTHER shm_user size /big"
	contains "${lines[0]}" "spills to /tmp"
	equal "${lines[*]:1}" 70
	contains "$(contained shmrun exec --spill-dir /private true 2>&1)" "other users cannot enter /private"
	run -0 contained dash -c "cp -r $PREFIX /private/own; /private/own/bin/shmrun exec true"
	contains "$output" "other users cannot read /private/own/lib"
}

@test "Open MPI gets a window of 200M" {
	require mpicc.openmpi
	mpicc.openmpi -o "$PREFIX/bin/window" "$TESTS/tools/mpi_window.c"
	FLAGS=(-v /usr:/usr:ro -v /etc/openmpi:/etc/openmpi:ro -v /etc/alternatives:/etc/alternatives:ro -e OMPI_MCA_plm_rsh_agent=false)
	job=(timeout 120 /usr/bin/mpirun.openmpi --oversubscribe -n 2 window)
	run -0 contained shmrun exec -q "${job[@]}" 200
	contains "$output" "shared 200M"
}

@test "vLLM and NCCL are told beforehand what exec cannot do, and the size that it names is enough" {
	for job in 'vllm serve m -tp 2' 'vllm serve m --kv-offloading-size 2' '--gpus 2 true'; do
		FLAGS=()
		# shellcheck disable=SC2086 # each is several words
		run -0 contained shmrun exec --dry-run $job
		contains "$output" "spilling cannot help"
		lacks "$output" NCCL_SHM_DISABLE
		[[ $output =~ 'for a /dev/shm of '([0-9]+[MG]) ]]
		FLAGS=(--shm-size "${BASH_REMATCH[1]}")
		# shellcheck disable=SC2086
		lacks "$(contained shmrun exec --dry-run $job 2>&1)" "cannot help"
	done
	FLAGS=(--shm-size 128m)
	contains "$(contained shmrun exec --gpus 2 true 2>&1)" "set NCCL_SHM_DISABLE=1"
}
