#!/usr/bin/env bats
# The wrapper's grammar, and what it adds.
# shellcheck disable=SC2154 # run sets stderr

load ../lib/cli

# added ARGUMENT...: prints the names of the flags that the wrapper adds to a run.
added() {
	wrap -q "$@" | grep -Ex -- '--(shm-size=[0-9]{7,}|ulimit=.*|ipc=host)' | cut -d= -f1 | xargs
}

@test "every saved command keeps its words, and gets flags only before its image" {
	read_rows commands.jsonl
	for row in "${ROWS[@]}"; do
		mapfile -d '' argv < <(jq -j '.argv[] + "\u0000"' <<<"$row")
		holds "[$row, $(plan "${argv[@]}")]" '.[0] as $row | .[1] as $plan
			| ($row.argv | index("run") // index("create")) as $verb
			| (($plan.argv | length) - ($row.argv | length)) as $count
			| $plan.argv[$verb + 1:$verb + 1 + $count] as $added
			| ($row.user_shm_bytes or $row.shm_mounted or ($row.ipc // "private") != "private"
				or ($row.argv | index("--pod"))) as $not_ours
			| $plan.argv[:$verb + 1] + $plan.argv[$verb + 1 + $count:] == $row.argv
			and $verb < $row.image_index
			and all($added[]; test("^--(shm-size|ulimit|env=JOBLIB_TEMP_FOLDER)="))
			and any($added[]; test("shm-size")) == ($not_ours | not)
			and $plan.inputs.gpus.value == (if $row.gpus == "all" then 8 else $row.gpus end)
			and all("ranks", "workers", "batch_size"; . as $key | $plan.inputs[$key]
				| if $row[$key] then .value == $row[$key] else .source == "assumed" end)'
	done
}

@test "other subcommands pass through untouched, even with a broken policy" {
	policy nonsense
	for line in 'docker ps -a' 'docker' 'docker --version' 'docker exec -it run sh' 'docker run --help' \
		'docker run' 'docker network create x' 'podman pod create' 'docker compose down' \
		'docker -l run ps' 'docker container ls' 'docker build -t run .' 'docker compose up --help'; do
		read -ra words <<<"$line"
		run -0 wrap "${words[@]}"
		equal "${lines[*]}" "$line"
	done
}

@test "global flags, bundles and booleans are read as the engine reads them" {
	equal "$(added docker -D --log-level debug container run -itv /a:/b --privileged=true image)" \
		'--shm-size --ulimit'
	holds "$(plan docker run -e --ipc=host image)" '.shm.action == "set"'
	holds "$(plan docker run image --ipc=host)" '.shm.action == "set"'
	holds "$(plan docker run -dm1g --rm=false -- image -m 2g)" ".shm.size_bytes == $(cap_under "$GIB")"
	holds "$(plan docker run -m 1g -m=2g --oom-score-adj -500 image)" ".shm.size_bytes == $(cap_under $((2 * GIB)))"
	holds "$(plan podman run --replace --ipc host image)" '.shm.action == "skip"'
}

@test "a flag that is not known never corrupts the command" {
	for flags in '--novel' '--novel value' '--novel=value' '--novel --rm'; do
		read -ra words <<<"$flags"
		run -0 wrap -q docker run "${words[@]}" image
		contains "${lines[*]}" "docker run --shm-size="
		contains "${lines[*]}" " $flags image"
	done
	holds "$(plan docker run --novel --ipc=host image)" '.shm.action == "skip"'
	run -0 --separate-stderr wrap docker --novel run image
	equal "${lines[*]}" 'docker --novel run image'
	contains "$stderr" 'whether --novel takes a value'
}

@test "what the user set wins, with a warning if it is below the need" {
	run -0 plan docker run --gpus 2 --shm-size 256m --ulimit nofile=100:200 image
	holds "$output" '.shm.action == "keep" and .nofile.action == "keep" and (.argv | length) == 9'
	holds "$output" '.warnings[0] | test("256M.*about [0-9.]+G")'
	for flags in '-v /dev/shm:/dev/shm' '-v /dev:/dev' '--tmpfs /dev/shm:size=1g' '--ipc none' \
		'--mount type=tmpfs,dst=/dev/shm/' '--ipc container:other'; do
		read -ra words <<<"$flags"
		equal "$(added docker run "${words[@]}" image)" --ulimit
	done
}

@test "a misplaced or void --shm-size gets a warning" {
	holds "$(plan docker run image --shm-size 8g)" '.warnings[0] | test("after the image")'
	holds "$(plan docker run --ipc=host --shm-size 8g image)" '.warnings[0] | test("no effect")'
}

@test "host IPC is checked for room, and chosen only when it helps" {
	holds "$(plan --batch-bytes 1T docker run --ipc host image)" '.warnings[0] | test("host.*free")'
	holds "$(plan --ipc host docker run image)" '.argv[2] == "--ipc=host"'
	holds "$(plan --ipc host podman run --userns keep-id image)" '.argv[2] | test("shm-size")'
	holds "$(plan --ipc auto docker run image)" '.argv[2] | test("shm-size")'
	holds "$(plan --ipc auto --batch-bytes 1T docker run image)" '.argv[2] | test("shm-size")'
}

@test "no local fact is used for a remote engine" {
	mkdir -p .docker/contexts/meta/x
	echo '{"Name": "far", "Endpoints": {"docker": {"Host": "ssh://far"}}}' >.docker/contexts/meta/x/meta.json
	remote='.nofile.action == "skip" and .max_map_count.action == "skip" and .shm.cap_bytes == null'
	holds "$(shmrun plan --json --policy policy.conf docker -H tcp://far run image)" "$remote"
	holds "$(shmrun plan --json --policy policy.conf docker --context far run image)" "$remote"
	holds "$(shmrun plan --json --policy policy.conf podman --remote run image)" "$remote"
	echo '{"currentContext": "far"}' >.docker/config.json
	holds "$(DOCKER_HOST='' shmrun plan --json --policy policy.conf docker run image)" "$remote"
	holds "$(shmrun plan --json --policy policy.conf docker run image)" "($remote) | not"
}

@test "a policy's nofile below what the daemon has lowers nothing" {
	policy '[defaults]' 'nofile = 100'
	holds "$(plan docker run image)" '.nofile.action == "keep"'
}

@test "containers.conf is never lowered, and its ulimits are repeated" {
	printf '[containers]\nshm_size = "100g"\ndefault_ulimits = [\n "nofile=64:128", # low\n "nproc=9:9",\n]\n' \
		>containers.conf
	run -0 plan podman run image
	holds "$output" '.shm.action == "keep" and .argv[3] == "--ulimit=nproc=9:9" and .nofile.soft > 128'
	printf '[containers]\nipcns = "host"\n' >containers.conf
	holds "$(plan podman run image)" '.argv == ["podman", "run", "image"]'
}

@test "hints come from options, annotations, variables and files, in that order" {
	printf '\xef\xbb\xbfSHMRUN_WORKERS=2\r\n# note\r\n  SHMRUN_KEEP=9\r\n' >variables
	job=(--env-file variables image python train.py --num-workers 1)
	policy '[defaults]' 'workers = 6'
	holds "$(plan docker run image)" '.inputs.workers.value == 6'
	holds "$(plan docker run "${job[@]:2}")" '.inputs.workers.value == 1'
	holds "$(plan docker run "${job[@]}")" '.inputs.workers.value == 2 and .inputs.keep.value == 9'
	holds "$(SHMRUN_WORKERS=3 plan docker run -e SHMRUN_WORKERS "${job[@]}")" '.inputs.workers.value == 3'
	holds "$(plan docker run --annotation shmrun/workers=4 "${job[@]}")" '.inputs.workers.value == 4'
	holds "$(plan --workers 5 docker run --annotation shmrun/workers=4 "${job[@]}")" '.inputs.workers.value == 5'
}

@test "an --env-file that is a pipe is left for the engine" {
	printf '#!/bin/sh\ncat\n' >bin/docker
	equal "$(echo A=1 | wrap -q docker run --env-file /dev/stdin image)" A=1
}

@test "podman's modules count, by path or by name, and a list that appends keeps the earlier one" {
	printf '[containers]\ndefault_ulimits = ["nproc=9:9"]\n' >containers.conf
	mkdir -p .config/containers/containers.conf.modules
	printf '[containers]\nipcns = "host"\ndefault_ulimits = ["nofile=64:128", {append = true}]\n' \
		>.config/containers/containers.conf.modules/ipc.conf
	for module in ipc.conf "$PWD/.config/containers/containers.conf.modules/ipc.conf"; do
		holds "$(XDG_CONFIG_HOME='' plan podman --module "$module" run image)" \
			'.shm.owner == "host" and .argv[5] == "--ulimit=nproc=9:9"'
	done
}

@test "a script that may run several engines is named, and one's own flags count" {
	printf '#!/bin/sh\nif true; then exec podman "$@"; else exec nerdctl "$@"; fi\n' >bin/docker
	holds "$(plan docker run image)" '.warnings[0] | test("is a script.*taken for podman")'
	printf '#!/bin/sh\nexec sudo podman --remote "$@"\n' >bin/docker
	holds "$(plan docker run image)" '.nofile.reason | test("remote")'
}

@test "hints size a build, and where they can have no effect there is a warning" {
	for verb in build 'image build' 'buildx build' 'buildx --builder mine b'; do
		read -ra words <<<"$verb"
		run -0 wrap -q --shm 1G docker "${words[@]}" -t name .
		equal "${lines[*]}" "docker $verb --shm-size=$GIB -t name ."
	done
	equal "$(wrap -q --shm 1G docker build . --shm-size 70m | xargs)" 'docker build . --shm-size 70m'
	for line in 'docker exec job sh' 'docker container start job' 'nerdctl build .' 'docker compose exec job sh'; do
		read -ra words <<<"$line"
		run -0 --separate-stderr wrap --shm 1G "${words[@]}"
		equal "${lines[*]}" "$line"
		contains "$stderr" 'the hints have no effect'
	done
}

@test "podman's newer global flags are read, and --shm-size before the engine points to --shm" {
	contains "$(added podman --tls-details a.yaml --pull-option b=c run image)" --shm-size
	run -125 wrap --shm-size 16G docker run image
	contains "$output" "shmrun's own is --shm"
}

@test "nerdctl's Compose, which uses no socket, runs unsized with a warning" {
	run -0 --separate-stderr wrap nerdctl compose up
	equal "${lines[*]}" 'nerdctl compose up'
	contains "$stderr" 'nothing sized'
}

@test "it launches when nobody reads its stderr, and the engine still gets SIGPIPE" {
	require python3
	printf '#!/bin/sh\nsed -n "s/^SigIgn:.//p" /proc/$$/status\n' >bin/docker
	run -0 python3 -c 'import os, subprocess, sys
reader, writer = os.pipe()
os.close(reader)
sys.exit(subprocess.call(sys.argv[1:], stderr=writer))' shmrun --policy policy.conf docker run image
	equal $((0x$output >> 12 & 1)) 0
}

@test "SHMRUN_DISABLE opts out" {
	equal "$(added docker run -e SHMRUN_DISABLE=1 image)" ''
	equal "$(SHMRUN_DISABLE=1 added docker run image)" ''
	equal "$(added docker run -e SHMRUN_DISABLE=0 image)" '--shm-size --ulimit'
}

@test "it writes one line, to stderr; -q none; -v the table" {
	run -0 --separate-stderr wrap docker run image
	equal "${#stderr_lines[@]}" 1
	lacks "$output" shmrun
	run -0 --separate-stderr wrap -q docker run image
	equal "$stderr" ''
	run -0 --separate-stderr wrap -v docker run image
	contains "$stderr" RESULT
}

@test "a bad hint or policy exits 125, names its cause and starts nothing" {
	run -125 wrap --workers many docker run image
	equal "$output" 'shmrun: --workers: "many" is not a whole number from 0 to 1000000000'
	run -125 wrap docker run -e SHMRUN_SHM=8 image
	contains "$output" 'SHMRUN_SHM: "8" has no unit'
	run -125 wrap --wrokers 3 docker run image
	contains "$output" 'did you mean --workers'
	run -125 wrap dokcer run image
	contains "$output" 'did you mean "docker"'
	policy '[defaults]' 'shm_maxx = 1G'
	run -125 wrap docker run image
	equal "$output" 'shmrun: policy.conf:2: unknown key "shm_maxx"; did you mean "shm_max"?'
}

@test "a link named docker finds the real one, and a missing engine exits 127" {
	mkdir links
	ln -s "$BUILD/shmrun" links/docker
	run -0 env PATH="$PWD/links:$PWD/links:$PWD/bin" docker ps --help
	equal "${lines[*]}" 'docker ps --help'
	run -127 env PATH="$PWD/links" docker ps
	contains "$output" 'docker: not found'
}

@test "SHMRUN_DEBUG=1 prints the errors that are otherwise dropped, and changes nothing else" {
	run -0 --separate-stderr wrap -q docker run -m 1g --env-file lost.env image
	equal "$stderr" ''
	quiet=$output
	SHMRUN_DEBUG=1 run -0 --separate-stderr wrap -q docker run -m 1g --env-file lost.env image
	contains "$stderr" 'shmrun: debug: lost.env: No such file or directory'
	equal "$output" "$quiet"
}
