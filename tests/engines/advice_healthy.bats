#!/usr/bin/env bats
# Real programs that run well, most of them at their noisiest, get no cause and no Event.
# shellcheck disable=SC2016 # each command is expanded when it runs
# No sanitizers: explain.bats and report.bats run the same code.

load ../lib/reporter

WARNS='import warnings
memory_limit_exceeded = warnings.warn("the batch is too small for this layer")  # out of memory if larger
warnings.warn("not enough samples in one class", RuntimeWarning)'

# A name, and a command that must succeed.
PROGRAMS=(
	'loader $CACHE/torch/bin/python -B -v -W always $TESTS/frameworks/torch_job.py --workers 3 --batch-size 2'
	'asyncio python3 -X importtime -X dev -c "import asyncio, logging; logging.basicConfig(level=1); asyncio.run(asyncio.sleep(0)); open(asyncio.__file__)"'
	'sklearn $CACHE/programs/bin/python -B -c "from sklearn import datasets, model_selection as m, neural_network as n; m.cross_val_score(n.MLPClassifier(max_iter=5, verbose=True), *datasets.load_iris(return_X_y=True), verbose=50)"'
	'warnings python3 /var/lib/out_of_memory/enospc/train.py'
	'multiprocessing python3 -c "import multiprocessing as m, multiprocessing.shared_memory as s; m.log_to_stderr(1); s.SharedMemory(create=True, size=9); print(m.Pool(2).map(abs, range(9)))"'
	'pip $CACHE/programs/bin/python -B -m pip list -vvv --disable-pip-version-check'
	'postgres run_postgres'
	'etcd run_for_a_while $CACHE/tools/bin/etcd --data-dir etcd --log-level debug'
	'containerd run_for_a_while containerd --log-level debug'
	'dockerd start_docker --debug && docker run --rm --network none $IMAGE true && docker info && stop_docker && cat /var/log/docker*.log'
	'podman start_podman && podman --log-level debug run --rm --network none $IMAGE true'
	'kubeadm $CACHE/tools/bin/kubeadm config print init-defaults --component-configs KubeletConfiguration -v 9'
	'helm $CACHE/helm/bin/helm lint --debug $TESTS/../contrib/helm/shmrun'
	'gcc cc -v -H -Wall -Wconversion -D_GNU_SOURCE -o many_maps $TESTS/tools/many_maps.c'
	'make make -d -f /dev/null --eval "all:"'
	'openssl openssl req -verbose -x509 -newkey rsa:2048 -nodes -subj /CN=a -keyout key -text'
	'curl curl -v file:///proc/sys/fs/file-nr'
	'tar tar -cvf /dev/null $CACHE/torch/lib/python3*/site-packages/torch/{cuda,multiprocessing}'
	'hwloc $CACHE/torch/bin/lstopo-no-graphics -v'
	'loader-debug env LD_DEBUG=libs,files,statistics ls /'
	'limits ulimit -a && df -h /dev/shm /tmp && cat /proc/{meminfo,mounts,vmstat,self/limits}'
	'shmrun shmrun exec --shm 1M -- shmrun --verbose --dry-run docker run -m 1g --gpus 1 image'
)

run_for_a_while() {
	timeout 3 "$@" || (($? == 124))
}

run_postgres() {
	local as=(setpriv --reuid 1 --regid 1 --clear-groups) bin=$CACHE/programs/bin
	install -d -o 1 /var/lib/postgres
	cd /var/lib/postgres || return
	"${as[@]}" "$bin/initdb" --no-sync -D data &&
		"${as[@]}" "$bin/postgres" --single -d 5 -D data postgres <<<'show all'
}

teardown() {
	[[ ! ${API_PID-} ]] || kill "$API_PID" ${REPORTER:+"$REPORTER"}
}

@test "the logs of healthy programs give no cause and no Event" {
	require_sandbox
	require python3 openssl curl shmrun-report dockerd podman "$CACHE"/{torch,programs}/bin/python
	start_api
	cd "$BATS_TEST_TMPDIR"
	install -D /dev/stdin /var/lib/out_of_memory/enospc/train.py <<<"$WARNS"
	for program in "${PROGRAMS[@]}"; do
		name=${program%% *}
		(eval "${program#* }") >"$name.log" 2>&1 3>&- || equal "$name: $(tail -n 5 "$name.log")" 'a success'
		[[ -s $name.log ]]
		shmrun explain --json "$name.log" | jq -c --arg name "$name" '.causes[] | [$name, .cause, .evidence]' >>causes
		kubelet_log "$name" 0 started
		sed 's/^/2026-01-01T00:00:00Z stderr F /' "$name.log" >>"$(echo /var/log/pods/team_"$name"_*/main/0.log)"
	done
	echo "# ${#PROGRAMS[@]} programs, $(cat ./*.log | wc -l) lines" >&3
	equal "$(<causes)" ''
	# This one's Event shows that the reporter has read the logs.
	kubelet_log failed 0 'OSError: [Errno 24] Too many open files'
	touch /var/log/pods/*/main/0.log
	shmrun-report 2>/dev/null 3>&- 4>&- &
	REPORTER=$!
	wait_for 60 jq -e 'length > 0' "$API/events.json"
	sleep 3
	holds "$(<"$API/events.json")" 'map(.involvedObject.name) == ["failed"]'
}
