/* An allocation or a mapping failed, or the kernel killed a process to free memory. */
#include "diagnose/signatures.h"

#define SAYS_NO_MEMORY SAYS_ENOMEM "|out of memory"
#define RDMA_CALLS                                                                                 \
	"ibv_reg_mr|ibv_create_cq|ibv_create_qp|ibv_create_srq|ibv_exp_reg_mr|ibv_reg_dmabuf|"     \
	"fi_mr_reg|mlx5dv_devx_umem_reg|register memory|register mr|allocate mr|completion queue"
#define RDMA_STACK                                                                                 \
	"rdma|infiniband| ibv_|verbs|libfabric|prov/|prov_errno| efa | ofi |net/ib|mlx5|mlx4| fi_"
#define PINNING_CALLS                                                                              \
	"io_uring|iouring|register_buffers|register buffers|registering buffers|map_locked|bpf map"
#define ENOMEM_CHECK                                                                               \
	"watch `free -h` while the job runs: with memory to spare, compare "                       \
	"`wc -l /proc/PID/maps` with `sysctl vm.max_map_count`"

const struct signature memory_signatures[] = {
	/* The kernel, and those who report for it. */
	{ .says = "memory cgroup out of memory|constraint_memcg|cgroup out-of-memory handler|"
	          "killed as a result of limit of|oom_kill event|oom-kill event|"
	          "exceeded job memory limit|exceeded step memory limit|term_memlimit|"
	          "killed by yarn for exceeding|running beyond physical memory limits",
	  .unless = "detected 0 ",
	  .means = { HIGH(CGROUP_OOM) },
	  .why = "a process was killed because its job reached its memory limit" },
	{ .says = "out of memory: kill process|out of memory: killed process|constraint_none|"
	          "global_oom|system oom encountered|low on resource: memory",
	  .means = { HIGH(HOST_MEMORY) },
	  .why = "a process was killed because the whole machine had no memory left" },
	{ .says = "oomkilled|oom-killed|oom killed|oom-kill |invoked oom-killer|the oom killer|"
	          "the oom-killer|container oom|out_of_memory 0 125",
	  .unless = "oomkilled: false|oom-killed: false|oomkilled 0 |oom killer enabled|"
	            "oom killer disabled|not oomkilled",
	  .traits = TRAIT_VAGUE,
	  .means = { MEDIUM(CGROUP_OOM), LOW(HOST_MEMORY) },
	  .why = "the kernel's OOM killer acted, for the job's own limit if it has one" },
	{ .says = "node running low on memory|killed due to memory pressure|rayoutofmemoryerror|"
	          "ray.exceptions.outofmemoryerror|exceeded 95% memory budget",
	  .means = { MEDIUM(HOST_MEMORY), MEDIUM(CGROUP_OOM) },
	  .why = "Ray or Dask ended a worker as its node, which may be a container, ran low",
	  .check = "the total that it reports is either the host's RAM or the container's limit" },

	{ .says = "cuda out of memory|hip out of memory|xpu out of memory|npu out of memory|"
	          "out of memory. tried to allocate|mps backend out of memory|"
	          "cuda.outofmemoryerror|torch.outofmemoryerror|"
	          "out of memory error on gpu|cupy.cuda.memory.outofmemoryerror|"
	          "out of device memory|erroroutofdevicememory|gpu out of memory",
	  .means = { HIGH(GPU_MEMORY) },
	  .why = "the framework could not allocate on the GPU" },
	{ .says = "out of memory|out_of_memory|failed to allocate|failed to alloc ",
	  .with = "cudahostalloc|cudamallochost|cuhostalloc|cudahostregister|pinned|on host",
	  .means = { MEDIUM(HOST_MEMORY), LOW(MEMLOCK), LOW(GPU_MEMORY) },
	  .why = "what failed is pinned memory, which CUDA takes from the host's RAM" },
	{ .says = "out of memory|out_of_memory|oom when allocating",
	  .with = "cudamalloc|hipmalloc|cumemalloc|allocator gpu_|on device 0|from device",
	  .unless = "allocator cpu",
	  .means = { HIGH(GPU_MEMORY) },
	  .why = "an allocation on the GPU failed" },
	{ .says = "out of memory|out_of_memory|outofmemory|errormemoryallocation",
	  .with = "cuda error|cuda_error|cudaerror|cuda failure|cuda runtime error|"
	          "cuda: out of|cudasuccess|hiperror|hip error",
	  .means = { MEDIUM(GPU_MEMORY), LOW(HOST_MEMORY) },
	  .why = "the GPU's runtime says this of the GPU's memory, and of pinned memory on the "
	         "host",
	  .check = "if it goes away with pin_memory=False, it is the host's; else see "
	           "`nvidia-smi`" },
	{ .says = "no available memory for the cache blocks|can be stored in kv cache|"
	          "larger than the available kv cache|less than desired gpu memory utilization|"
	          "increase --mem-fraction-static",
	  .means = { HIGH(GPU_MEMORY) },
	  .why = "the model and its KV cache do not fit in the server's share of the GPU" },
	{ .says = "oom when allocating",
	  .with = "allocator cpu|device:cpu|mklcpu",
	  .means = { MEDIUM(HOST_MEMORY) },
	  .why = "TensorFlow could not allocate a tensor in main memory" },
	{ .says = "oom when allocating|resource_exhausted: out of memory|"
	          "cublas_status_alloc_failed|"
	          "cudnn_status_alloc_failed|cusparse_status_alloc_failed|cufft_alloc_failed|"
	          "cudamalloc failed|cudamalloc retry failed|failed to cuda calloc|"
	          "not enough gpu memory|insufficient gpu memory|out of gpu memory|out of vram|"
	          "pooled_storage_manager.h|out of memory while trying to allocate",
	  .unless = "storagemanager for|[bt]",
	  .means = { MEDIUM(GPU_MEMORY), LOW(HOST_MEMORY) },
	  .why = "a device's allocator failed, and the device is usually a GPU" },
	{ .says = "ran out of memory trying to allocate|skipping tactic",
	  .with = "gpu|insufficient memory",
	  .traits = TRAIT_WARNING,
	  .means = { MEDIUM(GPU_MEMORY) },
	  .why = "the framework found the GPU full, and tries to do with less" },

	{ .says = SAYS_ENOMEM "|" RETURNS("12"),
	  .with = RDMA_CALLS "|" RDMA_STACK,
	  .means = { MEDIUM(MEMLOCK), LOW(HOST_MEMORY) },
	  .why = "RDMA gives ENOMEM when it may pin no more pages, and at its adapter's own limits" },
	{ .says = "rlimit_memlock|max locked memory|ulimit -l|memlock|locked memory limit",
	  .with = "too low|too small|increase|increasing|exceed|insufficient|please set|"
	          "may be too|set too|severely limit|" SAYS_ENOMEM,
	  .traits = TRAIT_WARNING,
	  .means = { MEDIUM(MEMLOCK) },
	  .why = "the program says that its limit on locked memory is too low" },
	{ .says = PINNING_CALLS
	  "|mlock|failed to lock|unable to lock|cannot lock|could not lock|couldn't lock",
	  .with = SAYS_ENOMEM "|failed to mlock|lock memory|lock jvm memory|mlock failed|"
	                      "mlockall failed",
	  .unless = "semlock",
	  .means = { MEDIUM(MEMLOCK), LOW(HOST_MEMORY) },
	  .why = "locking pages fails with this error at the memlock limit, however much is free" },
	{ .says = "mmap|mremap| mlock",
	  .with = SAYS_EAGAIN,
	  .means = { MEDIUM(MEMLOCK) },
	  .why = "a mapping gets this error when it would pass the limit on locked memory" },
	{ .says = "bpf map|bpf_map|create map|map create|creating map",
	  .with = "not permitted",
	  .traits = TRAIT_VAGUE,
	  .means = { LOW(MEMLOCK) },
	  .why = "before Linux 5.11 a BPF map fails this way at the memlock limit, as it does without privilege" },
	{ .says = RDMA_CALLS "|memory is not locked",
	  .with = "failed|unable to|couldn't|cannot|not locked",
	  .unless = SAYS_OTHER_ERRNO "|bad address|completion queue",
	  .traits = TRAIT_VAGUE,
	  .means = { MEDIUM(MEMLOCK) },
	  .why = "memory could not be pinned, most often because of the memlock limit" },
	{ .says = " pin | pinning | mlock |dma_map|map_dma|page-lock|cudahostregister|cuhostregister|memhostregister|"
	          "to lock memory|to lock pages|memory registration",
	  .with = FAILED,
	  .also = "memory|pages|buffer|hostregister| mlock |dma",
	  .unless = SAYS_OTHER_ERRNO "|pin memory thread|only dense|already",
	  .traits = TRAIT_VAGUE,
	  .means = { LOW(MEMLOCK), LOW(HOST_MEMORY) },
	  .why = "pinning takes pages of the host's RAM, and may count against the memlock limit" },

	{ .says = "max virtual memory areas|exceeded the maximum number of memory mappings",
	  .with = "too low|exceeded",
	  .means = { HIGH(MAP_COUNT) },
	  .why = "the program needs a higher vm.max_map_count" },
	{ .says = "max_map_count|max map count",
	  .with = "too low|too small|increase|increasing|exceed|reached|at least|insufficient|"
	          "review|is low|raise|adjust|less than|lower than|running out|should be|must be",
	  .traits = TRAIT_WARNING,
	  .means = { MEDIUM(MAP_COUNT) },
	  .why = "the program suspects vm.max_map_count" },
	{ .says = SAYS_ENOMEM,
	  .with = "hugetlb|huge page|hugepage",
	  .why = "too few huge pages are reserved, which most programs then do without: see the "
	         "sysctl vm.nr_hugepages" },
	{ .says = "unable to mmap",
	  .with = "file </torch_|<filename not specified|file <>: cannot",
	  .unless = SAYS_OTHER_ERRNO,
	  .traits = TRAIT_SHARED_MAPPING,
	  .means = { MEDIUM(MAP_COUNT), LOW(HOST_MEMORY) },
	  .why = "each shared tensor is one mapping, and mmap fails this way when a process has "
	         "too "
	         "many, however much shm is free" },
	{ .says = "memory map failed when|failed to map shared memory",
	  .unless = SAYS_OTHER_ERRNO,
	  .means = { MEDIUM(MAP_COUNT), LOW(SHM), LOW(HOST_MEMORY) },
	  .why = "mmap failed, as it does at the map count or for an empty tensor; a full /dev/shm "
	         "gives a bus error instead" },
	{ .says = "unable to mmap",
	  .unless = SAYS_OTHER_ERRNO,
	  .means = { MEDIUM(HOST_MEMORY), LOW(MAP_COUNT) },
	  .why = "a private mapping of a file, such as a checkpoint, must fit in RAM plus swap",
	  .check = "compare the number of bytes with `free -b`; a small one points to the map "
	           "count" },
	{ .says = "outofmemoryerror: map failed|ioexception: map failed|"
	          "failed to set up alternative stack guard page|"
	          "failed to allocate a guard page|"
	          "attempt to protect stack guard pages failed|error in munmap",
	  .means = { MEDIUM(MAP_COUNT), LOW(HOST_MEMORY) },
	  .why = "a mapping could not be made or split, as happens when a process has too many" },
	{ .says = SAYS_ENOMEM,
	  .with = "mprotect|unmap|mappedmemory|mapped memory|llvm| jit ",
	  .means = { MEDIUM(MAP_COUNT), LOW(HOST_MEMORY) },
	  .why = "a mapping was being split or freed, as a JIT does for each function, and that takes no memory",
	  .check = ENOMEM_CHECK },
	{ .says = "mmap|mprotect|munmap|memmap|memory map|memory-map",
	  .with = SAYS_NO_MEMORY,
	  .means = { MEDIUM(MAP_COUNT), MEDIUM(HOST_MEMORY) },
	  .why = "mmap gives this error both for too many mappings and for too little memory",
	  .check = ENOMEM_CHECK },
	{ .says = "native memory allocation (mmap) failed|unable to allocate section memory",
	  .means = { MEDIUM(HOST_MEMORY), MEDIUM(MAP_COUNT) },
	  .why = "mmap fails both for too little memory and for too many mappings",
	  .check = ENOMEM_CHECK },

	/* Limits of the program's own, and of the loader. */
	{ .says = "java heap space|gc overhead limit exceeded|outofmemoryerror: metaspace|"
	          "direct buffer memory|javascript heap out of memory|allowed memory size of|"
	          "oom command not allowed",
	  .why = "the program reached a heap limit of its own, such as -Xmx or "
	         "--max-old-space-size, not the container's" },
	{ .says = "in static tls block",
	  .why = "a library was loaded too late to get thread-local storage: import it first, or "
	         "put it in LD_PRELOAD" },

	{ .says = SAYS_ENOMEM,
	  .with = NAMES_SHM,
	  .means = { MEDIUM(HOST_MEMORY), LOW(MAP_COUNT), LOW(MEMLOCK), LOW(SHM) },
	  .why = "a shared segment could not be mapped or locked; a full /dev/shm more often says \"No space left\"",
	  .check = ENOMEM_CHECK ", and see whether `ulimit -l` is below the segment's size" },
	{ .says = SAYS_ENOMEM,
	  .near = PINNING_CALLS "|" RDMA_CALLS,
	  .means = { MEDIUM(MEMLOCK), MEDIUM(HOST_MEMORY) },
	  .why = "the program was pinning pages, which fails with this error at the memlock limit" },
	{ .says = SAYS_ENOMEM,
	  .near = "fork|popen|_execute_child|spawn",
	  .means = { MEDIUM(HOST_MEMORY), LOW(CGROUP_OOM) },
	  .why = "fork needs the host to have room for a copy of the parent" },
	{ .says = SAYS_ENOMEM,
	  .near = "mmap.mmap|memmap.py|mmap_mode",
	  .means = { MEDIUM(MAP_COUNT), MEDIUM(HOST_MEMORY) },
	  .why = "mmap gives this error both for too many mappings and for too little memory",
	  .check = ENOMEM_CHECK },
	{ .says = "defaultcpuallocator: can't allocate|defaultcpuallocator: not enough|"
	          "failed to allocate cpu memory|arraymemoryerror|for an array with shape|"
	          "not enough memory: you tried to allocate|fail to alloc memory of|"
	          "cannot allocate vector of size|paging file is too small",
	  .means = { MEDIUM(HOST_MEMORY), LOW(MAP_COUNT), LOW(CGROUP_OOM) },
	  .why = "an allocation in main memory was refused",
	  .check = ENOMEM_CHECK },
	{ .says = "out of memory|not enough memory|insufficient memory|failed to allocate memory",
	  .with = "gpu|cuda|prefill tokens|bfc_arena",
	  .traits = TRAIT_VAGUE,
	  .means = { MEDIUM(GPU_MEMORY), LOW(HOST_MEMORY) },
	  .why = "memory ran out, and the line mentions a GPU" },
	{ .says = "out of memory|not enough memory|insufficient memory|failed to allocate memory|"
	          "unable to allocate memory|memory allocation failed",
	  .unless = "no out of memory|might run out|may run out|nodes are available|" SAYS_ENOMEM,
	  .traits = TRAIT_VAGUE | TRAIT_AFTERMATH,
	  .means = { MEDIUM(HOST_MEMORY), LOW(GPU_MEMORY), LOW(CGROUP_OOM), LOW(MAP_COUNT),
	             LOW(SHM) },
	  .why = "these are the program's own words, and do not say which memory ran out",
	  .check = "watch `free -h` and, if the job uses a GPU, `nvidia-smi` while it runs" },
	{ .says = SAYS_ENOMEM "| memoryerror|outofmemoryexception|bad_alloc|memory exhausted|"
	                      "memory allocation of |malloc failed",
	  .unless = "no out of memory|might run out|may run out|nodes are available",
	  .traits = TRAIT_VAGUE | TRAIT_AFTERMATH,
	  .means = { MEDIUM(HOST_MEMORY), LOW(MAP_COUNT), LOW(CGROUP_OOM), LOW(SHM) },
	  .why = "an allocation failed, and the message does not say which limit refused it",
	  .check = ENOMEM_CHECK },
	{ .says = "_status_not_initialized|_status_internal_error|_status_execution_failed|unhandled cuda error|"
	          "mem_object_allocation_failure|failed to get convolution algorithm|"
	          "unable to find a valid cudnn algorithm|could not create cudnn handle|"
	          "unable to find an engine|dst tensor is not initialized",
	  .traits = TRAIT_VAGUE | TRAIT_AFTERMATH,
	  .means = { LOW(GPU_MEMORY) },
	  .why = "CUDA's libraries fail this way when the GPU has no room for their workspace" },
	{ 0 },
};
