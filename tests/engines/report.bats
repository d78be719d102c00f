#!/usr/bin/env bats
# shmrun-report as a client, against a server that misbehaves on request.
# shellcheck disable=SC2016 # jq and another shell expand these

load ../lib/reporter

FULL='private-text: unable to write to file </torch_1_2>: No space left on device (28)'

setup() {
	require_sandbox
	require python3 openssl curl shmrun-report
	start_api
}

teardown() {
	runc list -q | xargs -r -n 1 runc delete --force
	kill "$API_PID" ${REPORTER:+"$REPORTER"}
	wait_for 20 test ! -e "/proc/$API_PID/exe" -a ! -e "/proc/${REPORTER:-0}/exe"
}

# reporter [LAUNCHER...]: LISTEN may hold its address.
reporter() {
	"$@" shmrun-report ${LISTEN:+--listen "$LISTEN"} 2>"$API/said" 3>&- 4>&- &
	REPORTER=$!
	disown
	wait_for 20 curl -sf 127.0.0.1:9747/healthz
}

events() {
	jq -e "$1" "$API/events.json"
}

calls() {
	jq -es "$1" "$API/calls.jsonl"
}

# decide POD MEMBERS: adds to the decision log.
decide() {
	jq -cn --arg pod "$1" --arg container "$(id_of "$1" 0)" \
		'{version: 1, time: now | todate, door: "hook", $container, namespace: "team", $pod, name: "main"} + '"$2" >>"$LOG"
}

@test "a crash loop is one Event with a count, holds no text of the log, and is not repeated after a restart" {
	reporter
	for run in 0 1 2; do
		kubelet_log loop $run "$FULL"
		wait_for 20 events "length == 1 and .[0].count == $((run + 1))"
	done
	events '.[0] | .type == "Warning" and .reason == "LimitReached" and .involvedObject.uid == "uid-loop" and
		(.message | contains("shmrun/shm: 8Gi") and (test("private|torch_") | not))'
	kill "$REPORTER"
	wait_for 20 test ! -e "/proc/$REPORTER/exe"
	reporter
	wait_for 20 has_metric 'shmrun_verdicts_total\{cause="shm"\} 3'
	wait_for 20 has_metric 'shmrun_events_sent_total [1-3]'
	sleep 1
	events 'length == 1 and .[0].count == 3'
	calls 'map(select(.method == "PATCH")) | length == 2'
}

@test "it follows the decision log through a rotation, and a user's text stays text" {
	reporter
	decide odd '{warnings: ["ignored shmrun/shm: \"\\\"}, %s\" is not a size"]}'
	echo 'not JSON' >>"$LOG"
	wait_for 20 has_metric 'shmrun_decisions_total\{outcome="left_alone"\} 1'
	mv "$LOG" "$LOG.1"
	decide sized '{summary: "/dev/shm 1G", shm: {action: "set", size_bytes: 1}, not_applied: ["nofile 9: no"]}'
	decide plain '{summary: "left alone"}'
	for pod in odd sized plain; do
		kubelet_log $pod 0 'all is well'
	done
	wait_for 20 events 'length == 3'
	events 'map("\(.involvedObject.name) \(.type) \(.reason)") | sort == ["odd Warning BadHint", "sized Normal Sized", "sized Warning NotApplied"]'
	events 'any(.message == "ignored shmrun/shm: \"\\\"}, %s\" is not a size")'
	has_metric 'shmrun_faults_total 1'
}

@test "explain reads a pod's rotated log, and knows from the decision log what the ended pod had" {
	kubelet_log ended 0 "$FULL"
	mv /var/log/pods/team_ended_*/main/0.log "$(echo /var/log/pods/team_ended_*)/main/0.log.20260101-000000"
	kubelet_log ended 0 'going on'
	decide ended '{shm: {action: "set", size_bytes: 1073741824}}'
	run -0 shmrun explain --json --engine containerd --container team/ended
	holds "$output" '.container.shm_bytes == 1073741824 and .causes[0].cause == "shm" and .causes[0].line == 1'
}

@test "a remedy keeps within a cap that was logged before the last rotation" {
	decide old '{summary: "left alone", cap: {bytes: 134217728, kind: "shm_max", reason: "shm_max"}}'
	mv "$LOG" "$LOG.1"
	decide new '{summary: "left alone"}'
	kubelet_log old 0 "$FULL"
	reporter
	wait_for 20 events 'length == 1'
	events '.[0].message | contains("shmrun/shm: 128Mi")'
	has_metric 'shmrun_decisions_total\{outcome="left_alone"\} 2'
}

