#include "oci/image.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>

#include "sys/clock.h"
#include "sys/file.h"
#include "util/text.h"

/* A chain of links can make one look-up cost as much as thousands. */
#define PROCESSOR_SECONDS_MOST 0.05

enum {
	PLACES_MOST = 16, /* of each kind that the container's variables add */
	PYTHON_OLDEST = 6,
	PYTHON_NEWEST = 18
};

static const char *const frameworks[] = { "torch", "tensorflow", "jax",     "paddle",    "mxnet",
	                                  "vllm",  "sglang",     "oneflow", "mindspore", "ray" };

static const char usual_prefixes[] =
	"/usr /usr/local /opt/conda /opt/venv /venv /root/.local /root/miniconda3";

struct search {
	int root;
	double deadline;
	struct image_facts found;
};

static bool has_directory(const struct search *search, const char *parent, const char *name)
{
	if (clock_processor_time() > search->deadline)
		return false;

	cleanup_free char *path = text_new("%s/%s", parent, name);
	cleanup_close int fd = file_open_inside(search->root, path, O_PATH);

	return fd >= 0;
}

static void examine_packages(struct search *search, const char *directory)
{
	struct image_facts *found = &search->found;

	if (!has_directory(search, directory, ""))
		return;
	for (size_t i = 0; i < ARRAY_SIZE(frameworks) && !*found->framework; i++)
		if (has_directory(search, directory, frameworks[i]))
			TEXT_SET(found->framework, "%s", frameworks[i]);
	found->has_ray |= has_directory(search, directory, "ray");
	found->has_joblib |= has_directory(search, directory, "joblib");
}

static void examine_python(struct search *search, const char *library, const char *name)
{
	if (!has_directory(search, library, name))
		return;

	cleanup_free char *site = text_new("%s/%s/site-packages", library, name);
	cleanup_free char *dist = text_new("%s/%s/dist-packages", library, name);

	examine_packages(search, site);
	examine_packages(search, dist);
}

static void examine_library(struct search *search, const char *prefix, const char *name)
{
	cleanup_free char *library = text_new("%s/%s", prefix, name);
	char python[16];

	if (!has_directory(search, prefix, name))
		return;
	examine_python(search, library, "python3");
	examine_python(search, library, "python2.7");
	for (int minor = PYTHON_NEWEST; minor >= PYTHON_OLDEST; minor--) {
		TEXT_SET(python, "python3.%d", minor);
		examine_python(search, library, python);
	}
}

/* Adds the first length bytes of an absolute path, and the suffix. path may be NULL. */
static void add_prefix(struct strv *prefixes, const char *path, size_t length, const char *suffix)
{
	if (!text_after(path, "/") || !length || length > PATH_MAX)
		return;

	cleanup_free char *prefix = text_new("%.*s%s", (int)length, path, suffix);

	if (!strv_has(prefixes, prefix))
		strv_add(prefixes, prefix);
}

static void add_prefix_at(struct strv *prefixes, const char *directory, const char *suffix)
{
	add_prefix(prefixes, directory, directory ? strlen(directory) : 0, suffix);
}

/* Adds the environment that a program is in, or a directory of programs. */
static void add_prefix_of_bin(struct strv *prefixes, const char *path)
{
	const char *bin = path ? strstr(path, "/bin") : NULL;

	if (bin)
		add_prefix(prefixes, path, (size_t)(bin - path), "");
}

struct image_facts image_examine(int root, const struct json *process)
{
	struct search search = { root,
		                 .deadline = clock_processor_time() + PROCESSOR_SECONDS_MOST };
	cleanup_strv struct strv env = { 0 }, prefixes = { 0 }, bins = { 0 }, packages = { 0 };

	json_collect(json_get(process, "env"), &env);
	strv_split(&bins, strv_value(&env, "PATH"), ":");
	strv_split(&packages, strv_value(&env, "PYTHONPATH"), ":");
	strv_split(&prefixes, usual_prefixes, " ");
	add_prefix_at(&prefixes, strv_value(&env, "VIRTUAL_ENV"), "");
	add_prefix_at(&prefixes, strv_value(&env, "CONDA_PREFIX"), "");
	add_prefix_at(&prefixes, strv_value(&env, "HOME"), "/.local");
	add_prefix_at(&prefixes, json_string(json_get(process, "cwd")), "/.venv");
	add_prefix_of_bin(&prefixes, json_string(json_first(json_get(process, "args"))));
	for (size_t i = 0; i < bins.count && i < PLACES_MOST; i++)
		add_prefix_of_bin(&prefixes, bins.items[i]);

	strv_foreach(prefix, &prefixes) {
		examine_library(&search, prefix, "lib");
		examine_library(&search, prefix, "lib64");
	}
	for (size_t i = 0; i < packages.count && i < PLACES_MOST; i++)
		examine_packages(&search, packages.items[i]);
	return search.found;
}
