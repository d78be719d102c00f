#!/bin/sh
# Process 1 of the QEMU guest in guest.bats.
export PATH=/bin
if [ ! -e /switched ]; then
	# A runtime cannot pivot out of the initial ramfs.
	mkdir /new
	mount -t tmpfs root /new
	mkdir /new/image
	for entry in /*; do
		[ "$entry" = /new ] || cp -a "$entry" /new/
		[ "$entry" = /new ] || cp -a "$entry" /new/image/
	done
	touch /new/switched
	exec switch_root /new /init
fi
mount -t proc proc /proc
mount -t sysfs sys /sys
mount -t devtmpfs dev /dev
mount -t cgroup2 cgroup /sys/fs/cgroup
mkdir /dev/shm /run
mount -t tmpfs shm /dev/shm
maps=/proc/sys/vm/max_map_count
echo

# report NAME MAP-COUNT RUNTIME CASE
report() {
	echo "$2" >$maps
	echo "$1: $("$3" run --bundle "/cases/$4" "$1" </dev/null | cat) $(cat $maps)"
}

report plain 65530 crun plain
report hook-runc 65530 runc hook
report hook-crun 65530 crun hook
report runtime 65530 shmrun-runtime runtime
report rdma-hook 65530 runc rdma
report rdma-runtime 65530 shmrun-runtime rdma
echo 2000000 >/proc/sys/fs/nr_open
report higher 3000000 shmrun-runtime high

settings=/sys/kernel/mm/transparent_hugepage
for kernel in allowed denied lacking; do
	[ $kernel != denied ] || echo deny >$settings/shmem_enabled
	[ $kernel != lacking ] || mount -t tmpfs none $settings
	report huge-$kernel-hook 65530 runc huge
	cp -r /cases/huge-runtime /cases/$kernel
	report huge-$kernel-runtime 65530 shmrun-runtime $kernel
	echo "huge-$kernel-log: $(tail -n 1 /var/log/shmrun/decisions.jsonl)"
done

mkdir /sys/fs/cgroup/slow.slice
echo +memory >/sys/fs/cgroup/cgroup.subtree_control
echo 200M >/sys/fs/cgroup/slow.slice/memory.high
echo "high-mark: $(shmrun-runtime run --bundle /cases/sliced sliced </dev/null | cat)"

for number in 1 2; do
	crun run --detach --bundle /cases/filler "$(printf %064d $number)" </dev/null >/filled 2>&1
	until grep -q full /filled; do sleep 1; done
	echo "filler-$number: $(xargs </filled)"
done
echo "oom: $(grep oom_kill /proc/vmstat)"
echo "bounded: $(tail -n 1 /var/log/shmrun/decisions.jsonl)"
echo "crowded: $(shmrun doctor | grep ' shm ')"
for number in 1 2; do
	crun delete --force "$(printf %064d $number)"
done

# in_pod NAME NUMBER OPTION...: runs that container of the pod, with an id of its own.
in_pod() {
	id=$(printf %064d "$2")
	mkdir "/cases/$id"
	sed "s/NAME/$1/; s/pod1.ID/pod1\/$id/" "/cases/$1/config.json" >"/cases/$id/config.json"
	shift 2
	runc run "$@" --bundle "/cases/$id" "$id" </dev/null 2>/dev/null
}

mkdir -p /run/sandboxes/pod/shm /sys/fs/cgroup/kubepods/pod1
mount -t tmpfs -o size=64m shm /run/sandboxes/pod/shm
echo +memory >/sys/fs/cgroup/kubepods/cgroup.subtree_control
echo 256M >/sys/fs/cgroup/kubepods/pod1/memory.max
in_pod side 10 --detach >/dev/null
echo -1000 >"/proc/$(head -n 1 /sys/fs/cgroup/kubepods/pod1/*10/cgroup.procs)/oom_score_adj"
in_pod main 11 >/runs
touch /run/sandboxes/pod/shm/go
until [ -e /run/sandboxes/pod/shm/side ]; do sleep 1; done
in_pod main 12 >>/runs
in_pod main 13 >>/runs
echo "wedged: $(xargs </runs)"
echo "spared: $(cd /run/sandboxes/pod/shm && echo *)"
runc delete --force "$(printf %064d 10)"
umount /run/sandboxes/pod/shm

echo 65530 >$maps
printf '#!/bin/sh\ncat %s\n' $maps >/bin/docker
chmod +x /bin/docker
echo "wrapper: $(shmrun -q docker run image)"
echo "tune-host: $(shmrun -q --tune-host docker run image)"

echo 65530 >$maps
mount --bind /proc/sys/vm /proc/sys/vm
mount -o remount,bind,ro /proc/sys/vm
report refused 65530 runc hook 2>/dev/null
echo "log: $(tail -n 1 /var/log/shmrun/decisions.jsonl)"
poweroff -f
