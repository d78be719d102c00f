/* Properties of plans, commands and configs over seeded input. Case _i has the seed _i. */
#include <check.h>
#include <string.h>

#include "../fuzz/promises.h"
#include "test_properties_inputs.h"
#include "util/cleanup.h"

enum {
	SEEDS = 4,
	ROUNDS = 400
};

static struct plan plan_with_workers(struct request *request, const struct policy *policy,
                                     uint64_t workers)
{
	hints_set(&request->hints, HINT_WORKERS, workers, ORIGIN_OPTION, "--workers");
	return plan_make(request, policy);
}

START_TEST(more_workers_never_means_less)
{
	unsigned grew = 0;

	random_seed(_i);
	for (int round = 0; round < ROUNDS; round++) {
		cleanup_policy struct policy policy = random_policy();
		struct request request = random_request();
		uint64_t workers = random_count();

		/* The host's shm is no size of shmrun's choosing. */
		request.ipc = IPC_PRIVATE;

		struct plan few = plan_with_workers(&request, &policy, workers);
		struct plan many =
			plan_with_workers(&request, &policy, workers + 1 + random_count());

		ck_assert_msg(many.need.shm >= few.need.shm && many.need.fds >= few.need.fds &&
		                      many.need.maps >= few.need.maps,
		              "round %d: the need fell", round);
		ck_assert_msg(many.shm.size >= few.shm.size,
		              "round %d: the size fell from %s to %s", round,
		              size_show(few.shm.size).text, size_show(many.shm.size).text);
		grew += many.shm.size > few.shm.size;
	}
	ck_assert_uint_gt(grew, 0);
}
END_TEST

START_TEST(no_plan_passes_a_cap_or_lowers_a_limit)
{
	unsigned at_the_cap = 0, raised = 0;

	random_seed(_i);
	for (int round = 0; round < ROUNDS; round++) {
		cleanup_policy struct policy policy = random_policy();
		struct request request = random_request();
		struct plan plan = plan_make(&request, &policy);
		const char *broken = check_plan(&plan, &request, &policy);

		ck_assert_msg(!broken, "round %d: %s", round, broken);
		at_the_cap += plan.shm.action == ACTION_SET && plan.shm.size == plan.shm.cap;
		raised += plan.limits[LIMIT_NOFILE].action == ACTION_SET;
	}
	ck_assert_uint_gt(at_the_cap, 0);
	ck_assert_uint_gt(raised, 0);
}
END_TEST

START_TEST(wrapping_a_wrapped_command_adds_nothing)
{
	unsigned changed = 0;

	random_seed(_i);
	for (int round = 0; round < ROUNDS; round++) {
		cleanup_policy struct policy policy = random_policy();
		cleanup_strv struct strv words = random_command();
		struct request request = usual_request();
		struct outcome outcome = check_wrapping(words.items, &request, &policy);

		if (outcome.broken)
			strv_print_quoted(stderr, &words);
		ck_assert_msg(!outcome.broken, "round %d: %s", round, outcome.broken);
		changed += outcome.changed;
	}
	ck_assert_uint_gt(changed, ROUNDS / 4);
}
END_TEST

START_TEST(an_edited_config_is_the_original_but_for_the_edits)
{
	unsigned changed = 0;

	random_seed(_i);
	for (int round = 0; round < ROUNDS / 4; round++) {
		cleanup_policy struct policy policy = random_policy();
		cleanup_free char *text = random_config();
		struct request request = usual_request();
		struct outcome outcome = check_editing(text, strlen(text), &request, &policy);

		if (outcome.broken)
			fputs(text, stderr);
		ck_assert_msg(!outcome.broken, "round %d: %s", round, outcome.broken);
		changed += outcome.changed;
	}
	ck_assert_uint_gt(changed, ROUNDS / 16);
}
END_TEST

int main(void)
{
	Suite *suite = suite_create("properties");
	TCase *cases = tcase_create("seeded");

	tcase_set_timeout(cases, 0);
	tcase_add_loop_test(cases, more_workers_never_means_less, 0, SEEDS);
	tcase_add_loop_test(cases, no_plan_passes_a_cap_or_lowers_a_limit, 0, SEEDS);
	tcase_add_loop_test(cases, wrapping_a_wrapped_command_adds_nothing, 0, SEEDS);
	tcase_add_loop_test(cases, an_edited_config_is_the_original_but_for_the_edits, 0, SEEDS);
	suite_add_tcase(suite, cases);

	SRunner *runner = srunner_create(suite);

	srunner_run_all(runner, CK_ENV);

	int failed = srunner_ntests_failed(runner);

	srunner_free(runner);
	return failed != 0;
}
