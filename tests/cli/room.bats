#!/usr/bin/env bats
# What containers get that show no sign of an ML job, and what an audit does.
# shellcheck disable=SC2016,SC2154 # the job's shell expands it; bats sets stderr

load ../lib/cli

# privileged NODE...: a privileged container's config that lists these nodes under /dev.
privileged() {
	bundle docker20-privileged ".linux.devices += $(jq -cn '[$ARGS.positional[] | {path: "/dev/\(.)"}]' --args "$@")"
}

@test "a privileged container with accelerators gets the shm of a job that has all, and no more" {
	for nodes in 'kfd dri/renderD128 dri/renderD129' 'dri/renderD128 dri/renderD129' 'davinci0 davinci1' 'vfio/0 vfio/1 vfio/vfio'; do
		# shellcheck disable=SC2086 # several nodes
		privileged $nodes
		holds "$(plan --bundle .)" ".inputs.gpus.value == 2 and .shm.size_bytes == 256 * $GIB and
			all(.nofile, .max_map_count; .action == \"skip\") and .warnings == []"
	done
	holds "$(plan docker run --privileged image)" ".shm.size_bytes == 256 * $GIB"
	contains "$(plan docker run --privileged --gpus 1 image | jq -r .shm.reason)" '8 GPUs (privileged, so all)'
	lacks "$(plan docker run --gpus 8 image)" privileged
	jq '.process.args = ["postgres"]' config.json >service && mv service config.json
	holds "$(plan --bundle .)" '.shm.action == "skip"'
	bundle docker20-default '.linux.devices = [{path: "/dev/vfio/0"}, {path: "/dev/vfio/1"}] | .process.env += ["TPU_NAME=a"]'
	holds "$(plan --bundle .)" ".inputs.gpus.value == 2 and .shm.size_bytes == 64 * $GIB and (.shm_only | not)"
}

@test "apply = ml sizes jobs by every sign, and nothing else" {
	policy '[defaults]' 'apply = ml' 'shm_others = 1G'
	privileged kfd dri/renderD128
	holds "$(plan --bundle .)" '.shm.action == "set" and .inputs.gpus.value == 1'
	for edit in '.process.env += ["CUDA_VERSION=12"]' '.process.args = ["python", "whisper_server.py"]'; do
		bundle docker20-default "$edit"
		holds "$(plan --bundle .)" '.shm.action == "set" and .evidence == "sign"'
	done
	mkdir -p rootfs/usr/local/lib/python3.12/site-packages/torch
	bundle docker20-default '.root.path = "rootfs"'
	holds "$(plan --bundle .)" '.shm.action == "skip" and .evidence == "framework"'
	policy '[defaults]'
	holds "$(plan --bundle .)" ".shm.size_bytes == 1800 * $MIB and .nofile.action == \"skip\""
}

@test "under an audit a bad hint is a warning, and the command runs" {
	run -125 wrap docker run -e SHMRUN_WORKERS=many image
	policy '[defaults]' 'mode = audit'
	run -0 --separate-stderr wrap docker run -e SHMRUN_WORKERS=many image
	equal "${lines[*]}" 'docker run -e SHMRUN_WORKERS=many image'
	contains "$stderr" 'warning: ignored SHMRUN_WORKERS'
}

@test "while the policy is being written, the wrapper and exec pass the command on unchanged" {
	exec {writer}>policy.conf
	run -0 --separate-stderr wrap --shm 10G docker run image
	equal "${lines[*]}" 'docker run image'
	contains "$stderr" 'is being written'
	run -0 --separate-stderr shmrun exec --policy policy.conf --shm 10G -- sh -c 'echo "<$LD_PRELOAD>"'
	exec {writer}>&-
	equal "$output" '<>'
}

@test "a hint in an env file may be quoted, and a file that is not read gets a warning" {
	for value in '"3G"' "'3G'" '" 3 GiB "'; do
		printf 'SHMRUN_DISABLE="0"\r\nSHMRUN_SHM=%s\r\n' "$value" >hints.env
		holds "$(plan docker run --env-file hints.env image)" ".shm.size_bytes == 3 * $GIB and .warnings == []"
	done
	head -c 1048577 /dev/zero | tr '\0' '#' >>hints.env
	holds "$(plan docker run --env-file hints.env image)" '.warnings[0] | contains("hints.env") and contains("larger than 1M")'
}

@test "a bad value of a new key gets its file and line" {
	for line in 'mode = dry' 'shm_others = some' 'leftovers = delete' 'apply = most'; do
		policy '[defaults]' "$line"
		run -1 shmrun check policy.conf
		contains "$output" "policy.conf:2: ${line%% *}: "
	done
}

@test "under an audit the wrapper and the runtime pass everything on as it is, and say what they would do" {
	policy '[host]' "log = $PWD/log" '[defaults]' 'mode = audit' 'ipc = auto'
	run -0 --separate-stderr wrap --shm 1G docker run image
	equal "${lines[*]}" 'docker run image'
	contains "$stderr" 'it would have /dev/shm 1G'
	contains "$(shmrun plan --policy policy.conf --shm 1G)" 'would set 1G'
	bundle docker20-default '.process.env += ["SHMRUN_SHM=1G"]'
	cp config.json before
	XDG_RUNTIME_DIR=$PWD shmrun-runtime --policy policy.conf create job
	cmp before config.json
	run shmrun doctor --policy policy.conf
	for text in 'mode = audit in [defaults]' '1 were only audited' 'job audit, so nothing changed; it would have /dev/shm 1G'; do
		contains "$output" "$text"
	done
}

@test "a slice that has yet to start is named as unread, and the runtime leaves its size to the hook" {
	contains "$(plan docker run --cgroup-parent never-started.slice image | jq .shm.reason)" 'could not be read'
	policy '[host]' 'log = off' 'max_map_count = off'
	bundle docker20-default '.linux.cgroupsPath = "never-started.slice:docker:job" | .process.env += ["SHMRUN_WORKERS=2"]'
	XDG_RUNTIME_DIR=$PWD shmrun-runtime --policy policy.conf create job
	holds "$(<config.json)" '.hooks.createRuntime[0].args[1] == "hook" and any(.mounts[].options[]?; . == "size=67108864")'
}
