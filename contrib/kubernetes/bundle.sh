#!/bin/sh
# bundle.sh PROGRAM DIRECTORY: lays out the image's files in DIRECTORY. PROGRAM is shmrun, and any
# shmrun-nri and shmrun-report beside it go in too.
# A node may have other libraries or none, so each takes its own along, and its own loader.
set -eu

program=$1 image=$2
prefix=/opt/shmrun

loader=$(patchelf --print-interpreter "$program")

# bundle FILE NAME DIRECTORY: node.sh copies only the directory "lib" to a node.
bundle() {
	file=$1 target=$image$prefix/bin/$2 directory=$3
	# shellcheck disable=SC2046 # library paths hold no spaces
	set -- "$loader" $(ldd "$file" | awk '$2 == "=>" { print $3 }' | sort -u)

	# Named by their content, so that an upgrade never mixes old and new under a starting container.
	libraries=$prefix/$directory-$(cat "$@" | cksum | cut -d' ' -f1)

	mkdir -p "$image$libraries" "$image$prefix/bin"
	cp -L "$@" "$image$libraries/"
	cp "$file" "$target"
	patchelf --set-interpreter "$libraries/${loader##*/}" "$target"
	# Unlike a RUNPATH, an RPATH also holds for the libraries that libmount needs.
	patchelf --force-rpath --set-rpath "$libraries" "$target"
}

bundle "$program" shmrun lib
for name in nri report; do
	[ ! -e "$program-$name" ] || bundle "$program-$name" "shmrun-$name" "$name"
done
# An engine may name a pod's shm by either path.
mkdir -p "$image/var" "$image/run"
ln -sfn ../run "$image/var/run"
cp "$(dirname "$0")/node.sh" "$image/node.sh"
