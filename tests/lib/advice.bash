# Small jobs that each exhaust one limit and then say "passed", and the remedy that shmrun gives.
# shellcheck disable=SC2016,SC2034 # containers' shells expand these, and the tests use them

declare -gA JOBS=(
	[shm]='dd if=/dev/zero of=/dev/shm/batch bs=1M count=80 && echo passed'
	[nofile]='tail -q $(seq 1100 | sed s,.*,/etc/passwd,) >/dev/null && echo passed'
	[pids]='for n in $(seq ${OMP_NUM_THREADS:-30}); do sleep 600 >/dev/null 2>&1 & done; echo passed'

	# Both are for a memory limit of 128M. A larger /dev/shm alone gets the second one killed.
	[cgroup_oom]='dd if=/dev/zero of=/dev/null bs=300M count=1 && echo passed'
	[both]='dd if=/dev/zero of=/dev/shm/batch bs=1M count=300 && echo passed'
)

# Prints the settings of a fix's first change, one on each line. The fix is on stdin.
first_change() {
	sed -E 's/[;.] .*//' | grep -o '`[^`]*`' | tr -d '`'
}

# setting CAUSE VERDICT: CAUSE comes first in that JSON. Prints the settings of its first change.
setting() {
	holds "$2" ".causes[0].cause == \"$1\"" >&2 || return
	jq -r '.causes[0].fix' <<<"$2" | first_change
}
