# See shmrun-kubernetes(7).

image:
  repository: shmrun
  tag: "" # the chart's appVersion
  digest: "" # sha256:...; it wins over the tag
  pullPolicy: IfNotPresent
imagePullSecrets: []

# See shmrun-policy.conf(5). A change is checked, and then rolled out.
policy: |
  [rule system]
  match_namespace = kube-system
  apply = none

# Chooses the paths below. auto suits containerd and CRI-O; else containerd, cri-o, k3s, rke2 or microk8s.
distribution: auto

# gke, openshift or other. auto asks the cluster, which helm template cannot do.
platform: auto

# Paths on the node, where they differ from the distribution's.
socket: /var/run/nri/nri.sock
stateDir: "" # holds the pods' shm mounts
engineConfigDir: "" # mounted, for the engine's default rlimits; "none" to mount nothing

# With false, the pod cannot write vm.max_map_count; put max_map_count = off in the policy too.
raiseMapCount: true

# Lets the plugin start before the pod network does. The reporter's port is then the node's.
hostNetwork: true

# auto is a class of the chart's own, which is scheduled first but preempts no pod.
priorityClassName: auto
nodeSelector:
  kubernetes.io/os: linux
# GPU nodes are often tainted.
tolerations:
  - operator: Exists
# If empty, 250m of CPU and 256Mi, as both requests and limits. Keep those equal, here and for the
# reporter: only then is the pod among the last to be killed on a node that runs out of memory.
resources: {}
affinity: {}
env: []
labels: {}
annotations: {}
podLabels: {}
podAnnotations: {}

# Unless this gives a maxUnavailable, a node's old pod stays until its new one is ready, on a tenth
# of the nodes at a time.
updateStrategy: {}
minReadySeconds: 5
revisionHistoryLimit: 10

# Set it to false where the hook or the admission policy does the sizing.
plugin: true

# Posts Events on pods, and serves metrics.
report:
  enabled: true
  # The metrics name every pod on the node, and need no password. If this is empty they are served on
  # 127.0.0.1, or with the PodMonitor on every address. "[::]" is every address too.
  host: ""
  port: 9747
  env: []
  # Under RuntimeDefault, it cannot measure a privileged pod.
  appArmorProfile:
    type: Unconfined
  resources: {} # if empty, 100m of CPU and 128Mi

# Gives pods an emptyDir on /dev/shm, with nothing on the nodes. It does not read the policy above.
# Names of resources and namespaces may hold a *.
admission:
  enabled: false
  accelerators:
    - nvidia.com/gpu
    - nvidia.com/mig-*
    - amd.com/gpu
    - amd.com/*px_nps*
    - aws.amazon.com/neuron*
    - google.com/tpu
    - gpu.intel.com/i915
    - gpu.intel.com/xe
    - habana.ai/gaudi
    - huawei.com/Ascend*
    - deviceclass.resource.kubernetes.io/gpu.*
    - deviceclass.resource.kubernetes.io/mig.nvidia.com
    - deviceclass.resource.kubernetes.io/gaudi.intel.com
    - deviceclass.resource.kubernetes.io/neuron.aws.com
    - deviceclass.resource.kubernetes.io/tpu.google.com
  shmMax: none # or a size, such as 64G
  shmMaxByNamespace: {} # as in "research-*": 128G; the longest name that matches wins
  excludeNamespaces: [kube-system]

# These two need the Prometheus Operator.
podMonitor:
  enabled: false
  labels: {}
alerts:
  enabled: false
  labels: {}
