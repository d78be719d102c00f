#include "engine/cri.h"

#include "util/text.h"

static const char *const keys[CRI_COUNT][CRI_KEY_COUNT] = {
	[CRI_CONTAINERD] = {
		[CRI_KEY_NAMESPACE] = "io.kubernetes.cri.sandbox-namespace",
		[CRI_KEY_POD] = "io.kubernetes.cri.sandbox-name",
		[CRI_KEY_CONTAINER] = "io.kubernetes.cri.container-name",
		[CRI_KEY_IMAGE] = "io.kubernetes.cri.image-name",
		[CRI_KEY_TYPE] = "io.kubernetes.cri.container-type",
		[CRI_KEY_SANDBOX_ID] = "io.kubernetes.cri.sandbox-id",
	},
	[CRI_CRIO] = {
		[CRI_KEY_NAMESPACE] = "io.kubernetes.pod.namespace",
		[CRI_KEY_POD] = "io.kubernetes.pod.name",
		[CRI_KEY_CONTAINER] = "io.kubernetes.container.name",
		[CRI_KEY_IMAGE] = "io.kubernetes.cri-o.ImageName",
		[CRI_KEY_TYPE] = "io.kubernetes.cri-o.ContainerType",
		[CRI_KEY_SANDBOX_ID] = "io.kubernetes.cri-o.SandboxID",
	},
};

const char *cri_key_name(enum cri cri, enum cri_key key)
{
	return keys[cri][key];
}

const char *cri_annotation(const struct json *config, enum cri cri, enum cri_key key)
{
	return json_string(json_get(json_get(config, "annotations"), keys[cri][key]));
}

const char *cri_annotation_of_any(const struct json *config, enum cri cri, enum cri_key key)
{
	const char *value = cri_annotation(config, cri, key);

	for (enum cri other = 0; !value && other < CRI_COUNT; other++)
		value = cri_annotation(config, other, key);
	return value;
}

enum cri cri_of_config_path(const char *path)
{
	if (text_matches(path, "*/io.containerd.runtime.v[12].*/k8s.io/*"))
		return CRI_CONTAINERD;
	return text_matches(path, "*/*-containers/*/userdata/*") ? CRI_CRIO : CRI_NONE;
}

bool cri_is_podman(const struct json *config)
{
	return text_equal(
		json_string(json_get(json_get(config, "annotations"), "io.container.manager")),
		"libpod");
}

bool cri_is_sandbox(const struct json *config)
{
	for (enum cri cri = 0; cri < CRI_COUNT; cri++)
		if (text_equal(cri_annotation(config, cri, CRI_KEY_TYPE), "sandbox"))
			return !cri_is_podman(config);
	return false;
}
