#!/usr/bin/env bats
# shmrun install and uninstall, on a system under --root.
# shellcheck disable=SC2154 # run sets stderr

load ../lib/common

ENGINES=(docker podman containerd cri-o)
CRI='plugins."io.containerd.grpc.v1.cri"'
SPEC=/etc/containerd/shmrun-base-spec.json

setup() {
	require jq
	ROOT=$(realpath "$BATS_TEST_TMPDIR")/root
	CONFIG=$ROOT/etc/containerd/config.toml
	DAEMON=$ROOT/etc/docker/daemon.json
	PROGRAM=$(realpath "$BUILD/shmrun")
	mkdir "$ROOT"
}

# put PATH: writes stdin to a file of the system.
put() {
	mkdir -p "$ROOT${1%/*}"
	cat >"$ROOT$1"
}

# Prints every name, mode, link and checksum under the root.
snapshot() {
	(cd "$ROOT" && find . -printf '%p %m %l\n' | sort && find . -type f -exec cksum {} + | sort)
}

register() {
	shmrun install "$@" --root "$ROOT"
}

unregister() {
	shmrun uninstall "$@" --root "$ROOT"
}

# toml FILE: prints it as JSON, read by a parser that is not shmrun's.
toml() {
	python3 -c 'import json, sys, tomllib
print(json.dumps(tomllib.loads(open(sys.argv[1], "rb").read().decode("utf-8-sig", "replace"))))' "$1"
}

require_toml() {
	python3 -c 'import tomllib' 2>/dev/null || missing "Python 3.11 or later"
}

# runtimes FILE: prints containerd's runtimes as JSON.
runtimes() {
	toml "$1" | jq '[.plugins[].containerd.runtimes // empty] | add'
}

# round_trip ENGINE: a second install changes nothing, and uninstall restores $BEFORE.
round_trip() {
	local installed
	installed=$(snapshot)
	register "$1"
	equal "$(snapshot)" "$installed"
	unregister "$1"
	equal "$(snapshot)" "$BEFORE"
}

# refused ENGINE CAUSE [OPTION...]: install names the cause, prints the snippet and changes nothing.
refused() {
	local before
	before=$(snapshot)
	run -125 --separate-stderr register "$1" "${@:3}"
	contains "$stderr" "$2"
	contains "$output" "$PROGRAM"
	equal "$(snapshot)" "$before"
}

populate() {
	put /etc/docker/daemon.json <"$DATA/install/daemon-nvidia.json"
	put /etc/containerd/config.toml <"$DATA/install/containerd-v2.toml"
	printf '[engine]\nhooks_dir = ["/site"]\n' | put /etc/containers/containers.conf
	printf '[crio.runtime]\nlog_level = "info"\n' | put /etc/crio/crio.conf.d/10-site.conf
}

@test "on an empty system, each engine installs once and uninstalls without a trace" {
	BEFORE=$(snapshot)
	for engine in "${ENGINES[@]}"; do
		run -0 register "$engine"
		contains "$output" "create $ROOT/etc/"
		contains "$output" "+ "
		contains "$output" "vm.max_map_count is host-wide"
		[[ $engine == podman ]] || contains "$output" "systemctl re"
		round_trip "$engine"
	done
}

@test "--dry-run shows the change and writes nothing" {
	populate
	for engine in "${ENGINES[@]}"; do
		BEFORE=$(snapshot)
		run -0 register "$engine" --dry-run
		contains "$output" "$PROGRAM"
		equal "$(snapshot)" "$BEFORE"
		register "$engine"
		BEFORE=$(snapshot)
		run -0 unregister "$engine" --dry-run
		contains "$output" "$([[ $engine == docker ]] && echo edit || echo delete) $ROOT/"
		equal "$(snapshot)" "$BEFORE"
	done
}

