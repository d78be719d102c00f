shmrun-diagnose(7)

# NAME

shmrun-diagnose - how explain, status, grow and --watch judge a container

# CAUSES

[[ *Cause*
:[ *Exhausted*
:[ *Fixed by*
|  shm
:  /dev/shm
:  --shm-size; shm_min, shm_max
|  nofile
:  a process's descriptors
:  --ulimit nofile; nofile
|  max_map_count
:  a process's mappings
:  sysctl vm.max_map_count
|  memlock
:  locked memory
:  --ulimit memlock; memlock
|  cgroup_oom
:  the memory limit, shm included
:  --memory
|  host_memory
:  the host's RAM
:  fewer workers, more RAM
|  gpu_memory
:  a GPU's memory
:  a smaller batch
|  disk
:  any other file system
:  free space

*high* confidence means that the evidence names the limit; at most one cause has
it. *medium* is the usual reason for a message that has others, or a limit that
the program only warned of or outlived. *low* fits, as much else does. Without a
high one, the verdict ends with a check that separates the candidates.

A lookalike gets a note and no cause: inotify's limits, System V IPC,
*fs.file-max*, a GPU kernel's shared memory, a Java heap, a deliberate kill.

These messages are from real runs; the logs are in _tests/data/logs_.

[[ *Framework*
:[ *Message*
:[ *Limit*
|  PaddlePaddle 3.3.1
:  Unexpected BUS error ... in DataLoader worker
:  shm
|  PaddlePaddle 3.3.1
:  [Errno 24] Too many open files
:  nofile
|  PaddlePaddle 3.3.1
:  Memory map failed when create shared memory, then a hang
:  max_map_count
|  MXNet 1.9.1
:  Worker timed out after 120 seconds
:  shm
|  MXNet 1.9.1
:  received 0 items of ancdata
:  nofile

# EXPLAIN

*explain* exits 0 whatever it finds. With *--container*, these facts settle what
the log leaves open:

- An OOM kill is *cgroup_oom* if the container has a memory limit below the
  host's RAM, and *host_memory* if not.
- A limit that is seen 90% used confirms an ambiguous message, and is suspected
  even with none, since it may only hang a job. Low use clears nothing: one
  large batch can fail on an empty /dev/shm.
- PyTorch's failure to map a shared tensor is *max_map_count*, unless
  *vm.overcommit_memory* is 2.
- A /dev/shm of the engine's default size goes ahead of the disk.

*--json* prints:

*causes*
	Likeliest first: *cause*, *confidence*, *evidence*, *line*, *why*, *fix*, and
	*fact* if the limit is known. *line* is 0 for evidence that is not in the log.

*check*
	What separates the candidates, or null.

*notes*
	Lookalikes: *evidence*, *line*, *why*.

*container*
	With *--container*: *running*, *exit_status*, *oom_killed*, *shm_bytes*,
	*nofile*, *max_map_count*, *memlock_bytes*, *memory_bytes*. A limit that is
	unknown or absent is null.

# STATUS

A container is given by its name, its id or four or more of the id's first
digits, the pid of any of its processes, or _NAMESPACE_/_POD_/_CONTAINER_. _POD_ or
_NAMESPACE_/_POD_ stands for all of a pod's containers. A pid in no container is
measured with its descendants. *!* marks 80% of a limit, and *?* what cannot be read.

*--json* prints *notes* and *containers*, each with *name*, *id*, *engine*,
*namespace*, *pod*, *pid* and the objects below. Each object has *near_limit*. A
value that is unknown, or a limit that is absent, is null.

*shm*
	*used_bytes*, unlinked files included; *size_bytes*; *host*, if it is the host's.

*nofile*, *mappings*
	*used*, *limit* and *pid*, of the process that is nearest its limit.

*memory*
	*used_bytes*, without the file cache; *limit_bytes*, the lowest of the cgroup's
	and its ancestors'; *shmem_bytes*; *oom_kills*.

*--prometheus* prints these gauges, with the labels *name*, *id*, *engine*,
*namespace* and *pod*, and leaves out what would be null:

```
shmrun_shm_used_bytes      shmrun_shm_size_bytes
shmrun_nofile_used         shmrun_nofile_limit
shmrun_mappings_used       shmrun_mappings_limit
shmrun_memory_used_bytes   shmrun_memory_limit_bytes
```

For node_exporter's textfile collector, run this from a timer:

```
shmrun status --prometheus >shmrun.tmp && mv shmrun.tmp shmrun.prom
```

A user in the docker group sees every limit, the memory in use and, from Linux
6.2, the descriptors. The shm in use, the mappings, pods' names and *grow* need
root, except in the user's own rootless containers. The cgroup's shared memory,
which any user can read, stands in for the shm in use under *--watch*, as "about".

# GROW

*grow* makes the hook's ownership checks, and cuts _SIZE_ to the policy's
*shm_max* and *memory_share* with a warning. It never shrinks. It helps only
before the job's first failed allocation, and lasts until the container, or its
pod, is restarted.

# WATCH

*--watch* adds *--cidfile* to the command, unless it has one. It reads the shm
every 50 ms, descriptors every 250 ms, and mappings and memory every 500 ms; a
reading that is costly is taken less often. Peaks can therefore read low, and the
hint for the next run is 1.5 times the shm's. It warns once at 80% of each limit,
and once when descriptors or mappings have risen for five periods in a row, of
1, 8, 64 or 512 seconds.

It reads the engine's *logs* after a failure. With *--rm* it follows them from the
start, which costs the engine time in proportion to the job's output.

# LIMITS

- A hang with no message shows only while the container runs, or under *--watch*.
- *explain --container* takes no pods: pipe *kubectl logs* into *explain*. podman
  4.3 does not report every OOM kill, so there the verdict may stay at medium.
- *--watch* does not stay beside *--detach*, and cannot measure a container in a
  VM. On a terminal, a signal that *kill*(1) sends to the whole process group
  reaches the engine twice.
- *--watch* takes an OOM kill anywhere on the host, between its last reading and
  the end of a job that failed, for the job's own.
- Cgroups are looked for under _/sys/fs/cgroup_. A rootless container with none
  has no memory reading, and only its own user's *status* lists it.

# MEASUREMENTS

On two cores of an AMD EPYC virtual machine.

*Accuracy.* _tests/data/failures.jsonl_ has 41 short logs rebuilt from public
reports, with model-labelled causes. All 41 have the real cause first or, where
the log is ambiguous, among candidates of which none is high; none has a wrong
cause that is high. The signatures were written with these logs at hand, so expect
less on others.

```
SHMRUN_BUILD=$PWD/build bats tests/cli/explain.bats
```

*explain* reads a log of nothing but tracebacks at 190 MB/s, in 4.7 MiB. The
slowest input found, "No space left on device" on every line, is read at 115 MB/s.

```
yes "$(cat tests/data/logs/*.txt | tr -d '\\0')" | head -c 200MB >log
yes 'No space left on device' | head -c 200MB >worst
/usr/bin/time -f '%U+%S s, %M KiB' shmrun explain log
```

*--watch* takes 0.4% of a core beside an idle container, and 0.7% beside a PyTorch job
with eight workers, Docker's own clients included.

```
/usr/bin/time -f '%U+%S s of %e' shmrun --watch docker run --rm IMAGE sleep 60
/usr/bin/time -f '%U+%S s of %e' shmrun --watch docker run --rm TORCH_IMAGE \\
    python tests/frameworks/torch_job.py --workers 8 --steps 110 --consumer-delay 0.5
```

# SEE ALSO

*shmrun*(1), *shmrun-policy.conf*(5)
