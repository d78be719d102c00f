# For the tests of shmrun exec, which run inside tests/lib/sandbox.
# shellcheck disable=SC2034 # the tests use these variables

# shellcheck source=tests/lib/engines.bash
source "${BASH_SOURCE[0]%/*}/engines.bash"

# Copies that any user can reach, laid out as make install does.
PREFIX=/var/lib/prefix

# build_shm_user FILE COMPILER [FLAG...]
build_shm_user() {
	"${@:2}" -D_GNU_SOURCE -o "$1" "$TESTS/tools/shm_user.c" -pthread -lrt
}

install_programs() {
	require_sandbox
	install -D -t "$PREFIX/bin" "$BUILD/shmrun"
	install -D -t "$PREFIX/lib/shmrun" "$BUILD/libshmrun-spill.so"
	build_shm_user "$PREFIX/bin/shm_user" cc
}

# The sandbox's own directories are in memory. This one is on the machine's disk, and has the mode
# that a pod's emptyDir has.
make_disk() {
	DISK=$(mktemp -d /var/tmp/shmrun-test.XXXXXX)
	chmod 777 "$DISK"
}

# is_empty DIRECTORY
is_empty() {
	equal "$(ls -A "$1")" ""
}

# locked_down ENVIRONMENT: sets LOCKED to a docker run as a hosted platform would make it, up to
# the image. The container has $DISK as its /tmp, and Python from that environment.
locked_down() {
	python_mounts "$1"
	LOCKED=(docker run --rm --network none --user 1000:1000 --cap-drop ALL --read-only
		--security-opt no-new-privileges -e HOME=/tmp -e "PATH=$PREFIX/bin:/bin" -e USER=user
		-v "$PREFIX:$PREFIX:ro" -v "$DISK:/tmp" "${MOUNTS[@]}")
}

# The end of process 1 kills a job's helpers, which then cannot remove the spill directory.
is_left_to_next_exec() {
	"${LOCKED[@]}" "$IMAGE" shmrun exec -q --spill-dir /tmp/spill shm_user fill /one 1
	is_empty "$DISK/spill"
}

# fails_but_for_exec ENVIRONMENT MESSAGE ARGUMENT...: there, Python with these arguments fails with
# output that matches MESSAGE. Under shmrun exec it finishes.
fails_but_for_exec() {
	locked_down "$1"
	mkdir -m 777 "$DISK/spill"
	# After its error, a job often hangs.
	"${LOCKED[@]}" --name "plain-$BATS_TEST_NUMBER" "$IMAGE" "$PYTHON" -B "${@:3}" --deadline 60 \
		>"$DISK/plain.log" 2>&1 3>&- &
	wait_for 300 grep -E "$2" "$DISK/plain.log" || contains "$(<"$DISK/plain.log")" "$2"
	docker kill "plain-$BATS_TEST_NUMBER" || true
	if wait $!; then return 1; fi
	run -0 "${LOCKED[@]}" "$IMAGE" shmrun exec --spill-dir /tmp/spill -- "$PYTHON" -B "${@:3}" --deadline 300
	is_left_to_next_exec
}
