/* For a message that no exact row knows: a resource named in or near words of exhaustion. */
#include "diagnose/signatures.h"

#define EXHAUSTED                                                                                   \
	"not enough|no enough|insufficient|too small|too low|too little|too many|is full|are full|" \
	" full $|ran out|run out|runs out|running out| out of |exhaust|exceed|limit reached|"       \
	"reached the limit|reached the max|larger than|greater than|bigger than|is less than|"      \
	"smaller than|not large enough|not big enough|does not fit|cannot fit|no room|no space|"    \
	"no free|no more |low on |failed to allocate|unable to allocate|cannot allocate|"           \
	"can't allocate|could not allocate|couldn't allocate|allocation failed|failed to reserve|"  \
	"increase |increasing |requires more|needs more"
#define NO_REPORT                                                                                  \
	"may be insufficient|is enough|is sufficient|"                                             \
	"out of range|out of bounds|out of order|out of date|out of sync|deadline exceed|"         \
	"retries exceed|timeout exceed|0 out of|1 out of|2 out of|3 out of|4 out of|"              \
	"5 out of|6 out of|7 out of|8 out of|9 out of|too many requests"

/* Two rows: the resource and the words on one line, and then the words soon after the resource. */
#define READING(resource, exceptions, reason, ...)                                                 \
	{                                                                                          \
		.says = resource, .with = EXHAUSTED, .unless = NO_REPORT exceptions,               \
		.traits = TRAIT_GENERAL | TRAIT_VAGUE, .means = { __VA_ARGS__ },                   \
		.why = "the message speaks of running short, and names " reason                    \
	}
#define NEARBY(resource, exceptions, reason, ...)                                                       \
	{                                                                                               \
		.says = "not enough|insufficient|too small|is full|ran out|exhausted|no room|no free ", \
		.near = resource, .unless = NO_REPORT exceptions,                                       \
		.traits = TRAIT_GENERAL | TRAIT_VAGUE | TRAIT_AFTERMATH, .means = { __VA_ARGS__ },      \
		.why = "the message speaks of running short, just after one that names " reason         \
	}

#define SHM "/dev/shm|/run/shm|shared memory|shared_memory|shared-memory|shm-size|shm_size| shm "
#define ON_CHIP "|kernel|per block|out of resource|max_locks|shmmax|shmall|hardware limit"
#define DEVICE                                                                                     \
	"gpu memory|gpu ram|device memory|video memory| vram| hbm|cuda memory|on device|on gpu|"   \
	"on the gpu|on the device|device buffer|cuda0|kv cache|kv-cache"
#define DESCRIPTORS                                                                                \
	"file descriptor|open file|files open|file handles| fds |nofile|ulimit -n|soft rlimits|"   \
	"maximum number of files"
#define LOCKED "locked memory|lockable memory|memlock|ulimit -l"
#define MAPPINGS "max_map_count|max map count|memory mappings|memory maps|memory map areas"
#define TASKS                                                                                      \
	"pids limit|pids-limit|pid limit|pids.max|tasksmax|max user processes|rlimit_nproc|ulimit -u|max number of threads|thread limit"
#define MAIN_MEMORY "system memory|host memory|physical memory|memory limit|memory quota| ram "
#define STORAGE                                                                                    \
	"disk space|space on |space in /|space at /|storage space|free space|filesystem|"          \
	"file system| disk |tmpdir|temporary directory"

#define BY_NUMBER(number, name, ...)                                                               \
	{                                                                                          \
		.says = RETURNS(number),                                                           \
		.with = "fail|unable to|cannot|can't|could not|couldn't|got error",                \
		.traits = TRAIT_GENERAL | TRAIT_VAGUE | TRAIT_AFTERMATH, .means = { __VA_ARGS__ }, \
		.why = "if that number is an errno, it is " name                                   \
	}
#define FAILURE(resource, action, exceptions, reason, ...)                                         \
	{                                                                                          \
		.says = resource, .with = FAILED, .also = action, .unless = exceptions,            \
		.traits = TRAIT_GENERAL | TRAIT_VAGUE | TRAIT_AFTERMATH, .means = { __VA_ARGS__ }, \
		.why = "the message reports a failure, and names " reason                          \
	}

