#!/usr/bin/env bats
# Real PyTorch jobs that fail in a locked-down container, and finish there under shmrun exec.
# No sanitizers: exec.bats runs the same code under them.

load ../lib/exec

NO_SHM='unable to allocate shared memory|No space left|Bus error'
JOB=/tests/frameworks/torch_job.py

setup_file() {
	start_docker
	install_programs
}

teardown_file() {
	stop_docker
}

setup() {
	make_disk
}

teardown() {
	rm -rf "$DISK"
}

@test "the default collate, sharing by descriptor, and fork" {
	fails_but_for_exec torch "$NO_SHM" $JOB --batch-size 128
}

@test "a custom collate, sharing by name, and spawn" {
	fails_but_for_exec torch "$NO_SHM" $JOB --batch-size 128 --collate stack --strategy file_system --start-method spawn
}

@test "batches of 500 tensors with a soft nofile of 1024" {
	fails_but_for_exec torch 'Too many open files|ancdata|hang' $JOB \
		--batch-size 4 --sample-shape 16 --tensors-per-sample 500 --keep 2 --settle
}

@test "torchrun with two ranks" {
	fails_but_for_exec torch "$NO_SHM" -m torch.distributed.run --nproc-per-node 2 /tests/frameworks/ranks_job.py
}

@test "SharedMemory between two programs" {
	fails_but_for_exec torch 'Bus error' -X faulthandler /tests/frameworks/shared_memory_job.py
}

@test "Ctrl-C on a terminal ends a job that holds names, and the next exec removes them" {
	locked_down torch
	mkdir -m 777 "$DISK/spill"
	job="import time, torch
torch.multiprocessing.set_sharing_strategy('file_system')
for batch in torch.utils.data.DataLoader([torch.ones(1 << 20)] * 999, 32, num_workers=2, multiprocessing_context='fork'):
    open('/tmp/ready', 'w')
    time.sleep(600)"
	command=("${LOCKED[@]}" -it --name interrupted "$IMAGE" shmrun exec --spill-dir /tmp/spill -- "$PYTHON" -c "$job")
	press_ctrl_c() {
		wait_for 300 test -e "$DISK/ready"
		docker exec interrupted find /dev/shm -type l >"$DISK/held"
		printf '\003'
	}
	run -130 env SHELL="$BASH" script -qec "${command[*]@Q}" /dev/null < <(press_ctrl_c)
	contains "$output" KeyboardInterrupt
	contains "$(<"$DISK/held")" /torch_
	is_left_to_next_exec
}
