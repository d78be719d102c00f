/* Writes a plan into a config, and gives a later exec's process the same limits. */
#include <sys/param.h>

#include "oci/config.h"
#include "util/text.h"

static void set_size(struct json *entry, uint64_t size)
{
	json_foreach(option, json_get(entry, "options")) {
		if (!text_after(json_string(option), "size="))
			continue;

		cleanup_free char *text = text_new("size=%s", count_show(size).text);

		json_set_string(option, text);
	}
}

static bool add_huge_option(struct json *entry)
{
	json_foreach(option, json_get(entry, "options"))
		if (text_after(json_string(option), "huge="))
			return false;
	json_add_string(json_ensure(entry, "options", JSON_ARRAY), NULL, HUGE_OPTION);
	return true;
}

static void set_limit(struct json *process, enum limit limit, uint64_t soft, uint64_t hard)
{
	struct json *entry = oci_limit_entry(process, limit);

	if (!entry) {
		entry = json_add(json_ensure(process, "rlimits", JSON_ARRAY), NULL, JSON_OBJECT);
		json_add_string(entry, "type", limit_specs[limit].oci_name);
	}
	json_add_count(entry, "hard", hard);
	json_add_count(entry, "soft", soft);
}

static const char *joblib_entry(const struct json *process)
{
	json_foreach(entry, json_get(process, "env"))
		if (text_after(json_string(entry), JOBLIB_VARIABLE "="))
			return entry->text;
	return NULL;
}

static bool add_joblib_entry(struct json *process, const char *entry)
{
	if (!entry || !json_is(process, JSON_OBJECT) || joblib_entry(process))
		return false;
	json_add_string(json_ensure(process, "env", JSON_ARRAY), NULL, entry);
	return true;
}

static bool append_hook(struct json *config, const struct strv *args)
{
	if (!args->count || oci_own_hook(config))
		return false;

	struct json *hooks = json_ensure(config, "hooks", JSON_OBJECT);
	struct json *hook =
		json_add(json_ensure(hooks, "createRuntime", JSON_ARRAY), NULL, JSON_OBJECT);

	json_add_string(hook, "path", args->items[0]);
	json_add_strings(hook, "args", args);
	return true;
}

bool oci_edit_config(struct json *config, const struct plan *plan, const struct strv *hook_args)
{
	struct json *process = json_get(config, "process");
	cleanup_free char *joblib = plan->joblib.action == ACTION_SET
	                                    ? text_new(JOBLIB_VARIABLE "=%s", plan->joblib.value)
	                                    : NULL;
	bool changed = append_hook(config, hook_args);

	if (plan->shm.action == ACTION_SET && !hook_args->count && !oci_shm_bind_source(config)) {
		set_size(oci_shm_entry(config), plan->shm.size);
		changed = true;
	}
	if (plan->huge.action == ACTION_SET && !oci_shm_bind_source(config))
		changed |= add_huge_option(oci_shm_entry(config));
	changed |= add_joblib_entry(process, joblib);
	for (enum limit i = 0; json_is(process, JSON_OBJECT) && i < LIMIT_COUNT; i++)
		if (plan->limits[i].action == ACTION_SET) {
			set_limit(process, i, plan->limits[i].soft, plan->limits[i].hard);
			changed = true;
		}
	return changed;
}

bool oci_edit_process(struct json *process, const struct json *config)
{
	bool changed = add_joblib_entry(process, joblib_entry(json_get(config, "process")));

	for (enum limit i = 0; json_is(process, JSON_OBJECT) && i < LIMIT_COUNT; i++) {
		struct limit_state own = { 0 }, first = { 0 };

		oci_read_limit(process, i, &own);
		oci_read_limit(json_get(config, "process"), i, &first);
		if (!own.chosen && first.soft > own.soft) {
			set_limit(process, i, first.soft, MAX(first.hard, own.hard));
			changed = true;
		}
	}
	return changed;
}
