#!/usr/bin/env bats
# shmrun inside real containers: exec as process 1, and doctor, status and grow.
# shellcheck disable=SC2016 # the containers' shells expand these

load ../lib/exec

setup_file() {
	start_docker
	start_podman
	install_programs
}

teardown_file() {
	stop_docker
}

setup() {
	make_disk
	locked_down torch
}

teardown() {
	rm -rf "$DISK"
}

# inside [DOCKER FLAG...] -- SCRIPT
inside() {
	"${LOCKED[@]}" "${@:1:$#-2}" "$IMAGE" sh -c "${*: -1}"
}

@test "as an image's entrypoint, the command gets docker stop, and leaves nothing" {
	"${LOCKED[@]}" --name job --entrypoint shmrun "$IMAGE" exec -q "$PYTHON" -c 'import os, signal, sys, time
signal.signal(signal.SIGTERM, lambda *_: sys.exit(9))
assert os.system("shm_user fill /big 100 && touch /tmp/ready") == 0
time.sleep(600)' 3>&- &
	wait_for 60 rm "$DISK/ready"
	docker stop --time 60 job
	wait $! || ended=$?
	equal "${ended-}" 9
	is_empty "$DISK"
}

@test "in the container's own files, names last while a process that has changed its title does" {
	run -0 docker run --rm --network none --cap-drop ALL -e "PATH=$PREFIX/bin:/bin" \
		-v "$PREFIX:$PREFIX:ro" "${MOUNTS[@]}" "$IMAGE" shmrun exec -q "$PYTHON" -c 'import ctypes, os
start, end = map(int, open("/proc/self/stat").read().split()[49:51])
environment = dict(os.environ)
ctypes.memset(start, 0, end - start)
for words in ["fill", "/big", "100"], ["size", "/big"]:
    os.waitpid(os.posix_spawn("'"$PREFIX"'/bin/shm_user", ["shm_user", *words], environment), 0)'
	equal "$output" 100
}

@test "what docker kill leaves on a volume, the next container removes" {
	"${LOCKED[@]}" --name killed "$IMAGE" shmrun exec -q sh -c 'shm_user fill /big 100; touch /tmp/ready; sleep 600' 3>&- &
	wait_for 60 rm "$DISK/ready"
	inside -- 'shmrun exec -q true'
	[[ $(find "$DISK" -size 100M) ]]
	docker kill killed
	wait $! || equal $? 137
	inside -- 'shmrun exec -q shm_user fill /one 1'
	is_empty "$DISK"
}

@test "on a read-only root it runs the command, and with no /dev/shm it spills everything" {
	run -0 inside -e TMPDIR=/bin --ipc none -- 'shmrun exec shm_user race'
	contains "$output" "cannot spill there: /bin"
	contains "$output" "300 winners"
	run -0 docker run --rm --network none --read-only -v "$PREFIX:$PREFIX:ro" "${MOUNTS[@]}" "$IMAGE" \
		"$PREFIX/bin/shmrun" exec echo the command ran
	contains "$output" "no directory will do"
	contains "$output" "the command ran"
}

@test "doctor reports the container's limits, and its remedy works" {
	run -1 inside --memory 512m -- 'shmrun doctor --json'
	holds "$output" '[.checks[] | select(.status == "problem") | [.name, .fix]] ==
		(["shm", "nofile"] | map([., "start the job with: shmrun exec -- COMMAND"]))'
	holds "$output" '.checks | map(.detail) | join(" ") |
		test("/dev/shm is 64M.* 1024, with a hard limit.* limited to 512M.* spills to /tmp")'
	run -0 inside -- 'shmrun exec -q shmrun doctor'
	run -0 inside --shm-size 2g --ulimit nofile=4096 -- 'shmrun doctor'
	contains "$output" "/dev/shm is 2G"
	is_empty "$DISK"
}

@test "status reports the container's own shm, descriptors and memory" {
	for engine in docker podman; do
		for name in '' 1 '$$' box; do
			run -0 $engine run --rm --network none --hostname box --memory 256m -v "$PREFIX:$PREFIX:ro" "${MOUNTS[@]}" \
				"$IMAGE" sh -c "head -c 1048576 /dev/zero >/dev/shm/file; $PREFIX/bin/shmrun status --json $name; exit"
			holds "$output" ".containers | length == 1 and (.[0] | .nofile.limit == 1024 and
				(.shm | .used_bytes == $MIB and .size_bytes <= $((64 * MIB)) and .host == false) and
				.memory.used_bytes >= $MIB and .memory.limit_bytes == $((256 * MIB)))"
			holds "$output" '.notes | length == 1 and (.[0] | contains("shmrun exec"))'
		done
	done
}

@test "grow raises nofile, and points to exec for the shm" {
	run -0 inside -- 'shmrun grow $$ 1G --nofile 2000; echo "status $?, nofile $(ulimit -n)"'
	contains "$output" "whose /dev/shm of 64M only its host can resize"
	contains "$output" "shmrun exec --shm 1G -- COMMAND"
	contains "$output" "status 125, nofile 2000"
	inside -- 'shmrun exec --shm 1G -- shm_user fill /big 100'
}
