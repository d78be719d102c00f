shmrun-exec(1)

# NAME

shmrun-exec - run a job in a container whose limits you cannot set

# SYNOPSIS

*shmrun exec* [_HINTS_] [*-q*|*-v*] [*--dry-run*] [*--spill-dir* _DIR_] [*--*] _COMMAND_...

# DESCRIPTION

*exec* needs no privilege, and can be an image's entrypoint. It raises nofile up
to the hard limit. The command then replaces shmrun, and has its pid, signals and
terminal.

If /dev/shm has at most 64M free, or less than the job's need, *exec* also preloads
a library. *--shm* _SIZE_ states the need instead. POSIX shared memory stays in
/dev/shm while it fits there, and the rest _spills_ to a private directory.

Inside a container, *doctor*, *status* and *grow* work on that container.

# WHAT SPILLS

A segment spills when it is given a size that does not fit, or when a write finds
/dev/shm full. The sizes of the other files there count in full, even where they
have not been written yet. A named semaphore spills only when /dev/shm is full.

Segments leave a sixteenth of /dev/shm to programs that open it by path. So on 64M,
nothing spills while they total 60M, or while there is just one that fits. Once a
process has had to spill, the job leaves half, for as long as that process lives.

A spilled name is a symbolic link in /dev/shm, so it can still be opened by path.
If /dev/shm is missing or read-only, names are kept in the spill directory.

With *SHMRUN_SPILL_ALL=1*, every segment spills as soon as it is made. That is for
programs that grow a segment which is in use, such as DALI; see *LIMITS*. It is the
default for Triton.

Open MPI opens /dev/shm by path, but has switches. Unless a variable or its
parameter files set them, *exec* sets *OMPI_MCA_osc_sm_backing_directory*, and the
same for *osc_rdma* and *btl_sm*, to the directory that holds the spill directory.
A job on several machines needs that directory on each.

# THE SPILL DIRECTORY

It is made in *--spill-dir*, or else in the first of *TMPDIR* and _/tmp_ that has
room for the job's need; if neither has, in the one with more. A tmpfs has room for
at most half of the memory limit. For root, a directory that other users can enter
comes first, since a child may change user.

A directory is passed over unless it is writable, can map files, is not on a network,
has more room than /dev/shm, and has a path of at most 320 bytes. If none will do, the
command runs with a warning. On a disk, it counts against a pod's ephemeral storage.

The last process of the job removes the directory and its names as it exits. If that
process is killed, or does not load the library, that user's next *exec* removes them.

The command's descendants find it through *LD_PRELOAD* and *SHMRUN_SPILL_PATH*, also
under a nested *exec* with no *--spill-dir*. A static or setuid command inherits one
more descriptor, numbered 200 or above, which shows that the directory is in use.

# GETTING IT THERE

On Debian or Ubuntu, *make portable* builds a tarball for any image with glibc
2.17 or later, or musl. *make wheel* packs the same files for pip. Both carry
their libraries' licences in _share/doc/shmrun_. Hosts need the ordinary build.

```
tar -xf shmrun-*-portable-*.tar.gz --strip-components 1 -C ~/.local
pip install shmrun-*.whl    # or this
shmrun exec -- python train.py
```

If the job changes user, install it where every user can read it.

# LIMITS

Files that a program makes in /dev/shm by path do not spill. *exec* warns before it
starts one of these:

[[ *Program*
:[ *Needs in /dev/shm*
:[ *Or else*
|  NCCL, on several GPUs
:  Its buffers. Under *NCCL_SHM_DISABLE=1*, which is slower, still 33M for each rank
:  One GPU
|  A recent vLLM, on several GPUs
:  240M free, which it checks first
:  One GPU
|  vLLM's KV offload and other caches
:  Their size
:  No such cache
|  Ray
:  Its object store
:  *--plasma-directory*

These limits apply only to what does not fit:

- A segment on a disk cannot be pinned, as CUDA, RDMA and io_uring do. Name a tmpfs
  with *--spill-dir*.
- Static and setuid programs do not load the library, nor does a child started with an
  empty environment. Like processes outside any *exec*, they cannot spill, and their
  *shm_open* of a spilled name fails. So a running notebook is not covered, but its
  *!shmrun exec* is.
- A segment that already has a size cannot move while it is open a second time, or is
  mapped by another process or by one with several threads. It then stays in /dev/shm,
  and can end in SIGBUS as without *exec*. Set *SHMRUN_SPILL_ALL=1*.
- A process that opened a segment before another one moved it follows when it next sizes
  or maps it. Until then, *read*(2) and *write*(2) reach the old, empty file.
- Removing a spilled name by path leaves its memory until the job ends.
- Moving a segment needs _/proc_.

# SEE ALSO

*shmrun*(1), *shmrun-sizing*(7)
