# Images with Python packages in them.

# make_python_rootfs DIRECTORY ENVIRONMENT PACKAGE...: a root in which those packages of a conda
# environment are installed. They are too large to copy, so python_mounts fills in their files.
make_python_rootfs() {
	local package site
	site=$(echo "$CACHE/$2"/lib/python3.[1-9][0-9]/site-packages)
	make_rootfs "$1"
	chmod 1777 "$1/tmp"
	for package in "${@:3}"; do
		mkdir -p "$1$site/$package"
	done
	# A command that named its framework would be a sign of its own.
	cat >"$1/job.py" <<-'PYTHON'
		import runpy, sys
		sys.path.insert(0, "/tests/frameworks")
		sys.argv[1:] = "--workers 2 --batch-size 128 --steps 8 --deadline 300".split()
		runpy.run_path("/tests/frameworks/torch_job.py", run_name="__main__")
	PYTHON
}
