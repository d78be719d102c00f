#!/usr/bin/env bats
# What --dry-run prints, a shell reads back as the words that the engine would have been given.

load ../lib/common

# shellcheck disable=SC1003,SC2016,SC2088 # none of these is meant to be expanded
PIECES=(' ' $'\t' $'\n' $'\r' "'" '"' '\' '$HOME' '$(echo x)' '`echo x`' '${x:-y}' '*' '?' '[a-z]'
	'{a,b}' '~' '~root' '!!' '#' ';' '&' '|' '<' '>' '(' ')' '=' '=ls' 'a=~' '%1' '^' '-' '--' ':' ','
	'@' a 7 é 日本 $'\xff' $'\x01' $'\x7f' $'\e[0m' "'\\''" '')

setup() {
	export LC_ALL=C
	cd "$BATS_TEST_TMPDIR" || return
	mkdir bin
	# Without a cap, a size follows the host's shared memory in use, from one call to the next.
	printf '[defaults]\nshm_max = 256M\n' >policy.conf
	# An engine that prints its arguments.
	printf '#!/bin/sh\nprintf "%%s\\0" "$@"\n' >bin/nerdctl
	chmod +x bin/nerdctl
	PATH=$PWD/bin:$PATH
	export CONTAINERD_ADDRESS=$PWD/no-daemon
	unset SHMRUN_DISABLE
}

# nasty_words SEED: sets WORDS to each piece alone, then to random runs of them.
nasty_words() {
	local word count
	RANDOM=$1
	WORDS=("${PIECES[@]}")
	while ((${#WORDS[@]} < 200)); do
		word=
		for ((count = 2 + RANDOM % 5; count > 0; count--)); do
			word+=${PIECES[RANDOM % ${#PIECES[@]}]}
		done
		WORDS+=("$word")
	done
}

# reads_back SHELL...
reads_back() {
	local seed command
	require "$1"
	for seed in 1 2 3; do
		nasty_words "$seed"
		command=(nerdctl run -e "A=${WORDS[-1]}" --label "${WORDS[-2]}" image "${WORDS[@]}")
		shmrun -q --policy policy.conf "${command[@]}" >given
		shmrun -q --policy policy.conf --dry-run "${command[@]}" >printed
		"$@" printed >read-back
		cmp given read-back

		# They are the user's words, behind the added flags.
		printf '%s\0' "${command[@]:2}" >typed
		tail -c "$(wc -c <typed)" read-back | cmp - typed
		contains "$(head -n 1 printed)" "nerdctl run --shm-size="
	done
}

@test "sh reads --dry-run back as the same words" {
	reads_back sh
}

@test "bash reads --dry-run back as the same words" {
	reads_back bash -O failglob
}

@test "zsh reads --dry-run back as the same words" {
	reads_back zsh -f -o extendedglob
}

@test "wrapping what --dry-run printed adds nothing" {
	nasty_words 4
	shmrun -q --policy policy.conf --dry-run nerdctl run --gpus 2 image "${WORDS[@]}" >once
	{ printf 'shmrun -q --policy policy.conf --dry-run ' && cat once; } | sh >twice
	contains "$(head -n 1 once)" "nerdctl run --shm-size="
	cmp once twice
}
