#!/usr/bin/env bash
# Create a self-contained Python environment for each named framework, at
# ${SHMRUN_TEST_CACHE:-/var/cache/shmrun-tests}/NAME. Needs micromamba.
# An environment is rebuilt only when it is incomplete or its recipe has changed.
set -euo pipefail

cache=${SHMRUN_TEST_CACHE:-/var/cache/shmrun-tests}
usage="usage: ${0##*/} {paddle|mxnet|ultralytics|ray}..."

# Set conda and pypi to the packages of environment $1, and module to its import name.
recipe() {
	module=$1
	case $1 in
	paddle)
		conda=(python=3.11 libgomp)
		pypi=(paddlepaddle setuptools)
		;;
	mxnet)
		# MXNet 1.9.1 uses aliases that NumPy 1.24 removed.
		conda=(python=3.10 libgomp libgfortran5)
		pypi=(mxnet==1.9.1 'numpy<1.24')
		;;
	ultralytics)
		# PyPI's torch brings gigabytes of CUDA libraries.
		conda=(python=3.12 pytorch-cpu 'torchvision=*=cpu*')
		pypi=(ultralytics)
		;;
	ray)
		conda=(python=3.11)
		pypi=(ray numpy)
		;;
	*)
		echo "unknown framework '$1'; $usage" >&2
		exit 2
		;;
	esac
}

install_one() {
	local prefix=$cache/$1 wanted
	local stamp=$prefix/.shmrun-recipe
	recipe "$1"
	wanted="${conda[*]} | ${pypi[*]}"
	if [[ -f $stamp && $(<"$stamp") == "$wanted" ]]; then
		echo "$prefix is up to date"
		return
	fi
	rm -rf "$prefix"
	micromamba create --quiet --yes --prefix "$prefix" --override-channels \
		--channel conda-forge "${conda[@]}" pip
	"$prefix/bin/python" -I -m pip install --quiet --root-user-action ignore "${pypi[@]}"
	# On import, Ultralytics would otherwise probe DNS and write to the user's home.
	YOLO_OFFLINE=true YOLO_CONFIG_DIR=$prefix/etc "$prefix/bin/python" -I -c "import $module"
	echo "$wanted" >"$stamp"
	echo "$prefix is ready"
}

if (($# == 0)); then
	echo "$usage" >&2
	exit 2
fi
for name; do
	recipe "$name" # refuse a bad name before any download
done
mkdir -p "$cache"
for name; do
	install_one "$name"
done