@test "it waits as long as a 429 asks, rereads its token, and drops what is refused for good" {
	echo 429 >"$API/status"
	kubelet_log first 0 "$FULL"
	reporter
	wait_for 20 calls 'length >= 2'
	calls '.[1].time - .[0].time >= 2'
	echo second >"$API/token"
	rm "$API/status"
	wait_for 20 calls 'any(.status == 401)'
	echo second >"$ACCOUNT/token"
	wait_for 30 events 'length == 1'
	echo 403 >"$API/status"
	kubelet_log refused 0 "$FULL"
	wait_for 60 has_metric 'shmrun_events_dropped_total 1'
	calls 'map(select(.status == 403)) | length == 5'
	contains "$(<"$API/said")" 'refused: status 403: as the test asked'
}

@test "it sends nothing to a server that the cluster's authority did not sign, and bounds its queue" {
	make_certificate "$API/other.key" "$ACCOUNT/ca.crt"
	kubelet_log noisy 0 hello
	decide noisy '{warnings: [range(600) | "warning \(.)"]}'
	reporter
	wait_for 20 grep -i 'waiting for the API server: .*certificate' "$API/said"
	wait_for 20 has_metric 'shmrun_events_dropped_total 88'
	has_metric 'shmrun_events_waiting 512'
	[[ ! -e $API/calls.jsonl ]]
}

@test "namespaces that fail, forbid, throttle or hang hold up no other" {
	# One after another, those that hang would take over a minute.
	for namespace in 500-a 403-a 429-a 0-{a..h}; do
		echo "${namespace%-*}" >"$API/status.$namespace"
		for pod in "pod-$namespace-"{1..3}; do
			kubelet_log "$pod" 0 "$FULL" "$namespace"
		done
	done
	reporter
	wait_for 30 calls 'map(.namespace) | unique | length == 11'
	kubelet_log well 0 "$FULL"
	wait_for 30 events 'map(.involvedObject.name) == ["well"]'
	contains "$(<"$API/said")" 'namespace 500-a: Events are waiting for the API server: status 500'
	rm "$API"/status.{500,429,0}-*
	wait_for 60 events 'length == 31'
}

@test "it follows a rotation of the cluster's authority" {
	touch "$API/close"
	kubelet_log before 0 "$FULL"
	reporter
	wait_for 20 events 'length == 1'
	make_certificate "$API/server.key" "$API/server.crt"
	kubelet_log after 0 "$FULL"
	wait_for 20 grep -i certificate "$API/said"
	cp "$API/server.crt" "$ACCOUNT/ca.crt"
	wait_for 40 events 'length == 2'
}

@test "it answers over IPv4 and IPv6, behind any number of slow clients" {
	LISTEN=:9747 reporter
	for _ in {1..300}; do
		exec {slow}<>/dev/tcp/127.0.0.1/9747
		printf 'GET /metr' >&"$slow"
	done
	# Sooner than the slow ones would time out.
	equal "$(curl -sf --max-time 9 127.0.0.1:9747/healthz)" ok
	! grep -qs . /proc/net/if_inet6 || equal "$(curl -sf '[::1]:9747/healthz')" ok
}

@test "on a kernel without IPv6 it serves IPv4" {
	require strace
	LISTEN=:9747 reporter strace -DD -o "$API/traced" -e trace=socket -e inject=socket:error=EAFNOSUPPORT:when=1
	grep 'AF_INET6.*INJECTED' "$API/traced"
	run ! curl -sf '[::1]:9747/healthz'
}

@test "confined, it still finds the API server by its name" {
	cp /etc/hosts "$API/hosts"
	echo '127.0.0.1 api.test' >>"$API/hosts"
	kubelet_log named 0 "$FULL"
	KUBERNETES_SERVICE_HOST=api.test reporter unshare --mount sh -c 'mount --bind "$0" /etc/hosts && exec "$@"' "$API/hosts"
	wait_for 20 events 'length == 1'
}

@test "it does not start unconfined" {
	require strace
	# LeakSanitizer cannot run under strace.
	ASAN_OPTIONS=detect_leaks=0 run -125 strace -o /dev/null -e trace=prctl -e inject=prctl:error=EINVAL shmrun-report
	contains "$output" 'cannot set no_new_privs'
}

@test "it goes on when nothing reads what it says" {
	mkfifo "$API/said"
	exec {unread}<>"$API/said"
	run dd if=/dev/zero of="$API/said" oflag=nonblock bs=1 count=1M
	echo 404 >"$API/status.gone"
	kubelet_log refused 0 "$FULL" gone
	reporter
	wait_for 20 has_metric 'shmrun_events_dropped_total 1'
	kubelet_log later 0 "$FULL"
	wait_for 20 events 'length == 1'
	exec {unread}>&-
}

# start_container POD: its cgroup is the machine's, so the name must be unique.
start_container() {
	BUNDLE=$BATS_TEST_TMPDIR/bundle
	make_bundle "$BUNDLE"
	edit_config 'del(.hooks) | .process.args = ["sleep", "600"]'
	runc run --detach -b "$BUNDLE" "$(id_of "$1" 0)" </dev/null &>/dev/null 3>&- 4>&-
}

