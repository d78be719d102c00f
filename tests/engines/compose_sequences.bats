#!/usr/bin/env bats
# Random sequences of plain and wrapped Compose commands, beside a twin project that gets the same
# commands and never meets shmrun. SHMRUN_TEST_SEEDS and SHMRUN_TEST_STEPS make a longer run.
# No sanitizers: compose.bats runs the same code.

load ../lib/compose

STEPS=('up -d' 'up -d train' 'run --rm -T eval true' 'restart train' 'stop train' 'scale train=2'
	'up -d --force-recreate database' edit)
HINTS=('' '--shm 2G' '--shm 3G')

setup_file() {
	start_docker
	start_podman_service
}

teardown_file() {
	stop_podman_service
	stop_docker
}

teardown() {
	remove_containers
}

# containers PROJECT: prints the id and the name of each, without the project's.
containers() {
	"$ENGINE" ps --all --no-trunc --filter "label=com.docker.compose.project=$1" --format '{{.ID}} {{.Names}}' |
		sed "s/ $1-/ /" | sort
}

# step PROJECT COMMAND...: runs it there. PROJECT.new then lists the containers that it made.
step() {
	(cd "$1" && "${@:2}")
	containers "$1" >"$1.after"
	comm -13 "$1.before" "$1.after" >"$1.new"
	mv "$1.after" "$1.before"
}

names() {
	cut -d' ' -f2 "$1" | sort | xargs
}

# sequence SEED: a wrapped up and a plain one, and then random steps.
sequence() {
	local project count words hints wrapper id name size
	RANDOM=$1
	remove_containers
	for project in twin met; do
		new_project $project <<-'EOF'
			train: {<<: *base, command: sleep 999, environment: [SHMRUN_SHM=1G, EDITS=0]}
			eval: {<<: *base, depends_on: [train, database], profiles: [later]}
			database: {<<: *base, command: sleep 999, environment: [SHMRUN_DISABLE=1]}
		EOF
		cd ..
		: >$project.before
	done
	# Each kind of step comes once in each round, in a random order.
	local deck=()
	for ((count = 0; count < ${SHMRUN_TEST_STEPS-10}; count++)); do
		((${#deck[@]})) || deck=("${STEPS[@]}")
		words=(up -d)
		if ((count > 1)); then
			id=$((RANDOM % ${#deck[@]}))
			read -ra words <<<"${deck[id]}"
			deck=("${deck[@]:0:id}" "${deck[@]:id+1}")
		fi
		read -ra hints <<<"${HINTS[RANDOM % ${#HINTS[@]}]}"
		wrapper=(shmrun "${hints[@]}")
		((count == 0 || (count > 1 && RANDOM % 2))) || wrapper=()
		if [[ ${words[0]} == edit ]]; then
			sed -i "s/EDITS=[0-9]*/EDITS=$count/" {twin,met}/compose.yaml
			words=(up -d)
		fi
		echo "seed $1, step $count: ${wrapper[*]} $ENGINE compose ${words[*]}"
		step twin "$ENGINE" compose "${words[@]}"
		step met "${wrapper[@]}" "$ENGINE" compose "${words[@]}"
		equal "$(names met.new)" "$(names twin.new)"
		equal "$(names met.before)" "$(names twin.before)"
		while read -r id name; do
			[[ $name == train-* && ${wrapper[*]} ]] || continue
			# The hints are for the services that a command names, if it names any.
			size=${hints[1]-1G}
			[[ ${words[0]} != run ]] || size=1G
			equal "$("$ENGINE" inspect -f '{{.HostConfig.ShmSize}}' "$id")" $((${size%G} * GIB))
		done <met.new
	done
}

# sequences ENGINE COMPOSE SEED
sequences() {
	local seed
	ENGINE=$1
	use_compose "$2"
	for seed in ${SHMRUN_TEST_SEEDS-$3}; do
		sequence "$seed"
	done
}

@test "Compose 5 on Docker recreates just what it does for the twin, and a wrapped step sizes what it makes" {
	sequences docker tools 1
}

@test "so does Compose 2 on Docker" {
	sequences docker compose2 2
}

@test "so does Compose 5 on podman" {
	sequences podman tools 3
}

@test "so does Compose 2 on podman" {
	sequences podman compose2 4
}