const struct signature general_signatures[] = {
	READING(SHM, ON_CHIP, "shared memory", MEDIUM(SHM)),
	READING(DEVICE, "|space left", "a device's memory", MEDIUM(GPU_MEMORY), LOW(HOST_MEMORY)),
	READING(DESCRIPTORS, "|increased |increasing ", "descriptors", MEDIUM(NOFILE)),
	READING(LOCKED, "", "locked memory", MEDIUM(MEMLOCK)),
	READING(MAPPINGS, "", "memory mappings", MEDIUM(MAP_COUNT)),
	READING(TASKS, "", "processes or threads", MEDIUM(PIDS)),
	READING(STORAGE, "|memory|increas|too many|does *not* mean|larger than|less than|exceed",
	        "a disk", MEDIUM(DISK), LOW(SHM)),
	{ .says = " /tmp is full| /tmp full| /var is full| /tmp has no| /tmp is too small|"
	          "out of room in /|no room in /|no room on /",
	  .traits = TRAIT_GENERAL | TRAIT_VAGUE,
	  .means = { MEDIUM(DISK), LOW(SHM) },
	  .why = "the message says that a directory is short of room" },
	READING(MAIN_MEMORY, "|increas|too many", "main memory", MEDIUM(CGROUP_OOM),
	        MEDIUM(HOST_MEMORY)),
	{ .says = "memory limit|memory quota|memory usage| mem | vmem |runtime.outofmemory",
	  .with = "exceeded|beyond|gone over|killed due|runtime.outofmemory",
	  .unless = NO_REPORT "|gpu|cuda|device",
	  .traits = TRAIT_GENERAL | TRAIT_VAGUE,
	  .means = { MEDIUM(CGROUP_OOM) },
	  .why = "the message says that the job used more memory than it was given" },
	NEARBY(SHM, ON_CHIP, "shared memory", LOW(SHM)),
	NEARBY(DEVICE, "", "a device's memory", LOW(GPU_MEMORY)),
	NEARBY(DESCRIPTORS, "", "descriptors", LOW(NOFILE)),
	NEARBY(LOCKED, "", "locked memory", LOW(MEMLOCK)),
	FAILURE(SHM "|_shm |interprocess", "creat|alloc|resiz|extend|grow|reserv|writ| map",
	        SAYS_OTHER_ERRNO ON_CHIP, "shared memory", LOW(SHM)),
	FAILURE("gpu|cuda", "alloc", SAYS_OTHER_ERRNO, "an allocation on a GPU", LOW(GPU_MEMORY)),
	FAILURE("open files|ulimit -n", NULL, SAYS_OTHER_ERRNO, "open files", LOW(NOFILE)),
	FAILURE(LOCKED, NULL, "unlimited", "locked memory", LOW(MEMLOCK)),
	FAILURE(" mmap | munmap | mprotect |to unmap|to deallocate", NULL,
	        SAYS_OTHER_ERRNO "|" SAYS_EAGAIN, "a mapping", LOW(MAP_COUNT), LOW(HOST_MEMORY)),
	FAILURE("memory mapping|rw mapping|file mapping|mapped file|to map memory|to map segment",
	        NULL, SAYS_OTHER_ERRNO, "a mapping", LOW(MAP_COUNT), LOW(HOST_MEMORY)),
	FAILURE("completion queue|queue pair|memory region", "creat|alloc|regist", SAYS_OTHER_ERRNO,
	        "what RDMA pins", LOW(MEMLOCK)),
	FAILURE("to allocate|not allocate|allocation fail|alloc fail| oom |outofmemory|0x8007000e",
	        NULL,
	        SAYS_OTHER_ERRNO "|" SAYS_ENOMEM
	                         "| ip |address| port|tty|terminal|oom score|oom_score",
	        "an allocation, but not where", LOW(HOST_MEMORY), LOW(GPU_MEMORY), LOW(CGROUP_OOM),
	        LOW(SHM)),
	FAILURE("temporary file|temp file", "open|creat|writ", SAYS_OTHER_ERRNO, "a temporary file",
	        LOW(DISK), LOW(NOFILE)),
	BY_NUMBER("12", "ENOMEM", LOW(HOST_MEMORY), LOW(MEMLOCK), LOW(MAP_COUNT)),
	BY_NUMBER("24", "EMFILE", LOW(NOFILE)),
	BY_NUMBER("28", "ENOSPC", LOW(DISK), LOW(SHM)),
	{ 0 },
};

const struct signature start_signatures[] = {
	{ .says = "failed to solve|did not complete successfully: exit code|executor failed running|"
	          "error building at step|building at step run|returned a non-zero code",
	  .traits = TRAIT_SHOWS_BUILD,
	  .why = "the job was a step of a build" },
	{ 0 },
};
