#!/usr/bin/env bats
# shmrun --watch, on real containers.
# shellcheck disable=SC2016 # the containers' shells expand these
# shellcheck disable=SC2154 # bats sets stderr

load ../lib/engines

setup_file() {
	start_docker --live-restore
	start_podman
}

teardown_file() {
	podman rm --all --force --time 0
	stop_docker
}

setup() {
	LOG=$BATS_TEST_TMPDIR/log
}

# watch ENGINE [FLAG...] SCRIPT
watch() {
	shmrun --watch "$1" run --rm --network none "${@:2:$#-2}" "$IMAGE" sh -c "${!#}"
}

# Starts a job that runs SCRIPT and then waits, with its output in $LOG and its pid in $!.
# watch_in_background NAME SCRIPT [FLAG...]
watch_in_background() {
	shmrun --watch docker run --rm --name "$1" --network none "${@:3}" "$IMAGE" \
		sh -c "trap 'exit 42' TERM; $2; echo ready; while :; do sleep 0.1; done" >"$LOG" 2>&1 3>&- &
}

# ends_with PID STATUS
ends_with() {
	local status=0
	wait "$1" || status=$?
	equal "$status" "$2"
}

@test "stdin, stdout and the exit status are the job's" {
	for engine in docker podman; do
		run -7 --separate-stderr watch "$engine" -i 'cat; exit 7' <<<"hello"
		equal "$output" hello
		contains "$stderr" "the job failed, with exit status 7"
		contains "$stderr" "no sign of an exhausted limit"
	done
	equal "$(find "$TMPDIR" -maxdepth 1 -name 'shmrun-*')" ""
}

@test "a signal reaches the job" {
	watch_in_background signalled true
	wait_for 60 grep -q ready "$LOG"
	kill -TERM $!
	ends_with $! 42
}

@test "the terminal is the job's, and Ctrl-C reaches it once" {
	require script
	job='n=0; trap "n=\$((n+1))" INT; echo ready; until [ $n -gt 0 ]; do sleep 0.1; done; sleep 1; exit $((40+n))'
	for flags in -it -i; do
		printf -v command '%q ' exec shmrun --watch docker run --rm --network none "$flags" "$IMAGE" sh -c "$job"
		rm -f "$LOG"
		# script runs the command on a terminal, and types what it reads.
		run -41 env SHELL="$BASH" script -qefc "$command" "$LOG" < <(
			wait_for 60 grep -q '^ready' "$LOG" && printf '\3'
			wait_for 60 grep -q 'exit status' "$LOG"
		)
	done
}

@test "an engine that dies of a signal takes shmrun with it" {
	require python3
	printf '#!/bin/sh\nkill -USR1 $$\n' >"$BATS_TEST_TMPDIR/docker"
	chmod +x "$BATS_TEST_TMPDIR/docker"
	run -0 python3 -c 'import signal, subprocess, sys
print(signal.Signals(-subprocess.call(sys.argv[1:])).name)' shmrun --watch "$BATS_TEST_TMPDIR/docker" run image
	equal "${lines[-1]}" SIGUSR1
}

@test "shmrun stops and goes on with the engine" {
	printf '#!/bin/sh\necho "engine $$"\nexec sleep 600\n' >"$BATS_TEST_TMPDIR/docker"
	chmod +x "$BATS_TEST_TMPDIR/docker"
	shmrun --watch "$BATS_TEST_TMPDIR/docker" run image >"$LOG" 3>&- &
	wait_for 30 grep -q engine "$LOG"
	engine=$(cut -d' ' -f2 "$LOG")
	kill -STOP "$engine"
	wait_for 30 grep -q stopped "/proc/$!/status"
	kill -CONT $!
	wait_for 30 grep -q sleeping "/proc/$engine/status"
	kill -TERM $!
	ends_with $! 143
}

@test "a job that ends well gets its peaks, and no smaller size" {
	watch_in_background passing "trap 'exit 0' USR1; head -c 15000000 /dev/zero >/dev/shm/batch" --shm-size 16m
	wait_for 60 grep -q 'near the limit' "$LOG"
	docker kill -s USR1 passing
	ends_with $! 0
	contains "$(<"$LOG")" "peaks: /dev/shm 14.3M of 16M"
	contains "$(<"$LOG")" "was enough"
	lacks "$(<"$LOG")" "failed"
}

@test "a removed container's failure is still named" {
	for engine in docker podman; do
		# The job empties it only once it runs, and until then the last engine's verdict is there.
		rm -f "$LOG"
		shmrun --watch $engine run --rm --name removed --network none --shm-size 16m "$IMAGE" \
			sh -c 'cat /dev/zero >/dev/shm/fill; until [ -e /go ]; do sleep 0.1; done; exit 1' >"$LOG" 2>&1 3>&- &
		wait_for 60 grep -q 'shm (high confidence)' "$LOG"
		$engine exec removed touch /go || true
		ends_with $! 1
		contains "$(sed -n '/the job failed/,$p' "$LOG")" "line 1:"
	done
}

