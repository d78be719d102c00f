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

shmrun gives a machine-learning job its share of the host's shared memory, and any
other container some room (*shmrun-sizing*(7)), within a policy
(*shmrun-policy.conf*(5)). When a job fails anyway, *explain*, *status*, *watch* and
*grow* name the limit and mend it (*shmrun-diagnose*(7)). Choose a way in by what
you control:

[[ *You control*
:< *Use*
|  The *docker* command
:  The wrapper, below
|  A host
:  *install*, *doctor*: *shmrun-install*(8), *shmrun-hook*(8)
|  A cluster
:  The Helm chart: *shmrun-kubernetes*(7)
|  Only the job's command
:  *exec*: *shmrun-exec*(1)

shmrun only raises limits, never past what the engine can grant. What you set
wins; if that is below the need, you get a warning with both numbers.

An _engine_ is what starts containers: Docker, podman, nerdctl, containerd or
CRI-O. _shm_ is /dev/shm, and _nofile_ the limit on a process's open files. A
_hint_ is a fact that you state about a job. A _rank_ is one training process. The
_need_ is the shm that a job is estimated to use, and the _cap_ the most that shmrun
may give. A _plan_ is the limits that it chooses, each with its reason, and a
_verdict_ its finding on why a job failed.

# THE WRAPPER

```
$ shmrun docker run --gpus 4 IMAGE torchrun --nproc-per-node 4 train.py
shmrun: /dev/shm 128G (this job's share: 4 of the host's 8 GPUs, so 4/8 of the
256G allowed), nofile 1048576
```

For *run* and *create*, shmrun adds *--shm-size* (or *--ipc=host*) and *--ulimit*.
It writes one line to stderr and then becomes the engine, so the terminal, signals
and exit status are the engine's. Other subcommands pass through untouched, which
makes *alias docker='shmrun docker'* safe. A link to shmrun named after an engine,
earlier in *PATH* than the real one, does the same for scripts.

A *build* or *buildx build* gets *--shm-size* only if you give hints. Hints cannot
reach the engine's *exec*, *start* or nerdctl's *build*, so there they bring a warning.

shmrun never goes below the engine's own defaults, which it reads from the
engine's config files and its daemon's entry in _/proc_, warning of any that it
cannot read. A *docker* that is podman's link, script or socket is treated as podman.
podman's releases read different _containers.conf_ files and modules, so shmrun adds
only what all would accept.

For a remote engine or Docker Desktop, shmrun cannot see the host's RAM, GPUs or
*default-shm-size*, and it leaves nofile alone. Before the subcommand, write a flag
that shmrun does not know as *--flag=value*, or the command is passed on unsized. An
*--env-file* that is a pipe is not read.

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

For *up*, *run*, *create*, *scale* and *watch*, shmrun gives Compose a private socket
and then becomes Compose. A relay behind the socket passes everything on to your
engine, and adds the limits to each container that Compose creates. Your project stays
as it is, so Compose recreates just what it would without shmrun, and wrapped and plain
commands keep each other's containers. A container keeps the limits that it was created
with: for new ones, use *up --force-recreate* _SERVICE_, or *shmrun grow*.

A service that you name gets the hints, and is sized as *docker run* would size it. Any
other is sized by what it looks like, its image's variables and entry point included. If
you name none, the hints go to the ML jobs. A service's own *shm_size*, *ipc* and
*ulimits* win. A bad hint in a service is ignored, with a warning. On a terminal,
shmrun's lines follow Compose's list of containers.

A container that a plain command creates is not sized. To size those too, keep the limits
in the project; adding them recreates the services once:

```
shmrun plan --override docker compose up > limits.yaml
mv limits.yaml compose.override.yaml    # or merge it into yours
```

The socket is in a directory that only you can enter, below *$TMPDIR*, _/tmp_ or
*$XDG_RUNTIME_DIR*, and goes when Compose ends. It is named by a flag, so a project sees
your own *DOCKER_HOST*. An engine behind TCP or ssh is reached through the program
*docker*, or *podman* for *podman compose*. Your builder is kept by setting *BUILDX_BUILDER*.
If _config.json_ has *proxies* for your engine's host, Compose reads a private copy of it;
if it has default ones as well, *DOCKER_CONFIG* names that copy.

A request with more than 1 MiB of a container's settings, or 256 KiB of headers, passes
on unsized, with a warning. So does the whole command where there is no room for the
socket, or Compose cannot use it: for *nerdctl compose*, podman-compose, docker-compose 1,
a snap, and a script that chooses its own engine. *--dry-run* prints the plans and your own
command, since the socket exists only while a command runs.

# PLATFORMS

Swarm, Nomad, Airflow, dev containers and CI runners start containers for you, so
there is no command to wrap. If the Docker host is yours, *shmrun install docker*
covers them all, and hints go in the task's environment. If not, put *shmrun exec*
before the task's command. The tests run Swarm and Nomad on the runtime; the others
have not been run.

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
	pytorch, paddle, mxnet, megatron, ultralytics, vllm, sglang, triton or ray.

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
trust. *--host-memory* _SIZE_ and *--host-gpus* _N_ plan for another, idle machine.

*--json* prints one object. For Compose, it has *argv*, and in *services* one
such object for each service. Its *kept* is true if the service stays as it was
created, because neither its settings nor its image have changed since; a build or a pull
that is yet to come is not foreseen. Later releases may add members.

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
