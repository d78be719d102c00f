shmrun-install(8)

# NAME

shmrun-install - register shmrun with a container engine, and check a host

# SYNOPSIS

*shmrun install* *docker*|*podman*|*containerd*|*cri-o* [*--policy* _FILE_] [*--root* _DIR_] [*--dry-run*]

*shmrun uninstall* _ENGINE_|*package* [*--root* _DIR_] [*--dry-run*]

*shmrun doctor* [*--json*] [*--policy* _FILE_] [*--root* _DIR_]

# DESCRIPTION

*install* makes the engine run shmrun for every container. It prints the lines
that it changes, keeps every other setting and hook, and names the command that
brings the change into effect. It restarts nothing. Run again, it changes only
what is out of date. Files keep their owner, mode, ACL and other attributes.

If *install* is not sure how to edit a file, or the engine refuses the result, it
changes nothing, and prints the cause and what to add by hand (see BY HAND). dockerd validates the result from version 23, and *containerd
config dump* must show the hook in every runtime.

Where an edit would have no effect or would not last, *install* refuses, and says what
to use instead. That covers k3s, RKE2, k0s, MicroK8s, EKS, OpenShift, Docker as a
snap, a daemon that cannot see shmrun's program, and a config that says that it is
generated.

*uninstall* restores each file from its backup. From a file that has been edited since,
it removes only shmrun's entries.

Both are safe to interrupt and run again: each file is replaced in one step, and
never refers to a file that is missing. If several run at once, they take turns.

*--policy* _FILE_
	Register shmrun with this policy.

*--root* _DIR_
	Work on the system under _DIR_, such as an image being built. Links are
	followed inside it, and _DIR_ is cut from the front of the program's and
	the policy's paths. No engine is asked anything.

*--dry-run*
	Print the change and write nothing.

# ENGINES

## docker

*install* adds the runtime *shmrun* to _/etc/docker/daemon.json_, or to the
running daemon's *--config-file*, makes it the default, and reindents that
file. Then reload Docker. After *uninstall*, restart it, since at a reload Docker 20
does not forget a runtime.

A former default runtime, such as nvidia, stays in effect, since shmrun hands
over to it. In the entry's *runtimeArgs*, *--runtime* gives its program and
*--former* its name. If an earlier release left
_SYSCONFDIR/shmrun/policy.d/99-docker-runtime.conf_, *install* moves its runtime into the entry.

A container keeps the runtime that it was created with. So older containers, and
those run with *--runtime*, are not sized; and *uninstall* leaves an entry named
*shmrun* while any container uses it. That entry runs the former default directly,
except under *live-restore* with running containers, where it is not changed. Run
*uninstall* again once those containers are gone.

*install* refuses if the default runtime has no *path*, if another runtime is
named *shmrun*, or if the daemon is running with *--default-runtime* or
*--add-runtime*.

## containerd

*install* edits _/etc/containerd/config.toml_ and its imports, and marks each
line that it adds with a comment. It adds no import, because in 1.x one that names the
CRI plugin replaces all of that plugin's settings. It covers every runtime of runc's
type, which includes crun and nvidia but not Kata or gVisor. Then restart containerd;
running pods stay up.

Each runtime gains *shmrun/\** in *pod_annotations*, so that hints reach the
hook. The hook itself goes in the file that *base_runtime_spec* names, which every
container's config starts from. If you have one, it is edited in place and keeps its
limits. Otherwise *install* writes _/etc/containerd/shmrun-base-spec.json_, which is
containerd's default without its nofile limit of 1024.

Config versions 1 to 4 are known. A config with no version and no plugin
settings is given the installed containerd's.

Under runc the hook often cannot raise nofile, and containerd 2 gives pods only 1024.
For more, use the plugin, or set *LimitNOFILE* in containerd's unit. Do not make
*shmrun-runtime* a runtime's *BinaryName*: that bypasses NVIDIA's runtime, and
*uninstall* cannot take it back.

*install* refuses if the CRI plugin is disabled, if runtimes are written as
inline tables or dotted keys, if 1.x and 2.x would merge a setting differently,
or if the daemon is running with another *--config*.

## podman and cri-o

The hook goes in _/etc/containers/shmrun/hooks.d_ or _/etc/crio/shmrun/hooks.d_. Each
engine gets its own, because podman's hook reads no pod's namespace, and under
CRI-O would miss a namespace's cap.

