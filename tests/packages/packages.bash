# For the tests that build and install shmrun, which run inside tests/lib/sandbox.
# shellcheck disable=SC2154 # run sets output

# shellcheck source=tests/lib/engines.bash
source "${BASH_SOURCE[0]%/*}/../lib/engines.bash"

VERSION=$("$BUILD/shmrun" --version | cut -d ' ' -f 2)
TARBALL=$BUILD/shmrun-$VERSION.tar.gz
REGISTERED=(docker podman containerd cri-o)
# Only what a test has installed may run, and no make above this one may steer its builds.
PATH=${PATH//"$BUILD:"/}
unset MAKEFLAGS MAKELEVEL MFLAGS

require_tarball() {
	require_sandbox
	[[ -f $TARBALL ]] || missing "$TARBALL, which make dist writes"
}

# overlay DIRECTORY [LOWER]: what is written to DIRECTORY goes with the sandbox.
overlay() {
	local layers
	layers=$(mktemp -d /run/overlay.XXXXXX)
	mkdir -p "$1" "$layers"/{upper,work}
	mount -t overlay -o "lowerdir=${2-$1},upperdir=$layers/upper,workdir=$layers/work" sandbox "$1"
}

# Lets a package manager install for real, while this machine stays as it is.
overlay_system() {
	require_sandbox
	overlay /usr
	overlay /var/cache
	rm -f /usr/{,local/}bin/shmrun{,-runtime}
}

restore_system() {
	[[ ! ${SHMRUN_SANDBOX-} ]] || umount --lazy /usr /var/cache
}

# write_100_mb ENGINE-COMMAND...: the main job.
write_100_mb() {
	"$@" run --rm --network none -e SHMRUN_WORKERS=2 "$IMAGE" \
		dd if=/dev/zero of=/dev/shm/batch bs=1000000 count=100
}

# runs_out_of_shm ENGINE-COMMAND...
runs_out_of_shm() {
	run -1 write_100_mb "$@"
	contains "$output" "No space left on device"
}

# does_the_main_job SHMRUN
does_the_main_job() {
	runs_out_of_shm podman
	run -0 write_100_mb "$1" podman
	contains "$output" "100+0 records out"
}

# is_hardened PROGRAM...
is_hardened() {
	local program headers
	require readelf
	for program; do
		headers=$(LC_ALL=C readelf --wide --program-headers --dynamic --dyn-syms "$program")
		contains "$(grep FLAGS_1 <<<"$headers")" PIE
		contains "$headers" GNU_RELRO
		contains "$headers" BIND_NOW
		contains "$headers" __stack_chk_fail
		contains "$headers" printf_chk
		contains "$(grep GNU_STACK <<<"$headers")" " RW "
	done
}

register_everywhere() {
	local engine
	for engine in "${REGISTERED[@]}"; do
		/usr/bin/shmrun install "$engine" >/dev/null
	done
}

# Prints the engines' directories in which some file names shmrun.
engines_naming_shmrun() {
	local directory
	for directory in /etc/{docker,containers,containerd,crio}; do
		if grep -qrs shmrun "$directory"; then echo "${directory#/etc/}"; fi
	done | paste -sd ' '
}

# leaves_engines_working UPGRADE REMOVE: two functions, for the package that is installed.
leaves_engines_working() {
	register_everywhere
	write_100_mb podman

	"$1"
	equal "$(engines_naming_shmrun)" "docker containers containerd crio"
	write_100_mb podman

	run -0 "$2"
	# A daemon keeps its config until then, and no package may stop an admin's containers.
	contains "$output" "systemctl restart docker"
	[[ ! -e /usr/bin/shmrun && ! -e /usr/bin/shmrun-runtime ]]
	equal "$(engines_naming_shmrun)" ""
	runs_out_of_shm podman
}

# stays_while_an_engine_needs_it REMOVE: a function, for the package that is installed.
stays_while_an_engine_needs_it() {
	register_everywhere
	cp /etc/docker/daemon.json "$BATS_TEST_TMPDIR/"
	echo 'not JSON' >>/etc/docker/daemon.json
	run ! "$1"
	contains "$output" /etc/docker/daemon.json
	[[ -x /usr/bin/shmrun-runtime ]]
	equal "$(engines_naming_shmrun)" docker

	cp "$BATS_TEST_TMPDIR/daemon.json" /etc/docker/
	"$1"
	equal "$(engines_naming_shmrun)" ""
}
