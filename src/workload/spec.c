#include "workload/spec.h"

#include <string.h>

#include "core/profile.h"
#include "util/text.h"

void spec_free(struct spec *spec)
{
	strv_free(&spec->args);
	strv_free(&spec->env);
	strv_free(&spec->annotations);
	strv_free(&spec->devices);
	strv_free(&spec->gpu_requests);
	strv_free(&spec->mount_targets);
	strv_free(&spec->diskless_targets);
}

void spec_add_mount(struct spec *spec, const char *source, const char *target, bool is_disk)
{
	spec_note_source(spec, source);
	strv_add(&spec->mount_targets, target);
	if (!is_disk)
		strv_add(&spec->diskless_targets, target);
}

/* Returns the length of the deepest target that holds path, or 0 if none does. */
static size_t deepest_mount(const struct strv *targets, const char *path)
{
	size_t deepest = 0;

	strv_foreach(target, targets) {
		size_t length = strlen(target) - text_ends_with(target, "/");

		if (length > deepest && strncmp(path, target, length) == 0 &&
		    (!path[length] || path[length] == '/'))
			deepest = length;
	}
	return deepest;
}

void spec_read_joblib(const struct spec *spec, struct joblib_state *joblib)
{
	const char *named = strv_value(&spec->env, "TMPDIR");
	const char *folder = named && *named ? named : "/tmp";
	size_t mount = deepest_mount(&spec->mount_targets, folder);
	bool is_disk = mount ? deepest_mount(&spec->diskless_targets, folder) < mount
	                     : !spec->readonly_root;

	joblib->is_set = strv_value(&spec->env, JOBLIB_VARIABLE);
	TEXT_SET(joblib->folder, "%s", folder);
	if (!is_disk || *folder != '/' || text_after(folder, "/dev/") ||
	    !text_equal(joblib->folder, folder))
		*joblib->folder = '\0';
}

void spec_note_source(struct spec *spec, const char *source)
{
	spec->rdma = spec->rdma || text_after(source, "/dev/infiniband") ||
	             (source && *source != '/' && text_matches(source, "*/*rdma*=* rdma/*=*"));
}

bool spec_opts_out(const char *value)
{
	return value && *value && !text_matches(value, "0 false no off");
}

static void note_misspelling(struct request *request, const char *key, const char *name)
{
	struct suggestion suggestion = { .typed = name };

	for (size_t i = 0; i < HINT_COUNT; i++)
		suggestion_offer(&suggestion, hint_specs[i].name);
	suggestion_offer(&suggestion, "disable");
	suggestion_offer(&suggestion, "leftovers");
	if (suggestion.best && suggestion.distance)
		notes_add(&request->notes, NOTE_BAD_HINT,
		          "%s is no hint; did you mean the hint %s?", key, suggestion.best);
}

/* Only an annotation can ask: a variable may come from the image. */
static void read_leftovers(struct request *request, const char *key, const char *value)
{
	struct error err;
	int choice = choice_parse(value, LEFTOVERS_CHOICES, &err);

	request->states_leftovers = true;
	request->leftovers = choice < 0 ? LEFTOVERS_KEEP : (enum leftovers)choice;
	if (choice < 0)
		notes_add(&request->notes, NOTE_BAD_HINT, "%s: \"%.60s\" %s, so it counts as keep",
		          key, value, err.message);
}

static int read_hints(const struct strv *list, const char *prefix, enum origin origin,
                      struct request *request, struct error *err)
{
	int result = 0;

	strv_foreach(item, list) {
		if (!text_after(item, prefix) || !strchr(item, '='))
			continue;

		cleanup_free char *copy = xstrdup(item);
		char *rest = copy;
		const char *key = strsep(&rest, "="), *name = key + strlen(prefix);
		/* Docker keeps the quotes of a line in an env file. */
		const char *value = text_unquote(text_trim(rest));
		enum hint hint = hint_find(name);
		struct error complaint;

		if (text_same_name(name, "disable"))
			request->disabled = spec_opts_out(value);
		else if (origin == ORIGIN_ANNOTATION && text_same_name(name, "leftovers"))
			read_leftovers(request, key, value);
		else if (hint == HINT_COUNT)
			note_misspelling(request, key, name);
		else if (*value &&
		         hints_parse(&request->hints, hint, value, origin, item, &complaint) < 0)
			result = error_set(result < 0 ? DROP_ERROR : err, 0, "%s: %s", key,
			                   complaint.message);
	}
	return result;
}

static bool states_a_loader(const struct hints *hints)
{
	for (enum hint hint = HINT_WORKERS; hint <= HINT_TENSORS; hint++)
		if (hints->of[hint].origin != ORIGIN_ASSUMED)
			return true;
	return false;
}

/* A tag often lists every framework in the image, so only the name counts. */
static void profile_from_image(struct request *request)
{
	const char *last = text_basename(request->image);
	cleanup_free char *name =
		xstrndup(request->image, (size_t)(last - request->image) + strcspn(last, ":@"));

	for (enum profile_id id = 0; id < PROFILE_COUNT; id++)
		if (request->hints.of[HINT_PROFILE].origin == ORIGIN_ASSUMED &&
		    text_matches(name, profiles[id].images) &&
		    (profiles[id].queues || !states_a_loader(&request->hints)))
			hints_set(&request->hints, HINT_PROFILE, id, ORIGIN_WORKLOAD,
			          "the image's name");
}

int spec_read(struct spec *spec, struct request *request, struct error *err)
{
	int result = read_hints(&spec->env, "SHMRUN_", ORIGIN_VARIABLE, request, err);

	if (read_hints(&spec->annotations, "shmrun/", ORIGIN_ANNOTATION, request,
	               result < 0 ? DROP_ERROR : err) < 0)
		result = -1;
	request->trainer = workload_read(&spec->args, &spec->env, &request->hints);
	gpus_count(spec, &request->hints);
	TEXT_SET(request->image, "%s", spec->image ? spec->image : "");
	profile_from_image(request);
	signs_find(spec, request);
	if (!request->service)
		gpus_count_usable(spec, request->privileged, &request->usable);
	spec_read_joblib(spec, &request->joblib);
	request->rdma = spec->rdma;
	return result;
}
