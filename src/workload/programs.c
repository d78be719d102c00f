#include "workload/programs.h"

#include <limits.h>
#include <string.h>

#include "util/text.h"

#define TENSOR_PARALLEL "tensor-parallel-size tp-size tp num-shard"
#define PIPELINE_PARALLEL "pipeline-parallel-size pp-size pp"
#define DATA_PARALLEL "data-parallel-size dp-size dp"

const struct workload_flag common_flags[] = {
	{ "num-workers dataloader-num-workers workers-per-gpu num-data-workers dataloader-workers "
	  "num-dataloader-workers data-loader-workers",
	  QUANTITY_WORKERS, SPELT_COUNT },
	{ "workers j", QUANTITY_SHORT_WORKERS, SPELT_COUNT },
	{ "prefetch-factor dataloader-prefetch-factor", QUANTITY_PREFETCH, SPELT_COUNT },
	{ "micro-batch-size per-device-train-batch-size per-gpu-train-batch-size "
	  "per-device-batch-size batch-size-per-gpu batch-size-per-card batch-size-per-device "
	  "samples-per-gpu local-batch-size train-micro-batch-size-per-gpu",
	  QUANTITY_MICRO_BATCH, SPELT_COUNT },
	{ "batch-size batchsize train-batch-size", QUANTITY_BATCH, SPELT_COUNT },
	{ "b batch", QUANTITY_SHORT_BATCH, SPELT_COUNT },
	{ "no-create-attention-mask-in-dataloader", QUANTITY_NO_MASK, SPELT_SWITCH },
	{ "seq-length", QUANTITY_SEQUENCE, SPELT_COUNT },
	{ "imgsz img img-size image-size input-size resolution", QUANTITY_PIXELS, SPELT_IMAGE },
	{ "devices", QUANTITY_DEVICES, SPELT_DEVICES },
	{ TENSOR_PARALLEL, QUANTITY_TENSOR_PARALLEL, SPELT_COUNT },
	{ PIPELINE_PARALLEL, QUANTITY_PIPELINE_PARALLEL, SPELT_COUNT },
	{ DATA_PARALLEL, QUANTITY_DATA_PARALLEL, SPELT_COUNT },
	{ "prefill-context-parallel-size pcp", QUANTITY_CONTEXT_PARALLEL, SPELT_COUNT },
	{ "data-parallel-size-local dpl", QUANTITY_LOCAL_ENGINES, SPELT_COUNT },
	{ "data-parallel-rank dpn data-parallel-external-lb", QUANTITY_ENGINE_RANK, SPELT_SWITCH },
	{ "nnodes n", QUANTITY_SERVER_MACHINES, SPELT_COUNT },
	{ "enable-dp-attention", QUANTITY_DATA_WITHIN_TENSOR, SPELT_SWITCH },
	{ 0 },
};

static const struct workload_flag torchrun_flags[] = {
	{ "nproc-per-node nproc", QUANTITY_RANKS, SPELT_PROCESSES },
	{ 0 },
};

static const struct workload_flag accelerate_flags[] = {
	{ "num-processes", QUANTITY_TOTAL_RANKS, SPELT_COUNT },
	{ "num-machines", QUANTITY_MACHINES, SPELT_COUNT },
	{ "gpu-ids", QUANTITY_DEVICES, SPELT_IDS },
	{ 0 },
};

static const struct workload_flag deepspeed_flags[] = {
	{ "num-gpus num-accelerators", QUANTITY_RANKS, SPELT_PROCESSES },
	{ "include i", QUANTITY_DEVICES, SPELT_HOSTS },
	{ 0 },
};

static const struct workload_flag mpi_flags[] = {
	{ "np n c num-proc ntasks", QUANTITY_TOTAL_RANKS, SPELT_COUNT },
	{ "N npernode ppn perhost ntasks-per-node", QUANTITY_RANKS, SPELT_COUNT },
	{ 0 },
};

static const struct workload_flag paddle_flags[] = {
	{ "nproc-per-node", QUANTITY_RANKS, SPELT_COUNT },
	{ "devices gpus npus xpus selected-gpus", QUANTITY_DEVICES, SPELT_IDS },
	{ 0 },
};

static const struct workload_flag fabric_flags[] = {
	{ "devices", QUANTITY_DEVICES, SPELT_DEVICES },
	{ 0 },
};

static const struct workload_flag ultralytics_flags[] = {
	{ "batch", QUANTITY_GLOBAL_BATCH, SPELT_COUNT },
	{ "device", QUANTITY_DEVICES, SPELT_IDS },
	{ 0 },
};

static const struct workload_flag reinforcement_flags[] = {
	{ "train-batch-size batch-size", QUANTITY_PROMPTS, SPELT_COUNT },
	{ 0 },
};

static const struct workload_flag trtllm_flags[] = {
	{ "context-parallel-size cp-size", QUANTITY_CONTEXT_PARALLEL, SPELT_COUNT },
	{ 0 },
};

