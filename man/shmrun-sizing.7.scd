shmrun-sizing(7)

# NAME

shmrun-sizing - how shmrun works out what a container needs

# WHICH CONTAINERS

Shared memory cannot be reclaimed, so room in /dev/shm can turn "No space left on device",
which a cache or a database survives, into an OOM kill. shmrun therefore gives room only
where there is evidence of a machine-learning job. The wrapper needs none, since the user chose it.

[[ *Evidence*
:< *The container gets*
|  GPUs, hints, a known trainer or model server, or a sign
:  A job's size, and its other limits
|  Only a framework that is installed in its image
:  The _modest_ size: 1800M, or a quarter of its memory limit or of the RAM if that is less
|  None
:  Nothing, unless the policy has *shm_others*

A _sign_ is a word such as pytorch or jupyter in the image's name or the command, a variable such
as *PYTORCH_VERSION* or *TF_CONFIG*, or an RDMA device. The lists are in _src/workload/signs.c_. A
privileged container can use the host's accelerators, so it gets the /dev/shm of a job that has them.

A _framework_ is a directory such as _torch_, _tensorflow_ or _jax_ in the image's usual Python
environments, or in those that its variables, command, home and working directory imply. The search
takes Linux 5.6, and stops after 50 ms of processor time. The runtime cannot see into volumes, nor
the wrapper into images. Neither signs nor frameworks count for common databases, web servers and proxies.

# THE SIZE

Unused room in /dev/shm takes no memory, too little kills or hangs a job, and a command line
rarely says enough for an estimate. So by default a job gets its _share_:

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

*shm_min*, *shm_max* and *headroom* are keys of *shmrun-policy.conf*(5). A *memory_share* above 66%
lifts _spare_. On a remote engine, a job with no memory limit gets 8G for each unit.

A job's memory limit is the lowest of its container's, its pod's and its systemd
service's, *MemoryHigh* included. A limit that jobs share, such as the kubelet's or a slice's,
takes the place of the host's RAM. The wrapper cannot read that of a slice which has yet to start.

Three kinds of hint replace the share with an exact size, which may pass _spare_:
*--shm*, *--batch-bytes*, and *--batch-size* with *--sample-shape*. The job's own
command line can raise the size above the share, but never lowers it.

## joblib and Ray

These move their data from the disk into a large /dev/shm, where it counts against the memory
limit. joblib, and so scikit-learn, does that from 2e9 free bytes.

So for a job with a memory limit, shmrun sets *JOBLIB_TEMP_FOLDER* to the container's
*TMPDIR*, or else _/tmp_, unless that place is read-only or a tmpfs. A value of the user's or the
image's stays, though the wrapper cannot see that of an image which has yet to be pulled.

Ray cannot be steered like that, and the hook can set no variable. If the image has Ray,
or joblib under the hook, a job with a memory limit gets only the modest size, unless it
has GPUs, hints or a known trainer.

# WHAT ROOM CAN COST

*A job can be OOM-killed where it would have failed, or used the disk.* A size that is
enough for its batches can also pass its memory limit, if its heap is large too. Ray and joblib
use that room where the rules above do not reach, as in a pod that was grown while it ran. To go
back, ask for *--shm 64M*.

*Jobs with no memory limit can exhaust a host together, and then others die.* Killing a
process does not free its files in /dev/shm, and the kernel does not count them when it
picks a victim. _spare_ protects against jobs that fill their room one after another; for
the rest, set memory limits. *doctor* and an alert warn when shared memory fills 60% of the RAM.

# PODS

A pod's containers share one /dev/shm. It is sized again whenever one starts and, under the plugin,
when a memory limit changes. It shrinks as far as its use allows, but never below the engine's
default. A size that *shmrun grow* or an earlier release gave stays until a limit is lowered or
the pod is wedged.

The running container with the best evidence decides the size. GPUs, a trainer or its own hints come
first; then a sign or a framework; the pod's annotations or the policy; and an opt-out. Within the
first two kinds, *SHMRUN_SHM* or a memory limit comes first, so that a sidecar with no limit cannot
lift the job's cap; under *shmrun/shm*, limits play no part in that. Among equals, the largest size wins.

## Leftovers

What a killed run leaves in a pod's /dev/shm counts against every restart. A pod with an enlarged
/dev/shm is _wedged_ when one container was OOM-killed twice in a row, restarts within 7 minutes of its
last start, and has left more than the engine's default size would hold.

shmrun then removes those leftovers, largest first, until they are within that default. It also
halves the size, unless the pod asked for it; a new memory limit undoes that. The log and an Event
say what was done, and the policy's *leftovers* turns it off.

Nothing is removed that was there at the container's first start, that an init container
staged, that a process has open or mapped, or that a running container has written.
cgroup v1 does not count a pod's OOM kills, so there any kill on the host counts once the pod
has reached its limit.

# HUGE PAGES

Much of a data loader's time goes into allocating 4 KiB pages of shared memory.
*--huge-pages on* mounts /dev/shm with *huge=within_size*, so that its large files get 2M
pages. Loaders of large images, video and volumes gain; *shmrun-tested*(7) has the figures.

Do not use them for a program that keeps large, sparse files in /dev/shm, such as Open MPI,
vLLM or a partly filled *np.memmap*. Each byte that it touches then takes 2M. That is why they are
off by default. In a pod, one container that asks turns them on for all.

They need Linux 5.15 with transparent huge pages of 2M, *shmem_enabled* other than *deny*,
and *defrag* other than *always*; *doctor* checks that. Elsewhere, and on a remote engine, Kata or
gVisor, the container starts without them, and its plan says why.

No engine has a flag for this. Unless shmrun's runtime or hook is installed, the wrapper puts a
tmpfs volume on /dev/shm, which *--rm* or *rm -v* removes. nerdctl and podman's API take no such
volume. A container that joins this one's IPC namespace would not see it, so if others are to join,
say *--ipc shareable*; the wrapper then does without huge pages.

# THE NEED

A loader's workers pass each batch to the training process through /dev/shm, so the need
follows from how many batches are alive at once. These inputs are assumed unless stated:

```
R  --ranks              GPUs, or 1
L  --loaders            2
W  --workers            8
P  --prefetch           2
K  --keep               0
T  --tensors-per-batch  2
B  --batch-bytes        32 images of 3x224x224 float32

N    = L*(W*P + 2) + K             live batches per rank; 0 if W is 0
shm  = R*(N*B + L*(4W + 10)*page)  each tensor in whole pages
fds  = 32 + L*(4W + 8) + N*T       per process
maps = 850 + 8*L*W + N*T           per process
```

A page is the host's, or 4K on a remote engine. _fds_ and _maps_ serve only for warnings, since those
limits are raised whatever the need. A job needs more than this if it restarts an iterator, or shares
one large tensor through views or spawned workers. The share covers that, but exact hints may not.

With several GPUs, NCCL adds for each 16 segments of 9,637,888 bytes, and a pool of 34,210,176 bytes
per communicator. The sizes are from NCCL's source. shmrun assumes one communicator, but 3 for vLLM,
SGLang and TensorRT-LLM and 8 for Megatron; and 4,000 more mappings for any GPU job.

## Profiles

Those formulas are PyTorch's. Without *--profile*, shmrun chooses another profile by the job's
command, and then by the image's name.

[[ *Profile*
:< *Differs from PyTorch*
|  paddle
:  W\*P + 3 batches per loader, as its two queues share one limit; no descriptor per tensor
|  mxnet
:  One more page per array
|  ultralytics
:  L = 1, P = 4; 5\*W\*P + 6 batches, since validation doubles the workers and the batch
|  ray
:  Its object store: 32% of memory, or *--object-store-memory* plus 6%
|  megatron
:  L = 3, W = 2; a sample of S tokens is S\*(S + 28) bytes, or 28\*S with no attention mask
|  vllm, sglang, trtllm
:  160M, and 240M per rank, which are vLLM's figures; and the caches that vLLM's flags ask for
|  triton
:  64M for each of 8 assumed model instances per rank

SGLang's *--offload-mode shm_cpu* and *--enable-hi-engram* keep a model's weights in
/dev/shm. No flag says how large those are, so state *--shm*.

## What is read

shmrun reads up to 4,096 words of the job's command line, also inside *env*, *python -m* and four
levels of *sh -c*. Of several commands, the largest value of each input counts. It runs and expands
nothing, and reads no script or config file. The wrapper cannot see an image's own entry point.
*shmrun plan* shows what was found; state the rest as hints.

*Ranks*
	From the flags of torchrun, accelerate, deepspeed, mpirun, Paddle's launcher, Lightning,
	Fabric and Ultralytics; or the parallel sizes of vLLM, SGLang, TensorRT-LLM and TGI. Only this
	machine's ranks count.

*Workers, prefetch and batch size*
	From flags and Hydra or mmengine overrides with a usual name, such as *num_workers*. Other
	programs use *-j*, *-b* and *--workers* too, so those count only for a known trainer, or a
	Python command with both workers and a batch size. A global batch size is ignored.

*GPUs*
	From *--gpus*, CDI names, device nodes, a device plugin's mounts, or a variable such as
	*NVIDIA_VISIBLE_DEVICES*, in that order. shmrun knows NVIDIA, AMD, Habana, Neuron, Ascend, TPU
	and Intel. CUDA images set that variable to *all* themselves, so that value counts only under the
	vendor's runtime or hook. *CUDA_VISIBLE_DEVICES* lowers the need, but not the share. A MIG slice
	is a unit, but gets only its part of a GPU's share: a seventh, if the slices cannot be counted.

# SEE ALSO

*shmrun*(1), *shmrun-tested*(7)
