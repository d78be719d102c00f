#!/usr/bin/env bats
# shmrun exec, its library and its spill directory, on a /dev/shm of 64M.
# shellcheck disable=SC2016,SC2030,SC2031 # the commands' shells expand these; each test is a subshell

load ../lib/exec

setup_file() {
	install_programs
	build_shm_user "$PREFIX/bin/static" cc -static
	build_shm_user "$PREFIX/bin/checked" gcc -fsanitize=address
}

setup() {
	PATH=$PREFIX/bin:$PATH
	mount -t tmpfs -o size=64m,noexec shm /dev/shm
	# So that no test can reach the machine's /tmp.
	mount -t tmpfs -o size=300m spill /tmp
	WORK=$(mktemp -d /var/lib/work.XXXXXX)
	chmod 777 "$WORK"
	cd "$WORK" || return
	unset TMPDIR
}

teardown() {
	umount --lazy /dev/shm /tmp
}

AS_USER=(setpriv --reuid 1000 --regid 1000 --clear-groups)
# A shell command that says that it has come this far, and waits for the test.
PAUSE='touch ready; until [ -e go ]; do sleep 0.05; done'

# mount_directory NAME OPTIONS
mount_directory() {
	mount --mkdir -t tmpfs -o "$2" directory "$1"
}

fill_real_shm() {
	run ! cp /dev/zero /dev/shm/filler
}

@test "a segment larger than /dev/shm is shared between two programs, and then removed" {
	run -1 shm_user fill /big 100
	contains "$output" "No space left"
	rm /dev/shm/big
	run -0 --separate-stderr prlimit --nofile=1024: "${AS_USER[@]}" shmrun exec --workers 1 --batch-size 8 -- \
		sh -c 'shm_user fill /big 100 && shm_user size /big && ulimit -n'
	equal "$output" "100"$'\n'"$((HARD_NOFILE < 1048576 ? HARD_NOFILE : 1048576))"
	# shellcheck disable=SC2154 # run sets it
	[[ $stderr =~ ^'shmrun: /dev/shm 64M (the job may need about '[0-9.]+'M; shared memory spills to /tmp, in memory, with 300M free), nofile '[0-9]+$ ]]
	is_empty /tmp
	is_empty /dev/shm
}

@test "a disk is called one, -v adds the plan, -q says nothing, and --dry-run does nothing" {
	make_disk
	run shmrun exec --spill-dir "$DISK" true
	rmdir "$DISK"
	[[ $(stat -f -c %T /var/tmp) == tmpfs ]] || contains "$output" "ephemeral storage"
	run -0 shmrun exec -v --workers 3 true
	contains "$output" "--workers 3"
	run -0 shmrun exec -q true
	equal "$output" ""
	run -0 --separate-stderr shmrun exec --dry-run touch 'a b'
	equal "$output" "touch 'a b'"
	contains "$stderr" "spills to /tmp"
	is_empty .
	is_empty /tmp
}

@test "where the need fits, it only raises nofile and becomes the command" {
	mount -o remount,size=1g /dev/shm
	run -0 prlimit --nofile=1024:4096 sh -c 'echo $$ >pid; exec shmrun exec sh -c "echo \$\$ \$(ulimit -n) [\$LD_PRELOAD]"'
	contains "${lines[0]}" "which fits), nofile 4096"
	equal "${lines[1]}" "$(<pid) 4096 []"
	mount -o remount,size=2g /tmp
	for hint in --shm=1500M --workers=16; do
		contains "$(shmrun exec $hint true 2>&1)" "spills to /tmp"
	done
	contains "$(SHMRUN_WORKERS=16 shmrun exec true 2>&1)" "spills to /tmp"
	head -c 900M /dev/zero >/dev/shm/neighbour
	contains "$(shmrun exec true 2>&1)" "1G (124M free; "
}

@test "SHMRUN_DISABLE, and an audit, leave the command alone" {
	job=(sh -c 'echo "$(ulimit -n) [$LD_PRELOAD]"')
	run -0 prlimit --nofile=1024: env SHMRUN_DISABLE=1 shmrun exec -q "${job[@]}"
	equal "$output" "1024 []"
	printf '[defaults]\nmode = audit\n' >"$BATS_TEST_TMPDIR/audit.conf"
	run -0 prlimit --nofile=1024: shmrun exec --policy "$BATS_TEST_TMPDIR/audit.conf" "${job[@]}"
	contains "${lines[0]}" "nothing changed"
	equal "${lines[-1]}" "1024 []"
	is_empty /tmp
}

