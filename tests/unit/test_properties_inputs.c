#include "test_properties_inputs.h"

#include <check.h>
#include <glob.h>
#include <string.h>

#include "core/profile.h"
#include "sys/file.h"
#include "util/json.h"
#include "util/text.h"

#define CHOICES(type, ...) ((type[]){ __VA_ARGS__ })
#define PICK_FROM(array) ((array)[below(ARRAY_SIZE(array))])
#define PICK(...) PICK_FROM(CHOICES(const char *, __VA_ARGS__))
#define PICK_NUMBER(...) PICK_FROM(CHOICES(uint64_t, __VA_ARGS__))

static unsigned short state[3];

void random_seed(int seed)
{
	state[0] = state[1] = state[2] = (unsigned short)(seed + 1);
}

/* Leaves out nrand48's low bits, which are its weakest. */
static uint64_t below(uint64_t bound)
{
	return (uint64_t)nrand48(state) * bound >> 31;
}

static bool one_in(uint64_t chances)
{
	return below(chances) == 0;
}

uint64_t random_count(void)
{
	return below(PICK_NUMBER(2, 8, 8, 8, 32, 32, 1000, 400000000));
}

static uint64_t random_bytes(void)
{
	uint64_t leading = 1 + below(1000);

	return (leading << below(40)) + below(2);
}

static void add_hints(struct hints *hints)
{
	for (enum hint hint = 0; hint < HINT_COUNT; hint++) {
		const struct hint_spec *spec = &hint_specs[hint];
		enum origin origin = (enum origin)(ORIGIN_WORKLOAD + below(4));

		if (!one_in(hint == HINT_SHM ? 10 : 3))
			continue;
		if (spec->type == TYPE_SHAPE)
			hints_set_shape(hints, &(struct shape){ 2, { random_bytes(), 8 } }, origin,
			                "random");
		else if (spec->type == TYPE_PROFILE)
			hints_set(hints, hint, below(PROFILE_COUNT), origin, "random");
		else if (spec->type == TYPE_SWITCH)
			hints_set(hints, hint, below(SWITCH_NEVER), origin, "random");
		else if (spec->type == TYPE_SIZE)
			hints_set(hints, hint, random_bytes(), origin, "random");
		else if (spec->type == TYPE_GPUS && one_in(4))
			hints_set(hints, hint, EVERY_GPU, origin, "random");
		else
			hints_set(hints, hint, spec->least + random_count(), origin, "random");
	}
}

static struct limit_state random_limit(void)
{
	struct limit_state limit = { .soft = PICK_NUMBER(0, 1024, 1024, 65536, 8 * MIB,
		                                         UNLIMITED) };

	limit.hard = size_add(limit.soft, PICK_NUMBER(0, 3072, 523264, UNLIMITED));
	limit.grantable = PICK_NUMBER(0, 4096, 1048576, UNLIMITED);
	limit.chosen = one_in(6);
	limit.obstacle = one_in(10) ? "an obstacle" : NULL;
	return limit;
}

struct request random_request(void)
{
	struct request request = { .shm.why = "the test" };

	add_hints(&request.hints);
	request.wrapped = one_in(2);
	request.trainer = one_in(2);
	request.rdma = one_in(4);
	request.sandbox = one_in(20);
	request.tune_host = one_in(2);
	request.memory_limit = one_in(3) ? random_bytes() : 0;
	request.shm.owner = one_in(5) ? (enum shm_owner)below(OWNER_NONE + 1) : OWNER_ENGINE;
	request.shm.size = PICK_NUMBER(SHM_DEFAULT, SHM_DEFAULT_PODMAN, MIB, 4 * GIB, UNLIMITED);
	request.shm.chosen = one_in(6);
	for (enum limit limit = 0; limit < LIMIT_COUNT; limit++)
		request.limits[limit] = random_limit();
	request.ipc = one_in(4) ? (enum ipc)below(IPC_UNSET) : IPC_UNSET;
	request.host_ipc_obstacle = one_in(4) ? "--pod" : NULL;
	request.host.memory = PICK_NUMBER(0, 100 * MIB, 8 * GIB - 12345, 64 * GIB, 2048 * GIB);
	request.host.gpus = below(9);
	request.host.max_map_count = PICK_NUMBER(0, 65530, 1048576, INT32_MAX);
	request.host.shm_size = request.host.memory / 2;
	request.host.shm_free = request.host.shm_size >> below(4);
	return request;
}

