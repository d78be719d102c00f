#!/usr/bin/env bats
# shmrun-runtime's edits, with a runtime that only prints its arguments.

load ../lib/cli

TRAINER='.process.args = ["torchrun", "train.py"]'

# Its state and its log stay in the test's directory, and it leaves the host's sysctl alone.
runtime() {
	printf '[host]\nlog = %s/log\nmax_map_count = off\n%s\n' "$PWD" "${SETTINGS-}" >policy.conf
	XDG_RUNTIME_DIR=$PWD shmrun-runtime --policy policy.conf "$@"
}

@test "calls reach the policy's runtime unchanged" {
	run -0 runtime --root /r kill id 9
	equal "${lines[*]}" 'runc --root /r kill id 9'
	SETTINGS='runtime = crun' run -0 runtime --version
	equal "${lines[*]}" 'crun --version'
	SETTINGS='runtime = absent' run -127 runtime --version
}

@test "--runtime outranks the policy, and a container keeps its runtime until it is deleted" {
	bundle docker20-default
	SETTINGS='runtime = absent' run -0 runtime --runtime crun --root /r create id
	equal "${lines[*]}" 'crun --root /r create id'
	for call in 'state id' 'ps --format json id' 'update --resources - id' 'delete -f id'; do
		read -ra words <<<"$call"
		equal "$(runtime --runtime=runc --root /r "${words[@]}" | xargs)" "crun --root /r $call"
	done
	equal "$(runtime --root /r state id | head -n 1)" runc
}

@test "a delete that the runtime refuses forgets nothing" {
	bundle docker20-default
	runtime --runtime crun create id
	echo 'exit 3' >>bin/crun
	run -3 runtime delete id
	run -3 runtime kill id
}

@test "its own errors go to the engine's --log" {
	SETTINGS='runtime = absent' run -127 runtime --log engine.json --log-format json create id
	holds "$(<engine.json)" '.level == "error" and (.msg | test("absent: not found"))'
}

@test "crun's -f names the config" {
	bundle docker20-default "$TRAINER"
	mv config.json other.json
	runtime create -f other.json id
	holds "$(<log)" '.container == "id" and .shm.action == "set"'
	lacks "$(<other.json)" size=67108864
}

@test "create edits the size and the limit, and all other JSON survives exactly" {
	odd='"x":[18446744073709551615,1.10e+400,-0,"a\\u0000b\\ud83d\\/"]'
	jq -c "$TRAINER | .process.rlimits = [{type: \"RLIMIT_NOFILE\", hard: 1024, soft: 1024}]" \
		"$DATA/oci-configs/docker20-default.json" | sed "s|^{|{$odd,|" >config.json
	cp config.json before
	run -0 runtime --root=/r --log-format json create --bundle . --pid-file p id
	equal "${lines[*]}" 'runc --root=/r --log-format json create --bundle . --pid-file p id'
	read -r size soft hard < <(jq -r '"\(.shm.size_bytes) \(.nofile.soft) \(.nofile.hard)"' log)
	((size > 64 * MIB))
	sed "s/size=67108864/size=$size/; s/\"hard\":1024,\"soft\":1024/\"hard\":$hard,\"soft\":$soft/" before |
		cmp - config.json
}

@test "a bind gets the hook, after those that were there, and only once" {
	bundle podman4-default "$TRAINER | .hooks.createRuntime = [{path: \"/first\"}]"
	runtime run id
	holds "$(<config.json)" "[.hooks.createRuntime[].path] == [\"/first\", \"$(realpath "$BUILD")/shmrun\"]"
	cp config.json once
	runtime run id
	cmp once config.json
}

@test "a container that is not sized keeps its files byte for byte" {
	SETTINGS=$'[defaults]\napply = ml'
	bundle docker20-default
	echo '{ "rlimits": [] }' >process.json
	cp config.json before
	runtime create -b "$PWD" id
	runtime exec --process process.json id
	cmp before config.json
	equal "$(<process.json)" '{ "rlimits": [] }'
}

@test "a broken config or policy is logged, and the runtime still runs" {
	echo '{' >config.json
	run -0 runtime create id
	equal "${lines[0]}" runc
	holds "$(<log)" '.error | test("config.json")'
	SETTINGS=$'[defaults]\non_error = fail' run -125 runtime create id
	bundle docker20-default "$TRAINER"
	cp config.json before
	SETTINGS=$'runtime = crun\nnonsense' run -0 runtime create id
	equal "${lines[0]}" crun
	cmp before config.json
}

@test "a runtime's failure is passed on even if SIGCHLD was inherited as ignored" {
	echo 'exit 3' >>bin/runc
	run -3 env --ignore-signal=CHLD XDG_RUNTIME_DIR="$PWD" shmrun-runtime --runtime runc delete id
}
