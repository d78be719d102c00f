/* Who gets how much room, and what shmrun says when that room has cost memory. */
#include <fcntl.h>

#include "monitor/container_facts.h"
#include "oci/leftovers.h"
#include "plans.h"
#include "sys/shm_totals.h"

#define DEFAULTS "[defaults]\n"

static const struct {
	const char *policy;
	uint64_t ram, shared, limit;
	enum hint hint; /* HINT_COUNT for none */
	uint64_t value, size;
} sizes[] = {
	{ "", 64 * GIB, 0, 0, HINT_COUNT, 0, 1800 * MIB },
	{ "", 4 * GIB, 0, 0, HINT_COUNT, 0, GIB },
	{ "", 64 * GIB, 60 * GIB, GIB, HINT_COUNT, 0, 256 * MIB },
	{ "", 64 * GIB, 0, 128 * MIB, HINT_COUNT, 0, SHM_DEFAULT },
	{ DEFAULTS "shm_max = 1G", 64 * GIB, 0, 0, HINT_COUNT, 0, GIB },
	{ DEFAULTS "shm_others = 4G\nshm = 8G", 64 * GIB, 0, 0, HINT_COUNT, 0, 4 * GIB },
	{ DEFAULTS "shm_others = 4G", 64 * GIB, 0, 1000 * MIB, HINT_COUNT, 0, 900 * MIB },
	{ DEFAULTS "shm_others = 0", 64 * GIB, 0, 0, HINT_COUNT, 0, SHM_DEFAULT },

	{ "", 60 * GIB, 10 * GIB, 0, HINT_WORKERS, 2, 30 * GIB },
	{ "", 60 * GIB, 25 * GIB, 0, HINT_WORKERS, 2, 15 * GIB },
	{ "", 60 * GIB, 50 * GIB, 0, HINT_WORKERS, 2, 1800 * MIB },
	{ "", 60 * GIB, 50 * GIB, 10 * GIB, HINT_WORKERS, 2, 9 * GIB },
	{ "", 60 * GIB, 50 * GIB, 0, HINT_SHM, 20 * GIB, 20 * GIB },
	{ DEFAULTS "apply = ml", 60 * GIB, 50 * GIB, 0, HINT_WORKERS, 2, 30 * GIB },
	{ DEFAULTS "memory_share = 80%", 60 * GIB, GIB, 0, HINT_WORKERS, 2, 48 * GIB },
};

START_TEST(each_container_gets_what_it_may_and_the_host_can_spare)
{
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		struct request request = usual_request();
		bool is_job = sizes[i].hint != HINT_COUNT;

		request.tune_host = true;
		request.host = (struct host){ sizes[i].ram, .max_map_count = 65530,
			                      .shared = sizes[i].shared };
		request.memory_limit = sizes[i].limit;
		if (is_job)
			hints_set(&request.hints, sizes[i].hint, sizes[i].value, ORIGIN_VARIABLE,
			          "a hint");

		struct plan plan = decide(&request, sizes[i].policy).plan;

		ck_assert_msg(plan.shm.size == sizes[i].size, "row %zu: %s", i, plan.shm.reason);
		ck_assert_int_eq(plan.limits[LIMIT_NOFILE].action == ACTION_SET, is_job);
		ck_assert_int_eq(plan.map_count.action == ACTION_SET, is_job);
		ck_assert(is_job || !plan.warnings.count);
		ck_assert_int_eq(!!strstr(plan.shm.reason, "shared memory in use"),
		                 i == 9 || i == 10);
	}
}
END_TEST

START_TEST(an_audit_sets_nothing_and_refuses_nothing)
{
	struct request request = usual_request();

	request.trainer = request.tune_host = true;
	request.host.max_map_count = 65530;
	TEXT_SET(request.namespace, "team");

	struct plan real = decide(&request, DEFAULTS "on_error = fail").plan;
	struct plan plan = decide(&request, DEFAULTS
	                          "on_error = fail\n[rule a]\nmatch_namespace = team\nmode = Audit")
	                           .plan;
	cleanup_policy struct policy policy = policy_of(DEFAULTS "on_error = fail\nmode = audit");

	ck_assert(real.fail_on_error && !plan.fail_on_error && !policy_fails_on_error(&policy, ""));
	ck_assert_uint_eq(plan.shm.size, real.shm.size);
	ck_assert_int_eq(plan.shm.action, ACTION_WOULD_SET);
	ck_assert_int_eq(plan.limits[LIMIT_NOFILE].action, ACTION_WOULD_SET);
	ck_assert_int_eq(plan.map_count.action, ACTION_WOULD_SET);
	assert_contains(plan_summarize(&plan).text, plan_summarize(&real).text);
	request.trainer = false;
	ck_assert(!decide(&request, DEFAULTS "on_error = fail").plan.fail_on_error);
}
END_TEST

static struct verdict verdict_on_kill(const struct request *request, uint64_t peak)
{
	struct decision decision = decide(request, "");
	cleanup_json struct json *entry = decision_entry(&decision, NULL);
	struct job_facts facts = { .oom = OOM_KILLED,
		                   .start.launcher = LAUNCHER_RUN,
		                   .peak[CAUSE_SHM] = peak };
	struct verdict verdict = { 0 };

