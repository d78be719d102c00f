shmrun-exec(1)

# NAME

shmrun-exec - run a job in a container whose limits you cannot set

# SYNOPSIS

*shmrun exec* [_HINTS_] [*-q*|*-v*] [*--dry-run*] [*--spill-dir* _DIR_] [*--*] _COMMAND_...

# DESCRIPTION

*exec* needs no privilege, and can be an image's entrypoint. It raises nofile up to the hard limit.
The command then replaces shmrun, and has its pid, signals and terminal. Inside a container, *doctor*,
*status* and *grow* work too.

If /dev/shm has at most 64M free, or less than the job's need (which *--shm* can state), *exec* also
preloads a library. POSIX shared memory and named semaphores then stay in /dev/shm while they fit, and
the rest _spill_ to a private directory. A spilled name is a symbolic link in /dev/shm, so it can still be
opened and removed by path.

Segments leave a sixteenth of /dev/shm to programs that open it by path. So on 64M, nothing spills
while they total 60M, or while there is just one that fits. Once a process has had to spill, the job
leaves half while that process lives. With *SHMRUN_SPILL_ALL=1*, the default for Triton, every segment
spills at once.

Open MPI opens /dev/shm by path, so *exec* sets *OMPI_MCA_osc_sm_backing_directory*, and the same for
*osc_rdma* and *btl_sm*, unless you have. A job on several machines needs that directory on each.

# THE SPILL DIRECTORY

It is made in *--spill-dir*, or else in the first of *TMPDIR* and _/tmp_ that has room for the job's
need, or in the one with more. It must be writable, not on a network, and roomier than /dev/shm, with a
path of at most 320 bytes. If none will do, the command runs with a warning. A tmpfs counts as at most half
of the memory limit, and a disk counts against a pod's ephemeral storage.

The command's descendants find it through *LD_PRELOAD* and *SHMRUN_SPILL_PATH*. A static or setuid
command inherits one more descriptor, which shows that it is in use. The job's last process removes it; if
that one is killed, or does not load the library, the user's next *exec* does.

# GETTING IT THERE

On Debian or Ubuntu, *make portable* builds a tarball for any image with glibc 2.17 or later, or musl.
*make wheel* packs the same files for pip, with their libraries' licences. Hosts need the ordinary build.
If the job changes user, install it where every user can read it.

```
tar -xf shmrun-*-portable-*.tar.gz --strip-components 1 -C ~/.local
pip install shmrun-*.whl    # or this
shmrun exec -- python train.py
```

# LIMITS

Files that a program makes in /dev/shm by path do not spill. *exec* warns before it starts one of these:

[[ *Program*
:[ *Needs in /dev/shm*
:[ *Or else*
|  NCCL, on several GPUs
:  Its buffers; under *NCCL_SHM_DISABLE=1*, still 33M for each rank
:  One GPU
|  A recent vLLM, on several GPUs
:  240M free
:  One GPU
|  vLLM's KV offload and other caches
:  Their size
:  No such cache
|  Ray
:  Its object store
:  *--plasma-directory*

A child in a chroot, or of another architecture, cannot load the library. Its loader says so on stderr,
and it runs.

These limits apply only to what does not fit:

- A segment that already has a size cannot move while it is open a second time, or is mapped by another
  process or by one with several threads. If it grows then, as DALI's do, it can end in SIGBUS as without
  *exec*. Set *SHMRUN_SPILL_ALL=1*.
- A segment on a disk cannot be pinned, as CUDA, RDMA and io_uring do. Name a tmpfs with *--spill-dir*.
- Static and setuid programs do not load the library, nor does a child with an empty environment, or a
  notebook that is already running. They cannot spill, and their *shm_open* of a spilled name fails.
- A spilled name lasts only as long as the job. To keep its data, use plain *cp*: *mv* and *cp -r* are
  refused, and *tar* needs *-h*.
- A process that has a segment open when another one moves it follows at its next *ftruncate* or *mmap*;
  and at its next *read* or *write*, if it has ever called *shm_open*. Other calls reach the old, empty file.
- A process that confines itself with seccomp, as sshd does, is left alone until its next *shm_open*.
- Moving a segment needs _/proc_.

# SEE ALSO

*shmrun*(1), *shmrun-sizing*(7)
