#!/usr/bin/env bats
# Compose works through the relay as it does without it: terminals, signals, builds and contexts.
# shellcheck disable=SC2016 # Compose and the containers expand these

load ../lib/compose

setup_file() {
	start_podman_service
	use_recent_engines
	start_docker
}

teardown_file() {
	stop_podman_service
	stop_docker
}

setup() {
	rm -rf ~/.docker
	use_compose tools
	new_project work <<-'EOF'
		train:
		  <<: *base
		  command: [sh, -c, 'trap "exit 0" TERM; echo training; sleep 999 & wait']
		  stop_grace_period: 60s
		  environment: [SHMRUN_SHM=1G, 'SEEN=${DOCKER_HOST-}${DOCKER_CONTEXT-}${DOCKER_TLS_VERIFY-}']
	EOF
}

teardown() {
	remove_containers
}

# on_terminal COMMAND: starts it on a terminal, which shows in the file screen and takes keys from type_keys.
on_terminal() {
	rm -f keys screen
	mkfifo keys
	# A background job would ignore SIGINT.
	env --default-signal=INT SHELL=/bin/sh script --quiet --return --flush --command "$1" screen <>keys >/dev/null 3>&- &
}

type_keys() {
	printf %b "$1" >keys
}

interrupt_up() {
	# The terminal stays, as a user's does: podman ends at once, and leaves its Compose to finish.
	COMPOSE_MENU=false on_terminal "trap : INT; shmrun $ENGINE compose up; echo status \$?; read -r line"
	wait_for 60 grep -a training screen
	contains "$(cat screen)" 'shmrun: train: /dev/shm 1G'
	equal "$(shm_of train)" "$GIB"
	equal "$(stat -c '%a %u' "$(dirname "$(relay_sockets)")")" "700 $UID"
	type_keys '\003'
	wait_for 60 no_relay_is_left
	wait_for 60 grep -a 'status [0-9]' screen
	[[ $ENGINE == podman ]] || contains "$(cat screen)" 'status 130'
	type_keys '\n'
	wait $!
	equal "$("$ENGINE" inspect -f '{{.State.Status}}' work-train-1)" exited
	# Compose hears of one Ctrl-C in two ways, and now and then takes it for two, and kills.
	grep -aqE 'Kill(ing|ed)' screen || equal "$("$ENGINE" inspect -f '{{.State.ExitCode}}' work-train-1)" 0
}

@test "Ctrl-C stops a foreground up gracefully, and its private socket goes" {
	with_each interrupt_up
}

run_interactively() {
	local status=0
	on_terminal "exec shmrun $ENGINE compose run --rm -it train sh"
	wait_for 60 grep -a 'built-in shell' screen
	type_keys "tty; $SHM_BYTES; exit 7\\n"
	wait $! || status=$?
	equal "$status" 7
	contains "$(cat screen)" /dev/pts/0
	contains "$(cat screen)" "$GIB"
}

@test "run -it has its terminal, and its exit status" {
	with_each run_interactively
}

use_stdin() {
	shmrun "$ENGINE" compose -f - up -d < <(cat compose.yaml)
	equal "$(shm_of train)" "$GIB"
	equal "$(head -c 8M /dev/zero | shmrun "$ENGINE" compose run --rm -T train wc -c)" $((8 * MIB))
}

@test "stdin can hold the project, or a job's input up to its end" {
	with_each use_stdin
}

# add_build LINE...: train's image is built from these lines.
add_build() {
	mkdir -p source
	printf '%s\n' "FROM $IMAGE" "$@" >Dockerfile
	echo 'services: {train: {image: localhost/built, build: {context: ., network: host},
	  develop: {watch: [{action: sync, path: source, target: /tmp}, {action: rebuild, path: Dockerfile}]}}}' |
		tr -d '\t' >compose.override.yaml
}

has_file() {
	"$ENGINE" exec work-train-1 test -e "$1"
}

build_and_watch() {
	add_build 'COPY compose.yaml /built'
	shmrun "$ENGINE" compose up -d --build
	has_file /built
	equal "$(shm_of train)" "$GIB"
	setsid shmrun --shm 2G "$ENGINE" compose watch >../log 2>&1 3>&- &
	wait_for 60 grep 'Watch enabled' ../log
	touch source/synced
	wait_for 60 has_file /tmp/synced
	echo 'COPY compose.yaml /rebuilt' >>Dockerfile
	wait_for 60 has_file /rebuilt
	equal "$(shm_of train)" $((2 * GIB))
	kill -- -$!
	wait $! || :
	wait_for 60 no_relay_is_left
	rm source/synced
}

