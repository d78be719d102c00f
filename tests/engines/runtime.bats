#!/usr/bin/env bats
# shmrun-runtime under real Docker, and GPU counting on configs that real engines write.

load ../lib/bundles

setup_file() {
	start_docker --add-runtime "shmrun=$BUILD/shmrun-runtime" --default-runtime shmrun
	start_podman
}

teardown_file() {
	stop_docker
}

setup() {
	rm -rf /etc/shmrun
	DOCKER=(docker run --rm --network none)
	REPORT=(sh -c "$SHM_BYTES; ulimit -n")
}

@test "the first process and docker exec both have the raised nofile" {
	# No --rm: Docker 20.10 now and then removes such a container while restarting it.
	docker run --network none -d --name job -e SHMRUN_SHM=2G "$IMAGE" sh -c "${REPORT[2]}; exec sleep 999"
	equal "$(docker exec job "${REPORT[@]}" | xargs)" "$((2 * GIB)) $HARD_NOFILE"
	equal "$(docker logs job | xargs)" "$((2 * GIB)) $HARD_NOFILE"
	docker restart -t 0 job
	equal "$(docker exec job "${REPORT[@]}" | xargs)" "$((2 * GIB)) $HARD_NOFILE"
	docker rm -f job
	equal "$(ls /run/shmrun)" ''
}

@test "a plain container keeps its shm and its nofile, for exec too" {
	"${DOCKER[@]}" -d --name web "$IMAGE" sleep 999
	# On a busy host, runc 1.1 now and then leaves an exec with its own raised nofile.
	exec_has_defaults() {
		equal "$(docker exec web "${REPORT[@]}" | xargs)" "$((64 * MIB)) 1024"
	}
	wait_for 10 exec_has_defaults
	docker rm -f web
}

@test "the user's own size and limit are kept" {
	run -0 "${DOCKER[@]}" -e SHMRUN_SHM=2G --shm-size 70m --ulimit nofile=512 "$IMAGE" "${REPORT[@]}"
	equal "${lines[*]}" "$((70 * MIB)) 512"
}

@test "a shareable shm, which is a bind, is sized by the appended hook" {
	run -0 "${DOCKER[@]}" -e SHMRUN_SHM=2G --ipc shareable "$IMAGE" "${REPORT[@]}"
	equal "${lines[*]}" "$((2 * GIB)) $HARD_NOFILE"
}

@test "a container that joins another's shm leaves it alone" {
	"${DOCKER[@]}" -d --name owner --ipc shareable -e SHMRUN_SHM=128M "$IMAGE" sleep 999
	run -0 "${DOCKER[@]}" --ipc container:owner -e SHMRUN_SHM=2G "$IMAGE" "${REPORT[@]}"
	equal "${lines[*]}" "$((128 * MIB)) $HARD_NOFILE"
	holds "$(last_decision)" '.shm.owner == "other"'
	docker rm -f owner
	podman run -d --name owner "$IMAGE" sleep 999
	run -0 podman --runtime "$BUILD/shmrun-runtime" run --rm --ipc container:owner -e SHMRUN_SHM=2G "$IMAGE" "${REPORT[@]}"
	equal "${lines[0]}" 65536000
	podman rm -f -t 0 owner
}

@test "a shared parent cgroup's memory limit counts as the host's memory, by every way in" {
	local parent=shmrun-test-$RANDOM$RANDOM directory=/sys/fs/cgroup file=memory.max
	[[ ! -d $directory/memory ]] || directory+=/memory file=memory.limit_in_bytes
	mkdir "$directory/$parent"
	echo $((400 * MIB)) >"$directory/$parent/$file"
	job=(--cgroup-parent "/$parent" -e SHMRUN_SHM=2G "$IMAGE" sh -c "$SHM_BYTES")
	got=("$("${DOCKER[@]}" "${job[@]}")" "$("${DOCKER[@]}" --ipc shareable "${job[@]}")")
	got+=("$(shmrun "${DOCKER[@]}" --runtime runc "${job[@]}")")
	remove_cgroups "$parent"
	equal "${got[*]}" "$((200 * MIB)) $((200 * MIB)) $((200 * MIB))"
	holds "$(last_decision)" '.shm.reason | test("400M that is shared in")'
}

