#!/usr/bin/env bats
# Files that the release 7dcffdd wrote: a system with shmrun registered with every engine, its
# decision log, and the example policies. Every later release must open them.

load ../lib/common

ENGINES=(docker podman containerd cri-o)

# configured VARIABLE: one of the build's directories.
configured() {
	{
		grep -E '^(prefix|exec_prefix|sysconfdir|localstatedir) =' "$BUILD/Makefile"
		echo "\$(info \$($1))"
		echo 'nothing:;@:'
	} | MAKEFLAGS='' make --no-print-directory -f -
}

# link_to DIRECTORY VARIABLE: the release wrote under DIRECTORY, but this build may look elsewhere.
link_to() {
	local place
	place=$ROOT$(configured "$2")
	[[ $place == "$ROOT$1" ]] || { mkdir -p "${place%/*}" && ln -sr "$ROOT$1" "$place"; }
}

setup() {
	require jq
	ROOT=$(realpath "$BATS_TEST_TMPDIR")/root
	umask 022
	cp -r --no-preserve=mode,ownership "$DATA/released/root" "$ROOT"
	link_to /etc sysconfdir
	link_to /var localstatedir
	install -D -t "$ROOT/bin" "$BUILD/shmrun" "$BUILD/shmrun-runtime"
}

on_root() {
	"$ROOT/bin/shmrun" "$@" --root "$ROOT"
}

is_as_before_install() {
	cmp "$ROOT/etc/docker/daemon.json" "$DATA/install/daemon-nvidia.json"
	cmp "$ROOT/etc/containerd/config.toml" "$DATA/install/containerd-v2.toml"
	# make distcheck's prefix is below shmrun-VERSION, where link_to has put its links.
	equal "$(cd "$ROOT" && grep -rl shmrun etc; find etc var -path '*shmrun*' ! -path 'var/log/*' ! -path '*/shmrun-[0-9]*')" ''
}

@test "doctor finds its registrations in order, and reads its log" {
	run on_root doctor --json
	holds "$output" '[.checks[:4][] | .status + " " + .detail] ==
		["ok runs /bin/shmrun-runtime"] + [range(3) | "ok runs /bin/shmrun"]'
	holds "$output" '.decisions | map(.container) == ["web", "broken", "trainer", "wrapped", "recent"]'
	holds "$output" '.checks[] | select(.name == "decisions").detail | test("1 failed, 1 went without nofile")'
}

@test "uninstall restores what was there before it" {
	for engine in "${ENGINES[@]}"; do
		on_root uninstall "$engine"
	done
	is_as_before_install
}

@test "install moves Docker's former default into the registration, and uninstall still restores" {
	for engine in "${ENGINES[@]:1}"; do
		on_root install "$engine"
	done
	diff -r "$DATA/released/root/etc" "$ROOT/etc"
	on_root install docker
	holds "$(<"$ROOT/etc/docker/daemon.json")" '.runtimes.shmrun.runtimeArgs ==
		["--runtime", "nvidia-container-runtime", "--former", "nvidia", "--debug"]'
	equal "$(ls "$ROOT/etc/shmrun/policy.d")" ''
	for engine in "${ENGINES[@]}"; do
		on_root uninstall "$engine"
	done
	is_as_before_install
}

@test "after an admin's edits, uninstall gives Docker its former default, upgraded or not" {
	for upgrade in true false; do
		rm -r "$ROOT"
		setup
		sed -i 's/10m/20m/' "$ROOT/etc/docker/daemon.json"
		! $upgrade || on_root install docker
		on_root uninstall docker
		equal "$(jq -S . "$ROOT/etc/docker/daemon.json")" "$(sed s/10m/20m/ "$DATA/install/daemon-nvidia.json" | jq -S .)"
	done
}

@test "a new base spec gives pods what the released one did" {
	equal "$(jq 'del(.hooks)' "$BUILD/hooks/containerd-base-spec.json")" \
		"$(jq 'del(.hooks)' "$ROOT/etc/containerd/shmrun-base-spec.json")"
}

@test "its example policies are valid, and their numbers mean what they did" {
	cd "$BATS_TEST_TMPDIR"
	install -m 644 "$DATA"/released/policies/{cluster,policy,workstation}.conf .
	for file in cluster policy workstation; do
		run -0 shmrun check $file.conf
		lacks "$output" warning
	done
	sed -i 's/^#\([a-z_]* = \)/\1/' policy.conf
	run -0 shmrun plan --json --policy policy.conf --host-memory 512G --host-gpus 8 --gpus 2
	holds "$output" ".shm.size_bytes == 16 * $GIB and .shm.cap_bytes == 256 * $GIB and .memlock.action == \"keep\""
}
