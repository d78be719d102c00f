shmrun-install(8)

# NAME

shmrun-install - register shmrun with a container engine, and check a host

# SYNOPSIS

*shmrun install* *docker*|*podman*|*containerd*|*cri-o* [*--policy* _FILE_] [*--root* _DIR_] [*--dry-run*]

*shmrun uninstall* _ENGINE_|*package* [*--root* _DIR_] [*--dry-run*]

*shmrun doctor* [*--json*] [*--policy* _FILE_] [*--root* _DIR_]

# DESCRIPTION

*install* makes the engine run shmrun for every container. It prints the lines that it changes, keeps
every other setting, and names the command that brings the change into effect; it restarts nothing.
*uninstall* restores each file, or takes only shmrun's entries out of one that has been edited since.
Both are safe to interrupt and to repeat.

If the edit is unsure, or would not take effect or last, *install* changes nothing and says what to do
instead. That is so for k3s, RKE2, k0s, MicroK8s, EKS, OpenShift, Docker as a snap, generated
configs, and daemons whose flags overrule the file.

*--policy* _FILE_
	Register shmrun with this policy.

*--root* _DIR_
	Work on the system under _DIR_, such as an image being built, and ask no engine anything.
	_DIR_ is cut from the front of the program's and the policy's paths.

*--dry-run*
	Print the change and write nothing.

# ENGINES

## docker

*install* adds the runtime *shmrun* to the daemon's _daemon.json_, makes it the default, and
reindents that file. Then reload Docker. After *uninstall*, restart it, since at a reload
Docker 20 does not forget a runtime.

A former default runtime, such as nvidia, stays in effect, since shmrun hands over to it. In
the entry's *runtimeArgs*, *--runtime* gives its program and *--former* its name.

A container keeps the runtime that it was created with. So older containers, and those run
with *--runtime*, are not sized. For the same reason, *uninstall* leaves an entry named *shmrun*
while any container uses it. That entry runs the former default directly, except under
*live-restore* with running containers. Run *uninstall* again once they are gone.

## containerd

*install* edits _/etc/containerd/config.toml_ (versions 1 to 4) and its imports, and marks each
line that it adds. It adds no import, because in 1.x one that names the CRI plugin replaces all
of that plugin's settings. It covers every runtime of runc's type, which includes crun and nvidia
but not Kata or gVisor. Then restart containerd; running pods stay up.

Each runtime gains *shmrun/\** in *pod_annotations*, so that hints reach the hook. The hook goes
in the file that *base_runtime_spec* names. If you have none, *install* writes
_/etc/containerd/shmrun-base-spec.json_, which is containerd's default without its nofile limit.

Under runc the hook often cannot raise nofile, and containerd 2 gives pods only 1024. For more,
use the plugin, or set *LimitNOFILE* in containerd's unit. Do not make *shmrun-runtime* a
runtime's *BinaryName*: that bypasses NVIDIA's runtime, and *uninstall* cannot take it back.

## podman and cri-o

The hook goes in _/etc/containers/shmrun/hooks.d_ or _/etc/crio/shmrun/hooks.d_. Each engine
gets its own, because podman's hook reads no pod's namespace, and would miss its cap.

*install* adds that directory to *hooks_dir* where a file under _/etc_ sets it, and otherwise
writes the drop-in _00-shmrun.conf_. Then restart CRI-O, or any *podman system service*. A
*--hooks-dir* flag, or *hooks_dir* in a user's own _containers.conf_, overrides this.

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

The packages and *make uninstall* first run *shmrun uninstall package*, which takes shmrun out
of every engine, or of none. It refuses, and names the next step, while a daemon, a container or
a config that *install* did not write may still need shmrun.

It cannot see a registration that you took out by hand and a daemon still has, nor one in a
rootless user's config. Removing a package also stops *shmrun-nri*, so take shmrun out of NRI's
*required_plugins* first.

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

*doctor* changes nothing. It checks each engine's registration, the policy, the kernel, the
limits, huge pages, the plugin and the latest decisions, and prints each check as *ok*, or
as *problem* with its fix.

With *--root*, the engines, the policy and the log are that system's, and the
other checks are of this host. *--json* prints *ok*; *checks*, each with *name*,
*status*, *detail* and *fix* (or null); and *decisions*, the log's last five entries.

# KUBERNETES

For an engine without NRI (*shmrun-kubernetes*(7)), the DaemonSet in
_contrib/kubernetes/shmrun.yaml_ installs the hook. Build the image as for the plugin,
set its name, *ENGINE* and the policy in that file, and apply it.

On each node, a privileged pod copies shmrun to _/opt/shmrun_ and the policy to _/etc/shmrun_,
runs *install*, and restarts the engine if the registration is new. The pod is ready when *doctor*
finds no problem other than nofile.

Deleting the DaemonSet leaves shmrun on the nodes. To remove it, first run:

```
kubectl -n shmrun set env daemonset/shmrun ACTION=uninstall
kubectl -n shmrun rollout status daemonset/shmrun
```

# SEE ALSO

*shmrun*(1), *shmrun-policy.conf*(5), *shmrun-hook*(8)