@test "a failure whose log the engine does not keep says so" {
	run -1 watch docker --log-driver none 'exit 1'
	contains "$output" "not seen: the job's log"
	run -1 shmrun --watch docker run --network none "$IMAGE" sh -c 'echo plain; exit 1'
	lacks "$output" "not seen"
}

@test "a limit that is near gets a warning, whose remedy works" {
	watch_in_background filling 'head -c 15000000 /dev/zero >/dev/shm/fill' --shm-size 16m
	wait_for 60 grep -q 'warning: /dev/shm near the limit' "$LOG"
	read -ra remedy <<<"$(grep -o 'shmrun grow .*' "$LOG")"
	"${remedy[@]}"
	equal "$(docker exec filling sh -c "$SHM_BYTES")" "$GIB"
	kill -TERM $!
	ends_with $! 42
}

@test "a remedy names the policy that allows its size" {
	local lax="$BATS_TEST_TMPDIR/a lax.conf" remedy
	printf '[defaults]\nshm_max = 32M\n' | install -D -m 644 /dev/stdin /etc/shmrun/policy.conf
	printf '[defaults]\nshm_max = 128M\n' >"$lax"
	docker run -d --name lax --network none --shm-size 16m "$IMAGE" sh -c 'cat /dev/zero >/dev/shm/fill; sleep 600'
	wait_for 60 sh -c 'docker logs lax 2>&1 | grep "No space"'
	remedy=$(shmrun explain --policy "$lax" --container lax | grep -o 'shmrun grow .*')
	eval "$remedy"
	rm -r /etc/shmrun
	equal "$(docker exec lax sh -c "$SHM_BYTES")" $((128 * MIB))
	docker rm -f lax
}

@test "the user's own --cidfile is used and kept" {
	run -0 watch docker --cidfile "$BATS_TEST_TMPDIR/id" true
	contains "$output" "peaks"
	equal "$(wc -c <"$BATS_TEST_TMPDIR/id")" 64
}

# watch_unremovable EXIT-STATUS UNDO: Docker's own --rm fails. UNDO runs before a later docker rm,
# and docker logs comes too late.
watch_unremovable() {
	local directory can_fail=yes
	cat >"$BATS_TEST_TMPDIR/docker" <<-EOF
		#!/bin/sh
		while [ "\$1" = logs ] && docker inspect -f '{{.State.Dead}}' stuck$1 2>&1 | grep -qx false; do sleep 0.1; done
		[ "\$1" = rm ] && $2 "/var/lib/docker/containers/\$3"
		exec $(command -v docker) "\$@"
	EOF
	chmod +x "$BATS_TEST_TMPDIR/docker"
	PATH=$BATS_TEST_TMPDIR:$PATH shmrun --watch docker run --rm --name "stuck$1" --network none "$IMAGE" \
		sh -c "until [ -e /end ]; do sleep 0.1; done; exit $1" >"$LOG" 2>&1 3>&- &
	wait_for 60 docker exec "stuck$1" true
	directory=/var/lib/docker/containers/$(docker inspect -f '{{.Id}}' "stuck$1")
	chattr +a "$directory" || can_fail=
	docker exec "stuck$1" touch /end || true
	ENDED=0
	wait $! || ENDED=$?
	chattr -a "$directory" 2>/dev/null || true
	[[ $can_fail ]] || skip "this kernel's tmpfs has no file attributes"
}

@test "when Docker fails in its --rm, the container still goes, and the status is the job's" {
	for own in 0 3; do
		watch_unremovable $own 'chattr -a'
		contains "$(<"$LOG")" 'removed, at a second try'
		equal "$ENDED" $own
		equal "$(docker ps -aq --filter name=stuck)" ""
	done
}

@test "when the second removal fails too, Docker's status stands, and its refusal is not the job's log" {
	watch_unremovable 4 true
	run shmrun explain --engine docker --container stuck4
	docker rm stuck4
	contains "$output" 'only the state is judged'
	lacks "$output" confidence
	equal "$ENDED" 125
	lacks "$(<"$LOG")" confidence
	contains "$(<"$LOG")" 'no sign of an exhausted limit'
}

@test "a detached container and a refused launch behave as without --watch" {
	run -0 --separate-stderr watch docker -d 'true'
	equal "${#output}" 64
	contains "$stderr" "shmrun watch ${output:0:12}"
	run -125 watch docker --memory 1 'true'
	lacks "$output" "peaks"
}

