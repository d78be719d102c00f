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
seconds is left out, and so is a stopped Docker, which a question would start.

# EXPLAIN

*explain* reads a log, by default from stdin, names the limits that could have caused it, and gives a
fix for each. It exits 0 whatever it finds. With *--container*, it reads that container's log, limits
and use, which settle what the words alone leave open.

[[ *Cause*
:[ *What ran out*
|  shm
:  /dev/shm
|  nofile
:  A process's descriptors
|  max_map_count
:  A process's mappings
|  memlock
:  Locked memory
|  cgroup_oom
:  The memory limit of the container, its pod or its service
|  host_memory
:  The host's RAM, or a limit that jobs share; the verdict says who holds the most
|  gpu_memory
:  A GPU's memory
|  disk
:  Any other file system
|  pids
:  Processes and threads

*high* confidence takes a measurement, or words that only this limit produces, and at most one cause has it. *medium* means that
this limit is the usual reason for the message, or that the program carried on. *low* means that this
limit could explain the log, but so could other things. Each cause that is not high comes
with a check that settles it. An error that only looks like these limits, such as inotify's or a Java
heap's, gets a note instead.

A limit that is seen 90% used is suspected even with no message, since it may only hang a job. In a
running container, a message falls to *low* if the readings are against it, since a log can quote
other programs.

*--json* prints:

*causes*
	Likeliest first: *cause*, *confidence*, *evidence*, *line* (0 if not in the log),
	*why*, *check* (or null), *fix*, and *fact* if the limit is known.

*check*, *next*
	What separates the candidates; what to try if nothing was found; or null.

*notes*
	Errors that only look like a limit: *evidence*, *line*, *why*.

*unseen*, *container*
	With *--container*: what could not be looked at; and *running*, *exit_status*, *oom_killed*,
	*shm_bytes*, *nofile*, *max_map_count*, *memlock_bytes*, *memory_bytes*, *pids* and *left_alone*,
	each null if unknown.

## Fixes

A fix starts with one change, which is meant to be enough; any other ways follow it. It is
written for the way the job was started, if that is known. A pod must be recreated for it.

A failure does not show how much more a job needs. So a fix is four times the limit that failed, and
for /dev/shm at least 8G and a quarter above any size in the message. /dev/shm counts against the
memory limit, so the fix raises that too if the new size is over half of it. Neither goes above 90% of
the host's memory.

A container with a memory limit and no sign of an ML job may be a cache, which fills any size. It is
told to keep its size unless it fails. So is a job that passed: its peak is no guide to a smaller size,
since a pause fills queues that were empty. shmrun never raises the limit on pids, which guards the host.

# STATUS

*status* shows running containers' use of each limit, and the shared memory that the host has granted
and has in use. *!* marks 80%, and *?* what cannot be read. A pid in no container is measured with its
descendants. It fails if an engine lists a container that it cannot inspect.

*--json* prints *notes*; *host*, with the members of the last four gauges below; and
*containers*, each with *name*, *id*, *engine*, *namespace*, *pod*, *pid* and these
objects. Each has *near_limit*, and null for what is unknown.

*shm*
	*used_bytes*, unlinked files included; *size_bytes*; *host*, if it is the host's; *huge_pages*.

*nofile*, *mappings*
	*used*, *limit* and *pid*, of the process that is nearest its limit.

*memory*
	*used_bytes*, without the file cache; *limit_bytes*, the lowest of the cgroup's
	and its ancestors'; *shmem_bytes*; *oom_kills*.

*pids*
	*used* and *limit*, of the cgroup or ancestor with the least room; *refusals*.

*--prometheus* prints these gauges. A container's have the labels *name*, *id*, *engine*, *container*,
*namespace* and *pod*. For node_exporter's textfile collector, write them to a new file and rename it.

```
shmrun_shm_used_bytes      shmrun_shm_size_bytes
shmrun_nofile_used         shmrun_nofile_limit
shmrun_mappings_used       shmrun_mappings_limit
shmrun_memory_used_bytes   shmrun_memory_limit_bytes
shmrun_pids_used           shmrun_pids_limit
shmrun_host_shm_used_bytes shmrun_host_shm_granted_bytes
shmrun_host_shared_bytes   shmrun_host_memory_bytes
```

# GROW

*grow* enlarges a running container's /dev/shm, if the engine made it, up to the caps of the policy
that the container was started under. It helps only before the job's first failed allocation, and lasts
until the container, or its pod, is restarted.

*--nofile* raises the limit of the container's present processes, up to the policy's *nofile*.
Passing a hard limit, or changing another user's process, takes CAP_SYS_RESOURCE.

# WATCH

*watch* follows a running container or pod until it ends or you press Ctrl-C, and exits 0. The
wrapper's *--watch* does the same beside a *run*, to which it adds *--cidfile*, and exits with the job's
status. With *--detach*, it prints the *watch* command instead.

Both warn at 80% of each limit, and when descriptors or mappings rise steadily. They print a verdict
about a second after a message reports a limit, even if the job then hangs, and the peaks at the end.
The shm is read every 50 ms, descriptors every 250 ms and the rest every 500 ms at best, so peaks can
read low. Following the log costs the engine time in proportion to the job's output.

# LIMITS

- Except in your own rootless containers, it takes root to see the shm in use, mappings, pods and the
  kernel's log, and to *grow*. Before Linux 6.2, descriptors take it too.
- A hang with no message in the log shows only if a limit is seen nearly full.
- Without the kernel's log or the cgroups, an OOM kill is only *medium*, since it may have been another
  process's. On cgroup v1, a file cache that once filled the memory limit then counts as reaching it.
- Under *--rm*, the engine may delete a short job's log before it is read. Reading it can also make
  Docker's removal fail, which *--watch* then completes.
- On a terminal, a signal that *kill*(1) sends to the process group of *--watch* reaches the engine twice.
- A container in a VM cannot be measured, nor the memory of one with no cgroup under _/sys/fs/cgroup_.

# SEE ALSO

*shmrun*(1), *shmrun-tested*(7)
