#!/usr/bin/env bats
# Wrapped Compose commands in a project whose containers are already running.
# shellcheck disable=SC2154 # run sets stderr_lines

load ../lib/compose

setup_file() {
	start_docker
}

teardown_file() {
	stop_docker
}

setup() {
	use_compose tools
	rm -rf /etc/shmrun ~/.cache/shmrun
	new_project work <<-'EOF'
		train: {<<: *base, command: sleep 999, environment: [SHMRUN_SHM=1G]}
		eval: {<<: *base, command: sleep 999, depends_on: [train], profiles: [later]}
		database: {<<: *base, image: localhost/postgres, command: sleep 999}
	EOF
}

teardown() {
	remove_containers
}

@test "a trainer that was started plain stays, and the line says how to grow it" {
	for version in compose2 tools; do
		use_compose $version
		remove_containers
		docker compose up -d
		before=$(running)
		run -0 shmrun docker compose up -d
		equal "$(running)" "$before"
		line=$(grep ^shmrun: <<<"$output")
		contains "$line" 'shmrun: left as created: train (unsized); to grow /dev/shm now: sudo shmrun grow work-train-1 1G;'
		lacks "$line" $'\n'
	done
	shmrun grow work-train-1 1G
	equal "$(sizes train)" "$GIB 1024"
	shmrun docker compose up -d --force-recreate train
	equal "$(sizes train)" "$GIB $HARD_NOFILE"
}

@test "the hints go to the service that is named, which needs no other evidence" {
	docker compose up -d
	before=$(running)
	run -0 --separate-stderr shmrun --shm 2G docker compose run --rm -T eval sh -c "$SHM_BYTES"
	equal "$output" $((2 * GIB))
	equal "$(running)" "$before"
	equal "$(grep ^shmrun: <<<"$stderr" | cut -d: -f2 | xargs)" 'eval left as created'
	echo 'services: {eval: {mem_limit: 1g}}' >compose.override.yaml
	equal "$(shmrun -q docker compose run --rm -T --no-deps eval sh -c "$SHM_BYTES")" "$(cap_under "$GIB")"
}

@test "a sized service stays when the hints or the policy change, or the cache is lost" {
	shmrun docker compose up -d
	before=$(running)
	run -0 shmrun --shm 3G docker compose up -d
	contains "$output" 'train (/dev/shm 1G); to grow /dev/shm now: sudo shmrun grow work-train-1 3G'
	# A policy that is named goes into the command.
	mkdir -m 755 "$BATS_TEST_TMPDIR/own"
	touch "$BATS_TEST_TMPDIR/own/site.conf"
	run -0 shmrun --policy "$BATS_TEST_TMPDIR/own/site.conf" --shm 3G docker compose up -d
	contains "$output" "sudo shmrun grow --policy $BATS_TEST_TMPDIR/own/site.conf work-train-1 3G"
	mkdir /etc/shmrun
	for setting in 'apply = none' 'nofile = keep' 'apply = all'; do
		printf '[defaults]\n%s\n' "$setting" >/etc/shmrun/policy.conf
		shmrun docker compose up -d
		rm -rf ~/.cache/shmrun
		shmrun docker compose run --rm -T eval true
		equal "$(running)" "$before"
	done
}

@test "a service that Compose recreates anyway, or that has stopped, gets its plan" {
	docker compose up -d
	database=$(running | grep database)
	sed -i 's/SHM=1G/SHM=2G/' compose.yaml
	shmrun docker compose up -d
	equal "$(sizes train)" "$((2 * GIB)) $HARD_NOFILE"
	docker compose stop train
	shmrun --shm 3G docker compose up -d
	equal "$(sizes train)" "$((3 * GIB)) $HARD_NOFILE"
	equal "$(running | grep database)" "$database"
}

@test "a service with no sign of ML gets its room when it is new, and is not replaced for it" {
	echo '  web: {<<: *base, command: sleep 999}' >>compose.yaml
	docker compose up -d
	web=$(running | grep web)
	docker compose stop
	shmrun docker compose up -d
	equal "$(running | grep web)" "$web"
	remove_containers
	shmrun docker compose up -d
	equal "$(sizes web)" "$((64 * MIB)) 1024"
}

@test "a stopped service is not recreated under a running one that shares its network" {
	echo '  side: {<<: *base, command: sleep 999, network_mode: "service:train"}' >>compose.yaml
	for version in compose2 tools; do
		use_compose $version
		remove_containers
		docker compose up -d
		docker stop -t 0 work-train-1
		side=$(running | grep side)
		shmrun docker compose up -d
		equal "$(running | grep side)" "$side"
	done
}

@test "scale and watch keep a sized service" {
	mkdir source
	echo 'services: {train: {develop: {watch: [{action: sync, path: source, target: /tmp}]}}}' >compose.override.yaml
	shmrun docker compose up -d
	before=$(running)
	# In a group of its own, since Docker 20.10 passes no signal on to Compose.
	setsid shmrun docker compose watch >"$BATS_TEST_TMPDIR/watch" 2>&1 3>&- &
	wait_for 60 grep 'Watch enabled' "$BATS_TEST_TMPDIR/watch"
	equal "$(running)" "$before"
	kill -- -$!
	wait $! || :
	shmrun docker compose scale train=2
	equal "$(running | grep -cFx "$before")" 2
	equal "$(docker inspect -f '{{.HostConfig.ShmSize}}' work-train-2)" "$GIB"
}

@test "replicas that no one override would keep are refused, with a remedy that works" {
	shmrun docker compose up -d
	docker compose up -d --no-recreate --scale train=2
	before=$(running)
	run -125 shmrun docker compose up -d --scale train=2
	contains "$output" 'add --no-recreate'
	shmrun docker compose up -d --scale train=2 --no-recreate
	equal "$(running)" "$before"
}

@test "with the file that plan --override prints, plain and wrapped commands agree" {
	shmrun docker compose up -d
	before=$(running)
	shmrun --shm 5G plan --override docker compose up >compose.override.yaml
	docker compose up -d
	run -0 shmrun docker compose up -d
	lacks "$output" unsized
	equal "$(running)" "$before"
}

@test "docker-compose works as a name and as a link" {
	shmrun docker-compose up -d
	equal "$(sizes train)" "$GIB $HARD_NOFILE"
	before=$(running)
	ln -s "$BUILD/shmrun" below/docker-compose
	equal "$(PATH=$PWD/below:$PATH docker-compose run --rm -T -e SHMRUN_SHM=2G eval sh -c "$SHM_BYTES")" $((2 * GIB))
	equal "$(running)" "$before"
}
