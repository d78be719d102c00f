/* A process died or stalled, and the message says only how. */
#include "diagnose/signatures.h"

/* How launchers, shells and engines report an end by a signal: as N, -N or 128 + N. */
#define ENDED_BY(number, status)                                                                   \
	"signal " number " |code -" number " |status -" number " | rc -" number " |"               \
	"exited with -" number " |code(s) {-" number "}|code " status " |status " status " |"      \
	"code is " status " |exit " status " |exited (" status ")|exited with " status             \
	" |error " status " $"
#define SAYS_SIGBUS                                                                                 \
	"bus error|sigbus|bus_adrerr|unsafe memory access operation|总线错误|バスエラー|" ENDED_BY( \
		"7", "135")
#define SAYS_SIGKILL                                                                               \
	"sigkill |signal: killed|killed signal|已杀死|exit code 247 |" ENDED_BY("9", "137")
#define KILLED_MEANS .means = { MEDIUM(CGROUP_OOM), MEDIUM(HOST_MEMORY) }

#define WORKER                                                                                         \
	"dataloader|worker|process|child|engine core|enginecore|executor|actor|kernel| rank |backend|" \
	" stub |daemon|raylet|replica|runner|browser|protocol error"
#define DIED                                                                                             \
	" died|unexpectedly|abruptly|prematurely|no longer alive|not alive| is dead| are dead| crashed|" \
	"disappeared|vanished|exited abnormally|terminated abnormally|workerlost|lost worker|"           \
	"killedworker|deadkernel|enginedead|workercrashed|bad termination|"                              \
	"exited too early|has disconnected|target closed|kernelrestarter|"                               \
	"lost communication|runner has received a shutdown"

const struct signature bus_error_signatures[] = {
	{ .says = "pcie bus error|d-bus error|dbus error|can bus error|i2c bus error|bus_adraln|"
	          "invalid address alignment",
	  .why = "this bus error comes from hardware or from a misaligned address, not from a "
	         "limit" },
	{ .says = SAYS_SIGBUS,
	  .near = "initdb|selecting default shared_buffers|running bootstrap script|huge_pages|"
	          "huge pages|hugepages-|hugetlb",
	  .unless = "dataloader|in worker",
	  .why = "a bus error also comes from huge pages that the host has and the container may not "
	         "use: request them, or for PostgreSQL set huge_pages = off" },
	{ .says = SAYS_SIGBUS,
	  .with = "dataloader|in worker|shared memory",
	  .unless = "handler for|installed|registered",
	  .means = { MEDIUM(SHM), LOW(DISK) },
	  .why = "a loader's worker gets this when /dev/shm has no room for a batch, and also when a "
	         "file that it maps is cut short" },
	{ .says = SAYS_SIGBUS,
	  .unless = "handler for|installed|registered|registering|installing|http|curl",
	  .traits = TRAIT_VAGUE,
	  .means = { MEDIUM(SHM), LOW(DISK) },
	  .why = "SIGBUS means that a mapped file could not supply a page: a full /dev/shm, a full "
	         "disk, or a file that was cut short",
	  .check =
	          "apply the fix for /dev/shm: if it still fails, check `df -h` and the files that the job maps" },
	{ .says = "bad address|errno 14 ",
	  .near = "madvise|madv_populate",
	  .means = { MEDIUM(SHM), LOW(DISK), LOW(HOST_MEMORY) },
	  .why = "madvise gives this error for a page whose first use would be a bus error" },
	{ 0 },
};

