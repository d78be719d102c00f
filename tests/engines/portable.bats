#!/usr/bin/env bats
# make portable and make wheel, in images that have nothing but an old glibc, or musl.
# No sanitizers: they cannot be linked statically.
# shellcheck disable=SC2016 # the containers' shells expand these

load ../lib/exec

OLD_GLIBC=$(echo "$CACHE"/glibc/*/sysroot)

setup_file() {
	start_docker
	make --silent -C "$BUILD" wheel
	mkdir "$TMPDIR/unpacked here"
	tar -C "$TMPDIR/unpacked here" --strip-components 1 -xf "$BUILD"/shmrun-*-portable-*.tar.gz
}

teardown_file() {
	stop_docker
}

# make_image: a busybox root in $ROOT, with the tarball's files at an odd path and a link to them.
make_image() {
	ROOT=$BATS_TEST_TMPDIR/root
	make_rootfs "$ROOT"
	chmod 1777 "$ROOT/tmp"
	cp -r "$TMPDIR/unpacked here" "$ROOT"
	ln -s '../unpacked here/bin/shmrun' "$ROOT/bin"
}

# works_in NAME: imports $ROOT, which has a shm_user, and runs the job there.
works_in() {
	local job=(docker run --rm --network none --user 1000 --cap-drop ALL --memory 512m "$1" sh -c)
	tar -C "$ROOT" -c . | docker import - "$1"
	run -1 "${job[@]}" 'shm_user fill /big 100'
	run -0 "${job[@]}" 'shmrun exec -q sh -c "shm_user fill /big 100 && shm_user size /big"'
	equal "$output" 100
	expected=$("${job[@]}" 'shm_user calls')
	equal "$("${job[@]}" 'shmrun exec -q shm_user calls')" "$expected"
	# An old glibc finds /dev/shm full before it finds that name bad.
	equal "$("${job[@]}" 'cp /dev/zero /dev/shm/filler 2>&-; shmrun exec -q shm_user calls' | grep -v /s/t)" \
		"$(grep -v /s/t <<<"$expected")"
	run ! "${job[@]}" 'shm_user loader 20'
	"${job[@]}" 'shmrun exec -q shm_user loader 20'
	"${job[@]}" 'shmrun exec -q shm_user stack 70'
	"${job[@]}" 'cp /dev/zero /dev/shm/filler 2>&-; shmrun exec -q shm_user stack 1'
	run -0 "${job[@]}" 'cp /dev/zero /dev/shm/filler 2>&-; shmrun exec -q shm_user race'
	equal "$output" "300 winners, 1200 posts"
	run -0 "${job[@]}" 'shmrun status; shmrun grow $$ --nofile 2000 && ! shmrun doctor'
	contains "$output" "0/64M"
	contains "$output" "limited to 512M"
}

@test "the tarball works with glibc 2.17" {
	[[ -d $OLD_GLIBC ]] || missing "glibc 2.17 in $CACHE/glibc"
	make_image
	mkdir "$ROOT/lib64"
	cp -L "$OLD_GLIBC"/lib64/{ld-linux*.so.*,libc.so.6,libpthread.so.0,librt.so.1} "$ROOT/lib64"
	build_shm_user "$ROOT/bin/shm_user" gcc --sysroot "$OLD_GLIBC" -B "$OLD_GLIBC/usr/lib64" -L "$OLD_GLIBC/usr/lib64"
	works_in localhost/old-glibc
}

@test "PyTorch on glibc 2.17 finishes under the tarball, sharing by descriptor and by name" {
	[[ -d $OLD_GLIBC && -d $CACHE/old-torch ]] || missing "glibc 2.17 and its PyTorch in $CACHE"
	make_image
	tar -C "$ROOT" -c . | docker import - localhost/old-torch
	inside=(docker run --rm --network none --user 1000 --cap-drop ALL -e USER=user -v "$OLD_GLIBC/lib64:/lib64:ro"
		-v "$CACHE/old-torch:/torch:ro" -v "$TESTS:/tests:ro" localhost/old-torch)
	equal "$("${inside[@]}" /torch/bin/python -c 'import os; print(os.confstr("CS_GNU_LIBC_VERSION"))')" "glibc 2.17"
	job=(/torch/bin/python -B /tests/frameworks/torch_job.py --batch-size 128 --deadline 300)
	run ! "${inside[@]}" "${job[@]}"
	contains "$output" "unable to allocate shared memory"
	"${inside[@]}" shmrun exec -q "${job[@]}"
	"${inside[@]}" shmrun exec -q "${job[@]}" --collate stack --strategy file_system --start-method spawn
}

# PyTorch has no build for musl, so there shm_user makes its calls.
@test "the tarball works with musl" {
	require musl-gcc
	make_image
	mkdir "$ROOT/lib"
	cp -L /lib/ld-musl-*.so.1 "$ROOT/lib"
	build_shm_user "$ROOT/bin/shm_user" musl-gcc
	works_in localhost/musl
}

@test "the wheel works in a fresh virtual environment, and carries the same notices" {
	python_mounts torch
	"$PYTHON" -m venv /var/lib/venv
	/var/lib/venv/bin/pip install --quiet --no-index "$BUILD"/shmrun-*.whl
	run -0 docker run --rm --network none --user 1000 --cap-drop ALL -v "$TMPDIR:/tmp" "${MOUNTS[@]}" -v /var/lib/venv:/var/lib/venv:ro \
		"$IMAGE" /var/lib/venv/bin/shmrun exec /var/lib/venv/bin/python -B /tests/frameworks/shared_memory_job.py
	contains "$output" finished
	diff -r "$TMPDIR/unpacked here/share/doc/shmrun" /var/lib/venv/share/doc/shmrun
	equal "$(cd /var/lib/venv/share/doc/shmrun && LC_ALL=C ls -m -w 0)" \
		"LGPL-2.1, NOTICE, libc6.copyright, libyajl.copyright"
	/var/lib/venv/bin/pip uninstall --quiet --yes shmrun
	equal "$(find /var/lib/venv -name '*shmrun*' -type f)" ""
}
