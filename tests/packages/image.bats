#!/usr/bin/env bats
# The chart's image, built from its Containerfile on base images that are made here.

load packages

CONTAINERFILE=contrib/kubernetes/Containerfile

setup_file() {
	require_tarball
	[[ -e $CACHE/base/packages ]] || missing "the base image that tests/packages/build-base makes"
	start_podman
	tar -C "$CACHE/base/root" -c . | podman import --quiet - debian:bookworm-slim
	podman tag "$IMAGE" busybox:stable
	mkdir "$BATS_FILE_TMPDIR/source"
	tar -C "$BATS_FILE_TMPDIR/source" --strip-components 1 -xf "$TARBALL"
}

setup() {
	cd "$BATS_FILE_TMPDIR/source" || return
}

@test "the image builds, and each of its programs runs with no library but its own" {
	podman build --quiet --pull-never --network host --ulimit "nofile=1024:$HARD_NOFILE" --ulimit nproc=4096:4096 \
		-f $CONTAINERFILE -t "shmrun:$VERSION" .
	for program in shmrun shmrun-nri shmrun-report; do
		equal "$(podman run --rm "shmrun:$VERSION" "/opt/shmrun/bin/$program" --version)" "$program $VERSION"
	done
	equal "$(podman run --rm "shmrun:$VERSION" sh -c 'ls /opt/shmrun/bin; ls -d /usr /src /build 2>/dev/null' | xargs)" \
		'shmrun shmrun-nri shmrun-report'
}

@test "the build installs no library that configure does not ask for" {
	mapfile -t packages < <(grep -oE 'lib[a-z0-9-]+-dev' $CONTAINERFILE | grep -v libc6-dev)
	((${#packages[@]}))
	for package in "${packages[@]}"; do
		dpkg-deb --contents "$CACHE/base/root/repository/${package}_"*.deb | sed -n 's|.*/\(.*\)\.pc$|\1|p' >modules
		grep -qwFf modules <(grep PKG_CHECK_MODULES configure.ac) || equal "$package" 'one that is used'
	done
}
