#include "engine/shm_owner.h"

#include <fnmatch.h>
#include <string.h>

#include "util/strv.h"
#include "util/text.h"

/* Below any root, since each engine's can be moved. '*' stays within one component. */
static const char *const engine_paths[] = {
	"/*-containers/*/userdata/shm", /* podman and CRI-O */
	"/sandboxes/*/shm",             /* containerd */
	"/containers/*/mounts/shm",     /* Docker */
	"/containers/*/[0-9a-f]*/shm",  /* nerdctl, with --ipc shareable */
};

enum shm_owner shm_owner_of_ipc(const char *mode)
{
	if (!*mode || text_in_list(mode, "private shareable"))
		return OWNER_ENGINE;
	return text_equal(mode, "host")   ? OWNER_HOST
	       : text_equal(mode, "none") ? OWNER_NONE
	                                  : OWNER_OTHER;
}

/* Compares a path with a clean one, overlooking doubled and trailing slashes and "." parts. */
static bool is_path(const char *path, const char *clean)
{
	cleanup_strv struct strv parts = { 0 };

	if (!path || !strstr(path, "dev"))
		return false;
	strv_split(&parts, path, "/");
	strv_foreach(part, &parts)
		if (!text_equal(part, ".") && !(clean = text_after(text_after(clean, "/"), part)))
			return false;
	return !*clean;
}

bool shm_path_is_shm(const char *path)
{
	return is_path(path, "/dev/shm");
}

bool shm_path_is_dev(const char *path)
{
	return is_path(path, "/dev");
}

enum shm_owner shm_owner_of_volume(const char *source)
{
	bool is_hosts = shm_path_is_shm(source) || shm_path_is_dev(source) ||
	                text_after(source, "/dev/shm/") || text_equal(source, "/run/shm");

	return is_hosts ? OWNER_HOST : OWNER_USER;
}

bool shm_path_is_engines(const char *path)
{
	if (*path != '/' || shm_owner_of_volume(path) == OWNER_HOST || strstr(path, "/../") ||
	    strstr(path, "/volumes/") || strstr(path, "/volume-subpaths/"))
		return false;
	for (const char *tail = path; tail; tail = strchr(tail + 1, '/'))
		for (size_t i = 0; i < ARRAY_SIZE(engine_paths); i++)
			if (fnmatch(engine_paths[i], tail, FNM_PATHNAME) == 0)
				return true;
	return false;
}
