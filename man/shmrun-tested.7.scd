shmrun-tested(7)

# NAME

shmrun-tested - what shmrun has been run on, and what was measured

# WHAT HAS BEEN RUN

All on x86-64, with no GPU.

*tests/run*
	Docker 20.10 and 28, Compose 2 and 5, Swarm, Nomad, podman 4.3 and 5.8, buildx, containerd 1.6 and 2.1,
	runc, crun, Kubernetes 1.34 with Helm, PyTorch and scikit-learn; *exec* with Open MPI 4.1, glibc 2.17
	and musl.

*make check-exec*, *check-frameworks*, *check-host*
	CPython's multiprocessing tests; PaddlePaddle and MXNet; the package on Debian 13 with systemd, cgroup
	v2, AppArmor and SELinux, under Docker 26, podman 5 (also rootless) and containerd 1.7.

Once, outside the tests
	CRI-O 1.34, Ultralytics, Ray; and PyTorch on musl, with stand-ins for glibc's own functions.

From recordings, documents or source only
	containerd 2.3, later CRI-O, nerdctl, podman 6, Kata, gVisor, NRI's validator and the admission policy's
	v1 API; NCCL, Megatron, vLLM 0.35, SGLang 1.0, Triton; k3s, RKE2, k0s, MicroK8s, EKS, GKE, OpenShift, snaps.

Not at all
	Rootless Docker, an RPM-based host, the chart under AppArmor or SELinux, Airflow, dev containers, CI runners.

# SIZES

*SHMRUN_BUILD=build tests/bench/launches.py* plans public launches as the hook would, with no hints.
The rows are model-labelled and their hosts assumed. The rules were written with them in view, so expect
less on others.

- Of 37 ML launches whose authors enlarged /dev/shm, 36 get at least 85% of the author's size. Where an
  author set no bound, the job's share stands for that size.
- All 23 reports of a size get more than the one that failed, and at least the one that worked.
- For 8 other services, nothing changes.

Run likewise, *accuracy.py* compares the need with the peaks of real jobs on a CPU, given their inputs.
The need bounded the shm, descriptors and mappings of each of these:

[[ *Framework*
:] *Runs*
:] *Median need / peak*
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
|  Ray 2.61
:  5
:  1.08

The profiles were fitted to these runs, and five further PyTorch runs need more (*shmrun-sizing*(7)).
Each was run once with full queues and sampled every few milliseconds, so a peak can read low. In
_tests/frameworks_, *torch_job.py* and *measure.py regenerate* repeat them.

# VERDICTS

_tests/cli/explain.bats_ scores 30 short, model-labelled logs that were rebuilt from public reports
after the rules were written, by the same model; in 17 the fix is only proposed. For 28, *explain* has the
real cause first, or among the candidates of an ambiguous log. The other two met no limit but get a cause,
one at high confidence. Most have a usual wording, so expect less on odd ones.

In _tests/engines/advice\*.bats_, 31 failing jobs pass with their first fix, and the logs of
22 healthy programs give no cause.

# SPEED

From *make bench*, on two idle cores of an AMD EPYC virtual machine with Linux 7.3 and cgroup v1.

## Huge pages

A DataLoader with two workers under Docker, in milliseconds of CPU for each sample: medians of three runs.
*stream* reads a file of 3.1G under a memory limit of 1500M. With no workers there is no shared memory to
pay for.

[[ *Workload*
:] *--ipc=host*
:] *Huge pages*
:] *Gain*
:] *No workers*
|  jpeg224
:  5.01
:  3.94
:  1.27x
:  4.33
|  jpeg640
:  18.7
:  14.3
:  1.31x
:  13.4
|  clip
:  23.6
:  8.02
:  2.95x
:  11.0
|  volume
:  58.1
:  16.8
:  3.45x
:  21.0
|  stream
:  84.3
:  46.4
:  1.82x
:  56.8

Identical setups differ by up to 23%, so the gains on JPEGs are uncertain. A batch of tokens is too small
for a huge page. The mount options *huge=always*, *noswap* and *noatime* add nothing. Pinning and the copy to a
GPU have not been measured.

## Starting a container

Medians of 400 interleaved rounds, or 40 for the shell hook; a ratio is taken within each round.

[[ *With*
:] *runc 1.1*
:] *crun 1.8*
|  An empty C hook
:  40.5 ms
:  24.2 ms
|  No hook
:  0.96x
:  0.92x
|  shmrun's hook, ML job
:  1.08x
:  1.15x
|  shmrun's hook, other container
:  1.08x
:  1.12x
|  A hook of shell and jq
:  3.4x
:  4.3x

Each program's own median time, over at least 100 calls, and its peak memory:

[[ *Program*
:] *Time*
:] *Memory*
|  shmrun docker run
:  2.5 ms
:  2.9 MiB
|  shmrun-runtime create
:  3.1 ms
:  2.3 MiB
|  The hook, usual config
:  4.7 ms
:  2.7 MiB
|  The hook, config of 2 MiB
:  28 ms
:  11.8 MiB
|  The hook, 1,000 rules
:  8.1 ms
:  4.6 MiB
|  The plugin, asked by a scripted engine
:  1.3 ms
:  2.7 MiB

The plugin's worst of 10,000 replies is 6.2 ms. Searching a new image of 12 layers for frameworks takes 1.2
to 2.1 ms, or 57 ms through the longest chain of links. A wrapped *compose up -d* of 20 services takes 1.04
times a plain one under Compose 2, and 0.99 under Compose 5, at the median of nine rounds; its relay takes
2.7 MiB.

## Running

Under *exec*, a DataLoader with two workers gives 3,896 images a second spilling to ext4, against 1,743 on a
real /dev/shm and 1,514 with no workers: means with *LOADER_ROUNDS=16 LOADER_SECONDS=6*. On other kernels and
file systems, spilling may be the slower way.

Beside 100 containers, the reporter takes 0.7% of a core and 18 MiB. By *time*(1), *explain* takes
8 to 9 s of CPU for _tests/data/logs_, repeated to 1 GB.

# SEE ALSO

*shmrun*(1)
