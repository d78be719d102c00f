#!/usr/bin/env bats
# Real PyTorch jobs exhaust each limit in Docker; --watch and explain --container must name it.
# Takes turns: oom
# (Its jobs are OOM-killed, and --watch reads the whole host's count of such kills.)

load ../lib/engines

setup_file() {
	start_docker
}

teardown_file() {
	stop_docker
}

# exhaust CAUSE DOCKER_FLAG... -- JOB_OPTION...
exhaust() {
	local cause=$1 flags=()
	shift
	while [[ $1 != -- ]]; do
		flags+=("$1")
		shift
	done
	shift
	python_mounts torch
	run ! shmrun --watch docker run --name "$cause" --network none "${MOUNTS[@]}" "${flags[@]}" \
		"$IMAGE" "$PYTHON" -B /tests/frameworks/torch_job.py "$@"
	contains "$(grep -m1 'confidence)' <<<"$output")" "shmrun: $cause (high confidence)"
	run -0 shmrun explain --json --container "$cause" --engine docker
	holds "$output" ".causes[0] | .cause == \"$cause\" and .confidence == \"high\""
}

@test "PyTorch runs out of shm" {
	exhaust shm --shm-size 64m -- --batch-size 256
	holds "$output" ".container.shm_bytes == $((64 * MIB)) and .container.exit_status == 1"
}

@test "PyTorch runs out of descriptors" {
	exhaust nofile --ulimit nofile=1024 -- --sample-shape 4 --batch-size 1 \
		--tensors-per-sample 500 --keep 4 --deadline 20
	holds "$output" '.container.nofile == 1024'
}

@test "PyTorch runs out of mappings" {
	local most
	most=$(</proc/sys/vm/max_map_count)
	((most < 100000)) || skip "vm.max_map_count is $most, which would take minutes to reach"
	exhaust max_map_count -- --sample-shape 1 --batch-size 1 --tensors-per-sample 4000 \
		--strategy file_system --workers 1 --keep 30 --steps 30 --deadline 300
	holds "$output" ".container.max_map_count == $most"
}

@test "PyTorch's shm passes the memory limit" {
	exhaust cgroup_oom --memory 600m --memory-swap 600m --shm-size 8g -- --batch-size 256 \
		--keep 10 --steps 10
	holds "$output" ".container.oom_killed and .container.memory_bytes == $((600 * MIB))"
}

@test "a container that was killed by hand is not put down to its memory limit" {
	dmesg >/dev/null || skip "only the kernel's log can tell, and it cannot be read"
	docker run -d --name stopped --network none --memory 256m "$IMAGE" sleep 600
	docker kill stopped
	docker wait stopped
	run -0 shmrun explain --json --container stopped
	holds "$output" '.container.exit_status == 137 and all(.causes[]; .confidence == "low") and
		all(.causes[]; .cause != "cgroup_oom")'
}

@test "a hung container's full shm settles an ambiguous message" {
	docker run -d --name hung --network none "$IMAGE" \
		sh -c 'cat /dev/zero >/dev/shm/fill; touch /tmp/ready; sleep 600'
	wait_for 30 docker exec hung test -e /tmp/ready
	run -0 shmrun explain --json < <(docker logs hung 2>&1)
	holds "$output" '.causes[0].confidence == "medium"'
	run -0 shmrun explain --container hung
	contains "${lines[0]}" "container: running, /dev/shm 64M, nofile 1024"
	contains "${lines[1]}" "shm (high confidence)"
	lacks "$output" "disk ("
}

@test "a container with no log is judged by its state" {
	run -135 docker run --name silent --network none --log-driver none "$IMAGE" sh -c 'exit 135'
	run -0 shmrun explain --container silent
	contains "$output" "\`docker logs\` failed"
	contains "$output" "shm (medium confidence)"
}

@test "an unknown container is an error" {
	run -125 shmrun explain --container=--all --engine docker
	contains "$output" 'no container is called "--all"'
	contains "$output" 'ran with --rm has gone with its log, so next time leave that out, or run it under shmrun --watch'
}
