/* Signs that a container with no GPU and no trainer on its command line is an ML job. */
#include "workload/spec.h"

#include <string.h>

#include "util/text.h"

#define IN_NAME "/:@-_."
#define IN_COMMAND IN_NAME " ?=,;&|()[]'\""

/* Globs for one word of an image's name or tag. */
static const char ml_words[] =
	"*torch* tensorflow* tf tf[12] keras jax jaxlib mxnet gluon* paddle* caffe caffe2 chainer "
	"jupyter* notebook* colab kaggle fastai* *lightning huggingface transformers diffusers "
	"accelerate deepspeed megatron* nemo colossalai horovod axolotl* unsloth llamafactory verl "
	"vllm sglang tritonserver tensorrt* ray rayproject kuberay rapids* dask xgboost "
	"ultralytics yolo* detectron* mmdet* mmcv openmmlab monai nnunet comfyui "
	"mpi openmpi mpich kubeflow* sagemaker deeplearning* ml mlperf "
	"train trainer training pretrain* finetun* machinelearning";

/* The same, and for one word of a command, where only a framework's own name says enough. */
static const char framework_words[] =
	"*torch* tensorflow* keras jax mxnet paddle* oneflow mindspore onnx* openvino tensorrt* "
	"transformers diffusers huggingface deepspeed horovod* whisper* spacy llama* ollama vllm sglang "
	"ray modin dask rapids* cudf sklearn scikit xgboost lightgbm catboost ultralytics jupyter*";

/* An image or a program with one of these words stays untouched, whatever else it shows. */
static const char service_words[] =
	"postgres* pgvector pgbouncer mysql* mariadb* percona redis* valkey* mongo* memcached etcd "
	"cassandra elasticsearch opensearch clickhouse* minio rabbitmq* kafka zookeeper "
	"nginx* httpd apache2 caddy traefik haproxy envoy proxy proxyv2 pause";

/* Set by frameworks' images, by launchers, and by the operators of Kubernetes. */
static const char ml_variables[] =
	"K_MPI_JOB_ROLE OMPI_MCA_* OMPI_COMM_WORLD_* I_MPI_HYDRA_* MASTER_ADDR WORLD_SIZE "
	"PET_NNODES PET_MASTER_ADDR PET_RDZV_* TORCHELASTIC_* TF_CONFIG DMLC_ROLE PADDLE_* HOROVOD_* "
	"PYTORCH_* TORCH_* NVIDIA_PYTORCH_VERSION TENSORFLOW_VERSION JAX_* XLA_FLAGS TPU_* "
	"NCCL_DEBUG NCCL_SOCKET_IFNAME NCCL_IB_* GLOO_SOCKET_IFNAME DEEPSPEED_* HF_HOME "
	"RAY_ADDRESS RAY_CLUSTER_NAME SAGEMAKER_PROGRAM SM_CURRENT_HOST "
	"JUPYTER_* JUPYTERHUB_USER NB_USER NB_PREFIX";

/* Set by CUDA's and ROCm's base images, and so by all that are built on them. */
static const char base_variables[] =
	"CUDA_VERSION CUDA_HOME NVIDIA_REQUIRE_CUDA NV_CUDA_* CUDNN_VERSION NV_CUDNN_* NCCL_VERSION "
	"ROCM_* HIP_PATH HSA_OVERRIDE_GFX_VERSION";

enum {
	ARGUMENTS_MOST = 64 /* past these, a command is not searched for a framework */
};

/* Kubernetes gives every pod variables like these for each Service in its namespace. */
static const char service_variables[] = "*_SERVICE_HOST *_SERVICE_PORT* *_PORT *_PORT_[0-9]*";

static bool has_word(const char *name, const char *separators, const char *globs)
{
	cleanup_strv struct strv words = { 0 };
	char copy[1024];

	TEXT_SET(copy, "%s", name);
	strv_split(&words, copy, separators);
	strv_foreach(word, &words)
		if (text_matches(word, globs))
			return true;
	return false;
}

static const char *without_registry(const char *image)
{
	size_t first = strcspn(image, "/");

	return image[first] && strcspn(image, ".:") < first ? image + first + 1 : image;
}

/* An entry point comes first, and is followed by the program that it will run. */
static bool is_service(const struct spec *spec)
{
	for (size_t i = 0; i < spec->args.count && i < 2; i++)
		if (text_matches(text_basename(spec->args.items[i]), service_words))
			return true;
	return spec->image && has_word(text_basename(spec->image), IN_NAME, service_words);
}

static bool has_variable(const struct spec *spec, const char *globs, char *sign)
{
	strv_foreach(variable, &spec->env) {
		char name[64];

		TEXT_SET(name, "%.*s", (int)strcspn(variable, "="), variable);
		if (!text_matches(name, globs) || text_matches(name, service_variables))
			continue;
		text_format(sign, SIGN_SIZE, "the variable %s", name);
		return true;
	}
	return false;
}

static bool command_names_framework(const struct spec *spec)
{
	for (size_t i = 0; i < spec->args.count && i < ARGUMENTS_MOST; i++)
		if (has_word(spec->args.items[i], IN_COMMAND, framework_words))
			return true;
	return false;
}

void signs_find(const struct spec *spec, struct request *request)
{
	const char *image = spec->image ? without_registry(spec->image) : "";

	request->service = is_service(spec);
	if (request->service)
		return;
	if (has_word(image, IN_NAME, ml_words) || has_word(image, IN_NAME, framework_words))
		TEXT_SET(request->ml_sign, "its image's name");
	else if (spec->rdma && !spec->lists_every_device)
		TEXT_SET(request->ml_sign, "its RDMA devices");
	else if (spec->args.count && text_matches(text_basename(spec->args.items[0]),
	                                          "jupyter* start-notebook* start-singleuser*"))
		TEXT_SET(request->ml_sign, "its command");
	else if (has_variable(spec, ml_variables, request->ml_sign))
		return;
	else if (command_names_framework(spec))
		TEXT_SET(request->ml_sign, "a framework that its command names");
	else
		has_variable(spec, base_variables, request->ml_sign);
}
