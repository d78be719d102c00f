/* Who gets huge pages, and on which kernels. */
#include "plans.h"
#include "sys/host.h"

static struct request asking(const char *value)
{
	struct request request = usual_request();

	ck_assert_int_eq(hints_parse(&request.hints, HINT_HUGE_PAGES, value, ORIGIN_VARIABLE,
	                             "a variable", DROP_ERROR),
	                 0);
	return request;
}

START_TEST(they_are_off_unless_asked_for_and_off_is_no_sign_of_a_job)
{
	struct request on = asking(" On"), off = asking("false"), job = usual_request();
	const char *by_default = "[defaults]\nhuge_pages = on";

	job.trainer = true;
	ck_assert_int_eq(decide(&job, "").plan.huge.action, ACTION_SKIP);
	ck_assert_int_eq(decide(&job, by_default).plan.huge.action, ACTION_SET);
	ck_assert_int_eq(decide(&on, "").plan.huge.action, ACTION_SET);
	ck_assert_int_eq(decide(&on, "[defaults]\nmode = audit").plan.huge.action,
	                 ACTION_WOULD_SET);
	ck_assert_int_eq(decide(&on, "[defaults]\nhuge_pages = never").plan.huge.action,
	                 ACTION_SKIP);
	ck_assert(!decide(&off, "[rule a]\nmatch_gpus = 0\nhuge_pages = never").plan.applies);
	off.trainer = true;
	ck_assert_int_eq(decide(&off, by_default).plan.huge.action, ACTION_SKIP);
	ck_assert_int_lt(
		hints_parse(&on.hints, HINT_HUGE_PAGES, "never", ORIGIN_ANNOTATION, "", DROP_ERROR),
		0);
}
END_TEST

START_TEST(an_obstacle_costs_the_huge_pages_and_never_the_size)
{
	struct request requests[] = { asking("on"), asking("on"), asking("on"), asking("on") };

	requests[0].host.huge_obstacle = "the kernel";
	requests[1].host.remote = true;
	requests[2].huge.obstacle = HUGE_IN_SANDBOX;
	requests[3].huge = (struct huge_state){ HUGE_BY_VOLUME, .volume_obstacle = "its IPC mode" };
	for (size_t i = 0; i < ARRAY_SIZE(requests); i++) {
		struct plan plan = decide(&requests[i], "").plan;

		ck_assert(plan.huge.action == ACTION_SKIP && plan.shm.action == ACTION_SET);
		ck_assert(!plan_huge_volume(&plan) && !plan_variables(&plan).count);
		ck_assert_int_eq(plan.warnings.kind[0], NOTE_HUGE_PAGES);
		assert_contains(plan_summarize(&plan).text, plan.huge.reason);
	}
}
END_TEST

START_TEST(a_plan_mentions_them_for_large_batches_on_a_kernel_that_suits)
{
	struct request request = usual_request();

	request.trainer = true;
	ck_assert_str_eq(decide(&request, "").plan.huge.reason, "not asked for");
	hints_set(&request.hints, HINT_BATCH_BYTES, 147 * MIB, ORIGIN_OPTION, "an option");
	assert_contains(decide(&request, "").plan.huge.reason, "--huge-pages on");
	request.host.huge_obstacle = "the kernel";
	ck_assert_str_eq(decide(&request, "").plan.huge.reason, "not asked for");
}
END_TEST

START_TEST(each_kind_of_unsuitable_kernel_is_known)
{
	static const struct {
		const char *release, *shmem, *defrag, *size, *obstacle;
	} kernels[] = {
		{ "5.15.0-91-generic", "always [never] deny\n", "always [madvise]\n", "2097152\n",
		  NULL },
		{ "10.1.0", "[force]\n", "[never]\n", "2097152\n", NULL },
		{ "5.4.0", "[never]\n", "[madvise]\n", "2097152\n", "5.15" },
		{ "6.1.0", "never [deny]\n", "[madvise]\n", "2097152\n", "deny" },
		{ "6.1.0", "[never]\n", "[always] never\n", "2097152\n", "defrag" },
		{ "6.8.0-64k", "[never]\n", "[madvise]\n", "536870912\n", "not 2M" },
	};

	scratch_enter();
	assert_contains(host_huge_obstacle_of("6.1.0", "."), "no transparent huge pages");
	for (size_t i = 0; i < ARRAY_SIZE(kernels); i++) {
		append_to("shmem_enabled", kernels[i].shmem);
		append_to("defrag", kernels[i].defrag);
		append_to("hpage_pmd_size", kernels[i].size);

		const char *found = host_huge_obstacle_of(kernels[i].release, ".");

		ck_assert_msg(found ? kernels[i].obstacle && strstr(found, kernels[i].obstacle)
		                    : !kernels[i].obstacle,
		              "row %zu", i);
		ck_assert_int_eq(
			unlink("shmem_enabled") + unlink("defrag") + unlink("hpage_pmd_size"), 0);
	}
}
END_TEST

int main(void)
{
	return run_suite(
		"huge pages",
		(const TTest *[]){ they_are_off_unless_asked_for_and_off_is_no_sign_of_a_job,
	                           an_obstacle_costs_the_huge_pages_and_never_the_size,
	                           a_plan_mentions_them_for_large_batches_on_a_kernel_that_suits,
	                           each_kind_of_unsuitable_kernel_is_known, NULL });
}
