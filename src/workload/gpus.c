/* Counts a container's GPUs from its requests, devices, mounts and variables. */
#include "workload/spec.h"

#include <string.h>
#include <sys/param.h>

#include "util/text.h"

/* The first vendor with any GPU wins, so an integrated one is never added to the real ones. */
static const struct vendor {
	const char *nodes;     /* globs; one node for each GPU */
	const char *every;     /* globs of a node or directory that stands for all of them */
	const char *companion; /* a node without which those are not this vendor's, or NULL */
	const char *cdi;       /* globs of CDI kinds */
	const char *variable;  /* read by the vendor's runtime */
	const char *narrowing;
} vendors[] = {
	{ "/dev/nvidia[0-9]*", "/dev/dxg", NULL, "nvidia.com/*gpu *.nvidia.com/gpu",
	  "NVIDIA_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES" },
	{ "/dev/dri/renderD*", "/dev/dri /dev/dri/", "/dev/kfd", "amd.com/gpu",
	  "AMD_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES HIP_VISIBLE_DEVICES CUDA_VISIBLE_DEVICES" },
	{ "/dev/accel/accel[0-9]* /dev/hl[0-9]*", "/dev/accel /dev/accel/", NULL,
	  "habana.ai/* intel.com/gaudi", "HABANA_VISIBLE_DEVICES", "" },
	{ "/dev/neuron[0-9]*", "", NULL, "aws.amazon.com/neuron*", "AWS_NEURON_VISIBLE_DEVICES",
	  "" },
	{ "/dev/davinci[0-9]*", "", NULL, "huawei.com/* ascend.com/*", "ASCEND_VISIBLE_DEVICES",
	  "ASCEND_RT_VISIBLE_DEVICES" },
	{ "/dev/accel[0-9]*", "", NULL, "google.com/tpu", "", "" },
	{ "/dev/dri/renderD*", "/dev/dri /dev/dri/", NULL, "*/gpu", "", "" },
};

static const struct vendor *const nvidia = &vendors[0];

#define PLUGIN_MOUNTS "/var/run/nvidia-container-devices/"
#define CAPABILITY_NODES "/dev/nvidia-caps/nvidia-cap"

/* Counts one id, or a range such as 0-7. */
static uint64_t count_id(char *id)
{
	uint64_t first, last;

	if (count_parse(strsep(&id, "-"), &first) && count_parse(id, &last) && first <= last)
		return MIN(last - first, UINT16_MAX) + 1;
	return 1;
}

/* Counts a list such as 0,1, GPU-x,MIG-y or nvidia.com/gpu=0. "all" anywhere in it is EVERY_GPU. */
static uint64_t count_ids(const char *text)
{
	cleanup_strv struct strv ids = { 0 };
	uint64_t count = 0;

	strv_split(&ids, text, ", \"'");
	strv_foreach(item, &ids) {
		char *id = strrchr(item, '=') ? strrchr(item, '=') + 1 : item;

		if (text_same_name(id, "all"))
			return EVERY_GPU;
		if (*id == '/' || *id == '-' || text_matches(id, "none void NoDevFiles"))
			break;
		count += count_id(id);
	}
	return count;
}

/* Docker's --gpus is a CSV record, in which only quotes keep a list of devices together. */
static uint64_t count_request(const char *request)
{
	const char *devices = strstr(request, "device=");
	cleanup_strv struct strv fields = { 0 };
	uint64_t count = 1;

	if (devices) {
		bool quoted = devices > request && devices[-1] == '"';
		cleanup_free char *list = xstrndup(devices, strcspn(devices, quoted ? "\"" : ""));
		char *next_key = strchr(list + strlen("device="), '=');

		if (next_key && !quoted && memrchr(list, ',', (size_t)(next_key - list)))
			*(char *)memrchr(list, ',', (size_t)(next_key - list)) = '\0';
		return count_ids(list + strlen("device="));
	}
	strv_split(&fields, request, ",\"'");
	strv_foreach(field, &fields) {
		const char *value = text_after(field, "count=") ? field + strlen("count=") : field;

		if (text_in_list(value, "all -1"))
			return EVERY_GPU;
		if (count_parse(value, &count))
			count = MIN(count, UINT16_MAX);
	}
	return count;
}

