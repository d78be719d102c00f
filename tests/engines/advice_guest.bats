#!/usr/bin/env bats
# Advice that only a kernel of its own can follow, since it changes a host's sysctl.
# No sanitizers: they are very slow under emulation, and advice_platforms.bats runs the same code.

load ../lib/bundles

setup_file() {
	require qemu-system-x86_64 cpio busybox jq
	[[ -e $CACHE/vmlinuz ]] || missing "a kernel at $CACHE/vmlinuz"
	local root=$BATS_FILE_TMPDIR/root library
	make_rootfs "$root"
	for program in "$BUILD"/{shmrun,tests/tools/many_maps}; do
		install "$program" "$root/bin"
		for library in $(ldd "$program" | grep -o '/[^ ]*'); do
			install -D "$library" "$root$library"
		done
	done
	install /dev/stdin "$root/init" <<-'EOF'
		#!/bin/sh
		mkdir -p /proc /sys /dev
		mount -t proc proc /proc; mount -t sysfs sys /sys; mount -t devtmpfs dev /dev
		mkdir -p /dev/shm; mount -t tmpfs shm /dev/shm
		echo
		shmrun exec -- many_maps >/log 2>&1 || echo failed
		fix=$(shmrun explain /log | grep -m 1 fix: | cut -d'`' -f2)
		${fix#sudo }
		shmrun exec -- many_maps && echo passed
		poweroff -f
	EOF
	(cd "$root" && find . | cpio --quiet -o -H newc) >"$BATS_FILE_TMPDIR/initrd"
	timeout 600 qemu-system-x86_64 -nic none -m 1536 -nographic -no-reboot -kernel "$CACHE/vmlinuz" \
		-initrd "$BATS_FILE_TMPDIR/initrd" -append 'console=ttyS0 quiet panic=-1' </dev/null |
		tr -d '\r' >"$BATS_FILE_TMPDIR/console"
}

@test "a job under exec that runs out of mappings passes with the printed sysctl" {
	cat "$BATS_FILE_TMPDIR/console"
	equal "$(grep -xE 'failed|passed' "$BATS_FILE_TMPDIR/console" | xargs)" 'failed passed'
}
