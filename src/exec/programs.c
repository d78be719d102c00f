#include "exec/programs.h"

#include <limits.h>

#include "core/profile.h"
#include "exec/preload/layout.h"
#include "util/text.h"

/* NCCL's src/proxy.cc: without its shared memory, each rank has a pool for each communicator. */
#define NCCL_POOL_BYTES UINT64_C(34210176)

#define ASK_FOR "ask whoever starts this container for a /dev/shm of %s"

/* Open MPI opens its windows and queues by path. */
static const char *const mpi_parameters[] = {
	"osc_sm_backing_directory",
	"osc_rdma_backing_directory",
	"btl_sm_backing_directory",
};

static bool file_sets(const char *path, const char *parameter)
{
	FILE *file = fopen(path, "re");
	char line[PATH_MAX];
	bool found = false;

	if (!file)
		return false;
	while (!found && fgets(line, sizeof(line), file))
		found = text_after(text_trim(line), parameter);
	fclose(file);
	return found;
}

/* A variable would overrule these files. mpirun's own --mca overrules the variable. */
static bool mpi_files_set(const char *parameter)
{
	const char *home = getenv("HOME"), *prefix = getenv("OPAL_PREFIX");
	cleanup_free char *users = text_new("%s/.openmpi/mca-params.conf", home ? home : "");
	cleanup_free char *sites =
		text_new("%s/etc/openmpi-mca-params.conf", prefix ? prefix : "/usr/local");

	return file_sets(users, parameter) || file_sets(sites, parameter) ||
	       file_sets("/etc/openmpi/openmpi-mca-params.conf", parameter);
}

void programs_redirect(const struct plan *plan, const char *base)
{
	/* mpirun hands these to its other machines, which have no directory of this exec's own. */
	for (size_t i = 0; i < ARRAY_SIZE(mpi_parameters); i++) {
		cleanup_free char *variable = text_new("OMPI_MCA_%s", mpi_parameters[i]);

		if (!mpi_files_set(mpi_parameters[i]))
			setenv(variable, base, false);
	}
	/* Triton's Python backend grows a segment that two processes have mapped. */
	if (plan->inputs.of[HINT_PROFILE].value == PROFILE_TRITON)
		setenv(SPILL_ALL_VARIABLE, "1", false);
}

/* Rounded up, since it is for the user to ask for. */
static struct size_text show_enough(uint64_t bytes)
{
	return size_show_exact(size_round_up(bytes, bytes > GIB ? GIB : 64 * MIB));
}

static void warn_of_nccl(const struct plan *plan, uint64_t room, struct strv *warnings)
{
	const struct profile *profile = &profiles[plan->inputs.of[HINT_PROFILE].value];
	const uint64_t gpus = plan->inputs.of[HINT_GPUS].value;
	const uint64_t pools =
		size_multiply(gpus, NCCL_POOL_BYTES * (1 + profile->more_communicators));
	const bool is_disabled = text_equal(getenv("NCCL_SHM_DISABLE"), "1");
	const uint64_t need = is_disabled ? pools : plan->need.nccl_bytes;
	char text[512];

	if (gpus < 2 || need <= room)
		return;
	TEXT_SET(
		text,
		"spilling cannot help NCCL, which may need %s of /dev/shm for %s GPUs; if it fails, ",
		size_show(need).text, count_show(gpus).text);
	if (pools <= room)
		TEXT_APPEND(text, "set NCCL_SHM_DISABLE=1, which is slower");
	else
		TEXT_APPEND(text, "use one GPU, or " ASK_FOR, show_enough(plan->need.shm).text);
	strv_add(warnings, text);
}

/* vLLM's shm_broadcast.py makes a ring for each rank, unless there is only one. */
static void warn_of_vllm(const struct plan *plan, uint64_t room, struct strv *warnings)
{
	const uint64_t ring = profiles[PROFILE_VLLM].rank_bytes;

	if (plan->inputs.of[HINT_RANKS].value > 1 && room < ring)
		strv_take(warnings,
		          text_new("spilling cannot help a recent vLLM with tensor or pipeline "
		                   "parallelism, which stops unless /dev/shm has %s free; "
		                   "use one GPU, or " ASK_FOR,
		                   size_show(ring).text, show_enough(plan->need.shm).text));
	if (plan->inputs.caches > room)
		strv_take(warnings,
		          text_new("spilling cannot help vLLM's caches of %s, which need room in "
		                   "/dev/shm itself; do without them, or " ASK_FOR,
		                   size_show(plan->inputs.caches).text,
		                   show_enough(plan->need.shm).text));
}

void programs_warn(const struct plan *plan, uint64_t room, struct strv *warnings)
{
	if (plan->inputs.of[HINT_PROFILE].value == PROFILE_VLLM)
		warn_of_vllm(plan, room, warnings);
	if (plan->inputs.of[HINT_PROFILE].value == PROFILE_RAY)
		strv_add(warnings, "spilling cannot help Ray's object store; move it with "
		                   "ray start --plasma-directory");
	warn_of_nccl(plan, room, warnings);
}
