shmrun(1)

# NAME

shmrun - give containers the /dev/shm, nofile and vm.max_map_count that their jobs need

# SYNOPSIS

*shmrun* [_HINTS_] [_OPTIONS_] *docker*|*podman*|*nerdctl*|*docker-compose* _ARGS_...++
*shmrun exec* [_HINTS_] [*--*] _COMMAND_...++
*shmrun plan* [_HINTS_] [*--json*|*--override*] [*--bundle* _DIR_ | _ENGINE ARGS_...]++
*shmrun explain*|*status*|*watch*|*grow* ...++
*shmrun check* [_FILE_]++
*shmrun install*|*uninstall*|*doctor*|*hook* ...

# DESCRIPTION

shmrun gives a machine-learning job its share of the host's shared memory, and raises its
limits on open files and memory mappings. It never goes below the engine's own defaults, or
past what the engine can grant. What you set wins; if that is too little, you get a warning.

This page covers the _wrapper_, which is shmrun typed before an engine's command. The others
are for look-up:

[[ *To*
:< *Read*
|  Size every container on a host
:  *shmrun-install*(8), *shmrun-hook*(8)
|  Size a cluster's pods
:  *shmrun-kubernetes*(7)
|  Run a job in a container whose flags you cannot set
:  *shmrun-exec*(1)
|  Find out why a job failed
:  *shmrun-diagnose*(7)
|  See how a size is worked out, or set caps
:  *shmrun-sizing*(7), *shmrun-policy.conf*(5)

An _engine_ starts containers: Docker, podman, nerdctl, containerd or CRI-O. _nofile_ is
the limit on a process's open files. A _hint_ is a fact that you state about a job, and a
_rank_ is one training process. The _need_ is how much of /dev/shm a job is estimated to
use, and the _cap_ the most that shmrun may give.

# THE WRAPPER

```
$ shmrun docker run --gpus 4 IMAGE torchrun --nproc-per-node 4 train.py
shmrun: /dev/shm 128G (this job's share: 4 of the host's 8 GPUs, so 4/8 of the
256G allowed), nofile 1048576
```

For *run* and *create*, shmrun adds flags such as *--shm-size* and *--ulimit*, and then
becomes the engine. A *build* gets *--shm-size* only if you give hints. Other subcommands
pass through untouched, so *alias docker='shmrun docker'* is safe. For scripts, put a link
to shmrun with the engine's name early in *PATH*.

The engine's defaults come from its config files and its daemon's entry in _/proc_. For a
remote engine or Docker Desktop, shmrun cannot see those, the RAM or the GPUs, and it leaves
nofile alone. Before the subcommand, write a flag that shmrun does not know as
*--flag=value*. An *--env-file* is read for hints if it is a plain file of at most 1 MiB.

*--dry-run*
	Print the command, quoted for a shell, and run nothing.

*-q*, *--quiet*; *-v*, *--verbose*
	Print errors only; or the whole plan.

*--ipc* private|host|auto
	Replaces the policy's *ipc*.

*--tune-host*
	Raise *vm.max_map_count*, which is one value for the whole host and takes
	root. Otherwise shmrun prints the command when the job may need it.

*--watch*
	Stay beside a *run*, as *shmrun-diagnose*(7) describes.

*--policy* _FILE_
	Use this policy. It goes with every command.

## Compose

```
$ shmrun --shm 2G docker compose run eval
shmrun: eval: /dev/shm 2G (asked for by --shm 2G), nofile 1048576
```

For *up*, *run*, *create*, *scale* and *watch*, shmrun puts a relay between Compose and the
engine, which adds the limits to each container that Compose creates. The project stays as
it is, so wrapped and plain commands keep each other's containers. To give an existing one
new limits, use *up --force-recreate* _SERVICE_ or *shmrun grow*.

A service that you name is taken for a job, and gets the hints. Any other is sized by its
evidence, its image's variables and entry point included. If you name none, the hints go to
the ML jobs. A service's own *shm_size*, *ipc* and *ulimits* win.

A container that a plain command creates is not sized. To size those too, keep the limits
in the project, which recreates the services once:

```
shmrun plan --override docker compose up > limits.yaml
mv limits.yaml compose.override.yaml    # or merge it into yours
```

The relay's socket is private to you, and goes when Compose ends. *DOCKER_HOST* is not
changed. To keep your builder, shmrun sets *BUILDX_BUILDER*; and if _config.json_ has both
default *proxies* and some for your engine, it points *DOCKER_CONFIG* at a private copy. An
engine behind TCP or ssh is reached through the program *docker* or *podman*.

These run unsized, with a warning: a container with over 1 MiB of settings or 256 KiB of
headers, *nerdctl compose*, podman-compose, docker-compose 1, a snap, and a script that chooses
its own engine. The command that *--dry-run* prints is your own, which is unsized too.

## Platforms

Swarm, Nomad, Airflow, dev containers and CI runners have no command to wrap. Use *shmrun
install docker* on their hosts, with any hints in the task's environment; or else put
*shmrun exec* before the task's command.

# HINTS

Each hint is an option (*--batch-size 64*), an annotation (*shmrun/batch-size*), a
container variable (*SHMRUN_BATCH_SIZE*) and a policy key (*batch_size*). They win in
that order, and the job's own command line comes just before the policy. To have a
container left alone, set *SHMRUN_DISABLE=1* in its environment or the wrapper's, or
give it the annotation *shmrun/disable*.

*--gpus* _N_|all, *--ranks* _N_
	The container's GPUs and training processes. No device is attached.

*--workers* _N_, *--prefetch* _N_, *--loaders* _N_, *--keep* _N_
	Workers per loader, batches prepared ahead per worker, live loaders per rank, and
	past batches that a rank holds.

*--batch-size* _N_, *--sample-shape* _SHAPE_
	Samples per batch per rank, and one sample, as in *3x224x224* (float32) or
	*3x640x640:uint8,1:int64*.

*--batch-bytes* _SIZE_, *--tensors-per-batch* _N_
	The size of one rank's batch, and how many separate tensors it has.

*--profile* _NAME_
	pytorch, paddle, mxnet, megatron, ultralytics, vllm, sglang, trtllm, triton or ray.

*--shm* _SIZE_
	Give /dev/shm exactly this size, within the policy's caps.

*--huge-pages* on|off
	Give /dev/shm huge pages, which speed up a loader of large batches. *shmrun-sizing*(7)
	says which programs must not use them.

Units are powers of 1024, however they are spelt: *8G*, *8Gi*, *8 GiB*, *8gb*.

# PLAN

*plan* shows each input with its source, and each limit with its need, cap, result and
reason. It starts nothing and needs no engine. *--bundle* _DIR_ plans for an OCI
bundle as the hook would, and *--engine* then says whose namespace annotation to
trust. *--host-memory* _SIZE_, *--host-gpus* _N_ and *--host-page-size* _SIZE_ plan for
another, idle machine.

*--json* prints one object, to which later releases may add members. For Compose, it has
*argv*, and in *services* such an object for each service. There, *kept* is true if neither the
service nor its image has changed since it was created; a coming build or pull is not foreseen.

*inputs*
	For each hint, *value* and *source*, which is "assumed" if nobody stated it.

*shm*, *nofile*, *memlock*, *max_map_count*
	Each has a *reason* and an *action*: *set*, *keep* (already enough, or the
	user's choice), *skip* (not shmrun's to touch) or, in an audit, *would_set*. *shm*
	has *need_bytes*, *size_bytes*, *cap_bytes* (or null), *host_ipc*, *enlarged* and
	*owner* (engine, host, user, other or none). *nofile* has *need*, *soft* and
	*hard*; *memlock*, *soft* and *hard*; *max_map_count*, *need* and *value*. Zero
	means unknown.

*huge_pages*, *joblib*
	Each has a *reason* and an *action*. *joblib* is there only if *JOBLIB_TEMP_FOLDER*
	is to be set, and has its *value*.

*evidence*, *shm_only*
	The best evidence of an ML job: *stated* (GPUs, hints or a trainer), *assumed*,
	*sign*, *accelerators*, *framework* or *none*; and whether only /dev/shm is sized.

*rule*, *mode*, *warnings*, *kinds*, *argv*
	The policy rule that applied, or null, and its mode; the warnings and their
	kinds; the command to run.

# CHECK

*check* reports every error in a policy as _file_:_line_, and warns of rules that can
never match. A *runtime* that is not installed is an error in the host's own
policy, and a warning in a _FILE_, which may be meant for another host.

# ENVIRONMENT

With *SHMRUN_DEBUG=1*, each program prints the errors that it otherwise passes over.

# EXIT STATUS

The wrapper's is the engine's, and that of *exec* the command's. Otherwise:

*1*
	*check* or *doctor* found a problem.

*125*
	An error or a refusal of shmrun's own. Nothing was started.

*126*, *127*
	The engine or command cannot be run, or was not found.

# SEE ALSO

*shmrun-tested*(7), and the pages named above
