#include "oci/config.h"

#include <string.h>

#include "engine/cri.h"
#include "engine/shm_owner.h"
#include "util/text.h"

static const char *member(const struct json *entry, const char *key)
{
	return json_string(json_get(entry, key));
}

static bool is_bind(const struct json *entry)
{
	json_foreach(option, json_get(entry, "options"))
		if (text_equal(json_string(option), "bind") ||
		    text_equal(json_string(option), "rbind"))
			return true;
	return text_equal(member(entry, "type"), "bind");
}

/* Returns the last mount that decides what /dev/shm is: one on it, or one on /dev. */
static struct json *last_entry(const struct json *config)
{
	struct json *last = NULL;

	json_foreach(entry, json_get(config, "mounts"))
		if (shm_path_is_shm(member(entry, "destination")) ||
		    shm_path_is_dev(member(entry, "destination")))
			last = entry;
	return last;
}

struct json *oci_shm_entry(const struct json *config)
{
	struct json *entry = last_entry(config);

	return shm_path_is_shm(member(entry, "destination")) ? entry : NULL;
}

const char *oci_shm_bind_source(const struct json *config)
{
	const struct json *entry = oci_shm_entry(config);

	return is_bind(entry) ? member(entry, "source") : NULL;
}

/*
 * Under Kubernetes, a hostPath can name another pod's shm. A tenant can add the other engine's key
 * but not change this engine's, so every key that is there must agree. podman borrows CRI-O's
 * key, but a container in one of its pods may have a shm of its own.
 */
static bool is_this_pods(const struct json *config, const char *source)
{
	enum cri last = cri_is_podman(config) ? CRI_CONTAINERD : CRI_CRIO;

	for (enum cri cri = CRI_CONTAINERD; cri <= last; cri++) {
		const char *id = cri_annotation(config, cri, CRI_KEY_SANDBOX_ID);
		cleanup_free char *part = text_new("/%s/", id ? id : "");

		if (id && !strstr(source, part))
			return false;
	}
	return true;
}

/* Outside a pod, --ipc container:X binds the shm in X's directory, which is named by X's id. */
static bool is_joined(const struct json *config, const char *id, const char *source)
{
	for (enum cri cri = 0; cri < CRI_COUNT; cri++)
		if (cri_annotation(config, cri, CRI_KEY_SANDBOX_ID))
			return false;
	return id && !strstr(source, id);
}

static void read_bind(const struct json *config, const char *id, const char *source,
                      struct shm_state *shm)
{
	const struct json *annotations = json_get(config, "annotations");

	if (shm_owner_of_volume(source) == OWNER_HOST)
		shm_state_set_owner(shm, OWNER_HOST, "it is the host's");
	else if (!shm_path_is_engines(source))
		shm_state_set_owner(shm, OWNER_USER, "it is a volume: %s", source);
	else if (!is_this_pods(config, source))
		shm_state_set_owner(shm, OWNER_OTHER, "it is another pod's");
	else if (is_joined(config, id, source))
		shm_state_set_owner(shm, OWNER_OTHER, "it is another container's");
	json_foreach(size, annotations) {
		if (shm->owner == OWNER_ENGINE && size->key && json_string(size) &&
		    text_in_list(size->key, OCI_SHM_SIZE_KEYS) &&
		    size_parse(size->text, &shm->size)) {
			shm->chosen = true;
			TEXT_SET(shm->why, "the annotation %s", size->key);
		}
	}
}

static void read_tmpfs(const struct json *entry, struct shm_state *shm)
{
	if (!text_equal(member(entry, "type"), "tmpfs") ||
	    !text_equal(member(entry, "source"), "shm")) {
		shm_state_set_owner(shm, OWNER_USER, "the user mounted it");
		return;
	}
	shm->size = 0;
	json_foreach(option, json_get(entry, "options")) {
		const char *size = text_after(json_string(option), "size=");

		if (size && !size_parse(size, &shm->size))
			shm->size = 0;
		else if (size && !shm->size)
			shm->size = UNLIMITED;
	}
	shm->chosen = !shm_size_is_default(shm->size);
	TEXT_SET(shm->why, "the container's config");
}

struct shm_state oci_shm_state(const struct json *config, const char *id)
{
	struct shm_state shm = { .owner = OWNER_ENGINE, .size = SHM_DEFAULT };
	const struct json *entry = last_entry(config);
	const char *source = member(entry, "source");

	if (oci_shm_entry(config) && is_bind(entry))
		read_bind(config, id, source ? source : "", &shm);
	else if (oci_shm_entry(config))
		read_tmpfs(entry, &shm);
	else if (is_bind(entry))
		shm_state_set_owner(&shm, shm_owner_of_volume(source),
		                    "it comes with the bind on /dev");
	else
		shm_state_set_owner(&shm, OWNER_NONE, "the container has no /dev/shm");
	return shm;
}
