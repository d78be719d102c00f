/* A file system or a shared memory segment had no room. */
#include "diagnose/signatures.h"

#define DF_CHECK                                                                                   \
	"run `df -h /dev/shm /tmp .` in the container while the job runs, and see which fills; "   \
	"a 64M /dev/shm is suspect even when it looks empty"

const struct signature space_signatures[] = {
	/* Other limits that borrow ENOSPC. */
	{ .says = SAYS_ENOSPC "|limit reached|limit for number of|limit on the total number",
	  .with = "inotify|add_watch|fsnotify|file watch|cannot watch|failed to watch|"
	          "unable to watch|directory watch|watcher|enospc watch| watch /|watch enospc",
	  .unless = "too many open files|instance",
	  .why = "inotify ran out of watches, not space: raise the sysctl "
	         "fs.inotify.max_user_watches on the host" },
	{ .says = SAYS_ENOSPC "|failed system call was|could not create shared memory segment",
	  .with = "shmget|semget|msgget|shmmni|shmall|semmni|sysv|could not create semaphores|"
	          "could not create shared memory segment: no space",
	  .unless = "cannot allocate memory",
	  .why = "System V IPC is limited by the sysctls kernel.shm* and kernel.sem, not by "
	         "/dev/shm: see `ipcs -l`" },
	{ .says = SAYS_ENOSPC "|disk quota exceeded",
	  .with = "/sys/fs/cgroup|cgroup.procs|cpuset|keyring|session key|keyctl|unshare|"
	          "namespaces|bpf|vidioc|mq_open|ioctl|/dev/full",
	  .why = "a kernel table or a device is full, not a file system" },

	{ .says = SAYS_ENOSPC,
	  .with = NAMES_SHM,
	  .unless = "instead of /dev/shm",
	  .means = { HIGH(SHM) },
	  .why = "there was no room for a shared memory segment, and those live in /dev/shm" },
	{ .says = SAYS_ENOSPC,
	  .near = "semlock|multiprocessing/synchronize.py|multiprocessing/shared_memory.py|"
	          "shm_open|"
	          "_share_fd_cpu_|_share_filename_|_new_shared|_new_using_fd|shm_broadcast.py",
	  .unless = "device: '/tmp|device: '/home|device: '/root|device: '/mnt|device: '/data",
	  .means = { HIGH(SHM) },
	  .why = "the traceback was making a semaphore or a shared segment, and those live in "
	         "/dev/shm" },
	{ .says = SAYS_ENOSPC,
	  .with = "nccl warn",
	  .unless = "accept failed",
	  .means = { MEDIUM(SHM), LOW(DISK) },
	  .why = "the files that NCCL makes are its segments in /dev/shm" },
	{ .says = "unable to write to file </torch_|unable to resize file </torch_|"
	          "unable to allocate shared memory|unable to resize file <filename not specified|"
	          "unable to write to file <filename not specified",
	  .unless = SAYS_OTHER_ERRNO "|" SAYS_EMFILE "|" SAYS_ENOMEM "|file too large",
	  .means = { HIGH(SHM) },
	  .why = "PyTorch could not fill the file in /dev/shm that carries a tensor between "
	         "processes" },
	{ .says = "failed to extend /dev/shm|space in /dev/shm is|/dev/shm is full|"
	          "not enough memory to write total of",
	  .unless = SAYS_OTHER_ERRNO "|is enough|" SAYS_ENOMEM,
	  .means = { HIGH(SHM) },
	  .why = "a segment in /dev/shm could not be given its size" },
	{ .says = "unable to initialize shared memory key|"
	          "failed to increase the shared memory pool",
	  .unless = SAYS_OTHER_ERRNO "|" SAYS_EMFILE "|" SAYS_ENOMEM,
	  .means = { HIGH(SHM) },
	  .why = "Triton's Python backend keeps a region in /dev/shm for each model instance" },
	{ .says = "exceeds /dev/shm size|greater than the available space in /dev/shm",
	  .means = { HIGH(SHM) },
	  .why = "the object store that was asked for is larger than /dev/shm" },
	{ .says = "uct_iface_open(posix|mm_posix.c|uct_mm_|mm_iface.c|mm_ep.c",
	  .with = "out of memory|not enough memory|failed to allocate|" SAYS_ENOSPC,
	  .means = { MEDIUM(SHM), LOW(HOST_MEMORY) },
	  .why = "UCX's posix transport allocates in /dev/shm, and calls a full one out of "
	         "memory" },
	{ .says = "not enough space for|shared memory backing file|shared-memory backing file",
	  .with = "/dev/shm|backing file",
	  .unless = SAYS_OTHER_ERRNO,
	  .means = { MEDIUM(SHM), LOW(DISK) },
	  .why = "MPI could not make the file behind its shared memory, normally in /dev/shm" },
	{ .says = "usage of emptydir volume",
	  .with = "shm|shared-mem|sharedmem",
	  .traits = TRAIT_SHOWS_VOLUME,
	  .means = { MEDIUM(SHM), LOW(DISK) },
	  .why = "the pod filled an emptyDir whose name suggests /dev/shm" },
	{ .says = "ora-00845|memory_target not supported",
	  .means = { MEDIUM(SHM) },
	  .why = "Oracle keeps MEMORY_TARGET in /dev/shm, which must be at least as large" },
	{ .says = "instead of /dev/shm|/dev/shm has only|less than 64mb of free space in temporary",
	  .traits = TRAIT_WARNING,
	  .means = { MEDIUM(SHM) },
	  .why = "the program found /dev/shm too small, and carries on slowly or unsafely" },

	/* Other things that are called shared memory. */
	{ .says = "out of shared memory|max_locks_per_transaction|max_pred_locks_per",
	  .unless = "dataloader|workers|/dev/shm",
	  .why = "PostgreSQL's lock table is full, not /dev/shm: raise max_locks_per_transaction" },
	{ .says = "shmem allocation limit is set to the default",
	  .traits = TRAIT_WARNING,
	  .why = "NVIDIA's images print this at every start with a 64M /dev/shm, needed or not" },
	{ .says = "unable to open shared memory object",
	  .with = "no such file|permission denied|read-only file system",
	  .why = "the segment was removed, or /dev/shm is not writable; its size is not at fault" },
	{ .says = "permission denied|read-only file system",
	  .with = NAMES_SHM,
	  .traits = TRAIT_OTHER_ERROR,
	  .why = "/dev/shm, or a segment in it, is not writable; its size is not at fault" },
	{ .says = "out of resource: shared memory|uses too much shared data|too much shared memory",
	  .why = "a GPU kernel wants more on-chip shared memory than the GPU has, which is not "
	         "/dev/shm: use smaller blocks or fewer stages" },

	{ .says = "/dev/shm|shared memory|shared-memory|shared_memory| shm ",
	  .with = "attach| open|import|connect",
	  .also = FAILED,
	  .near = "no such file",
	  .traits = TRAIT_VAGUE | TRAIT_CLOSE,
	  .means = { LOW(SHM) },
	  .why = "the segment was missing, not short of room; at most, its maker failed for want of room" },

	/* A failed step often leaves the errno of an earlier one, so the size counts for more. */
	{ .says = "/dev/shm|shared memory|shared-memory|shared_memory| shm ",
	  .with = "failed to|unable to|cannot|can't|could not|couldn't|error while|failure",
	  .also = " size | bytes |-size|mb |mib |gb |gib ",
	  .unless =
	          SAYS_EMFILE "|" SAYS_ENOMEM "|interrupted system call|file exists|not permitted|"
	                      "kernel|per block|shmget|shmmax|cuda shared|mmap",
	  .traits = TRAIT_VAGUE,
	  .means = { MEDIUM(SHM) },
	  .why = "shared memory of a stated size could not be had, which is usually for want of room" },

	{ .says = SAYS_ENOSPC,
	  .near = "inotify_add_watch|add_watch|inotify_c.py|pyinotify|fswatcher|sysv_ipc",
	  .unless = "write |mkdir |device: '/",
	  .why = "the traceback is in inotify or System V IPC, whose limits are sysctls, not "
	         "space" },
	{ .says = SAYS_ENOSPC,
	  .near = "multiprocessing/heap.py|pandarallel|_memmapping_reducer|joblib_memmapping|"
	          "joblib/pool.py|joblib/externals/loky|could not pickle the task|/dev/shm/",
	  .unless = "device: '/",
	  .means = { MEDIUM(SHM), LOW(DISK) },
	  .why = "this library passes data between processes through /dev/shm, if it can",
	  .check = DF_CHECK },
	{ .says = SAYS_ENOSPC,
	  .with = "device: '/|write /|mkdir /|open /|/var/lib/|could not extend file|"
	          "could not write to file|could not install packages|failed to register layer|"
	          "cannot create directory|cannot create regular file|error writing '/",
	  .means = { HIGH(DISK) },
	  .why = "the write that found no room was to an ordinary file, outside /dev/shm" },
	{ .says = "disk quota exceeded|edquot|errno 122 |not enough disk space|"
	          "don't have enough free space in|low on resource: ephemeral-storage|"
	          "ephemeral local storage usage exceeds|not enough space on the disk",
	  .means = { HIGH(DISK) },
	  .why = "the disk, or the job's quota of it, is used up" },
	{ .says = "database or disk is full|disk is full|disk full|out of disk space|diskpressure|"
	          "insufficient disk space|not enough free disk space|no free disk space|"
	          "flood stage disk watermark|no usable temporary directory|outofdiskerror|"
	          "usage of emptydir volume",
	  .unless = "does *not* mean|diskpressure false|nodiskpressure|/dev/shm",
	  .traits = TRAIT_VAGUE,
	  .means = { MEDIUM(DISK) },
	  .why = "the program says that a disk is short of room" },
	{ .says = SAYS_ENOSPC,
	  .near = "torch.save|serialization.py|checkpoint|shutil.py|tarfile.py|zipfile|/pip/|"
	          "file_download.py|downloading|extracting|arrow_writer|tempfile.py|logging/|"
	          "safetensor|h5py|npyio.py|makedirs|dpkg|tar: ",
	  .means = { MEDIUM(DISK), LOW(SHM) },
	  .why = "the program was saving or fetching files when it found no room",
	  .check = DF_CHECK },
	{ .says = SAYS_ENOSPC,
	  .near = "dataloader|multiprocessing/|nccl",
	  .traits = TRAIT_VAGUE,
	  .means = { MEDIUM(SHM), LOW(DISK) },
	  .why = "no file is named, but worker processes pass their data through /dev/shm",
	  .check = DF_CHECK },
	{ .says = SAYS_ENOSPC,
	  .traits = TRAIT_VAGUE,
	  .means = { MEDIUM(DISK), MEDIUM(SHM) },
	  .why = "a full disk, a full /dev/shm and inotify's limit all give this message",
	  .check = DF_CHECK },
	{ .says = "pytorchstreamwriter failed writing|unexpected pos |write(): fd ",
	  .with = "failed|enforce fail",
	  .unless = SAYS_OTHER_ERRNO,
	  .traits = TRAIT_VAGUE,
	  .means = { MEDIUM(DISK) },
	  .why = "torch.save could not finish a write, most often because the disk is full" },
	{ .says = " requested and ",
	  .with = " written",
	  .near = "oserror|ioerror",
	  .traits = TRAIT_VAGUE,
	  .means = { MEDIUM(DISK), LOW(SHM) },
	  .why = "NumPy wrote less than it meant to, as it does on a full file system",
	  .check = DF_CHECK },
	{ .says = "at least one invalid signature was encountered|disk i/o error",
	  .traits = TRAIT_VAGUE | TRAIT_AFTERMATH,
	  .means = { LOW(DISK) },
	  .why = "apt and SQLite say this when they cannot write a temporary file" },
	{ 0 },
};