@test "good and bad calls get the answers that libc gives, also when /dev/shm is full or missing" {
	expected=$("${AS_USER[@]}" shm_user calls </dev/null)
	contains "$expected" "Permission denied"
	equal "$("${AS_USER[@]}" shmrun exec -q shm_user calls </dev/null)" "$expected"
	fill_real_shm
	run -1 shm_user calls
	contains "$output" "sem_open: No space left"
	equal "$("${AS_USER[@]}" shmrun exec -q shm_user calls </dev/null)" "$expected"
	mount -o remount,ro /dev/shm
	run -0 shmrun exec -q shm_user race
	equal "$("${AS_USER[@]}" shmrun exec -q shm_user calls </dev/null)" "$expected"
	unshare --mount sh -c 'mount -t tmpfs dev /dev && shmrun exec -q shm_user race'
}

@test "of threads and forked children that compete for a name, exactly one makes it" {
	fill_real_shm
	run -0 timeout 120 shmrun exec -q shm_user race
	equal "$output" "300 winners, 1200 posts"
}

@test "Python's pools and queues work when /dev/shm is full" {
	fill_real_shm
	echo 'import multiprocessing as m
if __name__ == "__main__":
    for method in "fork", "spawn":
        with m.get_context(method).Pool(2) as pool:
            print(pool.map(abs, [-1, -2]))' >job.py
	run -1 /usr/bin/python3 job.py
	contains "$output" "No space left"
	run -0 shmrun exec -q /usr/bin/python3 job.py
	equal "$output" $'[1, 2]\n[1, 2]'
	is_empty /tmp
}

@test "a name that is in the real /dev/shm is used and removed there" {
	shm_user fill /outside 3
	run -0 shmrun exec -q sh -c 'shm_user size /outside; ! shm_user fill /outside 1'
	equal "$output" $'3\n/outside: File exists'
	shmrun exec -q /usr/bin/python3 -c 'import _posixshmem; _posixshmem.shm_unlink("/outside")'
	is_empty /dev/shm
}

@test "two execs share names as all users of /dev/shm do, and neither removes the other's" {
	"${AS_USER[@]}" shmrun exec -q sh -c "shm_user fill /first 70; $PAUSE; shm_user size /first" >first 3>&- &
	wait_for 60 test -e ready
	run -0 "${AS_USER[@]}" shmrun exec -q sh -c 'shm_user fill /second 80; shm_user size /first; ! shm_user fill /first 1'
	equal "$output" $'70\n/first: File exists'
	# A container that shares the directory has other pids.
	unshare --pid --fork --mount-proc "${AS_USER[@]}" shmrun exec -q true
	touch go
	wait $!
	equal "$(<first)" 70
	is_empty /tmp
	is_empty /dev/shm
}

@test "a stranger's link leads to no other user's file, and a link whose file is gone gives way" {
	mkdir -m 755 shmrun-spill-mine
	echo precious >shmrun-spill-mine/1
	"${AS_USER[@]}" ln -s "$PWD/shmrun-spill-mine/1" /dev/shm/planted
	ln -s "$PWD/shmrun-spill-mine/2" /dev/shm/stale
	run -0 shmrun exec -q /usr/bin/python3 -c 'import os, _posixshmem as shm
shm.shm_open("/stale", os.O_CREAT | os.O_RDWR)
try:
    shm.shm_open("/planted", os.O_RDWR | os.O_TRUNC)
except OSError as error:
    print(error.strerror)
shm.shm_unlink("/planted")'
	equal "$output" "Too many levels of symbolic links"
	equal "$(<shmrun-spill-mine/1) $(find /dev/shm -type f)" "precious /dev/shm/stale"
}

@test "a spilled name's data can be copied and its name changed, but no copy of its link passes for the data" {
	run -0 shmrun exec -q sh -ec 'shm_user fill /big 70; mv /dev/shm/big /dev/shm/result
		mv /dev/shm/result moved || cp -r /dev/shm/result copied || cp /dev/shm/result kept
		ln -s /dev/shm/result own; rm own; shm_user size /result
		rm /dev/shm/result; ls "$SHMRUN_SPILL_PATH"'
	equal "$(grep -c 'Operation not permitted' <<<"$output") ${lines[-1]}" "2 70"
	equal "$(ls) $(stat -c %s kept)" "kept $((70 << 20))"
}

@test "a program with a seccomp filter of its own gets no call that it did not make" {
	cc -o confined "$TESTS/tools/confined.c" -lseccomp -lrt
	for way in openly unseen; do
		./confined $way
		shmrun exec -q ./confined $way
	done
}

