#!/usr/bin/env bats
# On each platform, a job fails on each limit, gets the printed remedy, and then passes.
# shellcheck disable=SC2016 # containers' shells expand these
# shellcheck disable=SC2086 # a setting may be several words
# Takes turns: oom

load ../lib/compose
load ../lib/exec
load ../lib/advice

setup_file() {
	export PARENT=shmrun-test-$RANDOM$RANDOM
	start_docker
	start_podman
}

teardown_file() {
	stop_docker
	remove_cgroups "$PARENT"
}

# limit_parent NAME CONTROLLER FILE FILE-OF-VERSION-1 VALUE
limit_parent() {
	local directory=/sys/fs/cgroup/$1 file=$3
	[[ ! -d /sys/fs/cgroup/$2 ]] || directory=/sys/fs/cgroup/$2/$1 file=$4
	mkdir -p "$directory"
	echo "$5" >"$directory/$file"
}

@test "a flag of run, under Docker and podman" {
	for engine in docker podman; do
		for cause in shm nofile pids; do
			start=("$engine" run --network none --pids-limit 20)
			run ! "${start[@]}" --name "$cause" "$IMAGE" sh -c "${JOBS[$cause]}"
			flag=$(setting $cause "$(shmrun explain --json --engine "$engine" --container "$cause")")
			# Any --ulimit makes podman drop the sandbox's default for nproc, and ask for too many.
			[[ $cause != nofile ]] || flag+=' --ulimit nproc=4096'
			run -0 "${start[@]}" --rm $flag "$IMAGE" sh -c "${JOBS[$cause]}"
			contains "$output" passed
		done
	done
}

@test "a key of Compose, from its output alone" {
	use_compose tools
	for cause in shm nofile pids; do
		jq -rn --arg job "${JOBS[$cause]//\$/\$\$}" '"job:\n  <<: *base\n  command: \(["sh", "-c", $job] | tojson)"' >"$TMPDIR/service"
		new_project "$cause" <"$TMPDIR/service"
		[[ $cause != pids ]] || echo '    pids_limit: 20' >>compose.yaml
		run ! docker compose up --exit-code-from job
		key=$(setting $cause "$(shmrun explain --json <<<"$output")")
		contains "$(shmrun explain <<<"$output")" 'in the service job, set'
		sed -i /pids_limit/d compose.yaml
		echo "    $key" >>compose.yaml
		run -0 docker compose up --exit-code-from job
		contains "$output" passed
	done
}

@test "memory, and shm with memory, under Docker and Compose" {
	use_compose tools
	for row in cgroup_oom both; do
		start=(docker run --network none --memory 128m --memory-swap 128m)
		run ! "${start[@]}" --name $row "$IMAGE" sh -c "${JOBS[$row]}"
		flags=$(setting ${row/both/shm} "$(shmrun explain --json --engine docker --container $row)")
		run -0 "${start[@]}" --rm $flags "$IMAGE" sh -c "${JOBS[$row]}"

		new_project $row <<<"job:"$'\n'"  <<: *base"$'\n'"  command: sh -c '${JOBS[$row]}'"
		cp compose.yaml plain.yaml
		printf '    %s: 128m\n' mem_limit memswap_limit >>compose.yaml
		run ! docker compose up --exit-code-from job
		setting ${row/both/shm} "$(shmrun explain --json --engine docker --container $row-job-1)" |
			sed 's/^/    /' | cat plain.yaml - >compose.yaml
		contains "$(<compose.yaml)" mem_limit
		run -0 docker compose up --exit-code-from job
		contains "$output" passed
	done
}

