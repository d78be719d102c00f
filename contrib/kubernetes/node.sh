#!/bin/sh
# node.sh run|probe: the DaemonSet's command and its readiness probe. See shmrun-install(8).
# It needs a privileged container in the node's PID namespace.
set -eu

: "${ENGINE:?set it to containerd or cri-o}"
: "${ACTION:=install}"
: "${POLICY_CHECK_SECONDS:=30}"
unit=$(echo "$ENGINE" | tr -d -)
shmrun=/opt/shmrun/bin/shmrun
wanted_policy=/policy/policy.conf
policy=/etc/shmrun/policy.conf
ready=/tmp/ready

on_node() {
	nsenter -t 1 -m -- "$@"
}

# is_on_node FILE PATH
is_on_node() {
	on_node cat "$2" 2>/dev/null | cmp -s - "$1"
}

# copy_to_node FILE PATH MODE [CHECK...]: replaces PATH in one step, if CHECK accepts the new file.
copy_to_node() {
	file=$1 path=$2 mode=$3
	shift 3
	if is_on_node "$file" "$path"; then
		return 0
	fi
	# shellcheck disable=SC2016 # the node's shell expands these
	on_node sh -c 'umask 022 && mkdir -p "${1%/*}" && cat >"$1" && chmod "$2" "$1" && sync "$1"' \
		sh "$path.new" "$mode" <"$file" || return
	if [ $# -gt 0 ] && ! on_node "$@" "$path.new"; then
		on_node rm -f "$path.new"
		return 1
	fi
	on_node mv -f "$path.new" "$path"
}

copy_program() {
	for library in /opt/shmrun/lib-*/*; do
		copy_to_node "$library" "$library" 755
	done
	# shellcheck disable=SC2016
	copy_to_node "$shmrun" "$shmrun" 755 sh -c '"$0" --version'
}

copy_policy() {
	copy_to_node "$wanted_policy" "$policy" 644 "$shmrun" check
}

# Running containers, this one among them, outlive a restart of their engine.
restart_engine() {
	echo "restarting $ENGINE"
	on_node systemctl restart "$unit"
}

# Prints "NAME: FIX" for each problem in doctor's JSON, where each member has a line of its own.
problems() {
	report=$(on_node "$shmrun" doctor --json) || [ $? -eq 1 ] || return
	printf '%s\n' "$report" | awk -F '"' '
		$2 == "name" { name = $4 }
		$2 == "status" { status = $4 }
		$2 == "fix" && status == "problem" { print name ": " $4 }'
}

install() {
	copy_program
	# With no valid policy, the admin's caps would not hold: register nothing.
	copy_policy || on_node test -e "$policy"
	on_node "$shmrun" install "$ENGINE"
	# Asking doctor also covers a pod that was killed between the install and the restart.
	if problems | grep -qx "$ENGINE: systemctl restart $unit"; then
		restart_engine
	fi
}

uninstall() {
	if on_node test -e "$shmrun"; then
		on_node "$shmrun" uninstall "$ENGINE"
		# Until it restarts, the engine still runs the hook.
		restart_engine
		on_node rm -rf /opt/shmrun
	fi
}

probe() {
	[ -e "$ready" ]
	if [ "$ACTION" = install ]; then
		is_on_node "$wanted_policy" "$policy" || {
			echo "the node does not have the ConfigMap's policy; see this pod's log"
			return 1
		}
		# A nofile that runc puts back is for the admin to mend; pods still get their /dev/shm.
		found=$(problems)
		if printf '%s' "$found" | grep -qv '^nofile: '; then
			on_node "$shmrun" doctor
		fi
	fi
}

run() {
	trap 'exit 0' TERM INT
	case $ACTION in
	install) install ;;
	uninstall) uninstall ;;
	*)
		echo "ACTION is \"$ACTION\"; set it to install or uninstall" >&2
		return 2
		;;
	esac
	touch "$ready"
	while :; do
		sleep "$POLICY_CHECK_SECONDS" &
		wait $!
		[ "$ACTION" != install ] || copy_policy || echo "the node keeps its former policy" >&2
	done
}

case ${1-} in
run) run ;;
probe) probe ;;
*)
	echo "usage: node.sh run|probe" >&2
	exit 2
	;;
esac