@test "a pod whose long name cuts its link short is measured and told, and its missing entry is counted" {
	local long
	long=$(printf 'p%0199d' "$SRANDOM")
	kubelet_log first 0 "$FULL"
	reporter
	wait_for 20 events 'length == 1'
	start_container "$long"
	# On an empty /dev/shm, the message would be taken for another program's.
	echo batch >"/proc/$(runc list --format json | jq '.[0].pid')/root/dev/shm/batch"
	kubelet_log "$long" 0 "$FULL"
	wait_for 20 has_metric "shmrun_shm_size_bytes.*pod=\"$long\".*"
	has_metric 'shmrun_containers_measured 1'
	wait_for 20 events "any(.involvedObject.name == \"$long\")"
	wait_for 30 has_metric 'shmrun_undecided_total 1'
	contains "$(<"$API/said")" "team/$long/main started, but $LOG has no entry"
}

@test "a container that it may not look into is counted and named" {
	local pod=hidden-$SRANDOM
	start_container $pod
	kubelet_log $pod 0 started
	reporter setpriv --bounding-set -all --inh-caps -all
	wait_for 20 has_metric 'shmrun_containers_hidden 1'
	has_metric 'shmrun_containers_measured 0'
	contains "$(<"$API/said")" "team/$pod/main cannot be measured"
}

@test "each of its faults fires a shipped alert, on a metric that it serves" {
	PATH+=:$CACHE/promtool
	require promtool
	local rules=$TESTS/../contrib/helm/shmrun/alerts.yaml alert metric well ill
	reporter
	while read -r alert metric well ill; do
		[[ $metric == up ]] || has_metric "$metric [0-9]+" >&2
		jq -n --arg alert "$alert" --arg metric "$metric" --arg well "$well" --arg ill "$ill" '{
			input_series: [{series: "\($metric){job=\"shmrun\",instance=\"a\"}", values: "\($well)+0x30 \($ill)x30"}],
			promql_expr_test: [["29m", 0], ["50m", 1]] | map({eval_time: .[0], exp_samples: [{labels: "{}", value: .[1]}],
				expr: "count(ALERTS{alertname=\"\($alert)\",alertstate=\"firing\"}) or vector(0)"}), interval: "1m"}'
	done <<-EOF >"$API/cases"
		ShmrunNotApplied shmrun_faults_total 0 1+1
		ShmrunNotDeciding shmrun_undecided_total 0 1+1
		ShmrunEventsDropped shmrun_events_dropped_total 0 1+1
		ShmrunEventsWaiting shmrun_events_waiting 0 1+0
		ShmrunContainersHidden shmrun_containers_hidden 0 1+0
		ShmrunMeasuresNothing shmrun_containers_measured 3 0+0
		ShmrunReporterDown up 1 0+0
	EOF
	jq -s --arg rules "$rules" '{rule_files: [$rules], tests: .}' "$API/cases" >"$API/cases.yaml"
	promtool test rules "$API/cases.yaml"
}

@test "from a cgroup namespace of its own, as a pod has, it finds a container's memory" {
	local root=/sys/fs/cgroup parent=shmrun-test-$RANDOM$RANDOM id
	[[ ! -d $root/memory ]] || root+=/memory
	id=$(id_of job 0)
	BUNDLE=$BATS_TEST_TMPDIR/bundle
	make_bundle "$BUNDLE"
	edit_config --arg path "/$parent/jobs/$id" 'del(.hooks) | .process.args = ["sleep", "600"] |
		.linux.cgroupsPath = $path | .linux.resources.memory.limit = 268435456'
	runc run --detach -b "$BUNDLE" "$id" </dev/null &>/dev/null 3>&- 4>&-
	kubelet_log job 0 started
	mkdir -p "$root/$parent/system/reporter"
	reporter sh -c 'echo $$ >"$1" && shift && exec "$@"' - "$root/$parent/system/reporter/cgroup.procs" unshare --cgroup
	run wait_for 20 has_metric 'shmrun_memory_limit_bytes\{name="team/job/main".* 268435456'
	echo "$REPORTER" >"$root/cgroup.procs"
	runc delete --force "$id"
	remove_cgroups "$parent"
	equal "$status" 0
}

@test "a mistake in its set-up is named" {
	run -125 env -u NODE_NAME shmrun-report
	contains "$output" 'NODE_NAME is not set'
	run -125 env -u KUBERNETES_SERVICE_HOST shmrun-report
	contains "$output" 'run this in a pod'
	run -125 shmrun-report --listen 9747
	contains "$output" '"9747" is not an address'
	reporter
	run -125 shmrun-report
	contains "$output" 'cannot listen on 127.0.0.1:9747: Address already in use'
	equal "$(curl -so /dev/null -w '%{http_code}' 127.0.0.1:9747/other)" 404
	lacks "$(ldd "$BUILD"/shmrun{,-runtime,-nri})" libcurl
}