# detach ENGINE NAME SCRIPT [FLAG...]: starts a container, and shmrun watch with its pid in $!.
detach() {
	"$1" run -d --name "$2" --network none "${@:4}" "$IMAGE" sh -c "$3"
	rm -f "$LOG"
	shmrun watch --engine "$1" "$2" >"$LOG" 2>&1 3>&- &
	wait_for 60 grep -q watching "$LOG"
}

@test "watch follows a container to its end, even one that is then removed" {
	for engine in docker podman; do
		detach "$engine" ending 'cat /dev/zero >/dev/shm/fill; until [ -e /go ]; do sleep 0.1; done; exit 9' --rm
		wait_for 60 grep -q 'it is still running' "$LOG"
		"$engine" exec ending touch /go || true
		ends_with $! 0
		for text in 'near the limit' 'peaks: /dev/shm 6' 'exit status 9' 'shm (high confidence)'; do
			contains "$(<"$LOG")" "$text"
		done
	done
}

@test "watch sees a job under exec, whose nofile its remedy raises, and leaves it running" {
	detach docker shell 'sleep 600'
	# A reading taken halfway would bring the warning before the peak.
	kill -STOP $!
	# On a busy host, runc 1.1 now and then leaves an exec with its own raised nofile.
	docker exec -d shell sh -c 'ulimit -Sn 1024; for n in $(seq 11 1000); do eval "exec $n</dev/null"; done
		touch /full; until [ -e /go ]; do sleep 0.1; done; ulimit -n >/limit; sleep 600'
	wait_for 60 docker exec shell test -e /full
	kill -CONT $!
	wait_for 60 grep -q 'descriptors near the limit' "$LOG"
	kill $!
	ends_with $! 0
	contains "$(<"$LOG")" 'nofile (medium confidence)'
	read -ra remedy <<<"$(grep -o 'shmrun grow .*--nofile.*' "$LOG")"
	"${remedy[@]}"
	docker exec shell touch /go
	wait_for 30 docker exec shell grep -x "${remedy[-1]}" /limit
	run -0 shmrun grow shell --nofile 100
	contains "$output" 'raised for 0'
	printf '[defaults]\nnofile = 2048\n' >"$BATS_TEST_TMPDIR/policy"
	docker restart -t 0 shell
	run -0 shmrun grow --policy "$BATS_TEST_TMPDIR/policy" shell 1G --nofile 4096
	contains "$output" "capped at 2048"
	contains "$(docker exec shell grep 'open files' /proc/1/limits)" ' 2048 '
	equal "$(docker exec shell sh -c "$SHM_BYTES")" "$GIB"
}

@test "explain says what it cannot see; grow and watch say what to do about a stopped container" {
	docker run -d --name idle --network none "$IMAGE" sleep 600
	run -0 shmrun explain --container idle
	contains "$output" 'shm (low confidence)'
	contains "$output" 'not seen: the output of anything run through exec'
	docker stop -t 0 idle
	run -125 shmrun grow idle 2G
	contains "$output" 'start it and grow it again, or create it anew with shmrun --shm 2G'
	run -125 shmrun watch idle
	contains "$output" 'use shmrun explain --container'
}

@test "watch goes on across a restart of dockerd" {
	detach docker restored 'echo started; until [ -e /go ]; do sleep 0.1; done
		echo "CUDA out of memory"; until [ -e /end ]; do sleep 0.1; done; exit 9'
	watching=$!
	kill "$(</run/docker.pid)"
	wait_for 60 test ! -e /run/docker.pid
	start_docker --live-restore
	docker exec restored touch /go
	wait_for 60 grep -q 'gpu_memory (high confidence)' "$LOG"
	docker exec restored touch /end || true
	ends_with $watching 0
	contains "$(<"$LOG")" 'exit status 9'
	contains "$(<"$LOG")" 'line 2:'
}

@test "watch learns the exit status though the engine failed to answer its first question" {
	cat >"$BATS_TEST_TMPDIR/docker" <<-EOF
		#!/bin/sh
		[ "\$1" = wait ] && mkdir "$BATS_TEST_TMPDIR/asked" 2>/dev/null && exit 1
		exec $(command -v docker) "\$@"
	EOF
	chmod +x "$BATS_TEST_TMPDIR/docker"
	PATH=$BATS_TEST_TMPDIR:$PATH detach docker unanswered 'until [ -e /end ]; do sleep 0.1; done; exit 9'
	wait_for 60 test -d "$BATS_TEST_TMPDIR/asked"
	docker exec unanswered touch /end || true
	ends_with $! 0
	contains "$(<"$LOG")" 'exit status 9'
}
