/* shmrun check: validates a policy. */
#include "cmd/verbs.h"
#include "store/policy_files.h"
#include "sys/executable.h"
#include "util/text.h"

/*
 * A missing runtime is only a warning in a named file, which may be meant for another host.
 */
static bool lacks_runtime(const struct policy *policy, const char *path)
{
	cleanup_free char *found = executable_find(policy->runtime, SEARCH_PATH_AND_SYSTEM);

	if (found || text_equal(policy->runtime, "runc"))
		return false;
	fprintf(stderr,
	        "%s: %sruntime: \"%s\" is not a program on this host; install it, or correct the name\n",
	        path ? path : POLICY_DEFAULT_PATH, path ? "warning: " : "", policy->runtime);
	return true;
}

int cmd_check(const struct options *options, struct error *err)
{
	const char *path = options->arg_count ? options->args[0] : options->policy;
	cleanup_policy struct policy policy = policy_load(path);

	(void)err;
	strv_foreach(message, &policy.errors)
		fprintf(stderr, "%s\n", message);
	if (policy.errors.count)
		return 1;
	policy_review(&policy);
	strv_foreach(message, &policy.warnings)
		fprintf(stderr, "%s\n", message);
	if (lacks_runtime(&policy, path) && !path)
		return 1;
	if (!path && access(POLICY_DEFAULT_PATH, F_OK) < 0)
		printf("%s does not exist, so the built-in defaults hold: ", POLICY_DEFAULT_PATH);
	else
		printf("%s: ", path ? path : POLICY_DEFAULT_PATH);
	printf("ok, %zu rule%s\n", policy.rule_count, policy.rule_count == 1 ? "" : "s");
	return 0;
}