static void add(struct input *found, uint64_t count, const char *prefix, const char *source)
{
	if (!count)
		return;
	found->value = size_add(found->value, count);
	TEXT_APPEND(found->source, "%s%s%s", *found->source ? ", " : "", prefix, source);
}

/*
 * MIG slices share their parent's node, and have two capability nodes each. The first two
 * capabilities are no slice's: they let a tool configure and monitor MIG.
 */
static uint64_t count_slice_nodes(const struct spec *spec)
{
	uint64_t nodes = 0;

	strv_foreach(device, &spec->devices)
		nodes += text_after(device, CAPABILITY_NODES) &&
		         !text_matches(device, CAPABILITY_NODES "[12]");
	return spec->lists_every_device ? 0 : nodes / 2;
}

static struct input count_devices(const struct spec *spec, const struct vendor *vendor,
                                  bool nodes_count)
{
	struct input found = { 0 };

	nodes_count &= !vendor->companion || strv_has(&spec->devices, vendor->companion);
	strv_foreach(device, &spec->devices) {
		const char *name = strchr(device, '=');
		cleanup_free char *kind = xstrndup(device, strcspn(device, "="));

		if (*device != '/' && name && text_matches(kind, vendor->cdi))
			add(&found, count_ids(name + 1), "", device);
		else if (nodes_count && text_matches(device, vendor->nodes))
			add(&found, 1, "", device);
		else if (nodes_count && text_matches(device, vendor->every))
			add(&found, EVERY_GPU, "", device);
	}
	if (vendor == nvidia && found.value && count_slice_nodes(spec) > found.value) {
		found.value = count_slice_nodes(spec);
		TEXT_SET(found.source, "MIG capability nodes");
	}
	return found;
}

static struct input count_plugin_mounts(const struct spec *spec)
{
	struct input found = { 0 };

	strv_foreach(target, &spec->mount_targets) {
		const char *id = text_after(target, PLUGIN_MOUNTS);

		if (id && *id && !text_after(id, "imex/"))
			found.value = size_add(found.value, count_ids(text_basename(id)));
	}
	TEXT_SET(found.source, "mounts in " PLUGIN_MOUNTS);
	return found;
}

static struct input count_variable(const struct spec *spec, const struct vendor *vendor)
{
	const struct strv *env = &spec->env;
	const char *value = *vendor->variable ? strv_value(env, vendor->variable) : NULL;
	struct input found = { value ? count_ids(value) : 0, ORIGIN_ASSUMED, "" };
	bool legacy_image =
		strv_value(env, "CUDA_VERSION") && !strv_value(env, "NVIDIA_REQUIRE_CUDA");

	TEXT_SET(found.source, "%s=%s", vendor->variable, value ? value : "");
	/* CUDA images say "all" themselves, which means nothing without a runtime to act on it. */
	if (value && found.value == EVERY_GPU && !spec->vendor_runtime && !strchr(value, '='))
		found.value = 0;
	if (!value && vendor == nvidia && spec->vendor_runtime &&
	    (spec->assume_cuda_image || legacy_image))
		found = (struct input){ EVERY_GPU, ORIGIN_ASSUMED, "the NVIDIA runtime" };
	return found;
}

/* Counts the ids that name a MIG slice: by its UUID, or as GPU:SLICE. */
static uint64_t count_slice_ids(const char *text)
{
	cleanup_strv struct strv ids = { 0 };
	uint64_t count = 0;

	strv_split(&ids, text ? text : "", ", \"'=/");
	strv_foreach(id, &ids)
		count += text_matches(id, "MIG-* [0-9]*:[0-9]* mig[0-9]*:[0-9]*");
	return count;
}

