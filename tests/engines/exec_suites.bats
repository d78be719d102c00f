#!/usr/bin/env bats
# CPython's and posix_ipc's own tests give the same results under exec, in a locked-down container.
# With SHMRUN_WHOLE_SUITES=1, as in make check-exec, all of CPython's multiprocessing tests run.
# No sanitizers: the library is never built with them.

load ../lib/exec

setup_file() {
	start_docker
	install_programs
}

teardown_file() {
	stop_docker
}

setup() {
	make_disk
	locked_down torch
}

teardown() {
	rm -rf "$DISK"
}

# results NAME PREFIX ARGUMENT...: writes each test's name and result to $DISK/NAME.
results() {
	# CPython names its files by its pid, which is the same in each container.
	mkdir -m 777 "$DISK/$1.d"
	"${LOCKED[@]}" --init -v /usr:/usr:ro -v "$CACHE/posix_ipc:/posix_ipc:ro" -e PYTHONPATH=/posix_ipc -w "/tmp/$1.d" \
		"$IMAGE" sh -c "$2 /usr/bin/python3 -B /tests/lib/results.py /tmp/$1 \"\$@\"" results "${@:3}" 3>&-
}

# gives_same_results LEAST ARGUMENT...: at least that many pass without exec. The three runs mostly wait.
gives_same_results() {
	# CPython names its files by its pid, which is the same in each container.
	mkdir -m 777 "$DISK/$1.d"
	local run runs=()
	results plain '' "${@:2}" &
	runs+=($!)
	results exec 'shmrun exec -q' "${@:2}" &
	runs+=($!)
	results full 'cp /dev/zero /dev/shm/filler 2>/dev/null; shmrun exec -q' "${@:2}" &
	for run in "${runs[@]}" $!; do
		wait "$run"
	done
	echo "# $(cut -d ' ' -f 1 "$DISK/plain" | sort | uniq -c | xargs)" >&3
	(($(grep -c ^passed "$DISK/plain") >= $1))
	diff "$DISK/plain" "$DISK/exec"
	diff "$DISK/plain" "$DISK/full"
}

cpython() {
	/usr/bin/python3 -c 'import test._test_multiprocessing' || missing "CPython's test package"
	if [[ ${SHMRUN_WHOLE_SUITES-} ]]; then
		gives_same_results 300 "test.test_multiprocessing_$1"
	else
		gives_same_results 30 "test.test_multiprocessing_$1" \
			'WithProcessesTest(SharedMemory|Lock|Semaphore|Heap|SharedCTypes|Value|Array)\.|TestSimpleQueue|SemLock'
	fi
}

@test "CPython's multiprocessing, with fork" {
	cpython fork
}

@test "CPython's multiprocessing, with spawn" {
	cpython spawn
}

@test "posix_ipc" {
	[[ -d $CACHE/posix_ipc/tests ]] || missing "posix_ipc in $CACHE"
	gives_same_results 40 tests.test_memory,tests.test_semaphores,tests.test_module
}
