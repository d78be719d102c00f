#!/usr/bin/env bats
# An upgrade from the Debian package of the release 0af3aaf, on a host that is in use.

load packages

RELEASED=0af3aaf
LOG=/var/log/shmrun/decisions.jsonl

# build_package TARBALL DIRECTORY
build_package() {
	mkdir "$2"
	tar -C "$2" --strip-components 1 -xf "$1" --wildcards '*/contrib/debian/build'
	(cd "$2" && DEB_BUILD_OPTIONS='nocheck noopt' contrib/debian/build "$1" --build-profiles=nocheck -b)
}

setup_file() {
	require_tarball
	require dpkg-buildpackage dh git autoreconf
	# The checkout need not be root's. This setting goes with the sandbox's home.
	git config --global safe.directory '*'
	git -C "$TESTS" cat-file -e "$RELEASED" || missing "a git checkout that has $RELEASED"
	overlay_system
	overlay_dpkg

	cd "$BATS_FILE_TMPDIR" || return
	git -C "$TESTS/.." archive --prefix source/ "$RELEASED" | tar -x
	(cd source && autoreconf --install && ./configure --quiet && make dist)
	build_package "$PWD"/source/shmrun-*.tar.gz old
	build_package "$TARBALL" new
	start_podman
}

teardown_file() {
	podman rm --all --force --time 0
	stop_docker
	restore_system
}

# start_job ENGINE NAME: a job that stays, with 100 MB in its /dev/shm.
start_job() {
	"$1" run --detach --name "$2" --network none --memory 8g -e SHMRUN_WORKERS=2 "$IMAGE" sleep 3600 3>&-
	"$1" exec "$2" dd if=/dev/urandom of=/dev/shm/batch bs=1000000 count=100
}

# state_of ENGINE NAME
state_of() {
	"$1" inspect --format '{{.State.Pid}}' "$2"
	"$1" exec "$2" sh -c "$SHM_BYTES; md5sum /dev/shm/batch"
}

settings() {
	find /etc/{docker,containers,containerd,crio,shmrun} /var/lib/shmrun -type f -exec cksum {} + | sort
}

size_of_others() {
	docker run --rm --network none "$IMAGE" sh -c "$SHM_BYTES"
}

@test "an upgrade asks nothing, and keeps the policy, the log, the registrations and the running jobs" {
	local before old_log engine
	dpkg --install "$BATS_FILE_TMPDIR"/old/shmrun_*.deb
	sed -i 's/^#shm_max = .*/shm_max = 3G/' /etc/shmrun/policy.conf
	register_everywhere
	start_docker
	start_job docker trainer
	start_job podman tuner
	equal "$(size_of_others)" "$MODEST"
	before=$(settings && state_of docker trainer && state_of podman tuner)
	contains "$before" $((3 * GIB))
	old_log=$(<"$LOG")

	dpkg --install "$BATS_FILE_TMPDIR"/new/shmrun_*.deb </dev/null
	equal "$(/usr/bin/shmrun --version)" "shmrun $VERSION"
	equal "$(settings && state_of docker trainer && state_of podman tuner)" "$before"
	for engine in "${REGISTERED[@]}"; do
		contains "$(/usr/bin/shmrun install "$engine")" 'already registered'
	done
	run /usr/bin/shmrun doctor --json
	holds "$output" "[.decisions[] | select(.shm.size_bytes == 3 * $GIB)] | length >= 2"
	holds "$(/usr/bin/shmrun status --json trainer tuner)" "[.containers[].shm.size_bytes] == [3 * $GIB, 3 * $GIB]"
	run ! /usr/bin/shmrun grow trainer 4G
	contains "$output" shm_max

	# What the old release started, the new one restarts and removes.
	docker restart --time 0 trainer
	equal "$(docker exec trainer sh -c "$SHM_BYTES")" $((3 * GIB))
	docker rm --force trainer
	podman rm --force --time 0 tuner
	equal "$(head -n "$(wc -l <<<"$old_log")" "$LOG")" "$old_log"

	# Room for every container takes the line that NEWS gives.
	equal "$(size_of_others)" $((64 * MIB))
	contains "$(<"$TESTS/../NEWS")" 'shm_others = 1800M'
	printf '[defaults]\nshm_others = 1800M\n' >/etc/shmrun/policy.d/others.conf
	equal "$(size_of_others)" $((1800 * MIB))

	halt_docker
	dpkg --purge shmrun
	equal "$(engines_naming_shmrun)" ""
	[[ ! -e /etc/shmrun/policy.conf ]]
}