	container_facts_update(&facts, &(struct fact_sources){ .decisions = entry });
	verdict_weigh_facts(&verdict, &facts);
	return verdict;
}

START_TEST(an_oom_verdict_owns_up_only_to_what_shmrun_enlarged)
{
	struct request request = usual_request();

	request.trainer = true;
	request.memory_limit = 2560 * MIB;

	struct verdict verdict = verdict_on_kill(&request, 1300 * MIB);
	const char *fix = verdict.suspects[0].fix;

	assert_contains(fix, "shmrun enlarged /dev/shm to 2.3G, of which 1.3G was seen in use");
	assert_contains(strstr(fix, "JOBLIB_TEMP_FOLDER"), "--memory=10G");
	request.memory_limit = 0;
	assert_contains(verdict_on_kill(&request, 0).suspects[0].fix,
	                "shmrun enlarged /dev/shm to 32G. ");
	request.shm = (struct shm_state){ .size = GIB, .chosen = true };
	ck_assert_ptr_null(strstr(verdict_on_kill(&request, 0).suspects[0].fix, "shmrun"));
}
END_TEST

static struct decision start_run(const char *id, const char *policy, bool may_remove)
{
	struct request request = usual_request();
	struct decision decision = decide(&request, policy);
	cleanup_shm struct shm_mount shm = { .fd = open("shm", O_RDONLY),
		                             .lock_fd = -1,
		                             .host_path = "./shm" };

	TEXT_SET(decision.about.container, "%s", id);
	leftovers_handle(&shm, may_remove, &decision);
	return decision;
}

START_TEST(leftovers_are_removed_only_at_a_restart_and_by_a_whole_note)
{
	const char *removes = DEFAULTS "leftovers = remove";

	scratch_enter();
	append_to("shm/staged", "data");
	start_run("first", removes, true);
	append_to("shm/left", "data");
	append_to("shm/directory/left", "data");
	ck_assert_str_eq(start_run("first", removes, true).removed, "");
	ck_assert_str_eq(start_run("second", "", true).removed, "");
	assert_contains(start_run("second", removes, false).not_applied.text[0], "only shmrun-nri");
	ck_assert_str_eq(start_run("third", removes, true).removed, "left");

	cleanup_strv struct strv notes = file_glob("shmrun.*.start");
	struct stat status;

	append_to("shm/left", "data");
	ck_assert_int_eq(stat(notes.items[0], &status), 0);
	ck_assert_int_eq(truncate(notes.items[0], status.st_size - 8), 0);
	ck_assert_str_eq(start_run("fourth", removes, true).removed, "");
	ck_assert_int_eq(access("shm/staged", F_OK) + access("shm/directory/left", F_OK), 0);
}
END_TEST

START_TEST(a_shared_mount_counts_once_and_the_hosts_not_at_all)
{
	static const struct usage usages[] = {
		{ .has_shm = true,
		  .shm_device = 1,
		  .of[METER_SHM] = { .known = true, .used = MIB, .limit = GIB } },
		{ .has_shm = true,
		  .shm_device = 1,
		  .of[METER_SHM] = { .known = true, .used = MIB, .limit = GIB } },
		{ .has_shm = true,
		  .shm_device = 2,
		  .of[METER_SHM] = { .known = false, .used = 0, .limit = 2 * GIB } },
		{ .has_shm = true,
		  .shm_device = 3,
		  .shm_is_hosts = true,
		  .of[METER_SHM] = { .known = true, .used = MIB, .limit = GIB } },
		{ .has_shm = true,
		  .shm_device = 4,
		  .of[METER_SHM] = { .known = false, .used = 0, .limit = UNLIMITED } },
	};
	struct shm_totals totals = shm_totals_of(usages, ARRAY_SIZE(usages));

	ck_assert_uint_eq(totals.granted, 3 * GIB);
	ck_assert_uint_eq(totals.used, MIB);
}
END_TEST

START_TEST(a_users_slice_bounds_a_rootless_container_and_an_inactive_one_is_known)
{
	scratch_enter();
	append_to("user.slice/user-1000.slice/memory.max", "419430400\n");
	append_to("user.slice/user-1000.slice/user@1000.service/user.slice/memory.high",
	          "209715200\n");

	struct cgroup own = cgroup_named(scratch, 1000, ""),
		      named = cgroup_named(scratch, 1000, "user.slice:libpod:id");

	ck_assert_uint_eq(cgroup_room(&own), 400 * MIB);
	ck_assert_uint_eq(cgroup_room(&named), 200 * MIB);
	ck_assert_uint_eq(cgroup_lowest_limit(&named), 400 * MIB);
	ck_assert(!named.is_inactive && !cgroup_named(scratch, 0, "/plain").is_inactive);
	ck_assert(cgroup_named(scratch, 0, "ml-small.slice:docker:id").is_inactive);
}
END_TEST

int main(void)
{
	return run_suite(
		"room",
		(const TTest *[]){
			each_container_gets_what_it_may_and_the_host_can_spare,
			an_audit_sets_nothing_and_refuses_nothing,
			an_oom_verdict_owns_up_only_to_what_shmrun_enlarged,
			leftovers_are_removed_only_at_a_restart_and_by_a_whole_note,
			a_shared_mount_counts_once_and_the_hosts_not_at_all,
			a_users_slice_bounds_a_rootless_container_and_an_inactive_one_is_known,
			NULL });
}
