shmrun-sizing(7)

# NAME

shmrun-sizing - how shmrun works out what a container needs

# THE MODEL

With R ranks, L live loaders per rank, W workers per loader, a prefetch of P, K
batches kept, B bytes per batch per rank and T tensors per batch, PyTorch needs:

```
N    = L * (W*P + 2) + K               batches alive per rank; none if W is 0
shm  = R * (N*B + L*(4W + 10) * 4096)  each tensor rounded up to a page
fds  = 32 + L*(4W + 8) + N*T           per process
maps = 850 + 8*L*W + N*T               per process
```

With more than one GPU, NCCL adds 147M for each: 16 segments of 9,637,888 bytes.
A GPU job is allowed 4,000 more mappings. The count of segments and that
allowance are assumptions; neither was measured.

That is the *need*. The *size* is the need plus headroom, at least *shm_min*, and
then capped (*shmrun-policy.conf*(5)). A tmpfs size is a ceiling, not a
reservation: unused size costs nothing, and too little kills or hangs a job. So
what nobody stated is assumed generously (R = GPUs or 1, L = 2, W = 8, P = 2, 32
float32 images of 3x224x224, T = 2), and *unless B is known, the size is at least
shm_per_gpu for each GPU or rank*. B is known from hints, and for Megatron from
its flags. An image size on the command line raises the need but leaves that floor.

nofile and *vm.max_map_count* go to the policy's values; their needs serve for
warnings.

# PROFILES

A profile is chosen by the command, else by the image's name, or by *--profile*.

[[ *Profile*
:[ *Differs from PyTorch*
:[ *Basis*
|  pytorch
:  -
:  measured
|  paddle
:  W\*P + 3 batches per loader; no descriptor per tensor
:  measured
|  mxnet
:  one more page per array
:  measured
|  ultralytics
:  L = 1, P = 4; 5\*W\*P + 6 batches, for validation's doubled workers and batch
:  measured
|  ray
:  32% of memory, or *--object-store-memory* plus 6%
:  measured
|  megatron
:  L = 3, W = 2; S\*(S + 28) bytes for a sample of length S
:  source
|  vllm, sglang
:  160M + 240M per rank; also used for TGI
:  vLLM's source
|  triton
:  64M for each of 8 assumed model instances per rank
:  source

Paddle's second queue draws on the same budget as its first: no run held more
than W\*P + 1 batches. Ultralytics' profile allows validation a prefetch of 4, as
older releases have; the release measured holds less.

# WHAT IS READ

Nothing is executed or expanded. Commands are followed through *sh -c* (four
deep), *env* and the like, *python -m* and *--entrypoint*, up to 4,096 words. The
wrapper cannot see an image's own entry point, and no door reads a script or a
config file: use hints there. Of several commands, the largest value counts.

*Ranks*
	torchrun, accelerate (divided over its machines), deepspeed, mpirun,
	Paddle's launcher, Lightning and Fabric, Ultralytics' *device=*, and the
	parallel sizes of vLLM, SGLang and TGI.

*Workers, prefetch and batch size*
	Flags and Hydra or mmengine overrides that end in *num_workers*,
	*batch_size* and their usual variants. *-j*, *-b* and *--workers* count only
	for a known trainer, or together for Python. Ultralytics' *batch=* is divided over its
	ranks; *--global-batch-size* is ignored.

*GPUs*
	In this order: *--gpus*; CDI names and device nodes; the device plugin's
	mounts; the vendor's *\*\_VISIBLE_DEVICES* list. There, *all* counts only
	with the vendor's runtime or hook, since CUDA images set it themselves.
	*CUDA_VISIBLE_DEVICES* and AMD's equivalents narrow the count. NVIDIA (MIG
	and WSL too), AMD, Habana, Neuron and Intel are known; "all" is counted from
	_/proc_, _/sys_ and _/dev_. A privileged container's nodes do not count.

# EXAMPLES

256 float32 images of 3x224x224 are 147M. One loader with 8 workers keeps 18
batches alive, or 2.6G per rank:

```
$ shmrun plan --host-memory 512G --gpus 8 --loaders 1 \\
    --batch-size 256 --sample-shape 3x224x224
...
LIMIT              NEED     CAP      RESULT          WHY
/dev/shm           21.8G    256G     set  27.3G      need 21.8G + 25%
```

A cap that cuts below the need comes with what would fit:

```
$ shmrun --loaders 1 --batch-bytes 300M docker run -m 8g IMAGE
shmrun: warning: /dev/shm capped at 4G (50% of the memory limit of 8G) but the job
needs about 5.3G; 5 workers would fit, or raise that cap
```

# ACCURACY

*SHMRUN_BUILD=build tests/bench/accuracy.py* gives each measured run's inputs to
*shmrun plan* as hints. The need was at least the peak of shm, descriptors and
mappings in every run:

[[ *Framework (CPU builds)*
:] *Runs*
:] *Median shm need / peak*
|  PyTorch 2.13
:  46
:  1.09
|  PaddlePaddle 3.3.1
:  12
:  1.22
|  MXNet 1.9.1
:  12
:  1.18
|  Ultralytics 8.4
:  10
:  1.51
|  Ray 2.61 (its store's size)
:  5
:  1.08

These are the runs that the profiles were fitted to, one for each setting, with a
slow consumer and peaks sampled every few milliseconds, so a peak can read low.
They are in _tests/data_; *tests/frameworks/measure.py regenerate* repeats all but
PyTorch's, which *tests/frameworks/torch_job.py* replays row by row.

Five more PyTorch runs need more than the model says: they restart an iterator,
or share one large tensor through views of it or through spawned workers.
The default size with no hints covers them, but exact hints may not.

# SEE ALSO

*shmrun*(1), *shmrun-policy.conf*(5)
