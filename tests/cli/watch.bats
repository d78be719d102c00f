#!/usr/bin/env bats
# status, watch and explain on plain processes, and on an engine that replays what a real one printed.
# shellcheck disable=SC2016 # the stand-in's shell expands these
# shellcheck disable=SC2154 # bats sets stderr

load ../lib/cli

SHM_ERROR='unable to write to file </torch_1_2>: No space left on device (28)'

teardown() {
	[[ ! ${JOB-} ]] || kill "$JOB" 2>/dev/null || true
}

# docker_has [JQ-FILTER]: docker now has one container, which ended with status 1 and printed ./printed.
docker_has() {
	jq --arg here "$PWD" --arg now "$(date -u +%FT%T.5Z)" \
		".[0] |= (.HostnamePath = \$here | .State.StartedAt = \$now | ${1-.})" "$DATA/docker20-inspect.json" >inspect.json
	ID=$(jq -r '.[0].Id' inspect.json)
	echo "$SHM_ERROR" >printed
	cat >bin/docker <<-EOF
		#!/bin/sh
		case \$1 in
		ps) echo $ID ;;
		container) cat $PWD/inspect.json ;;
		logs) cat $PWD/printed ;;
		wait) echo 1 ;;
		run) echo $ID >"\${2#--cidfile=}"; exit 1 ;;
		esac
	EOF
	policy '[host]' 'max_map_count = off' "log = $PWD/log"
}

# started JQ-FILTER: the runtime plans for that container, and logs it.
started() {
	bundle docker20-default "$1"
	XDG_RUNTIME_DIR=$PWD shmrun-runtime --policy policy.conf create "$ID" >/dev/null
}

explain() {
	run -0 shmrun explain --policy policy.conf --engine docker --container job "$@"
}

@test "status measures a process, as a table, as JSON and as metrics" {
	prlimit --nofile=8 sleep 600 </dev/null 3>&- 4</dev/null 5<&4 6<&4 7<&4 &
	JOB=$!
	wait_for 30 grep -x sleep "/proc/$JOB/comm"
	run -0 shmrun status --engine containerd "$JOB"
	contains "$output" '/8 !'
	run -0 shmrun status --engine containerd --json "$JOB"
	holds "$output" ".containers[0].nofile | .limit == 8 and .near_limit and .pid == $JOB"
	run -0 shmrun status --engine containerd --prometheus "$JOB"
	contains "$output" "shmrun_nofile_limit{name=\"sleep[$JOB]\"} 8"
}

@test "watch warns of a process's limit, and reports its peaks when it ends" {
	prlimit --nofile=8 sleep 600 </dev/null 3>&- 4</dev/null 5<&4 6<&4 7<&4 &
	JOB=$!
	wait_for 30 grep -x sleep "/proc/$JOB/comm"
	shmrun watch --engine containerd "$JOB" 2>said 3>&- &
	wait_for 30 grep 'descriptors near the limit.*--nofile' said
	kill "$JOB"
	wait $!
	contains "$(<said)" 'the job has ended'
	contains "$(grep peaks: said)" ' of 8'
}

@test "watch and --watch judge a container that is out of sight by its log" {
	docker_has '.State.Running = true'
	run -0 shmrun watch --engine docker job
	contains "$output" 'the job failed, with exit status 1'
	contains "$output" 'shm (high confidence)'
	run -1 wrap --watch --shm 2G docker run image
	contains "$output" 'fact:      /dev/shm is 2G'
}

@test "explain gives the limits that an ended container really had, also after the log's rotation" {
	docker_has
	started '.process.env += ["SHMRUN_SHM=1G"]'
	started '.process.env += ["SHMRUN_SHM=3G"] | .process.rlimits = [{type: "RLIMIT_NOFILE", soft: 1024, hard: 2000}]'
	mv log log.1
	explain --json
	holds "$output" ".container | .shm_bytes == 3 * $GIB and .nofile >= 2000 and .left_alone == null"
	holds "$output" '.causes[0].fix | contains("--shm-size=12G")'
	docker_has '.State.StartedAt = "2999-01-01T01:00:00.5+01:00"'
	explain
	contains "$output" '/dev/shm 64M, nofile 1024'
}

@test "explain says why a container was left alone, and that hint has it sized" {
	docker_has
	printf '[defaults]\napply = ml\n' >>policy.conf
	started .
	explain
	contains "$output" 'left alone by shmrun: no GPUs, hints or other sign'
	started ".process.env += [\"$(grep -o 'SHMRUN_SHM=[0-9A-Z]*' <<<"$output")\"]"
	explain
	lacks "$output" 'left alone'
	lacks "$output" '/dev/shm 64M'
}

@test "an inspect that fails is an error, unless its container has gone meanwhile" {
	docker_has
	sed -i 's|^container).*|container) echo "[]"; echo "daemon is busy" >\&2; exit 1 ;;|' bin/docker
	for flags in '' --json '--engine docker'; do
		# shellcheck disable=SC2086
		run -125 --separate-stderr shmrun status $flags
		equal "$output" ''
		contains "$stderr" 'daemon is busy'
	done
	sed -i "s|^ps).*|ps) ! mkdir $PWD/listed 2>/dev/null \|\| echo $ID ;;|" bin/docker
	holds "$(shmrun status --json --engine docker)" '.containers == []'
}
