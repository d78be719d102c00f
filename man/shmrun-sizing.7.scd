shmrun-sizing(7)

# NAME

shmrun-sizing - how shmrun works out what a container needs

# WHICH CONTAINERS

Shared memory cannot be reclaimed, so room in /dev/shm can turn "No space left on device",
which a cache or a database survives, into an OOM kill. shmrun therefore gives room only
where there is evidence of a machine-learning job.

[[ *Evidence*
:< *The container gets*
|  GPUs, hints, a known trainer or model server, or a sign
:  A job's size, and its other limits
|  Only a framework that is installed in its image
:  The _modest_ size: 1800M, or a quarter of its memory limit or of the RAM if that is less
|  None
:  Nothing, unless the policy gives *shm_others* a size

The wrapper takes every *run* and *create* for a job, since the user chose it. The signs are:

- a word in its image's name or tag, such as pytorch, jupyter or mpi
- a variable that a framework's image, a launcher or an operator sets, such as
  *PYTORCH_VERSION* or *TF_CONFIG*
- RDMA devices, or Jupyter as its command
- a framework's name in its command, or a variable of CUDA's or ROCm's base images

Neither signs nor frameworks count for common databases, web servers and proxies. The
lists are in _src/workload/signs.c_.

A privileged container can use all of the host's accelerators, and _/dev/vfio/N_ may be
a TPU. Unless it is one of those services, such a container gets the /dev/shm of a job
that has them. Its other limits still need a sign.

## Frameworks in an image

The hook, the runtime and the plugin look for the directories _torch_, _tensorflow_, _jax_,
_paddle_, _mxnet_, _vllm_, _sglang_, _oneflow_, _mindspore_ and _ray_. They look in *PYTHONPATH*,
and in the _site-packages_ and _dist-packages_ of these environments:

- _/usr_, _/usr/local_, _/opt/conda_, _/opt/venv_, _/venv_ and _/root/miniconda3_
- those that *PATH*, *VIRTUAL_ENV*, *CONDA_PREFIX* or the command's own path imply
- _.local_ in the home directory, and _.venv_ in the working directory

Only names are looked up, inside the container's root, for at most 50 ms of processor
time. That takes Linux 5.6. The runtime comes before volumes are mounted, so it does not
see a framework on one.

# THE SIZE

The size of /dev/shm is a ceiling, not a reservation. Unused room takes no memory,
while too little kills or hangs a job, and a command line rarely says enough for an
estimate. So by default a job gets its _share_:

```
units = the job's GPUs or its ranks, whichever are more; at least 1

With a memory limit below the host's RAM:
    cap   = 90% of that limit
    share = cap
Otherwise:
    cap   = 50% of the host's RAM
    share = cap x units / the host's GPUs; with none, all of cap

size = the largest of share, 8G x units, shm_min and
       need + headroom; but no more than cap or shm_max

With no memory limit, also no more than:
    spare = 2/3 of the RAM, less the host's shared memory in
            use at the start; but at least the modest size
```

Names with underscores, and *headroom*, are keys of *shmrun-policy.conf*(5). _spare_
does not hold under a *memory_share* above 66%. An attached GPU is a unit even if
*CUDA_VISIBLE_DEVICES* hides it. On a remote engine, a job with no memory limit gets 8G
for each unit. For a flat 8G per GPU, within half of the memory, set *shm_per_gpu = 8G*
and *memory_share = 50%*.

A job's memory limit is the lowest of its container's, its pod's and its systemd
service's; on cgroup v2, *MemoryHigh* counts too. A limit that other jobs share, such as
the kubelet's on _kubepods_ or a slice's, takes the place of the host's RAM instead. A
slice shows its limit only once it has started, so for a slice's first container the
wrapper says that it could not read one.

Three kinds of hint replace the share with an exact size, which may pass _spare_:
*--shm*, *--batch-bytes*, and *--batch-size* with *--sample-shape*. Use one when a job
needs more than its share, or to be warned that a cap is too low. The job's own
command line can raise the size above the share, but never lowers it.

## joblib and Ray

These keep their data on disk while /dev/shm is small, and move it there when it is
large: joblib, and so scikit-learn, from 2e9 free bytes; Ray when its object store fits.
There it counts against the memory limit.

So for a job with a memory limit, shmrun sets *JOBLIB_TEMP_FOLDER* to the container's
*TMPDIR*, or else _/tmp_. It does not if the user or the image has set that variable, or if
the place is known to be read-only or a tmpfs. The wrapper asks the engine for the image's
variables, so it misses those of an image that has yet to be pulled.

Ray cannot be steered like that, and the hook can set no variable. If the image has Ray,
or joblib under the hook, a job with a memory limit gets only the modest size, unless it
has GPUs, hints or a known trainer.

# PODS

A pod's containers share one /dev/shm, which is sized for those that run now. It is
worked out again whenever one starts and, under the plugin, when a memory limit changes.
It shrinks as far as its use allows, and never below the engine's default. A size that
*shmrun grow* or an earlier release gave stays until a limit is lowered or the pod is wedged.

The first of these kinds of container that the pod has decides its size. Within a kind,
those with a memory limit or *SHMRUN_SHM* come before those with neither, and then the
largest size wins. Under the annotation *shmrun/shm*, a memory limit gives no such precedence.

. One with GPUs, a known trainer, or hints in its own variables
. A job that has a sign, or a framework in its image
. A job by its pod's annotations or by the policy
. One that has opted out, which keeps the engine's size
. Any other

## Leftovers

A pod's /dev/shm outlives its containers, so what a killed run leaves there counts against
every restart. The pod is _wedged_ when all of these hold:

- shmrun has enlarged its /dev/shm.
- One container was OOM-killed twice in a row, and restarts within 7 minutes of its last start.
- Dead runs have left more than the engine's default size would hold.

shmrun then removes those leftovers, largest first, until they are within that default. It also
halves the size, down to the default, unless the pod asked for its size; a new memory limit
undoes that. The log and a Leftovers Event say what was done. The policy's *leftovers*
turns this off, or clears leftovers at every restart.

Nothing is removed that was there at the container's first start, that an init container
staged, that a process has open or mapped, or that a container which still runs has written.
cgroup v1 keeps no count of a pod's OOM kills. There, a run counts as killed if the pod has
reached its memory limit and any process on the host was killed meanwhile.

# WHAT ROOM CAN COST

*A job can be OOM-killed where it would have failed, or used the disk.* A size that is
enough for the job's batches is also enough to pass its memory limit, if its heap is large
too. Ray, and joblib under the hook, use that room in a job that has GPUs, hints or a known
trainer, and Ray does under the wrapper. So does joblib in a pod that was running when the plugin
grew it. To go back, ask for *--shm 64M*.

*Jobs with no memory limit can exhaust a host together, and then others die.* Killing a
process does not free its files in /dev/shm, and the kernel does not count them when it
picks a victim. _spare_ prevents this for jobs that fill their room one after another; for
the rest, only memory limits do. *doctor*, *status* and the metrics show what is granted
and in use, and *doctor* and an alert warn at 60% of the RAM.

# HUGE PAGES

Much of what a data loader pays for shared memory goes into allocating 4 KiB pages. The hint
*--huge-pages on* mounts /dev/shm with *huge=within_size*, so that its large files get 2M
pages. Loaders of large images, video and volumes gain, and those of tokens do not; see
*shmrun-tested*(7). Their effect on pinning and on the copy to a GPU has not been measured.

Do not use them for a program that keeps large, sparse files in /dev/shm, such as Open MPI,
vLLM or a partly filled *np.memmap*. Each byte that it touches then takes 2M, which can fill
/dev/shm or the memory limit. That is why they are off by default.

They need Linux 5.15 with transparent huge pages of 2M, *shmem_enabled* other than *deny*,
and *defrag* other than *always*; *doctor* says whether a host has that. On any other host,
on a remote engine, and under Kata or gVisor, the container starts with its size and without
them, and its plan says why. shmrun never changes those settings. In a pod, one container
that asks turns them on for all.

No engine has a flag for this. The wrapper hands the request to shmrun's runtime or hook if
one is installed. Otherwise it puts a tmpfs volume on /dev/shm, which *--rm* or *rm -v*
removes. A container that joins this one's IPC namespace would not get that volume, so the
wrapper does without huge pages if the namespace is made *shareable*; under podman, say
*--ipc shareable* if others are to join. nerdctl and podman's API take no such volume.

# THE NEED

A data loader's workers pass each batch to the training process through
/dev/shm, so the need follows from how many batches are alive at once. These are
the inputs, with the values that are assumed if nobody states them:

```
R  --ranks              GPUs, or 1
L  --loaders            2
W  --workers            8
P  --prefetch           2
K  --keep               0
T  --tensors-per-batch  2
B  --batch-bytes        32 images of 3x224x224 float32
```

PyTorch then needs this much shm, and this many descriptors and memory mappings:

```
N    = L*(W*P + 2) + K             live batches per rank; 0 if W is 0
shm  = R*(N*B + L*(4W + 10)*page)  each tensor in whole pages
fds  = 32 + L*(4W + 8) + N*T       per process
maps = 850 + 8*L*W + N*T           per process
```

A page is the host's: usually 4K, which is assumed of a remote engine, but 64K on some
arm64 kernels, as on Grace Hopper. *plan --host-page-size* plans for another host.

For example, 256 such images are 147M, and one loader with 8 workers keeps 18
batches alive, or 2.6G per rank. A job needs more than this if it restarts an
iterator, or shares one large tensor through views or spawned workers. The default
size covers that, but exact hints may not.

With more than one GPU, NCCL adds for each 16 segments of 9,637,888 bytes, and a pool
of 34,210,176 bytes per communicator. shmrun assumes one communicator, but 3 for vLLM,
SGLang and TensorRT-LLM, and 8 for Megatron; and 4,000 more mappings for any GPU job. The two
sizes are from NCCL's source, and the counts are assumptions.

nofile and *vm.max_map_count* are raised to the policy's values whatever the
need. *fds* and *maps* serve only to warn that a limit is too low.

# PROFILES

A _profile_ adapts the formulas to another framework. Without *--profile*, shmrun
goes by the job's command, and then by the image's name.

[[ *Profile*
:< *Differs from PyTorch*
|  paddle
:  W\*P + 3 batches per loader, as its two queues share one limit; no descriptor per tensor
|  mxnet
:  One more page per array
|  ultralytics
:  L = 1, P = 4; 5\*W\*P + 6 batches, since validation doubles the workers and the batch. Recent releases hold fewer
|  ray
:  Its object store: 32% of memory, or *--object-store-memory* plus 6%
|  megatron
:  L = 3, W = 2; a sample of S tokens is S\*(S + 28) bytes, or 28\*S with no attention mask
|  vllm, sglang, trtllm
:  160M, and 240M per rank. These are vLLM's figures, taken as an allowance for TGI, SGLang and TensorRT-LLM
|  triton
:  64M for each of 8 assumed model instances per rank

vLLM's need also includes the caches that its command line asks for:
*--kv-offloading-size*, *cpu_bytes_to_use*, *ec_cpu_bytes*,
*--mm-processor-cache-type shm* and *--enable-shm-tensor-arena*. Each data-parallel
engine on this machine has its own.

SGLang's *--offload-mode shm_cpu* and *--enable-hi-engram* keep a model's weights in
/dev/shm. No flag says how large those are, so shmrun warns until *--shm* states a size.

# WHAT IS READ

shmrun reads up to 4,096 words of the job's command line, but runs and expands
nothing. It looks inside *sh -c* (up to four levels), *env* and similar programs,
*python -m* and *--entrypoint*. If the line has several commands, the largest value
of each input counts. It reads no script or config file, and the wrapper cannot see an
image's own entry point, so state settings that are there as hints.

*Ranks*
	From the flags of torchrun, accelerate (divided by its machines), deepspeed,
	mpirun, Paddle's launcher, Lightning, Fabric and Ultralytics. For vLLM, SGLang,
	TensorRT-LLM and TGI, they are the product of the tensor, pipeline, context and data
	parallel sizes, divided by *--nnodes*, up to the number of GPUs. Only this machine's
	engines count: *--data-parallel-size-local*, or one under *--data-parallel-rank*.
	vLLM's decode context parallelism adds no rank.

*Workers, prefetch and batch size*
	From flags, and from Hydra or mmengine overrides, whose names end in
	*num_workers*, *batch_size* or a usual variant. Other programs use *-j*,
	*-b* and *--workers* too, so those count only for a known trainer, or if a
	Python command has both workers and a batch size. Ultralytics' *batch=* is
	divided among its ranks. *--global-batch-size* and verl's
	*data.train_batch_size* are ignored, since they are not one rank's batch.

*GPUs*
	From the first of these that the container has: *--gpus*; CDI names or
	device nodes; the mounts of a Kubernetes device plugin; a variable such as
	*NVIDIA_VISIBLE_DEVICES*. shmrun knows NVIDIA (with MIG and WSL), AMD,
	Habana, Neuron, Ascend, TPU and Intel. For "all", it counts the host's GPUs
	in _/proc_, _/sys_ and _/dev_.

	A MIG slice counts as a GPU for the need and for the 8G of each unit, but as its part
	of a GPU for the share. That part is one over the average number of slices on the
	host's divided GPUs, or a seventh if they cannot be counted.

	CUDA images set *NVIDIA_VISIBLE_DEVICES=all* themselves, so that value
	counts only under the vendor's runtime, RuntimeClass or hook. A privileged
	container's nodes are a sign of a job only if a CDI hook shows that it asked
	for GPUs. *CUDA_VISIBLE_DEVICES* and its equivalents lower the count; inside
	*sh -c*, only if they hold for every job there.

# SEE ALSO

*shmrun*(1), *shmrun-tested*(7)