If a file under _/etc_ sets *hooks_dir*, *install* adds the directory there. For podman
that is each file that decides it in some release, for root or for other users.
Otherwise it lists that directory and the default one in _00-shmrun.conf_, under
_/etc/containers/containers.conf.d_ or _/etc/crio/crio.conf.d_. Then restart CRI-O, or
any *podman system service*. A *--hooks-dir* flag, or *hooks_dir* in a user's own
_containers.conf_, overrides this.

# BY HAND

_DATADIR/shmrun/hooks_ has the files that *install* writes on a system that has none.
Merge them into yours:

- For Docker, if the default runtime was not runc, give its program after *--runtime*.
- For containerd, if you have a base spec, take only *hooks* from shmrun's. From config
  version 3 on, the CRI plugin is named *io.containerd.cri.v1.runtime*.
- For podman and CRI-O, keep the other directories in *hooks_dir*.

# REMOVAL

An engine fails every container whose hook or runtime is missing, and a daemon
calls shmrun until it is restarted. So remove shmrun in this order:

```
shmrun uninstall docker
systemctl restart docker
apt remove shmrun
```

The packages and *make uninstall* first run *shmrun uninstall package*, which takes
this copy of shmrun out of every engine, or of none. It refuses, and names the next
step, while:

- a running Docker, containerd or CRI-O may still have the registration;
- a container is running through *shmrun-runtime*;
- Docker has containers that were created with it, and *uninstall docker* has not yet
  left its entry for them;
- an engine's config names shmrun in a way that *install* did not write, or cannot
  be restored.

It cannot tell that containerd or CRI-O still has a registration which you took
out by hand, and it reads no rootless user's config. Removing a package also stops
*shmrun-nri*, so take shmrun out of NRI's *required_plugins* first.

# THE RECORD

*install* keeps its backups in _LOCALSTATEDIR/lib/shmrun/ENGINE_, where only
root can read them. Without them, *uninstall* still removes shmrun's entries.
_record.json_ there has:

*version*, *program*, *policy*
	The format, 1, past which a record is refused; and what was registered.

*files*
	For each path: *backup*, a file in this directory, or null if *install*
	made the path; and *written*, the 64-bit FNV-1a hash of what it wrote.

*directories*
	As keys, those that *install* made. *uninstall* removes the empty ones.

# DOCTOR

*doctor* changes nothing. It prints each check as *ok*, or as *problem* with its
fix. An engine that shmrun was never registered with is no problem, and *kernel* and
*gpus* only inform.

[[ *Check*
:< *A problem when*
|  Each engine
:  The registration is gone, out of date or not in effect; its program is missing or its
   policy broken; a *BinaryName* bypasses NVIDIA's runtime; or this user's *hooks_dir* leaves the hook out
|  policy
:  It cannot be loaded
|  seccomp, privileges
:  shmrun is registered, and the kernel has no filters or root lacks CAP_SYS_ADMIN
|  shm
:  Shared memory fills 60% of the RAM
|  nofile
:  The latest job did not get its nofile; or an engine that this user starts
   could grant only 4096 or less, and the policy wants more
|  max_map_count
:  shmrun is registered, and cannot raise it
|  nri
:  The plugin is stuck, unconfined, without the current policy, or enabled and not registered
|  decisions
:  The log's latest entry has an error, or the log cannot be written. It also counts what the last
   200 failed to apply

With *--root*, the engines, the policy and the log are that system's, and the
other checks are of this host. *--json* prints *ok*; *checks*, each with *name*,
*status*, *detail* and *fix* (or null); and *decisions*, the log's last five entries.

# KUBERNETES

For an engine without NRI (*shmrun-kubernetes*(7)), the DaemonSet in
_contrib/kubernetes/shmrun.yaml_ installs the hook. Build the image as for the plugin,
set its name, *ENGINE* and the policy in that file, and apply it.

On each node, a privileged pod copies shmrun and its libraries to _/opt/shmrun_
and the ConfigMap's policy to _/etc/shmrun/policy.conf_. It runs *install*, and
restarts the engine through *systemctl* if the registration is new. The
pod is ready when *doctor* finds no problem other than nofile. A changed policy
reaches the nodes with no restart. A broken one is not copied, and the pod is not ready.

Deleting the DaemonSet leaves shmrun on the nodes. To remove it, first run:

```
kubectl -n shmrun set env daemonset/shmrun ACTION=uninstall
kubectl -n shmrun rollout status daemonset/shmrun
```

# SEE ALSO

*shmrun*(1), *shmrun-policy.conf*(5), *shmrun-hook*(8)