@test "uninstall with nothing installed is harmless, even beside a broken config" {
	populate
	for broken in no yes; do
		BEFORE=$(snapshot)
		for engine in "${ENGINES[@]}"; do
			unregister "$engine"
		done
		equal "$(snapshot)" "$BEFORE"
		[[ $broken == yes ]] || find "$ROOT" -type f -exec sh -c 'echo "[{" >>"$1"' - {} \;
	done
}

@test "a misspelt engine or a missing root is named" {
	run -125 register contianerd
	contains "$output" 'did you mean "containerd"'
	run -125 shmrun install podman --root "$ROOT/none"
	contains "$output" "--root $ROOT/none: No such file"
	run -125 shmrun install podman --root '' --dry-run
}

@test "the shipped snippets are what install writes" {
	require_toml
	for engine in "${ENGINES[@]}"; do
		register "$engine"
	done
	same() {
		local filter='walk(if type == "object" and .path then .path |= sub(".*/"; "") else . end)'
		equal "$(jq -S "$3 | $filter" "$ROOT$2")" "$(jq -S "$filter" "$BUILD/hooks/$1")"
	}
	same shmrun-podman.json /etc/containers/shmrun/hooks.d/shmrun.json .
	same shmrun-cri-o.json /etc/crio/shmrun/hooks.d/shmrun.json .
	same containerd-base-spec.json "$SPEC" .
	same docker-daemon.json /etc/docker/daemon.json .
	equal "$(toml "$CONFIG")" "$(toml "$BUILD/hooks/containerd-config.toml")"
}

@test "--policy reaches the hook and the runtime, as the system sees its path" {
	printf '[defaults]\nshm_max = 2G\n' | put /site/policy.conf
	cd "$ROOT"
	register containerd --policy site/policy.conf
	holds "$(cat "$ROOT$SPEC")" '.hooks.createRuntime | map(.args) ==
		[["shmrun", "hook", "--engine", "containerd", "--policy", "/site/policy.conf"]]'
	register docker --policy site/policy.conf
	holds "$(cat "$DAEMON")" '.runtimes.shmrun.runtimeArgs == ["--runtime", "runc", "--policy", "/site/policy.conf"]'
	register containerd
	holds "$(cat "$ROOT$SPEC")" '.hooks.createRuntime | map(.args | length) == [4]'

	echo 'shm_maxx = 1G' >>site/policy.conf
	run -125 register podman --policy site/policy.conf
	contains "$output" "policy.conf:3"
}

@test "containerd: every runc runtime gets the hook, and every other setting stays" {
	require_toml
	populate
	BEFORE=$(snapshot)
	run -0 register containerd
	contains "$output" "kata is left alone"
	equal "$(runtimes "$CONFIG")" "$(runtimes "$DATA/install/containerd-v2.toml" | jq --arg spec "$SPEC" '
		.runc += {base_runtime_spec: $spec, pod_annotations: ["shmrun/*"]} |
		.nvidia |= {base_runtime_spec: $spec} + . | .nvidia.pod_annotations |= ["shmrun/*"] + .')"
	contains "$(cat "$CONFIG")" '"team/*", # billing'
	holds "$(cat "$ROOT$SPEC")" ".hooks.createRuntime[0].path == \"$PROGRAM\" and .process.rlimits == null"
	cmp "$(find "$ROOT" -name 'config.toml.*' -perm 600)" "$DATA/install/containerd-v2.toml"
	round_trip containerd
}

@test "containerd: version 3, with the admin's own base spec, hook and limits" {
	require_toml
	put /etc/containerd/config.toml <"$DATA/install/containerd-v3.toml"
	put /etc/containerd/base.json <"$DATA/install/base-spec.json"
	BEFORE=$(snapshot)
	run -0 register containerd
	contains "$output" "sets RLIMIT_NOFILE, which is kept"
	holds "$(runtimes "$CONFIG")" '.runc | .base_runtime_spec == "/etc/containerd/base.json" and
		.pod_annotations == ["shmrun/*", "team/*"]'
	spec=$(cat "$ROOT/etc/containerd/base.json")
	holds "$spec" "(.hooks.createRuntime | map(.path)) == [\"/usr/local/bin/site-hook\", \"$PROGRAM\"]"
	holds "$spec" '.process.rlimits[0].soft == 65536'
	contains "$spec" '"hard": 18446744073709551615'
	[[ ! -e $ROOT$SPEC ]]
	round_trip containerd
}

