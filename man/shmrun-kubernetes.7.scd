shmrun-kubernetes(7)

# NAME

shmrun-kubernetes, shmrun-nri, shmrun-report - size a cluster's pods, and tell their owners

# WHICH WAY

[[ *Use*
:< *If*
:< *It raises*
|  The plugin
:  The nodes run containerd 2 or CRI-O
:  /dev/shm, nofile, memlock and vm.max_map_count
|  The admission policy
:  You cannot run anything on the nodes
:  /dev/shm only
|  The hook
:  The engine lacks NRI, or has it off, as containerd 1.7 does
:  See *shmrun-install*(8)

The engine asks the plugin, *shmrun-nri*, about every new container, through the Node
Resource Interface (NRI), and needs no new config or restart. Beside it, the reporter,
*shmrun-report*, posts Events on pods and serves metrics.

# FROM AUDIT TO ENFORCEMENT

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
  --field-selector source=shmrun*. Set the caps from what the jobs use: the metric
  *shmrun_shm_peak_bytes*, beside *shmrun_shm_granted_bytes*. A job that an audit
  leaves at 64M cannot use more, so a peak near that says only that it needs room.
. Move *mode = audit* into a rule for the namespaces that are not ready, and run
  the *helm* command again. Other running jobs get their /dev/shm at once.
. Remove that rule.

Without Helm, apply _shmrun-nri.yaml_ or _shmrun-admission.yaml_ from
_contrib/kubernetes_. With the package on the node, run *systemctl enable --now
shmrun-nri*.

## Upgrades

First the pod _RELEASE-check_ tries the new policy and paths on one node. If they are wrong,
the upgrade fails and that pod's log says why. Each node's new pod repeats the check, and the old
one stays until the new one has registered, so a policy is in force when *--wait* returns. If some
node fails, *kubectl describe pod* names the cause; run *helm rollback*. On a node with no room for
both pods, the new one waits, unless you set *updateStrategy.rollingUpdate.maxUnavailable*.

The chart adds only empty directories to a node. After *helm uninstall*, pods keep their
sizes, and *vm.max_map_count* stays raised until the node restarts.

## Values

The chart's _values.yaml_ describes them all, and any other key is refused.

*policy*
	At most 200,000 characters, since each pod carries it as an annotation. It
	needs no *engine* key. *shmrun grow* on a node needs a copy, with *--policy*.

*distribution*
	The default suits containerd and CRI-O. *containerd* and *cri-o* mount only that
	engine's directories. *k3s*, *rke2* and *microk8s* have their own paths. *socket*,
	*stateDir* and *engineConfigDir* replace one path each.

*report.host*, *report.port*
	The metrics name every pod on the node and need no password, so by default they are
	served on 127.0.0.1:9747 only. *podMonitor.enabled* opens the port on every address,
	as does the host *[::]*. On the node's network, no NetworkPolicy guards it.

*resources*, *report.resources*
	By default the requests equal the limits, so a node that runs out of memory kills
	the pod among the last. Stated resources replace the defaults whole.

*plugin*
	Set it to *false* where the hook is installed. The reporter then reads the
	node's _/var/log/shmrun_, unless the admission policy is on.

# THE ADMISSION POLICY

```
helm install shmrun contrib/helm/shmrun \\
	--set admission.enabled=true,plugin=false,report.enabled=false
```

This needs no image, but Kubernetes 1.36, or 1.34 with its beta
MutatingAdmissionPolicy turned on. A new pod with accelerators or *shmrun/shm*
gets a Memory emptyDir on /dev/shm, in each container that has none of its own. The
size is the hint, within 90% of the memory limit. With no hint it is that 90%, or
else 8G for each accelerator. *kubectl drain* needs *--delete-emptydir-data* for these pods.

Accelerators are known by the resource names of device plugins, partitions and device
classes. An amount, such as _huawei.com/Ascend910B-memory_, counts as one at most.

Under NVIDIA's MPS, a volume would hide the /dev/shm that the device plugin mounts. So a pod
is left alone if it asks for _nvidia.com/gpu.shared_, sets a *CUDA_MPS_* variable, or selects
nodes by a label that names MPS or a *-SHARED* product. MPS can also use the plain name
_nvidia.com/gpu_; give such pods *shmrun/disable*, or exclude their namespaces. The plugin
needs neither, since it sees that mount.

It also leaves alone *shmrun/disable*, *hostIPC*, mirror pods and Windows, and never
refuses a pod. It does not read *policy*, so it has no audit mode: try a pod with
*kubectl create --dry-run=server*. Its settings are under *admission* in _values.yaml_.

Its sizes are the plugin's, to the MiB, except that it cannot see the command, the
image, other hints, resource claims, or variables from a ConfigMap. Nor can it see the
node's RAM, so only *shmMax* and the kubelet bound a job with no memory limit. Where both
run, the plugin leaves the volume alone and raises nofile.

# FOR A POD'S OWNER

A pod that has GPUs, or that runs a known trainer, needs nothing more. *kubectl
describe pod* shows what happened, as Events from *shmrun*. A pod with no
evidence of an ML job is left alone, and gets no Event unless it is in trouble.

[[ *Reason*
:< *Means*
|  Sized
:  The job got this size, or in an audit would have. All the others are warnings
|  Capped
:  The admin's cap, or the memory limit, cut what was asked for or needed
|  BadHint
:  A misspelt or bad annotation or variable was ignored
|  LimitTooLow
:  A limit is below what the job seems to need
|  NotApplied
:  A limit could not be raised, or huge pages could not be given
|  Leftovers
:  An earlier run's files in /dev/shm take memory, or were removed; see *shmrun-sizing*(7)
|  NearLimit, Climbing
:  The use of /dev/shm, descriptors or mappings is at 80%, or is rising steadily
|  LimitReached
:  The job met a limit, and failed or hangs. The message has the fix

Outside an audit, a job also has its decision in a variable, which it cannot set itself.
That is made before the image is looked at, so a later Event may give another size.

```
$ kubectl exec job -- printenv SHMRUN_DECISION
/dev/shm 5G (asked for by shmrun/shm=5Gi), nofile 1048576
```

To ask for a size, or to describe the job, give the pod the hints of *shmrun*(1) as
annotations, such as *shmrun/shm: 5Gi* or *shmrun/workers: "8"*. The first 256 are read.

*shmrun-sizing*(7) says how the size follows the pod's containers and memory limits. With *hostIPC*, or a volume on /dev/shm, it is left alone.

# EVENTS AND METRICS

An Event holds no text from a job's log, since more people can read Events than logs. A
warning that recurs raises one Event's count, and what is over 30 minutes old is not posted.
Past 512 queued Events, the namespace with most loses its oldest. None of this delays a pod.

The reporter reads at most the last 256 KiB of a log that has grown. It cannot see an exit
status, so a job that ends with no message gets a verdict only if it leaves /dev/shm full.
A running container's message makes no Event if its readings overrule it. One about what
cannot be measured, such as a GPU or a disk, makes an Event only if the container ends within
30 seconds.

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

The peak is the most that was seen in use on a container's /dev/shm, in about one reading a
second since the reporter started. The grant is that mount's size, or the one that an audit would
give it. Both stay after a container has ended, for as long as the kubelet keeps its log.

# PRIVILEGES

No container is privileged, but each runs as root, with a read-only root and without SELinux's
confinement. They share the node's PIDs, and by default its network, so that the plugin starts
before the pod network does. The plugin and the reporter have CAP_SYS_PTRACE and no AppArmor
profile. With those, _/proc/PID/root_ leads past a container's mounts to the files of the node
and of every pod, and _/proc/PID/mem_ to any process's memory. What limits each program is the
seccomp filter that it loads before it reads any input. A command that *kubectl exec* starts
there has no such filter, so grant that in the chart's namespace as you would grant root.

## The plugin

*Trust it as you trust root.* Whatever can reach NRI's socket can alter any container.

[[ *Capability*
:< *Is needed to*
|  SYS_ADMIN
:  Resize a mount
|  SYS_PTRACE, DAC_OVERRIDE
:  Look into an image, and read the engine's limits and config
|  FOWNER, LEASE
:  See whether another user's leftovers are in use, and remove them

It mounts NRI's socket, *stateDir*, which holds pods' shm, *vm.max_map_count* and, read-only, the
node's cgroups. Of _/etc_ it mounts at most the engine's config directory; with no *distribution*
it mounts none, and reads that config through _/proc_. It changes only pods' shm, that setting,
and its decision log (*shmrun-hook*(8)) in an emptyDir.

Its filter lets it run no program, load no module and open no network socket, and it is given no
service account token. But a plugin that was taken over could read, write and remove any file
of the node.

The container _check_, which runs first, has the plugin's policy, socket, *stateDir* and config
directory, but no capability.

## The reporter

It has CAP_SYS_PTRACE and CAP_DAC_READ_SEARCH, to measure other containers, and reads every
pod's log on its node. Its mounts are read-only, and its role can only create, get and patch Events.

It does not start without its filter. Under that it can open a file only to read it, and cannot
change or remove one. It cannot trace or signal a process, change its limits, or start a program.
It can open no Unix socket, such as the engine's, except on ppc64le, s390x and i386, where
*socketcall*(2) hides a socket's kind from a filter.

A reporter that was taken over could still read any file or process memory on the node, secrets
included, and use the network. Where that is too much, set *report.enabled=false*.

# WHEN SOMETHING GOES WRONG

*shmrun-nri --ready* and *doctor* show a plugin that is not registered, is stuck or lacks a good
policy. The chart's _alerts.yaml_, or *alerts.enabled*, covers a plugin or reporter that is down or
without effect, Events that do not get through, and a node that is short of memory.

Pods start while the plugin is down, with the engine's own limits. So does a container whose
worker crashes or takes more than a second, except under *on_error = fail*. Each time the plugin
connects, it grows the /dev/shm of running jobs, and of no other pod. Their nofile stays until
they restart, and they get a NotApplied Event.

To have pods refused rather than unsized, turn on NRI's *default_validator* in the
engine's config, and give them the annotation
*required-plugins.noderesource.dev: '["shmrun"]'*. The validator's own
*required_plugins* covers every pod. To let the chart's pod start under that, set
*tolerate_missing_plugins_annotation* to
_tolerate-missing-nri-plugins.noderesource.dev_.

# LIMITS

containerd before 1.7.7 takes neither nofile nor memlock from a plugin. A value from
containerd's *base_runtime_spec* file or CRI-O's *default_ulimits* is kept,
except for a soft nofile of 1024. Under a named *distribution* or *engineConfigDir*, the chart's
pod cannot read such a file outside that directory; on containerd before 2.3, it then leaves
both limits alone and says so.

The engine fails a container for which two plugins set one limit. So shmrun runs
last, as *99-shmrun*, and leaves a limit that another plugin has set, or that
the pod asks NRI's ulimit-adjuster for. The hook can stay installed beside the plugin;
a pod gets the larger of their sizes.

The chart's pod counts the node's GPUs from _/proc_ and _/sys_. Ascend's show only
in _/dev_, so a job there gets the share of a node with no GPUs.

Under Kata or gVisor, the pod's own kernel makes its /dev/shm before the plugin is
asked. A pod with *kata*, *gvisor* or *runsc* in its handler's name or runtime gets its
nofile, and a NotApplied Event that advises a Memory emptyDir.

# OPTIONS OF SHMRUN-NRI

*--socket* _PATH_, *--policy* _FILE_
	NRI's socket, which the plugin waits for if it is missing; and the policy.

*--engine-config* _DIRECTORY_
	In place of _/etc/containerd_ or _/etc/crio_, which it reads as the engine sees them.

*--map-count-file* _FILE_
	Where to write *vm.max_map_count*, in a pod whose _/proc/sys_ is read-only.

*--ready*
	Prints the state of the plugin at the socket, and exits with 0 if it is sizing
	pods, or else 1. In a pod, only that container's plugin counts.

# OPTIONS OF SHMRUN-REPORT

It runs in a pod, with a service account and the node's name in *NODE_NAME*.

*--listen* [_HOST_]:_PORT_
	Where to serve, in place of *127.0.0.1:9747*. No _HOST_ means every address.

*--log* _FILE_
	The decision log, if the policy moves it; *off* on a node that shmrun does not size.

# SEE ALSO

*shmrun*(1), *shmrun-sizing*(7), *shmrun-tested*(7)
