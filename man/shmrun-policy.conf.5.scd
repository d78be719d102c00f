shmrun-policy.conf(5)

# NAME

shmrun-policy.conf - what shmrun may grant, and to whom

# SYNOPSIS

_SYSCONFDIR/shmrun/policy.conf_++
_SYSCONFDIR/shmrun/policy.d/\*.conf_

# DESCRIPTION

The main file is read first, then the drop-ins in name order; a later value
replaces an earlier one. *--policy* names another file, and if that is called
_policy.conf_, the _policy.d_ beside it is read too. Examples are in
_DATADIR/shmrun/policies_.

Edits take effect for the next container, so write a copy, check it, and rename it.
*shmrun check* [_FILE_] reports every error, and warns of rules that can never match or a *runtime*
that is not installed.

While the policy has an error, the wrapper refuses to start containers, the hook and the runtime
start them unchanged and log why, and the plugin keeps its last good policy. As root, shmrun refuses a
policy if other users can write the file or its directory.

A file that is open for writing, has just changed, or was emptied in the last 10 seconds may be
half written. shmrun waits half a second for it, and then starts the container unchanged. The plugin
keeps its last policy for as long as a file stays empty; for no settings, leave a comment in it.

The hook, the runtime and the plugin enforce the policy. For the wrapper it is
advice, since users can skip the wrapper. Caps limit what shmrun grants, not what
users set themselves.

# SYNTAX

Lines are *[section]* or *key = value*. *#* and *;* start a comment. Indentation,
letter case, quotes, CRLF and a byte-order mark make no difference. Sizes are in
powers of 1024 and need a unit below 1M: *512M*, *8Gi*, *1.5 GiB*. A file may have
1 MiB, a line 4 KiB without its comment, and a policy 1,000 rules.

# [defaults]

Each key is shown with its default. *shmrun-sizing*(7) explains the sizes.

*apply* = auto
	Which containers are sized. *auto* sizes ML jobs, and images that have a framework. *ml* sizes
	only the jobs, *all* takes every container for one, and *none* sizes nothing, even in the wrapper.

*mode* = enforce
	With *audit*, shmrun changes and refuses nothing, but reports what each container would have got.

*shm_others* = auto
	Under *apply = auto*, a size here, such as 1800M, goes to every container that is not taken for
	an ML job.

*headroom* = 25%
	How much to add to a job's need.

*shm_min* = 1G
	The smallest /dev/shm that an estimate gives.

*shm_per_gpu* = auto
	What a job gets when no hint gives the bytes of its batches. *auto* is its share
	of the host. A size is given for each GPU or each rank, whichever are more.

*shm_max* = none
	The largest /dev/shm that shmrun gives to one container or pod.

*memory_share* = auto
	How large /dev/shm may be, as a percentage of the container's memory limit
	or of the host's RAM, whichever is smaller. *auto* is 90% of a limit, or
	else 50% of the RAM.

*nofile* = 1048576
	How many files a process may have open. shmrun raises the soft limit as near to
	this as the engine can grant. *keep* leaves it alone.

*memlock* = auto
	How much memory a process may lock, as InfiniBand needs. *auto* raises it as
	far as the engine can grant for a container that has RDMA devices, and warns
	if that is under 1G. A size, or *unlimited*, holds for every job. *keep* leaves it
	alone.

*ipc* = private
	Whether the wrapper gives a container its own /dev/shm (*private*) or the host's
	(*host*). *auto* uses the host's only for a job that fits there and nowhere else.

*on_error* = continue
	Whether a job starts (*continue*) or not (*fail*) when the hook, the runtime or the plugin has a
	fault. A limit that shmrun may not raise is no fault. If the container's rule is not yet known,
	it is refused only if every rule that could be its own says *fail*.

*leftovers* = auto
	What to do about files that a pod's dead runs left in an enlarged /dev/shm. *auto* clears them,
	and halves the size, when they keep the pod from running. *remove* also clears them at every
	restart, and *keep* does neither. A new pod's annotation *shmrun/leftovers* wins over this key.

Any hint of *shmrun*(1), such as *workers* = 4, replaces the built-in assumption.
*huge_pages* also takes *never*, which no container's own hint overrules.

# [host]

*max_map_count* = 1048576
	How many memory mappings a process may have. Sizing a job raises *vm.max_map_count* to this
	for the whole host, and not even *uninstall* lowers it. *off* leaves it alone.

*engine* = none
	Which engine runs this host's pods: *containerd* or *cri-o*. shmrun reads a
	pod's namespace only from that engine's annotation, since a pod can forge
	the other's. It is needed only if shmrun cannot tell the engine otherwise.

*runtime* = runc
	Which program starts a container after *shmrun-runtime*: a name such as crun, or an
	absolute path. A *--runtime* in the engine's own config, which *install* writes, wins over it.

*log* = LOCALSTATEDIR/log/shmrun/decisions.jsonl
	The decision log. With *off*, shmrun tells only syslog.

# [rule NAME]

A rule has one or more of the keys below, all of which must match, and any key
of *[defaults]*. The first rule that matches wins, and the defaults fill in the
rest. A drop-in that names a rule again changes that rule. If a rule has a hint,
the containers that it matches count as ML jobs.

*match_namespace*, *match_image*
	Kubernetes namespaces, or images, as globs separated by commas.

*match_gpus*
	A count of GPUs (*8*), a range (*2-4*) or a least count (*4+*).

Only the namespace can be trusted. Users choose their images' names, and can
state any GPU count as a hint, so a rule with a higher cap needs
*match_namespace*:

```
[defaults]
shm_max = 8G

[rule research]
match_namespace = research-*
shm_max = 64G
```

# SEE ALSO

*shmrun*(1), *shmrun-hook*(8)
