#!/usr/bin/env bats
# Wrapped Compose commands that meet a fault, a limit or a great deal of data.

load ../lib/compose

setup_file() {
	start_docker
}

teardown_file() {
	stop_docker
}

setup() {
	use_compose tools
	new_project work <<-'EOF'
		train: {<<: *base, command: sleep 999, environment: [SHMRUN_SHM=1G]}
	EOF
}

teardown() {
	remove_containers
}

@test "with nowhere for its socket, the command runs unsized and says so" {
	run -0 unshare --mount sh -c 'mount -t tmpfs -o ro none /tmp && TMPDIR=/tmp exec shmrun docker compose up -d'
	contains "$output" 'shmrun: warning: nothing sized: cannot make a socket in /tmp: Read-only file system'
	equal "$(shm_of train)" $((64 * MIB))
}

@test "a Compose that takes no socket, or a script that chooses its own engine, runs unsized and says so" {
	compose=$(command -v docker-compose)
	for line in '[ "$1" != --host ] || exit 2' 'export DOCKER_HOST=unix:///run/docker.sock'; do
		printf '#!/bin/sh\n%s\nexec %s "$@"\n' "$line" "$compose" >below/docker-compose
		chmod +x below/docker-compose
		PATH=$PWD/below:$PATH run -0 shmrun docker-compose up -d --force-recreate
		contains "$output" 'shmrun: warning: nothing sized: '
		equal "$(shm_of train)" $((64 * MIB))
		no_relay_is_left
	done
}

@test "with no engine, the error and the exit status are Compose's own" {
	export DOCKER_HOST=unix://$PWD/nothing
	run ! docker compose up -d
	said=$output expected=$status
	run "-$expected" shmrun -q docker compose up -d
	equal "$output" "$said"
	unset DOCKER_HOST
}

@test "a bad hint, or settings past 1 MiB, bring a warning and stop nothing" {
	cat >>compose.yaml <<-EOF
		  mistyped: {<<: *base, command: sleep 999, environment: [SHMRUN_SHM=2G, SHMRUN_WORKERS=many]}
		  large: {<<: *base, command: sleep 999, environment: [SHMRUN_SHM=2G], labels: {text: $(head -c 1M /dev/zero | tr '\0' x)}}
	EOF
	run -0 shmrun docker compose up -d
	contains "$output" 'shmrun: warning: mistyped: SHMRUN_WORKERS: '
	contains "$output" "passed on unsized: a container's settings take more than 1 MiB"
	equal "$(shm_of train) $(shm_of mistyped) $(shm_of large)" "$GIB $((2 * GIB)) $((64 * MIB))"
}

@test "an engine that cannot list the project's containers fails a plan, and an unread image only warns" {
	require socat
	# The engine, but for the requests that match the pattern in the file refused.
	cat >filter <<-'EOF'
		#!/bin/bash
		read -r line
		[[ $line != $(cat refused) ]] || { sed '/^\r$/q' >/dev/null; exec printf 'HTTP/1.0 500 Broken\r\n\r\n'; }
		exec socat - UNIX-CONNECT:/run/docker.sock < <(echo "$line" && exec cat)
	EOF
	chmod +x filter
	socat UNIX-LISTEN:engine,fork EXEC:./filter 3>&- &
	wait_for 30 test -S engine
	echo 'GET /containers/json*' >refused
	run -125 shmrun plan docker -H "unix://$PWD/engine" compose up
	contains "$output" "cannot list the project's containers: the engine answers \"HTTP/1.0 500 Broken\""
	echo 'GET /images/*' >refused
	run -0 shmrun docker -H "unix://$PWD/engine" compose up -d
	contains "$output" "train: its image's variables and entry point are unknown"
	equal "$(shm_of train)" "$GIB"
	kill $!
}

@test "the socket goes when Compose is killed, and a SIGTERM to the relay does not end it" {
	setsid shmrun docker compose up >/dev/null 2>&1 3>&- &
	wait_for 60 docker exec work-train-1 true
	kill -TERM "$(pgrep -x -P $! shmrun)"
	docker -H "unix://$(relay_sockets)" ps
	kill -KILL -- -$!
	wait_for 30 no_relay_is_left
	equal "$(shm_of train)" "$GIB"
}

@test "the relay holds neither a large body nor a long stream" {
	! grep -q fsanitize "$BUILD/Makefile" || skip "the sanitizers take memory of their own"
	setsid shmrun docker compose up >/dev/null 2>&1 3>&- &
	wait_for 60 docker exec work-train-1 true
	relayed=(docker -H "unix://$(relay_sockets)")
	# A chunked body, as a build's context is; then a stream, as a log is.
	truncate -s 100M large
	tar -c large | "${relayed[@]}" cp - work-train-1:/tmp
	equal "$("${relayed[@]}" exec work-train-1 cat /tmp/large | wc -c)" $((100 * MIB))
	peak=$(awk '/VmHWM/ { print $2 }' "/proc/$(pgrep -x -P $! shmrun)/status")
	kill -KILL -- -$!
	((peak < 10 * 1024))
}