const struct signature kill_signatures[] = {
	{ .says = SAYS_SIGKILL "| killed $",
	  .near = "due to time limit|due to preemption|failed liveness probe|deadlineexceeded|"
	          "graceful period|grace period expired|docker stop|docker kill| kill -9|"
	          "keyboardinterrupt|stop-sigterm timed out|failed to exit within|"
	          "cancelled by|canceled by|worker timeout|hard time limit",
	  .unless = "out of memory|oom",
	  .traits = TRAIT_KILL,
	  .why = "the process was killed on purpose, after a request to stop or at a timeout, which you can raise" },
	{ .says = SAYS_SIGKILL "| killed $",
	  .near = "timed out|timeout exceeded|timeout expired|timeout reached|"
	          "timeout of|time limit exceeded|watchdog timeout|after timeout",
	  .unless = "out of memory|oom",
	  .traits = TRAIT_KILL | TRAIT_CLOSE,
	  .why = "the process was killed because it took too long: raise that timeout" },
	{ .says = SAYS_SIGKILL,
	  .unless = "sending| send |forcefully|will be|handler for|escalat|oomkilled: false|http",
	  .traits = TRAIT_VAGUE | TRAIT_AFTERMATH | TRAIT_KILL,
	  KILLED_MEANS,
	  .why = "SIGKILL with no other word is usually the OOM killer, though a person or a "
	         "scheduler may have sent it" },
	{ .says = "^ killed $|/s]killed $|/it]killed $|0 killed $|1 killed $|2 killed $|3 killed $|"
	          "4 killed $|5 killed $|6 killed $|7 killed $|8 killed $|9 killed $|log killed $|"
	          "msg killed $|message killed $| killed python",
	  .unless = " 0 killed|process|job |task |pid |mutant",
	  .traits = TRAIT_VAGUE | TRAIT_AFTERMATH | TRAIT_KILL,
	  KILLED_MEANS,
	  .why = "a shell prints this after SIGKILL, which is usually the OOM killer's" },
	{ .says = " killed ",
	  .with = "sh: line |^ sh: |zsh: killed|/bin/sh: |srun: error|internal compiler error",
	  .unless = "killed by",
	  .traits = TRAIT_VAGUE | TRAIT_AFTERMATH | TRAIT_KILL,
	  KILLED_MEANS,
	  .why = "a shell prints this after SIGKILL, which is usually the OOM killer's" },
	{ .says = "failed: 9 |exit code 9 |exit status 9 |died with 9 ",
	  .unless = "passed|tests",
	  .traits = TRAIT_VAGUE | TRAIT_AFTERMATH | TRAIT_KILL,
	  .means = { LOW(CGROUP_OOM), LOW(HOST_MEMORY) },
	  .why = "as a raw wait status, 9 is SIGKILL, which the OOM killer sends" },
	{ 0 },
};