@test "up --build works, and watch syncs files and sizes what it rebuilds" {
	sed -i 's/60s/0s/' compose.yaml
	with_each build_and_watch
}

# keeps COMPOSE...: its wrapped up sizes train, and its plain one keeps that container.
keeps() {
	shmrun "$@" up -d
	equal "$(shm_of train)" "$GIB"
	before=$(running)
	"$@" up -d
	equal "$(running)" "$before"
	remove_containers
}

@test "a context or a host leads to its own engine, and a project sees the user's variables" {
	docker context create other --docker host=unix:///run/podman/podman.sock
	ENGINE=podman
	for version in compose2 tools; do
		use_compose $version
		keeps docker --context other compose
		DOCKER_HOST=unix:///run/podman/podman.sock keeps docker-compose
	done
	keeps docker-compose -H unix:///run/podman/podman.sock
	DOCKER_CONTEXT=other keeps docker compose
	docker context use other
	keeps docker compose
	equal "$(docker --context default ps -aq)" ''
}

@test "an engine behind TLS is reached through docker, by a context or by variables" {
	require openssl socat
	openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=engine \
		-addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem
	cp cert.pem ca.pem
	socat -t 60 OPENSSL-LISTEN:2376,bind=127.0.0.1,fork,reuseaddr,cert=cert.pem,key=key.pem,cafile=ca.pem \
		UNIX-CONNECT:/run/docker.sock 2>/dev/null 3>&- &
	docker context create far --docker "host=tcp://127.0.0.1:2376,ca=$PWD/ca.pem,cert=$PWD/cert.pem,key=$PWD/key.pem"
	wait_for 30 docker --context far ps
	keeps docker -c far compose
	use_compose compose2
	DOCKER_HOST=tcp://127.0.0.1:2376 DOCKER_TLS_VERIFY=1 DOCKER_CERT_PATH=$PWD keeps docker compose
	DOCKER_HOST=tcp://127.0.0.1:2376 DOCKER_TLS_VERIFY=1 DOCKER_CERT_PATH=$PWD keeps docker-compose
	kill $!
	wait_for 30 no_relay_is_left
}

# conda-forge's build states no version, and Compose 5 asks for one.
use_buildx() {
	require "$CACHE/clients/bin/docker-buildx"
	cat >~/.docker/cli-plugins/docker-buildx <<-EOF
		#!/bin/sh
		[ "\$1" = docker-cli-plugin-metadata ] || exec "$CACHE/clients/bin/docker-buildx" "\$@"
		echo '{"SchemaVersion": "0.1.0", "Vendor": "Docker Inc.", "Version": "v0.34.0"}'
	EOF
	chmod +x ~/.docker/cli-plugins/docker-buildx
}

@test "builds and containers get the proxies of the user's host" {
	use_buildx
	echo '{"proxies": {"default": {"httpProxy": "http://other", "ftpProxy": "http://other"},
		"unix:///var/run/docker.sock": {"httpProxy": "http://mine"}}}' >~/.docker/config.json
	for version in compose2 tools; do
		use_compose $version
		for program in 'docker compose' docker-compose; do
			add_build "RUN echo \$HTTP_PROXY\$FTP_PROXY >/proxy # $version $program"
			# shellcheck disable=SC2086
			run -0 shmrun -q $program run --build --rm -T train sh -c "cat /proxy; echo \$HTTP_PROXY\$FTP_PROXY; $SHM_BYTES"
			equal "${lines[*]: -3}" "http://mine http://mine $GIB"
		done
	done
	wait_for 30 no_relay_is_left
	[[ -e ~/.docker/cli-plugins/docker-buildx ]]
}

@test "a build goes to the user's builder, which stays chosen" {
	use_buildx
	add_build
	# It needs an image that is not here, so a build that goes to it fails, and names that.
	docker buildx create --use --name mine --driver docker-container --driver-opt image=localhost:1/builder-of-mine
	for version in compose2 tools; do
		use_compose $version
		run ! shmrun docker compose up -d --build
		contains "$output" builder-of-mine
		holds "$(cat ~/.docker/buildx/current)" '.Name == "mine"'
	done
	docker buildx use --default mine
	rm ~/.docker/buildx/current
	run ! shmrun docker compose up -d --build
	contains "$output" builder-of-mine
}
