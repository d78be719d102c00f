#!/usr/bin/env bats
# What real Compose projects get, and what plan shows of them.
# shellcheck disable=SC2016,SC2154 # the containers' shells expand these; run sets stderr

load ../lib/compose

setup_file() {
	start_docker
}

teardown_file() {
	stop_docker
}

setup() {
	use_compose tools
	new_project project <<-'EOF'
		train:
		  <<: *base
		  command: sh -c "sleep 999; torchrun --nproc-per-node 2 train.py"
		  mem_limit: 1g
		own:
		  <<: *base
		  command: sleep 999
		  environment: [SHMRUN_WORKERS=4]
		  shm_size: 70m
		  ulimits: {nofile: 512}
		spared: {<<: *base, command: sleep 999, environment: [SHMRUN_DISABLE=1]}
		eval: {<<: *base, profiles: [later], depends_on: [train]}
	EOF
}

teardown() {
	remove_containers
}

@test "up sizes the trainer, leaves a service's own settings and the files, and a plain up keeps it all" {
	files=$(find . ~ -type f -exec sha256sum {} +)
	run -0 --separate-stderr shmrun docker compose up -d
	contains "$stderr" 'shmrun: train: /dev/shm 921.6M'
	equal "$(sizes train)" "$(cap_under "$GIB") $HARD_NOFILE"
	equal "$(sizes own)" "$((70 * MIB)) 512"
	equal "$(sizes spared)" "$((64 * MIB)) 1024"
	equal "$(find . ~ -type f -exec sha256sum {} +)" "$files"
	before=$(running)
	docker compose up -d
	equal "$(running)" "$before"
	wait_for 30 no_relay_is_left
}

@test "the hints go to the service that is named, and else to the ML jobs; unused, they bring a warning" {
	run -0 --separate-stderr shmrun --shm 2G docker compose run --rm -T eval sh -c "$SHM_BYTES"
	equal "$output" $((2 * GIB))
	equal "$(shm_of train)" "$(cap_under "$GIB")"
	before=$(running)
	run -0 shmrun --shm 100M docker compose up -d train
	contains "$output" 'the hints had no effect'
	equal "$(running)" "$before"
	echo '  web: {<<: *base, command: sleep 999}' >>compose.yaml
	run -0 shmrun --shm 100M docker compose up -d --force-recreate
	lacks "$output" 'the hints had no effect'
	equal "$(shm_of train)" $((100 * MIB))
	(($(shm_of web) != 100 * MIB))
}

@test "an image's own variables and entry point count, in plan too" {
	busybox_tarball | docker import -c 'ENV SHMRUN_SHM=3G' - localhost/hinted
	busybox_tarball | docker import -c 'ENTRYPOINT ["sh", "-c", "sleep 999; torchrun --nproc-per-node 3 x.py"]' - localhost/entered
	new_project images <<-'EOF'
		hinted: {<<: *base, image: localhost/hinted, command: sleep 999}
		overruled: {<<: *base, image: localhost/hinted, command: sleep 999, environment: [SHMRUN_SHM=2G]}
		entered: {<<: *base, image: localhost/entered, mem_limit: 1g}
	EOF
	run -0 shmrun plan --json docker compose up
	holds "$output" ".services | .hinted.shm.size_bytes == 3 * $GIB and .entered.inputs.ranks.value == 3"
	shmrun docker compose up -d
	equal "$(shm_of hinted) $(shm_of overruled)" "$((3 * GIB)) $((2 * GIB))"
	equal "$(sizes entered)" "$(cap_under "$GIB") $HARD_NOFILE"
}

@test "docker-compose works as a name, as a link, and as a script that runs docker compose" {
	job=(run --rm -T --no-deps -e SHMRUN_SHM=2G eval sh -c "$SHM_BYTES")
	mkdir link script
	ln -s "$BUILD/shmrun" link/docker-compose
	printf '#!/bin/sh\n# For old habits.\nexec docker compose "$@"\n' >script/docker-compose
	chmod +x script/docker-compose
	for version in compose2 tools; do
		use_compose $version
		equal "$(shmrun docker-compose "${job[@]}")" $((2 * GIB))
	done
	equal "$(PATH=$PWD/link:$PATH docker-compose "${job[@]}")" $((2 * GIB))
	equal "$(PATH=$PWD/script:$PATH shmrun docker-compose "${job[@]}")" $((2 * GIB))
}

