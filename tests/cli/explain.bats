#!/usr/bin/env bats
# shmrun explain on logs, and the arguments of the verbs that need a container.
# shellcheck disable=SC2016 # backquotes mark a remedy

load ../lib/common

SHM_ERROR='unable to write to file </torch_1_2>: No space left on device (28)'

# Prints the first cause and its confidence, for the log on stdin.
first_cause() {
	shmrun explain --json | jq -r '.causes[0] | "\(.cause // "none") \(.confidence // "-")"'
}

# score FILE [WRONG]: sets RIGHT to how many of its reports are named or left open. WRONG of them,
# by default none, get a wrong cause at high confidence.
score() {
	local row results
	read_rows "$1"
	results=$(for row in "${ROWS[@]}"; do
		jq -r .log <<<"$row" | shmrun explain --json | jq -c --argjson row "$row" '$row + .'
	done | jq -s 'map(.cause as $real | {
		id,
		wrong: any(.causes[]; .confidence == "high" and .cause != $real),
		right: ((.causes[0].cause // "none") == $real or (.also_plausible != [] and
			all(.causes[]; .confidence != "high") and
			($real == "none" or any(.causes[]; .cause == $real))))
	})')
	holds "$results" "length == $(wc -l <"$DATA/$1") and (map(select(.wrong)) | length) == ${2-0}"
	RIGHT=$(jq 'map(select(.right)) | length' <<<"$results")
}

# Prints the first fix, for a log of these lines.
fix_for() {
	printf '%s\n' "$@" | shmrun explain --json | jq -r '.causes[0].fix'
}

@test "the public reports that the rules were written against are all right" {
	for file in failures.jsonl failures-more.jsonl; do
		score $file
		equal "$RIGHT" "${#ROWS[@]}"
	done
}

@test "of reports picked for odd wording, in which some logs show nothing, none is named wrongly" {
	score failures-odd.jsonl
	((RIGHT >= 166))
}

@test "the README's score is that on the reports which were held out" {
	score failures-unseen.jsonl 1
	readme_says "for $RIGHT of ${#ROWS[@]} model-labelled logs"
}

@test "a remedy is above every size in the log, and suits how the log shows the job was started" {
	contains "$(fix_for 'object store size (486.0 GB) exceeds /dev/shm size (405.0 GB).')" --shm-size=608G
	contains "$(fix_for 'Error while creating shared memory segment /dev/shm/nccl-a (size 17179869184)')" --shm-size=20G
	contains "$(fix_for "#8 1.2 $SHM_ERROR" 'ERROR: failed to solve: process "/bin/sh -c x"')" 'run the build with'
}

@test "a pasted log that starts with the wrapper's line gets the size and the memory together" {
	cd "$BATS_TEST_TMPDIR"
	umask 022
	# wrapped POLICY-LINE ARGUMENT...
	wrapped() {
		printf '[defaults]\n%s\n' "$1" >policy
		fix_for "$(shmrun --dry-run --policy policy "${@:2}" image 2>&1)" "$SHM_ERROR"
	}
	contains "$(wrapped '' --shm 512M docker run)" --shm-size=8G
	contains "$(wrapped '' docker run --ipc=host)" 'or drop --ipc=host'
	contains "$(wrapped '' --ipc host docker run)" 'or drop --ipc=host'
	contains "$(wrapped '' docker run -m 1g)" '`--shm-size=8G` and `--memory=9G`'
	contains "$(wrapped 'shm_max = 512M' docker run)" '`--shm-size=8G`'
}

