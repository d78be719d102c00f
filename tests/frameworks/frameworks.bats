#!/usr/bin/env bats
# Real PaddlePaddle and MXNet jobs that fail under plain docker run, and finish under shmrun.

load ../lib/engines

setup_file() {
	start_docker
}

teardown_file() {
	stop_docker
}

@test "PaddlePaddle on the default shm" {
	fails_then_finishes paddle 'Bus error|SIGBUS|shared memory' paddle_job.py --batch-size 128
}

@test "MXNet on the default shm" {
	fails_then_finishes mxnet 'Bus error|Timeout' mxnet_job.py --batch-size 128
}

@test "MXNet with a soft nofile of 1024" {
	fails_then_finishes mxnet 'Too many open files|ancdata' mxnet_job.py \
		--sample-shape 16 --tensors 500 --keep 2
}