@test "containerd: configs as people save them" {
	require_toml
	local runc="[$CRI.containerd.runtimes.runc"
	for text in \
		'' \
		'# nothing yet' \
		'\xef\xbb\xbf' \
		'version=2' \
		'version = 3\n' \
		'root = "/data" # version 1\n' \
		'version = 2 # caf\xe9\n' \
		"\xef\xbb\xbfversion = 2\r\n\r\n$runc]\r\n\truntime_type = 'io.containerd.runc.v2'\r\n" \
		"version = 2\n$runc.options]\nSystemdCgroup = true" \
		"version = 2\n[ plugins . 'io.containerd.grpc.v1.cri' . containerd.runtimes.\"runc\" ] # ours" \
		"version = 2\nnote = '''\n$runc]\n'''\n#$runc]\n" \
		"version = 2\n$runc]\nruntime_type = '''\nio.containerd.runc.v2'''\n" \
		"version = 2\n$runc]\npod_annotations = [ # none\n]\n"; do
		printf '%b' "$text" | put /etc/containerd/config.toml
		BEFORE=$(snapshot)
		register containerd
		holds "$(runtimes "$CONFIG")" ".runc | del(.options) == {runtime_type: \"io.containerd.runc.v2\",
			base_runtime_spec: \"$SPEC\", pod_annotations: [\"shmrun/*\"]}"
		[[ $text != *'\r'* ]] || equal "$(grep -cv $'\r$' "$CONFIG")" 0
		round_trip containerd
	done
}

@test "containerd: the plugin's name follows the config's version" {
	require_toml
	for case in 'root = "/data"|cri' 'version = 2|io.containerd.grpc.v1.cri' \
		'version = 3|io.containerd.cri.v1.runtime' 'version = 4|io.containerd.cri.v1.runtime'; do
		put /etc/containerd/config.toml <<<"${case%|*}"
		register containerd
		holds "$(toml "$CONFIG")" ".plugins | keys == [\"${case#*|}\"]"
	done
}

@test "containerd: the edit goes into the import that holds the CRI settings" {
	require_toml
	printf 'version = 2\nimports = ["conf.d/*.toml", "config.toml"]\n' | put /etc/containerd/config.toml
	printf 'version = 2\n[%s]\nsandbox_image = "pause"\n' "$CRI" | put /etc/containerd/conf.d/10-cri.toml
	printf 'version = 2\n[debug]\nlevel = "info"\n' | put /etc/containerd/conf.d/20-debug.toml
	BEFORE=$(snapshot)
	register containerd
	equal "$(cd "$ROOT/etc/containerd" && grep -rl --include '*.toml' shmrun)" conf.d/10-cri.toml
	holds "$(runtimes "$ROOT/etc/containerd/conf.d/10-cri.toml")" ".runc.base_runtime_spec == \"$SPEC\""
	round_trip containerd
}

@test "containerd: a version 3 import does not override the admin's base spec" {
	require_toml
	put /etc/containerd/config.toml <"$DATA/install/containerd-v3.toml"
	put /etc/containerd/base.json <"$DATA/install/base-spec.json"
	put /etc/containerd/conf.d/cdi.toml <<<$'version = 3\n[plugins."io.containerd.cri.v1.runtime"]\nenable_cdi = true'
	register containerd
	lacks "$(cat "$ROOT/etc/containerd/conf.d/cdi.toml")" shmrun
	contains "$(cat "$ROOT/etc/containerd/base.json")" "$PROGRAM"
}