@test "a program that has a loader but no libc starts, as one in Go may" {
	cc -o bare -nostdlib -fPIE -pie -O2 -e syscall_only -x c - -Wl,-Bstatic -lc <<-'EOF'
		#include <sys/syscall.h>
		#include <unistd.h>
		void syscall_only(void) { syscall(SYS_exit, 7); }
	EOF
	run -0 readelf -Wdl bare
	contains "$output" INTERP
	run ! grep NEEDED <<<"$output"
	run -7 shmrun exec -q ./bare
}

@test "a nested exec uses the outer one's directory, unless it names one" {
	run -0 shmrun exec -q sh -c 'shm_user fill /name 70; shmrun exec shm_user size /name
		shmrun exec -q --spill-dir . sh -c "echo \$LD_PRELOAD \${SHMRUN_SPILL_PATH%/*/*}"; shm_user size /name'
	contains "${lines[0]}" "the outer shmrun exec"
	equal "${lines[*]:1}" "70 $PREFIX/lib/shmrun/libshmrun-spill.so $PWD 70"
}

@test "a child that becomes another user shares root's names, which a stranger cannot find" {
	shmrun exec -q sh -c "shm_user fill /roots 70; ${AS_USER[*]} sh -c 'shm_user size /roots && shm_user fill /users 80'
		shm_user size /users; ${AS_USER[*]} sh -c 'ls /tmp/*'" >seen 2>&1 || true
	contains "$(<seen)" $'70\n80\nls: '
	contains "$(<seen)" "Permission denied"
	is_empty /tmp
}

@test "a program may clear its environment" {
	shmrun exec -q /usr/bin/python3 -c "import os, _posixshmem as shm
os.environ.clear()
os.posix_fallocate(shm.shm_open('/spilled', os.O_CREAT | os.O_RDWR), 0, 70 << 20)"
}

@test "it adds itself to LD_PRELOAD, and a program built with AddressSanitizer still runs" {
	run -0 sh -c 'LD_PRELOAD="libm.so.6 libdl.so.2" exec shmrun exec -q printenv LD_PRELOAD'
	equal "$output" "libm.so.6:libdl.so.2:$PREFIX/lib/shmrun/libshmrun-spill.so"
	shmrun exec -q checked fill /big 70
}

@test "it works from a path with a space and a colon, and through a link" {
	cp -r "$PREFIX" 'my files:1'
	ln -s "$PWD/my files:1/bin/shmrun" link
	run -0 ./link exec -q shm_user fill /big 70
	equal "$output" ""
	is_empty /tmp
	mkdir 'spill here'
	run -0 shmrun exec --spill-dir 'spill here' sh -c 'cd /; shm_user fill /big 70'
	contains "$output" "spills to $PWD/spill here"
	run -0 ./link exec --spill-dir 'spill here' shm_user fill /big 70
	contains "$output" "LD_PRELOAD can hold no space"
	contains "$output" "spills to /tmp"
	is_empty 'spill here'
}

@test "a directory that will not do is named, and the next is used" {
	mount_directory read-only ro
	mount_directory small size=32m
	mount_directory no-inodes size=1g,nr_inodes=2
	mkdir -m 777 /dev/shm/tmp
	mkdir -m 755 roots
	touch file
	chmod 666 file
	for case in 'read-only: Read-only' 'small has only 32M free' 'no-inodes: No space' '/dev/shm/tmp is part of /dev/shm' \
		'roots: Permission denied' 'absent: No such file' 'file: Not a directory'; do
		run -0 env TMPDIR="${case%%[: ]*}" "${AS_USER[@]}" shmrun exec shm_user fill /big 70
		contains "$output" "cannot spill there: $case"
		contains "$output" "spills to /tmp"
	done
	is_empty no-inodes
	mount_directory noexec size=100m,noexec
	run -0 shmrun exec --spill-dir noexec shm_user fill /big 70
	contains "$output" "noexec has 100M free but the job may need about"
}

@test "with no directory or no library, it says so and runs the command" {
	cp "$PREFIX/bin/shmrun" alone
	run -0 ./alone exec shm_user fill /one 1
	contains "$output" "cannot spill without shmrun's library"
	mount -o remount,ro /tmp
	run -0 shmrun exec shm_user fill /two 1
	contains "$output" "no directory will do"
	equal "$(ls /dev/shm)" $'one\ntwo'
}

@test "when the directory fills or is deleted under it, the command goes on" {
	shmrun exec -q sh -c 'rm -r /tmp/*; shm_user fill /big 70'
	is_empty /tmp
	shmrun exec -q sh -c '! cp /dev/zero /tmp/filler 2>&- && shm_user fill /small 1'
	equal "$(ls /dev/shm)" small
}