@test "no-break spaces count as plain ones" {
	equal "$(shmrun explain <<<"${SHM_ERROR// /$'\xc2\xa0'}")" "$(shmrun explain <<<"$SHM_ERROR")"
}

@test "each kind of message gets its cause, and each lookalike gets none" {
	local cause confidence log
	read_rows logs/messages.tsv
	for row in "${ROWS[@]}"; do
		IFS=$'\t' read -r cause confidence log <<<"$row"
		equal "$(printf '%b\n' "$log" | first_cause): $log" "$cause $confidence: $log"
	done
}

@test "the logs of real PaddlePaddle and MXNet failures" {
	equal "$(first_cause <"$DATA/logs/paddle-shm.txt")" "shm medium"
	equal "$(first_cause <"$DATA/logs/paddle-nofile.txt")" "nofile high"
	equal "$(first_cause <"$DATA/logs/paddle-maps-kept.txt")" "max_map_count medium"
	equal "$(first_cause <"$DATA/logs/paddle-maps-batch.txt")" "max_map_count medium"
	equal "$(first_cause <"$DATA/logs/mxnet-shm.txt")" "shm medium"
	equal "$(first_cause <"$DATA/logs/mxnet-nofile.txt")" "nofile high"
}

@test "a cause comes with its line, a reason and a fix" {
	printf 'epoch 1\n\n%s\n' "$SHM_ERROR" >"$BATS_TEST_TMPDIR/log"
	run -0 shmrun explain "$BATS_TEST_TMPDIR/log"
	contains "${lines[0]}" "shm (high confidence)"
	contains "${lines[1]}" "line 3:    $SHM_ERROR"
	contains "${lines[2]}" "why:"
	contains "${lines[3]}" "--shm-size"
	run -0 shmrun explain --json - <"$BATS_TEST_TMPDIR/log"
	holds "$output" ".check == null and (.causes | length) == 1 and
		(.causes[0] | .line == 3 and .evidence == \"$SHM_ERROR\" and (.fix | contains(\"shm_size: 8G\")))"
}

@test "an ambiguous message gets its candidates and one check" {
	run -0 shmrun explain <<<"OSError: [Errno 28] No space left on device"
	contains "$output" "disk (medium confidence)"
	contains "$output" "shm (medium confidence)"
	contains "$output" 'check:     `df -h /dev/shm`'
	contains "${lines[-1]}" "to tell them apart: run \`df -h /dev/shm"
}

@test "a log with no cause says so, and a lookalike says what it is" {
	run -0 shmrun explain </dev/null
	contains "$output" "no sign of an exhausted limit"
	contains "${lines[1]}" "next: if the container is still there, \`shmrun explain --container"
	contains "${lines[1]}" "peer's log and exit status"
	run -0 shmrun explain --json < <(jq -r 'select(.id == "postgres-hugepages-sigbus").log' "$DATA/failures-more.jsonl")
	holds "$output" '.causes == [] and .next == null and (.notes[0].why | contains("huge pages"))'
	run -0 shmrun explain --json <<<"OSError: [Errno 28] inotify watch limit reached"
	holds "$output" '.causes == [] and (.notes[0].why | contains("max_user_watches"))'
}

@test "an error that the job outlived ranks below the one that ended it" {
	run -0 shmrun explain --json < <(
		echo "CUDA out of memory. Tried to allocate 2.00 GiB"
		seq 1000
		echo "$SHM_ERROR"
	)
	holds "$output" '.causes | map([.cause, .confidence]) == [["shm", "high"], ["gpu_memory", "medium"]]'
}

@test "a lookalike does not hide a failure far from it" {
	equal "$({ echo "inotify_add_watch: No space left on device" && seq -f "step %g" 100 &&
		echo "No space left on device"; } | first_cause)" "disk medium"
}

@test "colours, CRLF, progress bars, JSON records, UTF-16 and noise hide nothing" {
	equal "$(printf '\e[1;31mToo many \e[0mopen\e(B files\r\n' | first_cause)" "nofile high"
	equal "$(printf ' 10%%|#  |\r 20%%|## |\rKilled\r\n' | first_cause)" "cgroup_oom medium"
	equal "$(printf '%s\n' '{"log":"unable to write to file \u003c\/torch_1\u003e\n"}' | first_cause)" "shm high"
	equal "$(printf '%s\n' '{"msg":"\u6253\u5f00\u7684\u6587\u4ef6\u8fc7\u591a"}' | first_cause)" "nofile high"
	equal "$(echo "$SHM_ERROR" | iconv -t UTF-16 | first_cause)" "shm high"
	equal "$({ seq 100000 | gzip && echo " $SHM_ERROR"; } | first_cause)" "shm high"
	equal "$(seq 300000 | gzip | first_cause)" "none -"
}

@test "control codes and invalid UTF-8 are never echoed" {
	printf '\e]0;title\a\e[2J\b\x7f\xc2\x9b\xff\xe2\x80\xae 训练 Too many open files\n' >"$BATS_TEST_TMPDIR/log"
	for shown in "$(shmrun explain "$BATS_TEST_TMPDIR/log")" \
		"$(shmrun explain --json "$BATS_TEST_TMPDIR/log" | jq -r '.causes[0].evidence')"; do
		contains "$shown" "训练 Too many open files"
		equal "$(LC_ALL=C tr -d '\n -~' <<<"$shown")" "训练"
	done
}

@test "a message in the middle of a 40 MB line is found, and quoted briefly" {
	filler() { head -c 20000000 /dev/zero | tr '\0' x; }
	run -0 shmrun explain --json < <(filler && printf ' %s ' "$SHM_ERROR" && filler)
	holds "$output" '.causes[0] | .cause == "shm" and .line == 1 and
		(.evidence | length < 320 and contains("No space left"))'
}

@test "bad arguments get a clear error" {
	run -125 shmrun explain "$BATS_TEST_TMPDIR/absent"
	contains "$output" "absent: No such file or directory"
	run -125 shmrun explain "$BATS_TEST_TMPDIR"
	contains "$output" "Is a directory"
	run -125 shmrun explain --container job log
	contains "$output" "not both"
	run -125 shmrun explain --container job --engine lxc
	contains "$output" '"lxc" is not one of docker, podman, nerdctl'
	run -125 shmrun status --json --prometheus
	contains "$output" "not both"
	run -125 shmrun grow job lots
	contains "$output" '"lots" is not a size'
	run -125 shmrun grow job
	contains "$output" --nofile
	run -125 shmrun grow job --nofile 0
	contains "$output" '"0" is not a whole number'
}
