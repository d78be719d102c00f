shmrun-diagnose(7)

# NAME

shmrun-diagnose - find and mend the limit that a job meets

# SYNOPSIS

*shmrun explain* [*--json*] [_FILE_ | *--container* _CONTAINER_]++
*shmrun status* [*--json*|*--prometheus*] [_CONTAINER_...]++
*shmrun watch* _CONTAINER_++
*shmrun grow* _CONTAINER_ [_SIZE_] [*--nofile* _N_]

A _CONTAINER_ is a name, four or more of an id's first digits, the pid of any of its
processes, or _NAMESPACE_/_POD_/_CONTAINER_. _POD_ or _NAMESPACE_/_POD_ stands for all of
a pod's containers. *--engine* _NAME_ asks only that engine. One that gives no answer in 10
seconds is left out, with a note. So is a stopped Docker, which a question would start.

# CAUSES

A verdict names one or more of these causes. In the last column, a name without
dashes is a key of *shmrun-policy.conf*(5).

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
:  the host's RAM, or a limit that jobs share
:  fewer workers, more RAM
|  gpu_memory
:  a GPU's memory
:  a smaller batch
|  disk
:  any other file system
:  free space
|  pids
:  processes and threads
:  --pids-limit

Each cause has a confidence. *high* takes a measurement, or words that only this limit
produces, and at most one cause has it. *medium* means that this limit is the usual reason for
the message, or that the program met the limit and carried on. *low* means that this
limit could explain the log, but so could other things. Each cause that is not high comes
with a check that settles it.

A line's prefix, such as a time, a rank, or that of CRI or Compose, is taken off,
and CRI's partial lines are joined. An unknown message still counts, as *medium*
at most, if it names a resource near words such as "not enough", unless an error
such as "Permission denied" is nearer. A program's own words for a failure, such as a dead
worker, a lost peer or "no resources", get *low* candidates. So do a bare error number and a
thread that did not start. A program's guess, a path outside /dev/shm, and the source line of a
Python warning are no evidence.

Some errors only look like these limits, and get a note in place of a cause:
inotify's limits, System V IPC, *fs.file-max*, huge pages, a GPU kernel's shared
memory, a Java heap, and a kill after a timeout.

# REMEDIES

A fix is a flag of *run* or of a build, a Compose key, a change to a pod, or
*shmrun exec*; and the program's own switch, if the log shows the program. Each form is
listed, unless the log shows how the job was started. shmrun never raises the limit on
pids, which guards the host.

A fix starts with one change, which is meant to be enough. Any other ways follow a semicolon
or a full stop. A pod must be recreated, since an annotation on a running one has no effect.

A failure shows that a job needs more, but not how much more. So a fix is four
times the limit that failed. For /dev/shm it is also at least 8G, and a quarter
above any size in the message. An advised nofile stays within what the engine can grant.

/dev/shm counts against the memory limit, so those two are planned together, whichever ran
out. If the new size is over half of the limit, the fix also raises the limit to the old one
plus that size, and far enough for a pod's cap to allow it. Neither goes above 90% of the host's
memory. If the policy's cap leaves a pod no more room, the fix says how to lift it. The
exceptions are:

- After an OOM kill, only the memory limit moves if /dev/shm was seen to be empty.
- A container with a memory limit and no sign of an ML job may be a cache, which fills any
  size. While it runs, it is told to keep its size, unless it fails. If it is killed with a larger /dev/shm than
  the engine's, it is told to go back to that.
- A wedged pod (*shmrun-sizing*(7)) is not told to ask for the size that shmrun took back.
- The host's /dev/shm takes no size: remove leaked files, or drop *--ipc=host*.
- For an emptyDir, the fix is its *sizeLimit*.
- If *shmrun exec* found too little room, the fix is *--spill-dir*.

If a job that has huge pages runs out of shm or memory, its fix also names *--huge-pages off*.

A job that passed is told to keep its size. Its peak is no guide to a smaller one,
since a pause in the job fills queues that were empty.

# EXPLAIN

*explain* reads a log, by default from stdin, and exits 0 whatever it finds. With
*--container*, it takes each limit from the kernel if the container is running, else from
the decision log (*shmrun-hook*(8)), else from the engine. If shmrun left the container
alone, it says why. These facts settle what the log leaves open:

- An OOM kill is *cgroup_oom* if the container, its pod or its service reached a limit of its
  own. It is *host_memory* if the host ran out, or a limit that jobs share, such as a kubelet's or a
  slice's. The verdict then names the cgroup that holds the most of that memory.
  The kernel's log says which it was; reading that may take root. Failing that, the cgroups
  say, while they last. With neither, the kill is *medium*, as is exit status 137.
- A fork that its cgroup, or its pod's, has ever refused is *pids*.
- A limit that is seen 90% used confirms an ambiguous message. It is suspected
  even with no message, since it may only hang a job.
- In a running container, a message falls to *low* if less than half of that limit was ever seen
  in use, since a log can quote other programs. One batch can fail on a nearly empty
  /dev/shm, so there the message stands unless nothing was in use, or over 4G was free.
- PyTorch's failure to map a shared tensor is *max_map_count*, unless
  *vm.overcommit_memory* is 2.
- If the message could mean /dev/shm or the disk, a /dev/shm of the default size
  comes first. In a running container it is suspected even with no message,
  since the output of *exec* is in no log.

