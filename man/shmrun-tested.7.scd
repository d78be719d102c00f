shmrun-tested(7)

# NAME

shmrun-tested - what shmrun has been run on, and what was measured

# WHAT HAS BEEN RUN

All on x86-64, with no GPU.

[[ *How*
:< *What*
|  *tests/run*
:  Docker 20.10 and 28, Compose 2 and 5, Swarm, Nomad, podman 4.3 and 5.8, buildx, containerd 1.6 and 2.1, runc, crun,
   Kubernetes 1.34 with Helm, PyTorch, scikit-learn, PostgreSQL; *exec* on glibc 2.17 and musl, with
   Open MPI 4.1, posix_ipc's tests and a part of CPython's
|  *make check-exec*
:  All of CPython's multiprocessing tests for fork and spawn, with and without *exec*
|  *make check-host*
:  The package on Debian 13 with systemd, cgroup v2 and AppArmor: Docker 26, rootful and rootless
   podman 5, containerd 1.7; podman under Debian's SELinux policy
|  *make check-frameworks*
:  PaddlePaddle, MXNet
|  Once, outside the tests
:  CRI-O 1.34, Ultralytics, Ray
|  From recordings, files or command lines
:  containerd 2.3, CRI-O 1.35 and 1.36, nerdctl, podman 6, Kata, gVisor
|  From documents or source only
:  NCCL, Megatron, vLLM 0.35, SGLang 1.0, Triton; k3s, RKE2, k0s, MicroK8s, EKS, GKE, OpenShift, snaps;
   NRI's validator, the admission policy's v1 API
|  Not at all
:  Rootless Docker, an RPM-based host, the chart under AppArmor or SELinux, Airflow, dev containers, CI runners

# SIZES

*SHMRUN_BUILD=build tests/bench/launches.py* plans launches from public repositories and
reports, as the hook would, with no hints. Where an author set no bound, the job's share
stands for the author's size. The rows are model-labelled, their hosts are assumed, and no
job was run. The rules were written with them in view, so expect less on others.

- Of 37 ML launches whose authors enlarged /dev/shm, 36 get at least 85% of the author's
  size. The other shows no sign, and what its image holds is not known.
- All 23 reports get more than the size that failed, and at least the one that worked.
- For 8 other services, nothing changes.

Run likewise, *accuracy.py* gives measured runs' inputs to *shmrun plan* as hints. The need
was at least the peak of shm, descriptors and mappings in each of these:

[[ *CPU build*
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
|  Ray 2.61 (its store)
:  5
:  1.08

The profiles were fitted to these same runs, and five further PyTorch runs need more
(*shmrun-sizing*(7)). Each setting was run once, with a slow step so that the queues filled,
and sampled every few milliseconds, so a peak can read low. In _tests/frameworks_,
*torch_job.py* repeats a PyTorch row, and *measure.py regenerate* the others.

# VERDICTS

_tests/cli/explain.bats_ scores 30 short logs rebuilt from public reports, with
model-labelled causes. They were collected after the last change to the rules, by the model
that wrote those, by searching for a fix; in 17 the fix is only proposed. For 28, *explain*
lists the real cause first, or among the candidates of an ambiguous log. The other two met no
limit, but get a cause; one says "no space left on device", and gets *disk* at high
confidence. Most have a usual wording, so expect less on odd ones.

In _tests/engines/advice\*.bats_, 31 failing jobs pass with their first fix, and the logs of
22 healthy programs give no cause and no Event.

# HUGE PAGES

*tests/bench/huge-pages* feeds a DataLoader with two workers under Docker. The table gives
milliseconds of CPU for each sample and, in brackets, samples a second: medians of three
interleaved runs, on the machine of SPEED. *stream* reads a file of 3.1G through the page
cache, under a memory limit of 1500M.

[[ *Workload*
:] *--ipc=host*
:] *Huge pages*
:] *CPU gain*
:] *No workers*
|  jpeg224
:  5.01 (336)
:  3.94 (453)
:  1.27x
:  4.33 (229)
|  jpeg640
:  18.7 (97)
:  14.3 (123)
:  1.31x
:  13.4 (74)
|  clip
:  23.6 (81)
:  8.02 (209)
:  2.95x
:  11.0 (88)
|  volume
:  58.1 (30)
:  16.8 (104)
:  3.45x
:  21.0 (46)
|  stream
:  84.3 (22)
:  46.4 (39)
:  1.82x
:  56.8 (16)
|  tokens
:  0.25 (4,379)
:  0.17 (7,060)
:  noise
:  0.009 (107,598)

A container that shmrun sizes without huge pages does the same work as one under
*--ipc=host*, yet its medians differ from those by up to 23%. So the gains on JPEGs are
uncertain, and those on video and volumes are not. A batch of tokens is too small for a
huge page.

With no workers there is no shared memory, so that column is the floor, and huge pages are near
or below it for all but tokens. By *perf*(1), what *volume* still spends goes mostly to PyTorch's
copies and to the kernel's allocation of new pages. The options *huge=always*, *noswap* and
*noatime* gained nothing beyond the noise.

# SPEED

From *make bench*, on two idle cores of an AMD EPYC virtual machine with Linux 7.3 and cgroup
v1. Times are medians of interleaved rounds: 400 for a container (40 with the shell hook), 1,000
for a command, and 100 for the hook alone. A ratio is the median of each round's.

[[ *Container start*
:] *runc 1.1*
:] *crun 1.8*
|  Empty C hook
:  53.6 ms
:  27.8 ms
|  No hook
:  0.95x
:  0.92x
|  shmrun hook, ML job
:  1.08x
:  1.12x
|  shmrun hook, other container
:  1.07x
:  1.09x
|  Shell-and-jq hook
:  3.0x
:  4.6x

The times of the wrapper and the runtime leave out that of the empty program, which stands in
for the engine.

[[ *Command*
:] *Time*
:] *Peak memory*
|  Empty C program
:  0.91 ms
:  -
|  shmrun docker run
:  2.4 ms
:  2.9 MiB
|  shmrun docker ps
:  1.7 ms
:  2.6 MiB
|  shmrun-runtime create
:  3.7 ms
:  2.4 MiB
|  Hook, usual config of 23 KiB
:  3.9 ms
:  2.7 MiB
|  Hook, config of 2 MiB
:  30 ms
:  11.8 MiB
|  Hook, 1,000 rules
:  8.0 ms
:  4.6 MiB

The look into an image of 12 layers takes 1.0 to 1.8 ms on a new overlay, as at a container's
start, and 0.2 to 0.3 ms when it is repeated. A directory of a million entries adds nothing. The
longest chain of symbolic links takes 60 ms.

Asked by a scripted engine about 110 pods in a row, the plugin replies in 1.5 ms at the
median and 7.2 ms at worst. Over 10,000 containers the worst is 13 ms, and it stays at
2.7 MiB.

On a busy machine, a wrapped *compose up -d* of 20 services takes 1.02 times a plain one under
Compose 2, and 1.06 times under Compose 5: the median ratio of nine rounds. The relay takes
2.5 MiB through a build context of 1G and a log of 1G.

Under *exec*, a DataLoader with two workers gives 2,296 images a second spilling to ext4, against
1,403 on a real /dev/shm and 813 with no workers: means of three interleaved runs, with
*LOADER_SECONDS=12*. Other kernels and file systems may be slower than /dev/shm.

In one run on a busy machine, by *time*(1), *explain* takes 10.7 s of CPU for _tests/data/logs_,
repeated to 1 GB.

# SEE ALSO

*shmrun*(1)