@test "an image's name is evidence under Docker and podman, whose configs lack it" {
	for engine in docker podman; do
		command=("${DOCKER[@]}")
		[[ $engine == docker ]] || command=(podman --runtime "$BUILD/shmrun-runtime" run --rm)
		$engine tag "$IMAGE" localhost/pytorch:2.2.0
		size=$("${command[@]}" localhost/pytorch:2.2.0 sh -c "$SHM_BYTES")
		((size > GIB))
		holds "$(last_decision)" ".shm.size_bytes == $size and (.shm.reason | test(\"by its image's name\"))"
	done
}

@test "it hands over to crun, under podman" {
	write_policy '[host]' 'runtime = crun'
	run -0 podman --runtime "$BUILD/shmrun-runtime" run --rm -e SHMRUN_SHM=2G "$IMAGE" "${REPORT[@]}"
	equal "${lines[*]}" "$((2 * GIB)) $HARD_NOFILE"
}

# gpus COMMAND...: runs it, and prints the GPUs that the runtime counted.
gpus() {
	"$@" "$IMAGE" true >&2
	last_decision | jq '.inputs.gpus.value // 0'
}

@test "GPUs are counted from device nodes; a privileged container's count only for its shm" {
	flags=()
	for node in nvidia0 nvidia1 nvidia2 nvidiactl nvidia-uvm; do
		flags+=(--device "/dev/null:/dev/$node")
	done
	equal "$(gpus "${DOCKER[@]}" "${flags[@]}")" 3
	equal "$(gpus "${DOCKER[@]}" "${flags[@]}" -e CUDA_VISIBLE_DEVICES=0,2)" 2
	equal "$(gpus "${DOCKER[@]}" "${flags[@]}" --privileged)" 3
	holds "$(last_decision)" '.nofile.action == "skip"'
	equal "$(gpus "${DOCKER[@]}" -e NVIDIA_VISIBLE_DEVICES=all)" 0
	equal "$(gpus "${DOCKER[@]}" --device /dev/null:/dev/kfd --device /dev/null:/dev/dri/renderD128 \
		--device /dev/null:/dev/dri/renderD129 --device /dev/null:/dev/dri/card0)" 2
}

@test "GPUs are counted from a CDI spec, whose variable says void" {
	mkdir -p /etc/cdi
	jq -n '{cdiVersion: "0.5.0", kind: "nvidia.com/gpu",
		devices: [range(4) | {name: tostring, containerEdits: {deviceNodes:
			[{path: "/dev/nvidia\(.)", type: "c", major: 195, minor: .}]}}],
		containerEdits: {env: ["NVIDIA_VISIBLE_DEVICES=void"]}}' >/etc/cdi/nvidia.json
	equal "$(gpus podman --runtime "$BUILD/shmrun-runtime" run --rm \
		--device nvidia.com/gpu=1 --device nvidia.com/gpu=3)" 2
}

@test "GPUs are counted from Docker's --gpus, which adds a hook and no nodes" {
	stop_docker
	mkdir "$BATS_TEST_TMPDIR/bin"
	cp /bin/true "$BATS_TEST_TMPDIR/bin/nvidia-container-runtime-hook"
	PATH=$BATS_TEST_TMPDIR/bin:$PATH \
		start_docker --add-runtime "shmrun=$BUILD/shmrun-runtime" --default-runtime shmrun
	equal "$(gpus "${DOCKER[@]}" --gpus 3)" 3
	equal "$(gpus "${DOCKER[@]}" --gpus '"device=0,5"')" 2
	(($(gpus "${DOCKER[@]}" --gpus all) >= 1))
}

@test "explain knows what an ended container had: from the runtime, the hook, and a later grow" {
	job=(--network none -e SHMRUN_SHM=100M "$IMAGE" sh -c 'cat /dev/zero >/dev/shm/fill')
	run -1 docker run --name private "${job[@]}"
	run -1 docker run --name bound --ipc shareable "${job[@]}"
	for name in private bound; do
		run -0 shmrun explain --engine docker --container $name
		contains "${lines[0]}" "/dev/shm 100M, nofile $HARD_NOFILE"
	done
	docker run -d --name grown --network none -e SHMRUN_DISABLE=1 "$IMAGE" sleep 999
	contains "$(shmrun explain --engine docker --container grown)" 'left alone by shmrun: opted out'
	shmrun grow --engine docker grown 200M
	docker stop -t 0 grown
	contains "$(shmrun explain --engine docker --container grown)" '/dev/shm 200M, nofile 1024'
	docker restart grown
	docker stop -t 0 grown
	contains "$(shmrun explain --engine docker --container grown)" '/dev/shm 64M, nofile 1024'
}
