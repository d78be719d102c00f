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
limits on open files (_nofile_) and memory mappings. It never goes below the engine's own defaults,
or past what the engine can grant. What you set wins; if that is too little, you get a warning.

This page is all that you need to start. It covers the _wrapper_, which is shmrun typed before
an engine's command. The other pages are for look-up:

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

# THE WRAPPER

```
$ shmrun docker run --gpus 4 IMAGE torchrun --nproc-per-node 4 train.py
shmrun: /dev/shm 128G (this job's share: 4 of the host's 8 GPUs, so 4/8 of the
256G allowed), nofile 1048576
```

For *run* and *create*, shmrun adds flags such as *--shm-size* and *--ulimit*, and then
becomes the engine. A *build* gets *--shm-size* only if you give hints. Other subcommands
pass through, so *alias docker='shmrun docker'* is safe. For scripts, put a link
to shmrun with the engine's name early in *PATH*.

Before the subcommand, write an engine's flag that shmrun does not know as *--flag=value*.
shmrun cannot see the RAM, GPUs or defaults of a remote engine or Docker Desktop, and there it
leaves nofile alone.

*--dry-run*
	Print the command and run nothing.

*-q*, *--quiet*; *-v*, *--verbose*
	Print errors only; or the whole plan.

*--ipc* private|host|auto
	Replaces the policy's *ipc*.

*--tune-host*
	Raise *vm.max_map_count* for the whole host, which takes root.

*--watch*
	Report the job's peaks, and why it failed; see *shmrun-diagnose*(7).

*--policy* _FILE_
	Use this policy. Every command takes it.

Swarm, Nomad, Airflow, dev containers and CI runners have no command to wrap. Use *shmrun
install docker* on their hosts, or put *shmrun exec* before the task's command.

## Compose

```
$ shmrun --shm 2G docker compose run eval
shmrun: eval: /dev/shm 2G (asked for by --shm 2G), nofile 1048576
```

For *up*, *run*, *create*, *scale* and *watch*, a private relay between Compose and the engine
sizes each container that Compose creates. A service that you name is taken for a job, and gets
the hints. If you name none, the hints go to the ML jobs. A service's own *shm_size*, *ipc* and
*ulimits* win.

The project is not changed, so wrapped and plain commands keep each other's containers. To give an
existing one new limits, use *up --force-recreate* _SERVICE_ or *shmrun grow*. To size what plain
commands create too, keep the limits in the project, which recreates the services once:

```
shmrun plan --override docker compose up > limits.yaml
mv limits.yaml compose.override.yaml    # or merge it into yours
```

So that Compose keeps your builder and *proxies*, shmrun sets *BUILDX_BUILDER*, and may point
*DOCKER_CONFIG* at a private copy. An engine behind TCP or ssh takes the program *docker* or *podman*.

These run unsized, with a warning: *nerdctl compose*, podman-compose, docker-compose 1, a snap,
a script that chooses its own engine, and a container with over 1 MiB of settings or 256 KiB of
headers. The command that *--dry-run* prints is unsized too.

# HINTS

A _hint_ is a fact that you state about a job. Each is an option (*--batch-size 64*), an annotation
(*shmrun/batch-size*), a container variable (*SHMRUN_BATCH_SIZE*) and a policy key (*batch_size*).
They win in that order, and the job's own command line comes just before the policy. An *--env-file*
counts if it is a plain file of at most 1 MiB. Units are powers of 1024, however they are spelt:
*8G*, *8Gi*, *8 GiB*.

*--shm* _SIZE_
	Give /dev/shm exactly this size, within the policy's caps.

*--huge-pages* on|off
	Speed up a loader of large batches. *shmrun-sizing*(7) says which programs must not use it.

*--gpus* _N_|all, *--ranks* _N_
	The container's GPUs, and its training processes or _ranks_. No device is attached.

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

To have a container left alone, set *SHMRUN_DISABLE=1* in its environment or the wrapper's, or
give it the annotation *shmrun/disable*.

# PLAN

*plan* shows each input with its source. For each limit, it shows the job's estimated _need_, the
_cap_ on what shmrun may give, the result and the reason. It starts nothing and needs no engine.

*--bundle* _DIR_ plans for an OCI bundle as the hook would, with the hook's *--engine*.
*--host-memory* _SIZE_, *--host-gpus* _N_ and *--host-page-size* _SIZE_ plan for another, idle machine.

*--json* prints one object, to which later releases may add members:

*inputs*
	For each hint, *value* and *source*, which is "assumed" if nobody stated it.

*shm*, *nofile*, *memlock*, *max_map_count*, *huge_pages*, *joblib*
	Each has a *reason* and an *action*: *set*, *keep* (already enough, or the
	user's choice), *skip* (not shmrun's to touch) or, in an audit, *would_set*. *shm*
	has *need_bytes*, *size_bytes*, *cap_bytes* (or null), *host_ipc*, *enlarged*, *lowered* (for a
	wedged pod) and *owner* (engine, host, user, other or none). *nofile* has *need*, *soft* and
	*hard*; *memlock*, *soft* and *hard*; *max_map_count*, *need* and *value*. Zero
	means unknown. *joblib* is there only with a *value* for *JOBLIB_TEMP_FOLDER*.

*evidence*, *shm_only*
	The best evidence of an ML job: *stated* (GPUs, hints or a trainer), *assumed*,
	*sign*, *accelerators*, *framework* or *none*; and whether only /dev/shm is sized.

*rule*, *mode*, *warnings*, *kinds*, *argv*
	The policy rule that applied, or null, and its mode; the warnings and their
	kinds; the command to run.

For Compose, it prints *argv*, and in *services* such an object for each service. There, *kept* is
true if neither the service nor its image has changed; a coming build or pull is not foreseen.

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