For a pod it reads the kubelet's logs in _/var/log/pods_, which takes root. Of a pod that
has ended, only those and the decision log are left. *--json* prints:

*causes*
	Likeliest first: *cause*, *confidence*, *evidence*, *line* (0 if not in the log),
	*why*, *check* (or null), *fix*, and *fact* if the limit is known.

*check*, *next*
	What separates the candidates; what to try if nothing was found; or null.

*notes*
	Errors that only look like a limit: *evidence*, *line*, *why*.

*unseen*
	With *--container*, what could not be looked at, if that matters.

*container*
	With *--container*: *running*, *exit_status*, *oom_killed*, *shm_bytes*,
	*nofile*, *max_map_count*, *memlock_bytes*, *memory_bytes*, *pids*, *left_alone*.
	What is unknown or absent is null.

# STATUS

*status* shows running containers' use of each limit. *!* marks 80%, and *?* what cannot
be read. A pid in no container is measured with its descendants. With no container and no
engine named, it also adds up the shm that is granted and in use, beside the host's RAM and
all its shared memory. It fails if an engine lists a container that it cannot inspect.

*--json* prints *notes*; *host*, with the members of the last four gauges below; and
*containers*, each with *name*, *id*, *engine*, *namespace*, *pod*, *pid* and these
objects. Each has *near_limit*, and null for what is unknown or absent.

*shm*
	*used_bytes*, unlinked files included; *size_bytes*; *host*, if it is the
	host's; *huge_pages*, which the table shows as "(huge)".

*nofile*, *mappings*
	*used*, *limit* and *pid*, of the process that is nearest its limit.

*memory*
	*used_bytes*, without the file cache; *limit_bytes*, the lowest of the cgroup's
	and its ancestors'; *shmem_bytes*; *oom_kills*.

*pids*
	*used* and *limit*, of the cgroup or ancestor with the least room; *refusals*.

*--prometheus* prints these gauges, and leaves out what would be null. A
container's have the labels *name*, *id*, *engine*, *container*, *namespace* and *pod*. For
node_exporter's textfile collector, write them to a new file and rename it.

```
shmrun_shm_used_bytes      shmrun_shm_size_bytes
shmrun_nofile_used         shmrun_nofile_limit
shmrun_mappings_used       shmrun_mappings_limit
shmrun_memory_used_bytes   shmrun_memory_limit_bytes
shmrun_pids_used           shmrun_pids_limit
shmrun_host_shm_used_bytes shmrun_host_shm_granted_bytes
shmrun_host_shared_bytes   shmrun_host_memory_bytes
```

A user in the docker group sees every limit, the memory in use and, from Linux
6.2, the descriptors. The shm in use, the mappings, pods' names and *grow* need
root, except in the user's own rootless containers. Without root, *--watch*
shows the cgroup's shared memory in place of the shm in use, marked "about".

# GROW

*grow* enlarges a running container's /dev/shm, if the engine made it. It warns and stops
at the caps of the policy that the container was started under, or of *--policy*. It
never shrinks. It helps only before the job's first failed allocation, and lasts until
the container, or its pod, is restarted.

*--nofile* raises the limit of the container's processes, up to the policy's *nofile*.
Passing a hard limit, or changing another user's process, takes CAP_SYS_RESOURCE; without
that, *grow* raises what it may, and warns. A later *exec* gets the engine's limit
again. If the size or nofile fails, the other is still done.

# WATCH

The wrapper's *--watch* stays beside a *run*, and adds *--cidfile* unless it has one. At
the end it prints the peaks, and a verdict if the job failed. With *--detach*, it prints
the *shmrun watch* command instead. That does the same for a running container or pod,
and exits 0 when it ends or at Ctrl-C, which leaves the job running. Asking Docker
for the log of a job that is just ending can make its *--rm* fail. *--watch* then removes
the container, and exits with the job's own status.

Both read the shm every 50 ms, descriptors every 250 ms, and the rest every 500 ms, or
less often if that is costly, so peaks can read low. They warn once at 80% of each limit,
and once when descriptors or mappings have risen in five periods in a row, of 1, 8, 64 or
512 seconds.

They follow the log from its start, which costs the engine time in proportion to
the job's output. About a second after a message that reports a limit, they
print the verdict, even if the job then hangs, unless their readings overrule it. They go on across a restart of the engine,
and a rotation of a pod's log.

# LIMITS

- A hang with no message, or with one that went to an *exec*, shows only if a
  limit is seen nearly full.
- Under *--rm*, the engine may delete the log of a job that ends at once, before
  *--watch* has read it. The verdict then says so.
- A container in a VM cannot be measured.
- On a terminal, a signal that *kill*(1) sends to the whole process group of *--watch*
  reaches the engine twice.
- If a job fails just as another process on the host is OOM-killed, *--watch*
  may take that kill for the job's own, with *medium* confidence.
- On cgroup v1 without the kernel's log, a container whose file cache once filled its memory
  limit counts as having reached it.
- Cgroups are looked for under _/sys/fs/cgroup_. If a rootless container has no
  cgroup, its memory cannot be read, and *status* lists it only for its own
  user.

# SEE ALSO

*shmrun*(1), *shmrun-tested*(7)
