#include "engine/image_name.h"

#include <string.h>

#include "engine/cri.h"
#include "sys/file.h"
#include "util/text.h"

/* Docker keeps its record beside the file that it binds to /etc/hostname. */
static char *of_docker(const char *id, const struct json *config)
{
	cleanup_free char *ending = text_new("/containers/%s/hostname", id);

	json_foreach(mount, json_get(config, "mounts")) {
		const char *source = json_string(json_get(mount, "source"));

		if (!source || !text_ends_with(source, ending))
			continue;

		cleanup_free char *path = text_new("%.*sconfig.v2.json",
		                                   (int)(text_basename(source) - source), source);
		cleanup_json struct json *record = file_read_json(path, DROP_ERROR);

		return xstrdup(json_text_at(record, "Config.Image"));
	}
	return NULL;
}

/* podman's storage lists every container, with JSON of podman's own in a string. */
static char *of_podman(const char *id, const char *config_path)
{
	const char *own = strstr(config_path, id);
	cleanup_free char *directory =
		own ? xstrndup(config_path, (size_t)(own - config_path)) : NULL;
	static const char *const lists[] = { "containers.json", "volatile-containers.json" };

	for (size_t i = 0; directory && i < ARRAY_SIZE(lists); i++) {
		cleanup_free char *path = text_new("%s%s", directory, lists[i]);
		cleanup_json struct json *list = file_read_json(path, DROP_ERROR);

		json_foreach(entry, list) {
			const char *text = json_string(json_get(entry, "metadata"));

			if (!text || !text_equal(json_string(json_get(entry, "id")), id))
				continue;

			cleanup_json struct json *metadata =
				json_parse(text, strlen(text), DROP_ERROR);

			return xstrdup(json_text_at(metadata, "image-name"));
		}
	}
	return NULL;
}

char *image_name_find(const char *id, const struct json *config, const char *config_path)
{
	if (cri_annotation_of_any(config, CRI_NONE, CRI_KEY_IMAGE))
		return NULL;
	return cri_is_podman(config) ? of_podman(id, config_path) : of_docker(id, config);
}
