#include "plans.h"

static const struct {
	const char *earlier, *later;
	bool hides;
} pairs[] = {
	{ "team-*", "team-a", true },
	{ "TEAM-*", "Team-a*", true },
	{ "*/yolo*", "hub/yolo:8", true },
	{ "a b*", "b1 a", true },
	{ "*", "any", true },
	{ "t[a-f]am-?", "team-1", true },
	{ "team-?", "team-?", true },
	{ "team-?", "team-*", false },
	{ "team-*", "team-a other", false },
	{ "team-1", "team-10", false },
	{ "*-prod", "a-prod-b", false },
};

/* The pair is the first and the last of as many rules as a policy may have. */
START_TEST(a_hidden_rule_is_found_among_a_thousand_and_no_other_is_blamed)
{
	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++) {
		cleanup_strv struct strv rules = { 0 };

		strv_take(&rules, text_new("[rule first]\nmatch_image = %s", pairs[i].earlier));
		for (int n = 2; n < POLICY_MAX_RULES; n++)
			strv_take(&rules, text_new("[rule r%d]\nmatch_namespace = n%d-*", n, n));
		strv_take(&rules, text_new("[rule last]\nmatch_image = %s", pairs[i].later));

		cleanup_free char *text = strv_join(&rules, "\n");
		cleanup_policy struct policy policy = policy_of(text);
		size_t before = policy.warnings.count;

		policy_review(&policy);
		ck_assert_msg(policy.warnings.count - before == pairs[i].hides, "row %zu", i);
		if (pairs[i].hides)
			assert_contains(policy.warnings.items[before], "\"last\"");
	}
}
END_TEST

int main(void)
{
	return run_suite(
		"policy_review",
		(const TTest *[]){ a_hidden_rule_is_found_among_a_thousand_and_no_other_is_blamed,
	                           NULL });
}