const struct signature stall_signatures[] = {
	{ .says = "insufficient shared_memory|increase shared_memory",
	  .traits = TRAIT_AFTERMATH,
	  .means = { MEDIUM(SHM) },
	  .why = "MXNet's loader timed out, as it does when a full /dev/shm kills a worker, and "
	         "when "
	         "a transform is slow" },
	{ .says = "page crash|tab crashed|target crashed|renderer process crashed|"
	          "err_insufficient_resources|aw, snap",
	  .traits = TRAIT_AFTERMATH,
	  .means = { MEDIUM(SHM), LOW(CGROUP_OOM), LOW(HOST_MEMORY), LOW(DISK) },
	  .why = "Chrome's renderers draw into /dev/shm or /tmp, and crash when that or memory runs out",
	  .check = "if Chrome's --disable-dev-shm-usage ends the crashes, it is /dev/shm" },
	{ .says = "failed to decode response from marionette|tab just crashed|"
	          "browsing context has been discarded|exiting due to channel error|"
	          "invalid session id|devtoolsactiveport|failed to launch the browser|"
	          "browser has been closed|chrome not reachable",
	  .traits = TRAIT_AFTERMATH,
	  .unless = SAYS_OTHER_ERRNO,
	  .means = { LOW(SHM), LOW(CGROUP_OOM), LOW(HOST_MEMORY), LOW(PIDS) },
	  .why = "a browser lost one of its processes, as it does on a small /dev/shm" },
	{ .says = "pin memory thread exited unexpectedly",
	  .traits = TRAIT_VAGUE | TRAIT_AFTERMATH,
	  .means = { LOW(NOFILE), LOW(SHM), LOW(HOST_MEMORY) },
	  .why = "the thread that receives batches died, and its own traceback says why" },
	{ .says = "no available shared memory broadcast block|no available block found in",
	  .traits = TRAIT_WARNING,
	  .why = "vLLM is waiting for a worker that is busy or gone, not for room in /dev/shm" },
	{ .says = "objectstorefullerror",
	  .traits = TRAIT_AFTERMATH,
	  .means = { LOW(SHM), LOW(HOST_MEMORY), LOW(DISK) },
	  .why = "Ray's object store, which /dev/shm and RAM bound, is full and could not spill" },
	{ .says = "not healthy|unhealthy|failed to start|not responding|is not alive",
	  .with = " stub ",
	  .traits = TRAIT_VAGUE | TRAIT_AFTERMATH,
	  .means = { LOW(SHM), LOW(CGROUP_OOM), LOW(HOST_MEMORY) },
	  .why = "the server lost a helper process, which talks to it through /dev/shm" },
	{ .says = "no resources|insufficient resources|out of resources|not enough resources|"
	          "insufficient system resources|lack of resources|out_of_resource|err_no_resource",
	  .with = FAILED,
	  .unless =
	          "no resources found|cluster|schedul|quota|for launch|shared memory|" SAYS_OTHER_ERRNO,
	  .traits = TRAIT_VAGUE | TRAIT_AFTERMATH,
	  .means = { LOW(SHM), LOW(MEMLOCK), LOW(NOFILE), LOW(PIDS), LOW(GPU_MEMORY) },
	  .why = "these are the program's own words, and do not say which resource it lacked",
	  .check = "rerun under `shmrun --watch`, which shows the use of each limit" },
	{ .says = DIED,
	  .with = WORKER,
	  .traits = TRAIT_VAGUE | TRAIT_AFTERMATH,
	  .unless =
	          "segmentation fault|sigsegv|sigabrt|sigterm|aborted|signal: terminated|exit code 1 |exit code 0 ",
	  .means = { LOW(SHM), LOW(CGROUP_OOM), LOW(HOST_MEMORY) },
	  .why = "a worker died without saying why; a limit is one reason among many",
	  .check = "rerun under `shmrun --watch`, which sees a full /dev/shm and an OOM kill; or "
	           "with no workers, which shows a worker's own error" },
	{ .says = "closed by peer|reset by peer|closed by remote peer|remote process exited|"
	          "completed with error|completion with error|ncclremoteerror",
	  .with = "nccl|gloo| ucx |mpi",
	  .traits = TRAIT_VAGUE | TRAIT_AFTERMATH,
	  .means = { LOW(CGROUP_OOM), LOW(HOST_MEMORY), LOW(SHM) },
	  .why = "this rank lost a peer, whose own end says why; the network may be at fault too",
	  .check =
	          "find the peer that ended first, and see its log and exit status: 137 is a kill, 135 a bus error" },
	{ .says = "ncclsystemerror|unhandled system error|ncclcomminitrank failed|ncclcomminitall failed",
	  .traits = TRAIT_VAGUE | TRAIT_AFTERMATH,
	  .means = { LOW(SHM), LOW(MEMLOCK) },
	  .why = "a system call failed inside NCCL; /dev/shm, memlock and the network are the "
	         "usual "
	         "reasons",
	  .check = "rerun with NCCL_DEBUG=WARN, which names the call" },
	{ .says = "killed by signal: segmentation fault|killed by signal: aborted|"
	          "killed by signal: terminated|segmentation fault encountered in worker|"
	          "in read-write mode: no such file|bootstrapping phase|"
	          "no socket interface found|socketstartconnect|"
	          "no usable listening interface|socket creation failed: address family",
	  .why = "the worker or NCCL failed for a reason that is not a limit" },
	{ 0 },
};