@test "exec's small spill directory is named, and a larger one is enough" {
	install_programs
	python_mounts torch
	local inside=(docker run --rm --network none --cap-drop ALL -e "PATH=$PREFIX/bin:/bin" --read-only
		--tmpfs /tmp:size=16m --tmpfs /large:size=1g -v "$PREFIX:$PREFIX:ro" "${MOUNTS[@]}" "$IMAGE")
	local job=("$PYTHON" -B /tests/frameworks/hold_job.py 0.2)
	run ! "${inside[@]}" shmrun exec -- "${job[@]}"
	command=$(setting shm "$(shmrun explain --json <<<"$output")")
	equal "$command" 'shmrun exec --spill-dir DIRECTORY -- COMMAND'
	command=${command/DIRECTORY//large}
	run -0 "${inside[@]}" ${command% COMMAND} "${job[@]}"
}

@test "a flag or a variable of a build" {
	cd "$BATS_TEST_TMPDIR"
	limit_parent "$PARENT-build" pids pids.max pids.max 25
	for cause in shm nofile pids; do
		build=(env DOCKER_BUILDKIT=0 docker build --network none --cgroup-parent "/$PARENT-build")
		printf 'FROM %s\nARG OMP_NUM_THREADS\nRUN %s\n' "$IMAGE" "${JOBS[$cause]}" >Dockerfile
		run ! "${build[@]}" .
		flag=$(setting $cause "$(shmrun explain --json <<<"$output")")
		[[ $flag == --* ]] || flag="--build-arg $flag"
		run -0 "${build[@]}" $flag .
		contains "$output" 'Successfully built'
	done
}

@test "shmrun exec or a variable, inside a container whose flags stay" {
	install_programs
	python_mounts torch
	local -A scripts=(
		[shm]="$PYTHON -c \"import os, _posixshmem as shm
os.posix_fallocate(shm.shm_open('/batch', os.O_CREAT | os.O_RDWR), 0, 80 << 20); print('passed')\""
		[nofile]=${JOBS[nofile]} [pids]=${JOBS[pids]})
	for cause in shm nofile pids; do
		inside=(docker run --rm --network none --pids-limit 25 --cap-drop ALL -e "PATH=$PREFIX/bin:/bin"
			-v "$PREFIX:$PREFIX:ro" "${MOUNTS[@]}" "$IMAGE")
		run ! "${inside[@]}" sh -c "${scripts[$cause]}"
		fix=$(shmrun explain --json <<<"$output" | jq -r --arg cause $cause '.causes[] | select(.cause == $cause).fix')
		prefix=$(grep -oE 'shmrun exec --|OMP_NUM_THREADS=1' <<<"$fix")
		run -0 "${inside[@]}" env $prefix sh -c "${scripts[$cause]}"
		contains "$output" passed
	done
	run -0 "${inside[@]}" shmrun exec --shm 1M -- echo 'write /dev/shm/batch: No space left on device'
	equal "$(setting shm "$(shmrun explain --json <<<"$output")")" 'shmrun exec --shm 8G -- COMMAND'
}

@test "a job under exec gets a command that works in the next exec" {
	docker run -d --name shell --network none "$IMAGE" sh -c "${JOBS[nofile]}; touch /ended; sleep 600"
	wait_for 60 docker exec shell test -e /ended
	wait_for 60 sh -c 'docker logs shell 2>&1 | grep open'
	run -0 shmrun explain --engine docker --container shell
	run -0 docker exec shell sh -c "$(grep -o 'ulimit -Sn [0-9]*' <<<"$output"); ${JOBS[nofile]}"
}

@test "the cgroup's counter names pids with no message, in status, explain and watch" {
	docker run -d --name quiet --network none --pids-limit 20 "$IMAGE" sh -c "(${JOBS[pids]}) 2>/dev/null; exec sleep 600"
	shmrun watch --engine docker quiet >"$TMPDIR/said" 2>&1 3>&- &
	wait_for 60 grep 'pids (high confidence)' "$TMPDIR/said"
	wait_for 60 grep 'pids near the limit.*--pids-limit=80' "$TMPDIR/said"
	kill $!
	wait $!
	holds "$(shmrun status --json --engine docker quiet)" '.containers[0].pids | .limit == 20 and .near_limit and .refusals > 0'
	shmrun status --prometheus --engine docker quiet | grep -E '^shmrun_pids_limit\{.* 20$'
	equal "$(setting pids "$(shmrun explain --json --engine docker --container quiet)")" --pids-limit=80
}

@test "an OOM kill at a limit that jobs share names that parent, and raising it is enough" {
	local job=(--network none --cgroup-parent "/$PARENT" "$IMAGE" sh -c 'dd if=/dev/zero of=/dev/null bs=100M count=1; exit $?')
	(($(wc -l </proc/swaps) == 1)) || skip "this machine would swap instead"
	limit_parent "$PARENT" memory memory.max memory.limit_in_bytes $((48 * MIB))
	run -137 docker run --name child "${job[@]}"
	run -0 shmrun explain --json --engine docker --container child
	holds "$output" ".causes[0] | .cause == \"host_memory\" and .fact == \"the jobs in $PARENT share 48M\" and
		(.fix | contains(\"raise the memory limit of $PARENT\"))"
	if dmesg >/dev/null; then
		holds "$output" '.container.oom_killed and .causes[0].confidence == "high"'
	fi
	limit_parent "$PARENT" memory memory.max memory.limit_in_bytes "$GIB"
	docker run --rm "${job[@]}"
}