static const struct workload_flag ray_flags[] = {
	{ "object-store-memory", QUANTITY_OBJECT_STORE, SPELT_COUNT },
	{ 0 },
};

/* The empty name stands for a bare number, as in: dist_train.sh CONFIG 8. */
static const struct workload_flag launch_script_flags[] = {
	{ "", QUANTITY_RANKS, SPELT_COUNT },
	{ 0 },
};

const char launcher_switches[] =
	"standalone use-env no-python multi-gpu cpu use-deepspeed use-fsdp no-local-rank "
	"allow-run-as-root oversubscribe use-hwthread-cpus tag-output report-bindings verbose";
const char launcher_pairs[] = "mca gmca genv env";

static const struct program programs[] = {
	{ "python python[0-9]* pypy* ipython", ROLE_PYTHON, NULL, PROFILE_PYTORCH },
	{ "sh bash dash ash zsh ksh su", ROLE_SHELL, NULL, PROFILE_PYTORCH },
	{ "gunicorn* uvicorn* hypercorn* daphne* uwsgi granian celery* dramatiq rq airflow flask "
	  "fastapi django* manage.py http.server locust pytest pip pip[0-9]* make jupyter* mlflow "
	  "streamlit tensorboard dask* install echo",
	  ROLE_OTHER, NULL, PROFILE_PYTORCH },
	{ "env exec command nohup setsid time timeout nice ionice stdbuf taskset numactl sudo gosu "
	  "su-exec tini* dumb-init catatonit *-init uv uvx poetry pixi pipenv conda mamba "
	  "micromamba nsys xvfb-run busybox trtllm-llmapi-launch *entrypoint *entrypoint.sh "
	  "then do else { !",
	  ROLE_PREFIX, NULL, PROFILE_PYTORCH },

	{ "torchrun torch.distributed.run torch.distributed.launch colossalai", ROLE_LAUNCHER,
	  torchrun_flags, PROFILE_PYTORCH },
	{ "accelerate accelerate-launch accelerate.commands.launch", ROLE_LAUNCHER,
	  accelerate_flags, PROFILE_PYTORCH },
	{ "deepspeed deepspeed.launcher.*", ROLE_LAUNCHER, deepspeed_flags, PROFILE_PYTORCH },
	{ "mpirun mpirun.* mpiexec mpiexec.* horovodrun", ROLE_LAUNCHER, mpi_flags,
	  PROFILE_PYTORCH },
	{ "paddle.distributed.launch fleetrun", ROLE_LAUNCHER, paddle_flags, PROFILE_PADDLE },
	{ "fabric lightning", ROLE_LAUNCHER, fabric_flags, PROFILE_PYTORCH },

	{ "yolo ultralytics", ROLE_TRAINER, ultralytics_flags, PROFILE_ULTRALYTICS },
	{ "pretrain_gpt* pretrain_bert* pretrain_t5* pretrain_mamba* pretrain_vlm* megatron.*",
	  ROLE_TRAINER, NULL, PROFILE_MEGATRON },
	{ "vllm vllm.* text-generation-launcher", ROLE_TRAINER, NULL, PROFILE_VLLM },
	{ "sglang sglang.*", ROLE_TRAINER, NULL, PROFILE_SGLANG },
	{ "trtllm-serve trtllm-bench trtllm-eval tensorrt_llm.*", ROLE_TRAINER, trtllm_flags,
	  PROFILE_TRTLLM },
	{ "verl.* recipe.*.main_* main_ppo* main_dapo* openrlhf.*", ROLE_TRAINER,
	  reinforcement_flags, PROFILE_PYTORCH },
	{ "tritonserver", ROLE_TRAINER, NULL, PROFILE_TRITON },
	{ "ray", ROLE_TRAINER, ray_flags, PROFILE_RAY },
	{ "paddle*", ROLE_TRAINER, NULL, PROFILE_PADDLE },
	{ "*mxnet* gluon*", ROLE_TRAINER, NULL, PROFILE_MXNET },
	{ "dist_train.sh distributed_train.sh", ROLE_TRAINER, launch_script_flags,
	  PROFILE_PYTORCH },
	{ "train train[._0-9-]* train[ei][rn]* *[._-]train *[._-]train[._-]* *[._-]train[ei][rn]* "
	  "pretrain* *finetun* *fine[_-]tun* llamafactory-cli axolotl* litgpt mim trl",
	  ROLE_TRAINER, NULL, PROFILE_PYTORCH },
	{ "*.py *.sh fit", ROLE_SCRIPT, NULL, PROFILE_PYTORCH },
};

const struct program *program_identify(const char *word)
{
	if (*word == '-' || strnlen(word, PATH_MAX) == PATH_MAX || strpbrk(word, "= "))
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(programs); i++)
		if (text_matches(text_basename(word), programs[i].names))
			return &programs[i];
	return NULL;
}
