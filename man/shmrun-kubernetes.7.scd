shmrun-kubernetes(7)

# NAME

shmrun-kubernetes, shmrun-nri, shmrun-report - size a cluster's pods, and tell their owners

# WHICH WAY

[[ *Use*
:< *If*
|  The plugin
:  The nodes run containerd 2 or CRI-O
|  The admission policy
:  You cannot run anything on the nodes. It raises only /dev/shm
|  The hook
:  The engine lacks NRI, or has it off, as containerd 1.7 does. See *shmrun-install*(8)

The engine asks the plugin, *shmrun-nri*, about every new container, through the Node
Resource Interface (NRI), and needs no new config or restart. Beside it, the reporter,
*shmrun-report*, posts Events on pods and serves metrics.

# INSTALLING THE PLUGIN

Begin with a _policy.conf_ (*shmrun-policy.conf*(5)) that changes nothing:

```
[defaults]
mode = audit
shm_max = 64G

[rule system]
match_namespace = kube-system
apply = none
```

Install it from the top of the source tree, on Kubernetes 1.30 or later:

```
podman build -f contrib/kubernetes/Containerfile -t REGISTRY/shmrun:0.3.0 .
podman push REGISTRY/shmrun:0.3.0
helm upgrade --install shmrun contrib/helm/shmrun -n shmrun --create-namespace \\
	--wait --set image.repository=REGISTRY/shmrun --set-file policy=policy.conf
```

Where Pod Security is enforced, give the namespace the label
*pod-security.kubernetes.io/enforce=privileged*. Then:

. Read what each container would get on its own, with *kubectl get events -A
  --field-selector source=shmrun*. Set the caps from the metric *shmrun_shm_peak_bytes*. An audit
  leaves a job at 64M, so a peak near that says only that it needs room.
. Move *mode = audit* into a rule for the namespaces that are not ready, and run
  the *helm* command again. Other running jobs get their /dev/shm at once.
. Remove that rule.

An upgrade first tries the new policy and paths in the pod _RELEASE-check_, and fails if they are
wrong. Each node's old pod stays until the new one has registered; if a node has no room for both, set
*updateStrategy.rollingUpdate.maxUnavailable*. If some node fails, *kubectl describe pod* names the
cause; run *helm rollback*. After *helm uninstall*, pods keep their sizes, and *vm.max_map_count* stays
raised until the node restarts.

Without Helm, apply _shmrun-nri.yaml_ or _shmrun-admission.yaml_ from _contrib/kubernetes_. With the
package on the node, run *systemctl enable --now shmrun-nri*.

## Values

The chart's _values.yaml_ describes them all.

*policy*
	At most 200,000 characters, since each pod carries it as an annotation.
	*shmrun grow* on a node needs a copy, with *--policy*.

*distribution*
	The default suits containerd and CRI-O. *containerd* and *cri-o* mount only that
	engine's directories. *k3s*, *rke2* and *microk8s* have their own paths. *socket*,
	*stateDir* and *engineConfigDir* replace one path each.

*report.host*, *report.port*
	The metrics name every pod on the node and need no password, so they are served on
	127.0.0.1:9747 only. *podMonitor.enabled*, or the host *[::]*, opens the port on every address of
	the node, where no NetworkPolicy guards it.

*resources*, *report.resources*
	The requests equal the limits, so that a node out of memory kills the pod among the last.
	Stated resources replace these whole.

*plugin*
	Set it to *false* where the hook is installed. The reporter then reads the hook's log, unless the
	admission policy is on.

# THE ADMISSION POLICY

```
helm install shmrun contrib/helm/shmrun \\
	--set admission.enabled=true,plugin=false,report.enabled=false
```

This needs no image, but Kubernetes 1.36, or 1.34 with its beta MutatingAdmissionPolicy turned on. A
new pod with accelerators or *shmrun/shm* gets a Memory emptyDir on /dev/shm, in each container that
has none. The size is the hint, within 90% of the memory limit. With no hint it is that 90%, or
else 8G for each accelerator. *kubectl drain* needs *--delete-emptydir-data* for these pods.

It never refuses a pod, and leaves alone *shmrun/disable*, *hostIPC*, mirror pods and Windows. It also
leaves a pod that seems to use NVIDIA's MPS, whose own /dev/shm a volume would hide. If your MPS uses
the plain name _nvidia.com/gpu_, give those pods *shmrun/disable*, or exclude their namespaces.

Its settings are under *admission* in _values.yaml_. It does not read *policy*, so it has no audit mode:
try *kubectl create --dry-run=server*. It cannot see the command, the image, other hints, resource
claims, ConfigMaps or the node's RAM, so only *shmMax* and the kubelet bound a job with no memory limit.
Where the plugin runs too, that leaves the volume alone and raises nofile.

# FOR A POD'S OWNER

A pod that has GPUs, or that runs a known trainer, needs nothing more. Others can give the hints of
*shmrun*(1) as annotations, such as *shmrun/shm: 5Gi*; the first 256 are read. A /dev/shm from *hostIPC*
or a volume is left alone. *kubectl describe pod* shows what happened, as Events:

[[ *Reason*
:< *Means*
|  Sized
:  The job got this size, or in an audit would have
|  Capped
:  The admin's cap, or the memory limit, cut what was asked for or needed
|  BadHint
:  A misspelt or bad annotation or variable was ignored
|  LimitTooLow
:  A limit is below what the job seems to need
|  NotApplied
:  A limit could not be raised, or huge pages could not be given
|  Leftovers
:  An earlier run's files take memory, or were removed; see *shmrun-sizing*(7)
|  NearLimit, Climbing
:  The use of /dev/shm, descriptors or mappings is at 80%, or is rising steadily
|  LimitReached
:  The job met a limit, and failed or hangs. The message has the fix

Outside an audit, a job also has its decision in the variable *SHMRUN_DECISION*. That is set before the
image is looked at, so a later Event may give another size.

# EVENTS AND METRICS

An Event holds no text from a job's log, since more people can read Events than logs. One that is over
30 minutes old is not posted, and past 512 in the queue, the namespace with most loses its oldest.

The reporter reads at most the last 256 KiB of a log that has grown. It cannot see an exit
status, so a job that ends with no message gets a verdict only if it leaves /dev/shm full. A message
about a GPU or a disk makes an Event only if the container ends within 30 seconds.

_/metrics_ has the gauges of *shmrun-diagnose*(7), and these; _/healthz_ serves the probe.

```
shmrun_decisions_total{outcome}   shmrun_containers_measured
shmrun_verdicts_total{cause}      shmrun_containers_hidden
shmrun_caps_total                 shmrun_events_sent_total
shmrun_faults_total               shmrun_events_dropped_total
shmrun_undecided_total            shmrun_events_waiting
shmrun_shm_would_size_bytes       shmrun_shm_granted_bytes
shmrun_shm_peak_bytes
```

The peak comes from about one reading a second. It and the grant stay for as long as the kubelet keeps
the container's log.

# PRIVILEGES

No container of the chart is privileged, but each runs as root, without SELinux's confinement. They
share the node's PIDs, and its network so that the plugin starts before the pod network does.
CAP_SYS_PTRACE, with no AppArmor profile, lets the plugin and the reporter reach the node's files and any
process's memory through _/proc_. What limits each is its seccomp filter. A command from *kubectl exec*
has no such filter, so grant that in the chart's namespace as you would grant root.

*Trust the plugin as you trust root*, since whatever reaches NRI's socket can alter any container. It has
SYS_ADMIN to resize a mount, SYS_PTRACE and DAC_OVERRIDE to look into images and the engine's config, and
FOWNER and LEASE to remove leftovers. It can run no program and open no network socket, and has no service
account token. It changes only pods' shm, *vm.max_map_count* and its decision log, in an emptyDir.

The reporter has SYS_PTRACE and DAC_READ_SEARCH, and its role can only create, get and patch Events.
It cannot change a file, trace or signal a process, or start a program. It can open no Unix socket, except
on ppc64le, s390x and i386, where a filter cannot see a socket's kind. If it were taken over, it could still
read the node's secrets and use the network. Where that is too much, set *report.enabled=false*.

# WHEN THE PLUGIN IS DOWN

*shmrun-nri --ready* and *doctor* show a plugin that is not registered, is stuck or lacks a good
policy. The value *alerts.enabled* adds Prometheus alerts for the plugin, the reporter and the node's memory.

Pods start meanwhile, with the engine's own limits. So does a container whose sizing crashes or takes more
than a second, except under *on_error = fail*. When the plugin connects again, it grows the /dev/shm of
running jobs. Their nofile stays until they restart.

To have pods refused rather than unsized, turn on NRI's *default_validator*, and give them the annotation
*required-plugins.noderesource.dev: '["shmrun"]'*. If you use its *required_plugins* for every pod, let the
chart's pod start by setting *tolerate_missing_plugins_annotation* to
_tolerate-missing-nri-plugins.noderesource.dev_.

# LIMITS

- containerd before 1.7.7 takes neither nofile nor memlock from a plugin.
- A limit from *base_runtime_spec* or *default_ulimits* is kept, except for a soft nofile of 1024. If that
  file is outside a named *distribution*'s or *engineConfigDir*'s directory, the plugin cannot read it,
  and before containerd 2.3 leaves both limits alone.
- The engine fails a container for which two plugins set one limit. So shmrun runs last, as *99-shmrun*,
  and leaves another plugin's limit. Beside the hook, a pod gets the larger of their sizes.
- The chart's pod cannot count Ascend devices, so a job there gets the share of a node with no GPUs.
- Under Kata or gVisor, the pod's own kernel makes its /dev/shm. Such a pod gets its nofile, and an Event
  that advises a Memory emptyDir.

# OPTIONS

*shmrun-nri* takes *--policy* _FILE_, and:

*--socket* _PATH_
	NRI's socket, which the plugin waits for.

*--engine-config* _DIRECTORY_
	In place of _/etc/containerd_ or _/etc/crio_.

*--map-count-file* _FILE_
	Where to write *vm.max_map_count*, if _/proc/sys_ is read-only.

*--ready*
	Print the running plugin's state, and exit with 0 if it is sizing pods, or else 1.

*shmrun-report* needs a service account and the node's name in *NODE_NAME*, and takes:

*--listen* [_HOST_]:_PORT_
	In place of *127.0.0.1:9747*. No _HOST_ means every address.

*--log* _FILE_
	The decision log, if the policy moves it; *off* on a node that shmrun does not size.

# SEE ALSO

*shmrun*(1), *shmrun-sizing*(7), *shmrun-tested*(7)
