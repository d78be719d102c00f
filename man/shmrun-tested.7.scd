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

# SPEED

From *make bench*, on two idle cores of an AMD EPYC virtual machine with cgroup
v1. Times are medians of interleaved rounds: 1,200 for a container (40 with the shell hook), 1,000
for a command, and 100 for the hook alone. A ratio is the median of each round's. It rises as
containers start faster: the table is the middle of three runs, in which an ML job under crun
ranged from 1.09x (a start of 24 ms) to 1.15x (16 ms).

[[ *Container start*
:] *runc 1.1*
:] *crun 1.8*
|  Empty C hook
:  33.3 ms
:  21.4 ms
|  No hook
:  0.96x
:  0.92x
|  shmrun hook, ML job
:  1.06x
:  1.11x
|  shmrun hook, other container
:  1.06x
:  1.10x
|  Shell-and-jq hook
:  3.0x
:  4.3x

A command's time leaves out that of the empty program, which stands in for the engine.

[[ *Command*
:] *Time*
:] *Peak memory*
|  Empty C program
:  0.81 ms
:  -
|  shmrun docker run
:  1.5 ms
:  2.4 MiB
|  shmrun docker ps
:  1.0 ms
:  2.2 MiB
|  shmrun-runtime create
:  2.2 ms
:  2.0 MiB
|  Hook, usual config of 23 KiB
:  2.7 ms
:  2.4 MiB
|  Hook, config of 2 MiB
:  21 ms
:  11.6 MiB
|  Hook, 1,000 rules
:  6.6 ms
:  4.2 MiB
|  Hook, 5,000 host mounts
:  2.4 ms
:  2.4 MiB

Asked by a scripted engine about 110 pods in a row, the plugin replies in 1.0 ms at the
median and 1.7 ms at worst. Over 10,000 containers the worst is 5.9 ms, and it stays at
2.1 MiB. Beside 100 containers that each print a line a second, and scraped every 15
seconds, the reporter takes 0.70% of a core and 19.9 MiB.

Under *exec*, a DataLoader with two workers gives 3,345 images a second spilling to ext4, against
1,558 on a real /dev/shm and 888 with no workers: means of three interleaved runs of 45 seconds,
under Linux 7.3. Other kernels and file systems may be slower than /dev/shm.

By *time*(1), *explain* reads _tests/data/logs_, repeated to 1 GB, at 187 MB/s in 5.5 MiB, and
the slowest input found, lines of *[1][1][1][1][1][1]*, at 91 MB/s: medians of five. *--watch*, with Docker's
clients, takes 0.4% of a core beside *sleep 60*, and 0.6% beside
*torch_job.py --workers 8 --steps 110 --consumer-delay 0.5*.

# SEE ALSO

*shmrun*(1)