static void print_settings(FILE *out)
{
	static const char *const settings[][4] = {
		{ "apply", "all", "all", "ml" },          { "shm_min", "64M", "100000001", "4G" },
		{ "shm_per_gpu", "128M", "1.3G", "64G" }, { "shm_max", "64M", "1000000001", "32G" },
		{ "memory_share", "1%", "33%", "100%" },  { "headroom", "0%", "7%", "100%" },
		{ "nofile", "keep", "1000", "65536" },    { "memlock", "1M", "1G", "unlimited" },
		{ "ipc", "private", "auto", "host" },     { "workers", "0", "4", "64" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(settings); i++)
		if (one_in(3))
			fprintf(out, "%s = %s\n", settings[i][0], settings[i][1 + below(3)]);
}

struct policy random_policy(void)
{
	struct policy policy = policy_new();
	cleanup_free char *text = NULL;
	size_t length;
	FILE *out = must(open_memstream(&text, &length));

	fprintf(out, "[host]\nmax_map_count = %s\n[defaults]\n", PICK("off", "262144", "1048576"));
	print_settings(out);
	fprintf(out, "[rule some]\nmatch_gpus = %s\n", PICK("1", "2-4", "4+"));
	print_settings(out);
	fclose(out);
	policy_parse(&policy, "random.conf", text, length);
	ck_assert_msg(!policy.errors.count, "%s", policy.errors.items[0]);
	return policy;
}

static const char *const run_flags[] = {
	"-it",
	"--rm",
	"-d",
	"--privileged=true",
	"--a-future-flag=1",
	"--name run",
	"-itv /data:/data",
	"-v /dev/shm:/dev/shm",
	"--tmpfs /dev/shm",
	"-e --ipc=host",
	"-e SHMRUN_WORKERS=32",
	"-eSHMRUN_SHM=3G",
	"--annotation shmrun/ranks=4",
	"--gpus all",
	"--gpus=2",
	"--device /dev/nvidia0",
	"-m 1g",
	"--memory=100m",
	"--shm-size 2g",
	"--shm-size=0",
	"--ipc=host",
	"--ipc private",
	"--ipc=",
	"--pod p",
	"--userns=keep-id",
	"--ulimit nofile=2048",
	"--ulimit memlock=-1:-1",
	"--ulimit stack=8",
	"--entrypoint torchrun",
};

struct strv random_command(void)
{
	struct strv words = { 0 };

	strv_split(&words, PICK("docker", "podman", "nerdctl", "docker -H run", "podman --debug"),
	           " ");
	strv_split(&words, PICK("run", "create", "container run", "container create"), " ");
	for (uint64_t count = below(7); count > 0; count--)
		strv_split(&words, PICK_FROM(run_flags), " ");
	strv_split(&words, PICK("busybox", "vllm/vllm-openai", "-- busybox", "run"), " ");
	strv_split(&words,
	           PICK("", "--shm-size 1g", "python train.py --workers 16 --batch-size 512",
	                "torchrun --nproc-per-node 8 train.py", "docker run --ulimit nofile=1 x"),
	           " ");
	return words;
}

/* Values that a JSON library is apt to round, cut short, respell or merge. */
static const char *const fragile_values[] = {
	"18446744073709551615",
	"-0.10E+400",
	"\"before\\u0000after\"",
	"\"\\ud800 \\ud83d\\ude00 \\/ \\u00E9 \xc3\xa9 \xff\"",
	"{ \"twice\": 1, \"twice\": [ ], \"\": null }",
};

static struct json *random_engine_config(void)
{
	struct error err = { 0 };
	glob_t found;

	ck_assert_int_eq(glob(TEST_DATA "/oci-configs/*.json", 0, NULL, &found), 0);

	struct json *config = file_read_json(found.gl_pathv[below(found.gl_pathc)], &err);

	globfree(&found);
	ck_assert_msg(config, "%s", err.message);
	return config;
}

char *random_config(void)
{
	cleanup_json struct json *config = random_engine_config();
	struct json *process = json_get(config, "process");

	json_add_string(json_ensure(process, "env", JSON_ARRAY), NULL,
	                PICK("A=b", "SHMRUN_WORKERS=16", "SHMRUN_GPUS=4", "SHMRUN_SHM=100M"));
	if (one_in(2))
		json_add(process, "rlimits", one_in(2) ? JSON_ARRAY : JSON_NULL);

	cleanup_free char *text = json_format(config, one_in(2) ? JSON_INDENTED : JSON_ONE_LINE);

	return text_new("{\"unknown\": %s,%s", PICK_FROM(fragile_values), text + 1);
}