@test "containerd: what cannot be edited with certainty is refused" {
	local runc="version = 2\n[$CRI.containerd.runtimes.runc]"
	put /etc/containerd/cni.toml <<<"[$CRI.cni]"
	while IFS='|' read -r text cause; do
		printf '%b\n' "$text" | put /etc/containerd/config.toml
		refused containerd "$cause"
	done <<-EOF
		version = 2\n[plugins|line 2 is not valid TOML
		version = 9|version = 9
		\xff\xfev\x00|NUL byte
		disabled_plugins = ["cri"]|runs no pods
		[$CRI]|version = 2
		version = 2\n[$CRI.containerd]\nruntimes = { runc = { runtime_type = "x" } }|inline table
		version = 2\n[$CRI.containerd]\nruntimes.runc.runtime_type = "io.containerd.runc.v2"|dotted keys
		$runc\npod_annotations = "x"|not a list
		$runc\nbase_runtime_spec = "/gone.json"|/gone.json, which is missing
		$runc\nruntime_type = "io.containerd.kata.v2"|no runtime has the type
		$runc\nruntime_type = """\nio.containerd.runc.v2\n"""|runtime_type, "io.containerd.runc.v2?", is not runc's
		# File generated by a tool. DO NOT EDIT.\nversion = 2|says that it is generated
		imports = ["cni.toml"]\n$runc\npod_annotations = ["team/*"]|1.x drops
	EOF
}

@test "a linked config is edited through its link, inside the root, and keeps its mode" {
	put /srv/containerd.toml <"$DATA/install/containerd-v2.toml"
	chmod 640 "$ROOT/srv/containerd.toml"
	mkdir -p "$ROOT/etc/containerd"
	for target in /srv/containerd.toml ../../../../../srv/containerd.toml; do
		ln -sfn "$target" "$CONFIG"
		BEFORE=$(snapshot)
		register containerd
		[[ -L $CONFIG ]]
		contains "$(cat "$ROOT/srv/containerd.toml")" "$SPEC"
		equal "$(stat -c %a "$ROOT/srv/containerd.toml")" 640
		round_trip containerd
	done
}

@test "containerd: after the admin's own edits, uninstall removes only shmrun's" {
	populate
	register containerd
	sed -i 's/pause:3.9/pause:3.10/' "$CONFIG"
	unregister containerd
	diff "$CONFIG" <(sed 's/pause:3.9/pause:3.10/' "$DATA/install/containerd-v2.toml")

	echo 'version = 2' >"$CONFIG"
	register containerd
	printf '[debug]\nlevel = "info"\n' >>"$CONFIG"
	unregister containerd
	equal "$(cat "$CONFIG")" $'version = 2\n[debug]\nlevel = "info"'
}

@test "containerd: uninstall leaves no runtime naming the deleted spec, and keeps what others need" {
	require_toml
	register containerd
	sed -i 's|"shmrun/\*"|&, "team/*"|' "$CONFIG"
	printf '[%s.containerd.runtimes.nvidia]\nbase_runtime_spec = "%s"\n' "$CRI" "$SPEC" >>"$CONFIG"
	unregister containerd
	holds "$(toml "$CONFIG")" '.version == 2'
	holds "$(runtimes "$CONFIG")" '. == {nvidia: {base_runtime_spec: ""},
		runc: {runtime_type: "io.containerd.runc.v2", pod_annotations: ["team/*"]}}'
	[[ ! -e $ROOT$SPEC ]]
}