@test "a directory that another user has made in its place is not used" {
	run -1 shmrun exec -q sh -c "rm -r /tmp/*; LD_PRELOAD= ${AS_USER[*]} mkdir -p \$SHMRUN_SPILL_PATH; shm_user fill /big 70"
	contains "$output" "No space left"
}

@test "static and setuid commands get a warning and run, and their children spill" {
	install -m 4755 "$PREFIX/bin/shm_user" setuid
	printf '#! %s sh\nshm_user fill /big 70\n' "$(command -v busybox)" >script
	echo 'shm_user fill /big 70' >bare-script
	chmod +x ./*script
	run -0 shmrun exec static fill /one 1
	contains "$output" "static is static"
	run -0 "${AS_USER[@]}" shmrun exec ./setuid fill /two 1
	contains "$output" "./setuid is setuid"
	run -0 shmrun exec ./script
	contains "$output" "./script has a static interpreter"
	run -0 shmrun exec ./bare-script
	lacks "$output" "library"
}

@test "NCCL's warning counts the GPUs that are visible, and Ray has its own" {
	contains "$(shmrun exec --profile ray true 2>&1)" --plasma-directory
	run -0 unshare --mount sh -c 'mount -t tmpfs dev /dev; touch /dev/nvidia0 /dev/nvidia1 /dev/nvidiactl
		shmrun exec true; CUDA_VISIBLE_DEVICES=1 shmrun exec true'
	equal "$(grep -c 'NCCL.* for 2 GPUs' <<<"$output") $(grep -c NCCL <<<"$output")" "1 1"
}

@test "the exit status, or the fatal signal, is the command's" {
	run -7 shmrun exec sh -c 'shm_user fill /left 70; exit 7'
	run -127 shmrun exec absent
	contains "$output" "cannot run absent: No such file"
	run -126 shmrun exec "$PWD"
	for signal in 2 9 11 15; do
		run -0 /usr/bin/python3 -c 'import subprocess, sys; print(subprocess.call(sys.argv[1:]))' \
			env --default-signal shmrun exec -q sh -c "kill -$signal \$\$"
		equal "$output" "-$signal"
	done
	shmrun exec -q true
	is_empty /tmp
}

@test "the command inherits the caller's descriptors and signal settings, and no others" {
	inherited() {
		env --ignore-signal=CHLD,HUP --block-signal=USR1 "$@" grep -E '^Sig(Blk|Ign)' /proc/self/status
		"$@" ls /proc/self/fd 7</dev/null <&-
	}
	equal "$(inherited shmrun exec -q)" "$(inherited env)"
	equal "$(echo text | shmrun exec -q cat)" text
	# The reader sees the end while the command still runs.
	shmrun exec -q sh -c "exec >&-; $PAUSE" | { timeout 60 cat && touch ended; touch go; }
	[[ -e ended ]]
}

@test "what a killed job leaves, that user's next exec removes" {
	run -137 shmrun exec -q sh -c 'shm_user fill /left 70; kill -KILL $$'
	left=$(ls /tmp)
	[[ $left && -L /dev/shm/left ]]
	mkdir /tmp/shmrun-spill-notes /tmp/precious
	touch /tmp/precious/file
	ln -s precious /tmp/shmrun-spill-000000000000000
	shmrun exec --dry-run true
	"${AS_USER[@]}" shmrun exec true
	[[ -d /tmp/$left ]]
	shmrun exec true
	equal "$(cd /tmp && echo ./* ./precious/*)" "./precious ./shmrun-spill-000000000000000 ./shmrun-spill-notes ./precious/file"
	is_empty /dev/shm
}

@test "a program that starts another and ends at once leaves it the names" {
	for _ in {1..20}; do
		equal "$(shmrun exec -q /usr/bin/python3 -Sc 'import os, _posixshmem as shm
os.ftruncate(shm.shm_open("/name", os.O_CREAT | os.O_RDWR), 70 << 20)
os.posix_spawnp("shm_user", ["shm_user", "size", "/name"], os.environ)
os._exit(0)')" 70
	done
}

@test "descendants that outlive the command keep their names, until they too have ended" {
	for before in true 'shm_user fill /kept 70'; do
		rm -f ready go
		# Its output must end with the command.
		equal "$(shmrun exec -q sh -c "$before; ($PAUSE; shm_user fill /late 70 && shm_user size /late
			shm_user size /kept) >later 2>&1 &" 3>&-)" ""
		shmrun exec -q true
		touch go
		wait_for 60 awk 'END { exit NR != 2 }' later
		wait_for 60 is_empty /tmp
		equal "$(head -n 1 later)" 70
	done
	equal "$(<later)" $'70\n70'
}
