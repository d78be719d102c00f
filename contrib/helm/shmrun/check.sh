#!/bin/sh
# check.sh SOCKET: runs before the plugin, in its pod. Fails, with the cause, where the plugin could
# not size a pod. SOCKET is the node's path.
set -eu

fail() {
	echo "$*; see shmrun-kubernetes(7)" >&2
	exit 1
}

/opt/shmrun/bin/shmrun check /policy/shmrun/policy.conf

[ -S "/nri/${1##*/}" ] ||
	fail "this node has no NRI socket at $1: turn NRI on in the engine, or set the chart's socket"

# This pod's own /dev/shm is one of those that the plugin must reach.
mounts_of_shm() {
	awk -v device="$(awk '$5 == "/dev/shm" { last = $3 } END { print last }' /proc/self/mountinfo)" \
		'$3 == device && $5 != "/dev/shm" { print $5 }' "/proc/$1/mountinfo"
}
if [ -z "$(mounts_of_shm self)" ]; then
	right=$(mounts_of_shm 1 | sed -E 's,/[^/]+(/userdata)?/shm$,,; q')
	fail "this node keeps its pods' shm where the plugin cannot see it: set the chart's distribution," \
		"or stateDir=${right:-DIRECTORY}"
fi