@test "docker: the former default runtime and its arguments stay in effect" {
	populate
	BEFORE=$(snapshot)
	register docker
	holds "$(cat "$DAEMON")" ". == ($(cat "$DATA/install/daemon-nvidia.json") | .[\"default-runtime\"] = \"shmrun\" |
		.runtimes.shmrun = {path: \"$PROGRAM-runtime\",
			runtimeArgs: [\"--runtime\", \"nvidia-container-runtime\", \"--former\", \"nvidia\", \"--debug\"]})"
	round_trip docker
}

@test "docker: after the admin's own edits, uninstall gives the former default back" {
	populate
	register docker
	sed -i 's/10m/20m/' "$DAEMON"
	register docker
	unregister docker
	equal "$(jq -S . "$DAEMON")" "$(sed s/10m/20m/ "$DATA/install/daemon-nvidia.json" | jq -S .)"
	equal "$(find "$ROOT" -name '*shmrun*')" ""
}

@test "docker: blank, CRLF and BOM files are read, and doubtful ones refused" {
	for text in '' '\n' '{}' '\xef\xbb\xbf{\r\n\t"default-runtime": "runc"\r\n}\r\n' '{"runtimes": null}'; do
		printf '%b' "$text" | put /etc/docker/daemon.json
		BEFORE=$(snapshot)
		register docker
		holds "$(cat "$DAEMON")" '.["default-runtime"] == "shmrun" and (.runtimes | keys) == ["shmrun"]'
		round_trip docker
	done
	while IFS='|' read -r text cause; do
		put /etc/docker/daemon.json <<<"$text"
		refused docker "$cause"
	done <<-'EOF'
		{"debug": true,}|/etc/docker/daemon.json
		{"debug": true} // on|/etc/docker/daemon.json
		[]|not a JSON object
		{"runtimes": []}|not an object
		{"runtimes": {"shmrun": {"path": "/opt/site/runtime"}}}|already has a runtime named shmrun
		{"default-runtime": "kata", "runtimes": {"kata": {"runtimeType": "io.containerd.kata.v2"}}}|cannot hand over
	EOF
	populate
	printf '[host]\nruntime = crun\n' | put /site.conf
	refused docker "set runtime = nvidia-container-runtime" --policy "$ROOT/site.conf"
}

@test "docker: uninstall leaves another tool's runtime that is named shmrun" {
	put /etc/docker/daemon.json <<<'{"default-runtime": "shmrun", "runtimes": {"shmrun": {"path": "/opt/site/runtime"}}}'
	BEFORE=$(snapshot)
	unregister docker
	equal "$(snapshot)" "$BEFORE"
}

@test "a host whose engine keeps its own configuration is refused, with what to use" {
	while IFS='|' read -r engine path advice; do
		mkdir -p "$ROOT$path"
		refused "$engine" "$advice"
		rm -r "${ROOT:?}"/*
	done <<-'EOF'
		containerd|/var/lib/rancher/k3s/agent/etc/containerd|config.toml.tmpl
		containerd|/var/lib/rancher/rke2/agent/etc/containerd|config.toml.tmpl
		containerd|/var/snap/microk8s/current|containerd-template.toml
		cri-o|/etc/machine-config-daemon|MachineConfig
		docker|/var/snap/docker/current|use the wrapper
	EOF
}

@test "a config keeps its ACL and its other attributes, and gains none" {
	require setfacl setfattr
	populate
	setfacl -m u:1234:rw,g::r "$CONFIG" || skip 'this file system has no ACLs'
	setfattr -n user.site -v kept "$CONFIG"
	setfacl -d -m u:4321:rw "${DAEMON%/*}"
	attributes() {
		getfattr --absolute-names -d -m - "$CONFIG" "$DAEMON"
	}
	before=$(attributes)
	for command in register unregister; do
		$command containerd
		$command docker
		equal "$(attributes)" "$before"
	done
}

@test "podman: the hooks directories in effect are kept" {
	require_toml
	printf '[engine]\nhooks_dir = ["/vendor"]\n' | put /usr/share/containers/containers.conf
	BEFORE=$(snapshot)
	register podman
	holds "$(toml "$ROOT/etc/containers/containers.conf.d/00-shmrun.conf")" \
		'.engine.hooks_dir == ["/etc/containers/shmrun/hooks.d", "/vendor"]'
	round_trip podman

	register podman
	printf '[engine]\nhooks_dir = [\n  "/site",\n]\n' | put /etc/containers/containers.conf
	register podman
	[[ ! -e $ROOT/etc/containers/containers.conf.d/00-shmrun.conf ]]
	holds "$(toml "$ROOT/etc/containers/containers.conf")" \
		'.engine.hooks_dir == ["/etc/containers/shmrun/hooks.d", "/site"]'
	echo '# changed' >>"$ROOT/etc/containers/containers.conf"
	unregister podman
	equal "$(cat "$ROOT/etc/containers/containers.conf")" $'[engine]\nhooks_dir = [\n  "/site",\n]\n# changed'
}

@test "podman: a hooks_dir that only some releases or users read gets the hook too" {
	require_toml
	for file in rootful.conf.d/site.conf rootless.conf rootless.conf.d/site.conf; do
		printf '[engine]\nhooks_dir = ["/site"]\n' | put "/etc/containers/containers.$file"
		BEFORE=$(snapshot)
		register podman
		holds "$(toml "$ROOT/etc/containers/containers.$file")" \
			'.engine.hooks_dir == ["/etc/containers/shmrun/hooks.d", "/site"]'
		[[ -e $ROOT/etc/containers/containers.conf.d/00-shmrun.conf ]]
		round_trip podman
		rm "$ROOT/etc/containers/containers.$file"
	done
	printf '[engine]\nhooks_dir = ["/vendor"]\n' | put /usr/share/containers/containers.rootful.conf.d/vendor.conf
	refused podman vendor.conf
	put /etc/containers/containers.conf.d/vendor.conf <"$ROOT/usr/share/containers/containers.rootful.conf.d/vendor.conf"
	register podman
}

@test "cri-o: it reads one hook of shmrun's, for its own namespaces, and none at precreate" {
	require_toml
	echo '{"version": "1.0.0", "stages": ["precreate"]}' | put /etc/containers/oci/hooks.d/site.json
	register podman
	register cri-o
	directories=$(toml "$ROOT/etc/crio/crio.conf.d/00-shmrun.conf" | jq -r '.crio.runtime.hooks_dir[]')
	contains "$directories" /usr/share/containers/oci/hooks.d
	hooks=$(for directory in $directories; do cat "$ROOT$directory"/*.json 2>/dev/null || :; done)
	holds "$(jq -s . <<<"$hooks")" 'map([.stages, .hook.args[2:]]) == [[["createRuntime"], ["--engine", "cri-o"]]]'
	run -1 grep -r precreate "$BUILD/hooks" "$ROOT/etc/crio"
}

@test "a hook that was registered by hand is not doubled, nor deleted" {
	put /usr/share/containers/oci/hooks.d/mine.json <"$BUILD/hooks/shmrun-podman.json"
	refused cri-o "mine.json runs shmrun already"
	run -0 unregister cri-o
	contains "$output" "mine.json still runs shmrun"
}

# Makes the system's own copy of the programs the one that runs.
use_own_copy() {
	install -D -t "$ROOT/usr/bin" "$BUILD/shmrun" "$BUILD/shmrun-runtime"
	PATH=$ROOT/usr/bin:$PATH
}

@test "uninstall package restores every engine's files, but for one that runs another copy" {
	populate
	register containerd
	use_own_copy
	BEFORE=$(snapshot)
	for engine in docker podman cri-o; do
		register "$engine"
	done
	installed=$(snapshot)
	contains "$(unregister package --dry-run)" "edit $DAEMON"
	equal "$(snapshot)" "$installed"
	unregister package
	equal "$(snapshot)" "$BEFORE"
}

@test "uninstall package changes nothing while a registration by hand would stay" {
	use_own_copy
	register cri-o
	while IFS='|' read -r path text; do
		printf '%b\n' "$text" | put "$path"
		BEFORE=$(snapshot)
		run -125 unregister package
		contains "$output" "$path names shmrun's program"
		equal "$(snapshot)" "$BEFORE"
		rm "$ROOT$path"
	done <<-EOF
		/etc/docker/daemon.json|{"runtimes":{"sized":{"path":"/usr/bin/shmrun-runtime"}}}
		/etc/docker/daemon.json|{"runtimes": {"shmrun": {"path": "/usr/bin/shmrun-runtime"}},}
		/etc/systemd/system/docker.service.d/site.conf|ExecStart=dockerd --add-runtime sized=shmrun-runtime
		/etc/containers/oci/hooks.d/site.json|{"hook": {"path": "/usr/bin/shmrun"}}
		/etc/containerd/config.toml|version = 2\n[$CRI.containerd.runtimes.runc.options]\nBinaryName = 'shmrun-runtime'\r
		/etc/crio/crio.conf.d/site|[crio.runtime.runtimes.sized]\nruntime_path = "/usr/bin/shmrun-runtime"
	EOF
	echo '  # runtime_path = "/usr/bin/shmrun-runtime"' | put /etc/crio/crio.conf.d/site
	unregister package
}

@test "the record has a version; a newer one is refused, and a lost one is not needed" {
	populate
	register containerd
	record=$(find "$ROOT" -name record.json)
	holds "$(cat "$record")" '.version == 1'
	sed -i 's/"version": 1/"version": 2/' "$record"
	run -125 unregister containerd
	contains "$output" "format version 2"
	echo '{' >"$record"
	run -125 register containerd
	contains "$output" "damaged"
	rm "$record"
	unregister containerd
	cmp "$CONFIG" "$DATA/install/containerd-v2.toml"
}

@test "an uninstall that starts during an install waits for it" {
	require strace
	populate
	BEFORE=$(snapshot)
	# Held up between writing the base spec and writing the config that names it.
	ASAN_OPTIONS=detect_leaks=0 strace -o /dev/null -e inject=fchmod:delay_enter=1s:when=4 \
		shmrun install containerd --root "$ROOT" 3>&- &
	wait_for 30 test -e "$ROOT$SPEC"
	unregister containerd
	wait $!
	equal "$(snapshot)" "$BEFORE"
}

# killed CALL N COMMAND...: kills it on entering its Nth such call. Fails if it makes fewer.
killed() {
	local code=0
	ASAN_OPTIONS=detect_leaks=0 strace -o /dev/null -e "inject=$1:signal=KILL:when=$2" "${@:3}" || code=$?
	((code == 137))
}

# Prints a checksum of each file that an engine or the hook reads.
live_files() {
	(cd "$ROOT" && find . -type f ! -name '*.shmrun-??????' ! -path '*/lib/shmrun/*' -exec cksum {} + | sort)
}

# is_whole: each live file is as it was before, or as it is after, and none names a missing one.
is_whole() {
	equal "$(live_files | grep -vxF -e "$ORIGINAL" -e "$INSTALLED")" ""
	[[ -e $ROOT$SPEC ]] || lacks "$(cat "$CONFIG")" "$SPEC"
}

@test "killed at any write, install and uninstall leave whole files, and a rerun recovers" {
	require strace
	populate
	ORIGINAL=$(live_files)
	for engine in "${ENGINES[@]}"; do
		register "$engine"
		INSTALLED=$(live_files)
		unregister "$engine"
		for ((n = 1; ; n++)); do
			killed fchmod "$n" shmrun install "$engine" --root "$ROOT" || break
			is_whole
			unregister "$engine"
			equal "$(live_files)" "$ORIGINAL"
			equal "$(find "$ROOT" -name '*.shmrun-*')" ""

			killed fchmod "$n" shmrun install "$engine" --root "$ROOT"
			register "$engine"
			equal "$(live_files)" "$INSTALLED"
			unregister "$engine"
			equal "$(live_files)" "$ORIGINAL"
		done
		((n > 3))
		for ((n = 1; ; n++)); do
			register "$engine"
			killed /^unlink "$n" shmrun uninstall "$engine" --root "$ROOT" || break
			is_whole
			unregister "$engine"
			equal "$(live_files)" "$ORIGINAL"
		done
		((n > 2))
	done
}
