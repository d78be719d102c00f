shmrun-hook(8)

# NAME

shmrun-hook, shmrun-runtime - size every container on a host

# SYNOPSIS

*shmrun hook* [*--engine* _NAME_] [*--policy* _FILE_]

*shmrun-runtime* [*--runtime* _PROGRAM_] [*--policy* _FILE_] _RUNTIME-ARGS_...

# DESCRIPTION

An engine starts a container by writing _config.json_ and calling a low-level
program, such as runc or crun. The _hook_ is run by that program, and the _runtime_
takes its place. *shmrun-install*(8) registers them.

If either has a fault, crashes or passes its deadline, that is logged and the container starts
anyway, unless its rule says *on_error = fail*. A bad hint is logged and ignored.

A config does not say who chose a value. So shmrun replaces only the engines'
defaults (a /dev/shm of 64 MiB, or 64000k under podman, and a soft nofile of
1024), and sizes that it set itself. A /dev/shm that is shared through *--ipc
container:*_NAME_ is left alone.

## The hook

It runs at *createRuntime* or *prestart*, under containerd, CRI-O and podman, and grows the mounted
/dev/shm; the engine's *inspect* still shows the old size. *--engine* says whose annotation gives a
pod's namespace. Its notes on a pod are the files _shmrun.\*_ in the engine's directory for that pod.

On a busy node it waits, since a late start is better than a job that dies in an hour: up to 8 seconds
for the state, 60 for the pod's lock, and 90 in all, or three quarters of a registered *timeout*.

It has limits that the runtime and the plugin do not:

- It does not raise nofile for a later *exec*. Under runc it often cannot raise it at all, since runc
  sets it again if the config has a value, and from 1.4 on always. *shmrun doctor* then says how to
  raise it in the engine.
- Before Linux 5.6, it can resize only a /dev/shm that is mounted on the host, as pods' and podman's are.
  Any other takes longer as the host gains mounts.
- It cannot reach a container under rootless crun that is run directly. Rootless, or under SELinux's
  *podman_t*, it cannot raise *vm.max_map_count*.

## The runtime

It covers Docker, which has no hooks. It writes the plan into the config, and gives a later
*exec* the same limits. Where the config cannot set the size, it adds the hook.

It then becomes the real runtime: the one that *--runtime* names, or else the policy's *runtime*,
or runc if others can write the policy. Every later call for the container goes to the same
program, which a link in _/run/shmrun_ (or _$XDG_RUNTIME_DIR/shmrun_) records.

# THE LOG

Each decision goes to syslog, and as one line of JSON to
_LOCALSTATEDIR/log/shmrun/decisions.jsonl_. At 1 MiB that file replaces
_decisions.jsonl.1_. While it cannot be written, root's decisions go to a file of that
name in _/run/shmrun_. A rootless user's go to _/run/user/UID/shmrun_.
If the log's disk hangs, a container waits up to 5 seconds for it.

*version*, *time*
	The format, which is 1; and when the decision was made.

*door*
	Which program made it: *hook*, *runtime*, *grow*, or *nri* for the plugin.

*container*, *namespace*, *pod*, *name*
	The container's id; and its names in Kubernetes, or null.

*summary*, *error*, *not_applied*
	The decision in one line; a fault, or null; and each part of the plan that
	did not take effect, with the reason.

*kinds*
	The kind of each of *not_applied* and of *warnings*, in arrays of those names:
	*shm*, *nofile*, *memlock*, *max_map_count*, *exec_limits*, *confinement* or
	*removal*; and *bad_hint*, *capped*, *too_low*, *leftovers*, *huge_pages* or *other*. Version 0.1.0 wrote none.

*left_alone*
	Why: *opted_out*, *apply_none*, *no_sign* or *sandbox*; or null.

*removed*
	The names of any leftovers that were removed, up to 511 bytes.

*cap*, *memory_limit_bytes*, *shm_owner*, *ignores_hints*
	What a later fix must respect. *cap* has *kind*,
	*reason* and *bytes*. *ignores_hints* is true if no hint could change this
	/dev/shm.

For a sized container, the line also has the members of *shmrun plan --json*.

# THREAT MODEL

Both run as root on input that tenants write: the command, variables, annotations,
mounts and the image's files. The admin, the policy, the engine and the kernel are
trusted. So is whoever may call Docker or podman as root.

*More than the policy allows*
	No hint can take a limit past the rule that matches. For *memlock = auto*, a
	container has RDMA only if it was given a device from the host's
	_/dev/infiniband_, or a bind of that. Under a broken policy shmrun changes
	nothing, so breaking it lifts no cap.

*Resizing another mount*
	Only a tmpfs that the engine made for this container or pod is resized. The config's entry
	must look as an engine writes it, and the kernel must confirm that mount.

*Links in the image*
	Paths are resolved inside the container's root with *openat2*(2). Nothing
	from the image is read or run, and no variable changes what the hook does.

*A flaw in a parser*
	Before it reads a tenant's input, the hook loads a seccomp allow-list, and keeps only the
	capabilities SYS_ADMIN, SYS_RESOURCE, SYS_PTRACE, DAC_OVERRIDE, FOWNER and LEASE. It can then run no
	program and, except on ppc64le and s390x, open no network socket. It can still write files as root,
	so this hinders an attack but does not contain it. The runtime is not confined, since runc would
	inherit that.

*Exhaustion*
	A state may have 4 MiB and a config 8 MiB, each with 64 levels and 500,000
	values. Past that they are refused at once, and the container starts unsized.

# SEE ALSO

*shmrun*(1), *shmrun-policy.conf*(5), *shmrun-kubernetes*(7)
