#include "oci/config.h"

#include "engine/cri.h"
#include "util/text.h"
#include "workload/spec.h"

#define VENDOR_HOOKS                                                                               \
	"nvidia-container-* habana-container-* oci_neuron_hook* amd-container-* ascend-docker-hook"

/* A CDI spec adds one of these, so the container asked for its GPUs even if it is privileged. */
#define CDI_HOOKS "nvidia-cdi-hook nvidia-ctk"

static bool has_hook(const struct json *config, const char *programs)
{
	json_foreach(stage, json_get(config, "hooks"))
		json_foreach(hook, stage)
			if (text_matches(text_basename(json_text_at(hook, "path")), programs))
				return true;
	return false;
}

static bool allows_every_device(const struct json *config)
{
	bool allowed = false;

	json_foreach(rule, json_path(config, "linux.resources.devices")) {
		const char *type = json_string(json_get(rule, "type"));

		if (!type || text_equal(type, "a"))
			allowed = json_true(json_get(rule, "allow"));
	}

	const struct json *privileged =
		json_get(json_get(config, "annotations"), "io.podman.annotations.privileged");

	return allowed || text_equal(json_string(privileged), "TRUE");
}

static bool is_writable_disk(const struct json *mount)
{
	json_foreach(option, json_get(mount, "options"))
		if (text_equal(json_string(option), "ro") || text_equal(json_string(option), "rro"))
			return false;
	return !text_equal(json_text_at(mount, "type"), "tmpfs");
}

static void read_devices(const struct json *config, struct spec *spec)
{
	json_foreach(device, json_path(config, "linux.devices"))
		if (json_string(json_get(device, "path")))
			strv_add(&spec->devices, json_string(json_get(device, "path")));
	strv_foreach(node, &spec->devices)
		spec_note_source(spec, node);

	bool has_nodes = spec->devices.count > 0;

	json_foreach(mount, json_get(config, "mounts")) {
		const char *target = json_string(json_get(mount, "destination"));

		if (!target)
			continue;
		spec_add_mount(spec, json_string(json_get(mount, "source")), target,
		               is_writable_disk(mount));
		/* Without the right to make device nodes, a rootless engine binds them. */
		if (text_after(target, "/dev/") && !has_nodes)
			strv_add(&spec->devices, target);
	}
	spec->lists_every_device = allows_every_device(config) && !has_hook(config, CDI_HOOKS);
}

void oci_read(const struct json *config, const struct oci_context *context, struct request *request)
{
	cleanup_spec struct spec spec = {
		.vendor_runtime = context->vendor_runtime || has_hook(config, VENDOR_HOOKS),
		.image = cri_annotation_of_any(config, context->cri, CRI_KEY_IMAGE),
		.readonly_root = json_true(json_path(config, "root.readonly")),
	};
	const char *namespace = cri_annotation(config, context->cri, CRI_KEY_NAMESPACE);
	struct error err;

	/* An image name from the engine's own files counts as a sign. No rule is matched against
	 * it. */
	if (!spec.image)
		spec.image = context->image;
	json_collect(json_path(config, "process.args"), &spec.args);
	json_collect(json_path(config, "process.env"), &spec.env);
	json_collect(json_get(config, "annotations"), &spec.annotations);
	read_devices(config, &spec);
	if (spec_read(&spec, request, &err) < 0)
		notes_add(&request->notes, NOTE_BAD_HINT, "ignored %s", err.message);
	if (spec.image == context->image)
		*request->image = '\0';
	TEXT_SET(request->namespace, "%s", namespace ? namespace : "");
	json_count(json_path(config, "linux.resources.memory.limit"), &request->memory_limit);
	TEXT_SET(request->cgroup, "%s", json_text_at(config, "linux.cgroupsPath"));
	request->sandbox = cri_is_sandbox(config);
	request->shm = oci_shm_state(config, context->id);
	for (enum limit limit = 0; limit < LIMIT_COUNT; limit++)
		oci_read_limit(json_get(config, "process"), limit, &request->limits[limit]);
}

bool oci_is_pod_member(const struct json *config)
{
	return cri_annotation_of_any(config, CRI_NONE, CRI_KEY_SANDBOX_ID) &&
	       !text_equal(cri_annotation_of_any(config, CRI_NONE, CRI_KEY_TYPE), "sandbox");
}

const struct json *oci_own_hook(const struct json *config)
{
	json_foreach(stage, json_get(config, "hooks"))
		json_foreach(hook, stage)
			if (text_in_list(stage->key ? stage->key : "", "prestart createRuntime") &&
			    text_equal(text_basename(json_text_at(hook, "path")), "shmrun"))
				return hook;
	return NULL;
}