@test "plan counts GPU reservations, reads a project on stdin, and writes nothing" {
	cat >gpus.yaml <<-EOF
		services:
		  counted: {image: x, deploy: {resources: {reservations: {devices: [{count: 2, capabilities: [gpu]}]}}}}
		  every: {image: x, deploy: {resources: {reservations: {devices: [{count: all, capabilities: [gpu]}]}}}}
	EOF
	files=$(find "$TMPDIR"/{,bats-run-*/test/*/project} ~ -maxdepth 2 ! -path '*/bats-run-*/bats.*' | sort)
	for version in compose2 tools; do
		use_compose $version
		output=$(shmrun plan --json --workers 3 --host-gpus 8 docker compose -f - create < <(cat gpus.yaml))
		equal "$(jq -cS '.services | map_values(.inputs.gpus.value)' <<<"$output")" '{"counted":2,"every":8}'
		holds "$output" '.services.every.inputs | .gpus.source == "--gpus all" and .workers.value == 3'
		holds "$output" '.argv == ["docker", "compose", "-f", "-", "create"]'
	done
	equal "$(find "$TMPDIR"/{,bats-run-*/test/*/project} ~ -maxdepth 2 ! -path '*/bats-run-*/bats.*' | sort)" "$files"
}

# kept ARGUMENT...: prints the services that this Compose command would leave as they were created.
kept() {
	shmrun plan --json docker compose "$@" | jq -r '.services | with_entries(select(.value.kept)) | keys | join(" ")'
}

@test "plan says which services stay as they were created" {
	echo 'TEXT=costs$$5' >variables
	echo '  side: {<<: *base, command: sleep 999, network_mode: "service:train", env_file: variables, environment: [SHMRUN_SHM=1G]}' >>compose.yaml
	for version in compose2 tools; do
		use_compose $version
		remove_containers
		equal "$(kept up)" ''
		shmrun docker compose up -d
		equal "$(kept up)" 'own side train'
		equal "$(kept up --force-recreate side)" train
		sed -i 's/WORKERS=/&1/' compose.yaml
		equal "$(kept up)" 'side train'
	done
	run -0 shmrun plan docker compose up
	contains "$output" 'service train (left as created'
	run -0 --separate-stderr shmrun --dry-run docker compose up -d
	equal "$output" 'docker compose up -d'
	contains "$stderr" 'shmrun: own: '
	lacks "$stderr" 'shmrun: train: '
}

@test "with the file that plan --override prints, a plain up sizes too" {
	shmrun docker compose up -d train
	shmrun --shm 100M plan --override docker compose up >limits.yaml 2>warnings
	contains "$(cat warnings)" 'the next up recreates train'
	mv limits.yaml compose.override.yaml
	docker compose up -d
	equal "$(sizes train)" "$((100 * MIB)) $HARD_NOFILE"
	equal "$(sizes own)" "$((70 * MIB)) 512"
}

@test "what 0.2.0 sized stays under --no-recreate, and is recreated once by the next up" {
	echo 'services: {train: {shm_size: "104857600", labels: {shmrun.added: shm_size=104857600}}}' >former.yaml
	docker compose -f compose.yaml -f former.yaml up -d train
	before=$(running)
	shmrun docker compose up -d --no-recreate train
	shmrun docker compose run --rm -T --no-deps eval true
	equal "$(running)" "$before"
	shmrun docker compose up -d train
	equal "$(shm_of train)" "$(cap_under "$GIB")"
	before=$(running)
	docker compose up -d train
	equal "$(running)" "$before"
}

@test "a provider is run once, and can reach the engine" {
	cat >~/.docker/cli-plugins/provide <<-EOF
		#!/bin/sh
		case "\$*" in
		docker-cli-plugin-metadata) echo '{"SchemaVersion": "0.1.0", "Vendor": "test", "Version": "v1.0.0"}' ;;
		*" up "*) docker images --format '{{.Repository}}:{{.Tag}}' $IMAGE >>$PWD/calls ;;
		esac
	EOF
	chmod +x ~/.docker/cli-plugins/provide
	echo 'services: {cloud: {provider: {type: provide}}, train: {depends_on: [cloud]}}' >compose.override.yaml
	shmrun plan docker compose up -d train
	shmrun docker compose up -d train
	rm ~/.docker/cli-plugins/provide
	equal "$(cat calls)" "$IMAGE"
	equal "$(shm_of train)" "$(cap_under "$GIB")"
}

@test "a service gets huge pages and joblib's folder, a plain up keeps it, and the override has the folder" {
	new_project pages <<-'EOF'
		train: {<<: *base, command: sleep 999, mem_limit: 4g, environment: [SHMRUN_HUGE_PAGES=on, TMPDIR=/a$$b]}
		shared: {<<: *base, command: sleep 999, mem_limit: 4g, ipc: shareable, tmpfs: /tmp, environment: [SHMRUN_HUGE_PAGES=on]}
	EOF
	local report=(sh -c 'grep -c " /dev/shm .*huge=within_size" /proc/mounts; echo "<$JOBLIB_TEMP_FOLDER>"')
	run -0 --separate-stderr shmrun docker compose up -d
	contains "$stderr" 'warning: shared: no huge pages'
	equal "$(docker exec pages-train-1 "${report[@]}" | xargs) $(shm_of train)" "1 </a\$b> $(cap_under $((4 * GIB)))"
	equal "$(docker exec pages-shared-1 "${report[@]}" | xargs) $(shm_of shared)" "0 <> $(cap_under $((4 * GIB)))"
	before=$(running)
	docker compose up -d
	equal "$(running)" "$before"
	shmrun plan --override docker compose up >override
	mv override compose.override.yaml
	docker compose up -d
	equal "$(docker exec pages-train-1 "${report[@]}" | xargs)" '0 </a$b>'
}

@test "beside shmrun's runtime, wrapped and plain commands keep each other's containers" {
	shmrun install docker
	reload_docker shmrun
	shmrun docker compose up -d train
	before=$(running)
	docker compose up -d train
	shmrun docker compose up -d train
	equal "$(running)" "$before"
	equal "$(sizes train)" "$(cap_under "$GIB") $HARD_NOFILE"
}
