# Loaded by every bats file. SHMRUN_BUILD names the build directory under test.
# shellcheck disable=SC2034 # the tests use these variables

bats_require_minimum_version 1.5.0

TESTS=$(cd "${BASH_SOURCE[0]%/*}/.." && pwd)
DATA=$TESTS/data
CACHE=${SHMRUN_TEST_CACHE:-/var/cache/shmrun-tests}
BUILD=${SHMRUN_BUILD:?set it to the build directory}
PATH=$BUILD:$PATH
VERSION=$(sed -n 's/^VERSION = //p' "$BUILD/Makefile")
MIB=$((1 << 20))
GIB=$((1 << 30))

# The modest size, for a container with no memory limit on this machine.
MODEST=$(awk '/^MemTotal/ { print ($2 < 7372800 ? int($2 / 16) * 4096 : 1800 * 1048576) }' /proc/meminfo)

# cap_under LIMIT: the default cap under a memory limit, in bytes.
cap_under() {
	echo $(($1 * 90 / 100 / 4096 * 4096))
}

# Skips the test for want of something; under CI=true, fails it.
missing() {
	if [[ ${CI-} == true ]]; then
		echo "missing: $*" >&2
		return 1
	fi
	# bats 1.8 cannot skip from setup_file, so tests/run counts such a file's tests as skipped.
	if [[ ! ${BATS_TEST_TMPDIR-} ]]; then
		echo "# whole file skipped, missing: $*" >&2
		return 1
	fi
	skip "missing: $*"
}

# require PROGRAM...
require() {
	local program
	for program; do
		command -v "$program" >/dev/null || missing "$program"
	done
}

# equal ACTUAL EXPECTED
equal() {
	[[ $1 == "$2" ]] || {
		printf 'expected: %s\n     got: %s\n' "$2" "$1" >&2
		return 1
	}
}

# contains TEXT PART
contains() {
	[[ $1 == *"$2"* ]] || {
		printf 'expected to find: %s\n              in: %s\n' "$2" "$1" >&2
		return 1
	}
}

# lacks TEXT PART
lacks() {
	[[ $1 != *"$2"* ]] || {
		printf 'expected not to find: %s\n                  in: %s\n' "$2" "$1" >&2
		return 1
	}
}

# holds JSON FILTER: the jq filter gives true.
holds() {
	[[ $(jq "$2" <<<"$1") == true ]] || {
		printf 'expected: %s\n      of: %s\n' "$2" "$1" >&2
		return 1
	}
}

# read_rows FILE [HEADER-LINES]: sets ROWS to the lines of a data file, but for its comments. A loop
# over no rows would pass, so a file without any is a failure.
read_rows() {
	mapfile -t ROWS < <(tail -n "+$((${2-0} + 1))" "$DATA/$1" | grep -v '^#')
	((${#ROWS[@]})) || {
		echo "no rows in $DATA/$1" >&2
		return 1
	}
}

# readme_says TEXT: the README has this text, wherever its lines break.
readme_says() {
	contains "$(tr -s ' \n' ' ' <"$TESTS/../README.md")" "$1"
}

# remove_cgroups PREFIX: in every hierarchy. It visits no other cgroup, since those come and go.
remove_cgroups() {
	local directory
	for directory in /sys/fs/cgroup/{,*/}"$1"*; do
		[[ ! -d $directory ]] || find "$directory" -depth -type d -delete
	done
}

# wait_for SECONDS COMMAND...: retries until the command succeeds.
wait_for() {
	local deadline=$((SECONDS + $1))
	shift
	until "$@" >/dev/null 2>&1; do
		((SECONDS < deadline)) || {
			echo "timed out waiting for: $*" >&2
			return 1
		}
		sleep 0.1
	done
}
