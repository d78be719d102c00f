#include "core/policy.h"

#include <search.h>

#include "core/request.h"
#include "util/text.h"

struct policy policy_new(void)
{
	return (struct policy){
		.defaults.of = {
			[SETTING_APPLY] = APPLY_AUTO,
			[SETTING_SHM_OTHERS] = SETTING_AUTO,
			[SETTING_SHM_MIN] = GIB,
			[SETTING_SHM_PER_GPU] = SETTING_AUTO,
			[SETTING_SHM_MAX] = UNLIMITED,
			[SETTING_MEMORY_SHARE] = SETTING_AUTO,
			[SETTING_HEADROOM] = 25,
			[SETTING_NOFILE] = 1048576,
			[SETTING_MEMLOCK] = SETTING_AUTO,
			[SETTING_IPC] = IPC_PRIVATE,
			[SETTING_ON_ERROR] = ON_ERROR_CONTINUE,
		},
		.max_map_count = 1048576,
		.runtime = "runc",
	};
}

static void leave_rule(void *rule)
{
	(void)rule;
}

void policy_free(struct policy *policy)
{
	tdestroy(policy->rules_by_name, leave_rule);
	for (size_t i = 0; i < policy->rule_count; i++) {
		free(policy->rules[i].namespaces);
		free(policy->rules[i].images);
	}
	free(policy->rules);
	free(policy->named);
	strv_free(&policy->errors);
	strv_free(&policy->warnings);
}

static bool globs_admit(const char *globs, const char *name)
{
	return !globs || (*name && text_matches(name, globs));
}

const struct rule *policy_match(const struct policy *policy, const char *namespace,
                                const char *image, uint64_t gpus)
{
	for (size_t i = 0; i < policy->rule_count; i++) {
		const struct rule *rule = &policy->rules[i];

		if (rule->has_match && gpus >= rule->gpus_least && gpus <= rule->gpus_most &&
		    globs_admit(rule->namespaces, namespace) && globs_admit(rule->images, image))
			return rule;
	}
	return NULL;
}

struct settings policy_settings(const struct policy *policy, const struct rule *rule)
{
	struct settings settings = policy->defaults;

	if (!rule)
		return settings;
	for (enum setting setting = 0; setting < SETTING_COUNT; setting++)
		if (rule->settings.stated[setting])
			settings.of[setting] = rule->settings.of[setting];
	hints_merge(&settings.hints, &rule->settings.hints);
	return settings;
}

bool cri_parse(const char *name, enum cri *cri)
{
	static const char *const names[] = { "none docker podman", "containerd", "cri-o crio" };

	for (*cri = 0; *cri < ARRAY_SIZE(names); ++*cri)
		if (text_matches(name, names[*cri]))
			return true;
	*cri = CRI_NONE;
	return false;
}

bool settings_fail_on_error(const struct settings *settings)
{
	return settings->of[SETTING_ON_ERROR] == ON_ERROR_FAIL &&
	       settings->of[SETTING_MODE] != MODE_AUDIT;
}

bool policy_fails_on_error(const struct policy *policy, const char *namespace)
{
	if (policy->errors.count)
		return false;
	for (size_t i = 0; i < policy->rule_count; i++) {
		const struct rule *rule = &policy->rules[i];

		if (!rule->has_match || (namespace && !globs_admit(rule->namespaces, namespace)))
			continue;

		struct settings settings = policy_settings(policy, rule);

		if (!settings_fail_on_error(&settings))
			return false;
		if (namespace && !rule->images && !rule->gpus_least && rule->gpus_most == UNLIMITED)
			return true;
	}
	return settings_fail_on_error(&policy->defaults);
}
