#!/usr/bin/env bats
# A Docker whose default runtime was crun: each container stays with it, whatever happens to shmrun.

load ../lib/bundles

DAEMON=/etc/docker/daemon.json
DROP_IN=/etc/shmrun/policy.d/99-docker-runtime.conf

setup() {
	require_sandbox
	require crun jq
	mkdir -p /etc/docker /etc/shmrun/policy.d
	jq -n '{"default-runtime": "crun", runtimes: {crun: {path: "crun"}}}' >$DAEMON
	cp $DAEMON "$BATS_TEST_TMPDIR/original"
}

teardown() {
	[[ ${SHMRUN_SANDBOX-} ]] || return 0
	stop_docker
	rm -rf /etc/shmrun /etc/docker /var/lib/shmrun /var/lib/docker /run/shmrun
}

# job NAME [FLAG...]
job() {
	docker run -d --name "$1" --network none -e SHMRUN_SHM=1G "${@:2}" "$IMAGE" sleep 999 >/dev/null
}

# runs_under_crun NAME: crun made it, and an exec reaches it.
runs_under_crun() {
	[[ -e /run/docker/runtime-runc/moby/$(docker inspect -f '{{.Id}}' "$1")/status ]]
	docker exec "$1" true
}

# stops NAME: its process really ends.
stops() {
	local pid
	pid=$(docker inspect -f '{{.State.Pid}}' "$1")
	docker stop -t 0 "$1"
	wait_for 10 test ! -e "/proc/$pid"
}

# As the release 7dcffdd registered it, with the runtime in the policy.
register_as_released() {
	jq --arg path "$BUILD/shmrun-runtime" '.runtimes.shmrun = {$path} | .["default-runtime"] = "shmrun"' \
		"$BATS_TEST_TMPDIR/original" >$DAEMON
	sed 's/nvidia-container-runtime/crun/; s/nvidia/crun/' "$DATA/released/root$DROP_IN" >$DROP_IN
}

faults_and_uninstall() {
	start_docker
	shmrun install docker
	run -1 shmrun doctor --json
	holds "$output" 'any(.checks[]; .name == "docker" and .fix == "systemctl reload docker")'
	reload_docker shmrun
	job first
	job service --restart always --stop-timeout 0

	chmod g+w /etc/shmrun/policy.d
	printf '[host]\nruntime = runc\n' >/etc/shmrun/policy.d/10-site.conf
	job unsized
	runs_under_crun first
	runs_under_crun unsized
	chmod g-w /etc/shmrun/policy.d
	job second
	runs_under_crun second
	stops unsized

	run -0 shmrun uninstall docker
	contains "$output" 'for the containers that were created with it (4)'
	job third
	runs_under_crun third
	kill -HUP "$(cat /run/docker.pid)"
	wait_for 30 default_runtime_is crun
	runs_under_crun first
	stops first
	stops second
	stops third

	restart_docker
	lacks "$(<$DAEMON)" shmrun-runtime
	wait_for 30 runs_under_crun service
	docker start first
	runs_under_crun first
	docker ps -aq | xargs docker rm -f
	shmrun uninstall docker
	equal "$(jq -S . $DAEMON)" "$(jq -S . "$BATS_TEST_TMPDIR/original")"
}

@test "Docker 20: through policy faults, uninstall and a restart" {
	faults_and_uninstall
}

@test "Docker 28: through policy faults, uninstall and a restart" {
	use_recent_engines
	faults_and_uninstall
}

@test "Docker 28: with live-restore, a running container outlives uninstall and the restart" {
	use_recent_engines
	jq '.["live-restore"] = true' "$BATS_TEST_TMPDIR/original" >$DAEMON
	shmrun install docker
	start_docker
	job first
	shmrun uninstall docker
	restart_docker
	default_runtime_is crun
	runs_under_crun first
	stops first
}

@test "--live-restore=false is off, so uninstall leaves an entry that needs no shmrun" {
	shmrun install docker
	start_docker --live-restore=false
	job first
	shmrun uninstall docker
	lacks "$(<$DAEMON)" shmrun-runtime
}

@test "with --userns-remap as a flag, uninstall finds the containers that need its entry" {
	shmrun install docker
	echo 'root:200000:65536' | tee /etc/subuid >/etc/subgid
	start_docker --userns-remap root
	docker create --network none "$IMAGE" true
	shmrun uninstall docker
	holds "$(<$DAEMON)" '.runtimes.shmrun != null and .["default-runtime"] == "crun"'
}

@test "a released registration: the package's upgrade moves the runtime into it" {
	register_as_released
	start_docker
	job first
	rm /run/shmrun/*.runtime # as its own shmrun-runtime made none
	runs_under_crun first

	sh "$TESTS/../contrib/debian/shmrun.postinst" configure 0.1.0
	[[ ! -e $DROP_IN ]]
	holds "$(<$DAEMON)" '.runtimes.shmrun.runtimeArgs == ["--runtime", "crun", "--former", "crun"]'
	chmod g+w /etc/shmrun/policy.d
	job before_restart
	runs_under_crun before_restart
	runs_under_crun first
	stops first
	stops before_restart

	halt_docker
	rm -r /run/shmrun # as at a reboot
	start_docker
	docker start first
	runs_under_crun first
}

@test "a released registration: through uninstall" {
	use_recent_engines
	register_as_released
	start_docker
	job first
	rm /run/shmrun/*.runtime
	shmrun uninstall docker
	job second
	runs_under_crun first
	runs_under_crun second
	stops first
}

@test "a runtime that the policy misspells is named by check and by Docker, and strands nothing" {
	rm $DAEMON
	start_docker --add-runtime "shmrun=$BUILD/shmrun-runtime" --default-runtime shmrun
	write_policy '[host]' 'runtime = crun'
	job first
	write_policy '[host]' 'runtime = crnu'
	run -1 shmrun check
	contains "$output" '"crnu" is not a program'
	run ! job second
	contains "$output" 'shmrun-runtime: crnu: not found'
	runs_under_crun first
	docker update --memory 1g --memory-swap 2g first
	contains "$(docker top first)" 'sleep 999'
	stops first
}