/* A container may name its slices in several ways at once. */
static uint64_t count_slices(const struct spec *spec)
{
	uint64_t requested = 0, named = 0, mounted = 0;
	uint64_t listed = count_slice_ids(strv_value(&spec->env, nvidia->variable));

	strv_foreach(request, &spec->gpu_requests)
		requested += count_slice_ids(request);
	strv_foreach(device, &spec->devices)
		named += *device == '/' ? 0 : count_slice_ids(device);
	strv_foreach(target, &spec->mount_targets)
		mounted += count_slice_ids(text_after(target, PLUGIN_MOUNTS));
	/* --gpus overrules the variable. */
	if (spec->gpu_requests.count)
		return requested;
	return MAX(MAX(named, count_slice_nodes(spec)), MAX(mounted, listed));
}

static struct input count_vendor(const struct spec *spec, const struct vendor *vendor)
{
	struct input found = { 0 }, listed = count_variable(spec, vendor);

	if (vendor == nvidia)
		strv_foreach(request, &spec->gpu_requests)
			add(&found, count_request(request), "--gpus ", request);
	if (!found.value)
		found = count_devices(spec, vendor, !spec->lists_every_device);
	if (!found.value && vendor == nvidia)
		found = count_plugin_mounts(spec);
	if (!found.value || (count_slice_ids(listed.source) && listed.value > found.value))
		found = listed;
	return found;
}

/* A list of visible devices ends at its first invalid entry. */
static uint64_t count_visible(const char *text, uint64_t gpus)
{
	cleanup_strv struct strv ids = { 0 };
	uint64_t count = 0, index;

	strv_split(&ids, text, ", \"'");
	strv_foreach(id, &ids) {
		if (text_same_name(id, "all"))
			return gpus;
		if (count_parse(id, &index) ? index >= gpus : !text_matches(id, "GPU-* MIG-*"))
			break;
		count++;
	}
	return MIN(count, gpus);
}

static void narrow(const struct spec *spec, const struct vendor *vendor, struct input *found)
{
	cleanup_strv struct strv names = { 0 };

	strv_split(&names, vendor->narrowing, " ");
	strv_foreach(name, &names) {
		const char *value = strv_value(&spec->env, name);

		if (value && count_visible(value, found->value) < found->value) {
			found->value = count_visible(value, found->value);
			TEXT_SET(found->source, "%s=%s", name, value);
		}
	}
}

void gpus_count(const struct spec *spec, struct hints *hints)
{
	for (size_t i = 0; i < ARRAY_SIZE(vendors); i++) {
		struct input found = count_vendor(spec, &vendors[i]);

		if (found.value) {
			hints->attached_gpus = found.value;
			hints->mig_slices = &vendors[i] == nvidia ? count_slices(spec) : 0;
			narrow(spec, &vendors[i], &found);
			hints_set(hints, HINT_GPUS, found.value, ORIGIN_WORKLOAD, found.source);
			return;
		}
	}
}

void gpus_count_usable(const struct spec *spec, bool privileged, struct usable_gpus *usable)
{
	/* TPUs from v5 on; but network cards and others are passed in this way too. */
	static const struct vendor vfio = { "/dev/vfio/[0-9]*", "", NULL, "", "", "" };
	struct input *found = &usable->gpus;
	const struct vendor *vendor =
		spec->lists_every_device ? vendors : vendors + ARRAY_SIZE(vendors);

	while (vendor < vendors + ARRAY_SIZE(vendors) && !count_devices(spec, vendor, true).value)
		vendor++;
	if (vendor == vendors + ARRAY_SIZE(vendors))
		vendor = &vfio;
	*found = count_devices(spec, vendor, true);
	/* A command line lists no nodes, but its container will get all of the host's. */
	usable->attached =
		privileged || (found->value && spec->lists_every_device) ? EVERY_GPU : found->value;
	if (!found->value)
		TEXT_SET(found->source, "none named, but --privileged can use all");
	narrow(spec, vendor, found);
}

bool gpus_runtime_is_vendors(const char *runtime)
{
	return text_matches(text_basename(runtime), "*nvidia* *habana* amd* *neuron* *ascend*");
}
