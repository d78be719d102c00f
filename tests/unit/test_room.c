/* Who gets how much room, and what shmrun says when that room has cost memory. */
#include <fcntl.h>

#include "monitor/container_facts.h"
#include "oci/image.h"
#include "plans.h"
#include "sys/facts.h"
#include "sys/shm_totals.h"
#include "workload/spec.h"

#define DEFAULTS "[defaults]\n"

static const struct {
	const char *policy, *framework;
	uint64_t ram, shared, limit;
	enum hint hint;       /* HINT_COUNT for none */
	uint64_t value, size; /* 0 if it is left alone */
} sizes[] = {
	{ "", "", 60 * GIB, 25 * GIB, 0, HINT_WORKERS, 2, 15 * GIB },
	{ "", "", 60 * GIB, 50 * GIB, 0, HINT_WORKERS, 2, 1800 * MIB },
	{ DEFAULTS "apply = ml", "", 60 * GIB, 50 * GIB, 0, HINT_WORKERS, 2, 1800 * MIB },
	{ "", "", 60 * GIB, 10 * GIB, 0, HINT_WORKERS, 2, 30 * GIB },
	{ "", "", 60 * GIB, 50 * GIB, 10 * GIB, HINT_WORKERS, 2, 9 * GIB },
	{ "", "", 60 * GIB, 50 * GIB, 0, HINT_SHM, 20 * GIB, 20 * GIB },
	{ DEFAULTS "memory_share = 80%", "", 60 * GIB, GIB, 0, HINT_WORKERS, 2, 48 * GIB },

	{ "", "", 64 * GIB, 0, 0, HINT_COUNT, 0, 0 },
	{ DEFAULTS "shm_others = auto", "", 64 * GIB, 0, 0, HINT_COUNT, 0, 0 },
	{ DEFAULTS "shm_others = 4G\nshm = 8G", "", 64 * GIB, 0, 0, HINT_COUNT, 0, 4 * GIB },
	{ DEFAULTS "shm_others = 4G", "", 64 * GIB, 0, 1000 * MIB, HINT_COUNT, 0, 900 * MIB },
	{ DEFAULTS "shm_others = 0", "", 64 * GIB, 0, 0, HINT_COUNT, 0, SHM_DEFAULT },

	{ "", "torch", 64 * GIB, 0, 0, HINT_COUNT, 0, 1800 * MIB },
	{ "", "torch", 4 * GIB, 0, 0, HINT_COUNT, 0, GIB },
	{ "", "torch", 64 * GIB, 60 * GIB, GIB, HINT_COUNT, 0, 256 * MIB },
	{ "", "torch", 64 * GIB, 0, 128 * MIB, HINT_COUNT, 0, SHM_DEFAULT },
	{ DEFAULTS "shm_max = 1G", "torch", 64 * GIB, 0, 0, HINT_COUNT, 0, GIB },
	{ DEFAULTS "shm_others = 4G", "torch", 64 * GIB, 0, 0, HINT_COUNT, 0, 4 * GIB },
	{ DEFAULTS "apply = ml", "torch", 64 * GIB, 0, 0, HINT_COUNT, 0, 0 },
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
		TEXT_SET(request.installed.framework, "%s", sizes[i].framework);
		if (is_job)
			hints_set(&request.hints, sizes[i].hint, sizes[i].value, ORIGIN_VARIABLE,
			          "a hint");

		struct plan plan = decide(&request, sizes[i].policy).plan;

		ck_assert_msg(plan.shm.size == sizes[i].size, "row %zu: %s", i, plan.shm.reason);
		ck_assert_int_eq(plan.limits[LIMIT_NOFILE].action == ACTION_SET, is_job);
		ck_assert_int_eq(plan.map_count.action == ACTION_SET, is_job);
		ck_assert(is_job || !plan.warnings.count);
		ck_assert_int_eq(!!strstr(plan.shm.reason, "shared memory in use"), i < 3);
	}
}
END_TEST

START_TEST(what_cannot_be_steered_keeps_a_vague_job_modest)
{
	struct request request = usual_request();

	request.memory_limit = 10 * GIB;
	request.joblib = (struct joblib_state){ .folder = "/tmp" };
	request.installed.has_joblib = true;
	TEXT_SET(request.ml_sign, "its image's name");
	ck_assert_uint_eq(decide(&request, "").plan.shm.size, 1800 * MIB);
	request.joblib.can_be_set = true;
	ck_assert_uint_eq(decide(&request, "").plan.shm.size, 9 * GIB);
	ck_assert_str_eq(decide(&request, "").plan.joblib.value, "/tmp");
	request.installed.has_ray = true;
	ck_assert_uint_eq(decide(&request, "").plan.shm.size, 1800 * MIB);
	ck_assert_int_eq(decide(&request, "").plan.joblib.action, ACTION_SKIP);
	request.trainer = true;
	ck_assert_uint_eq(decide(&request, "").plan.shm.size, 9 * GIB);
	request.trainer = false;
	request.memory_limit = 0;
	ck_assert_uint_eq(decide(&request, "").plan.shm.size, 32 * GIB);
	ck_assert_int_eq(decide(&request, "").plan.joblib.action, ACTION_SKIP);
}
END_TEST

START_TEST(joblib_is_sent_only_to_a_writable_disk)
{
	static const struct {
		const char *variable, *disk, *diskless;
		bool readonly_root;
		const char *folder;
	} rows[] = {
		{ "A=1", "/data", "/tm", false, "/tmp" },
		{ "TMPDIR=", "/tmp/", "/run", true, "/tmp" },
		{ "A=1", "/data", "/run", true, "" },
		{ "A=1", "/tmp/below", "/tmp", false, "" },
		{ "TMPDIR=/data/disk/tmp", "/data/disk", "/data", true, "/data/disk/tmp" },
		{ "TMPDIR=/dev/shm", "/data", "/run", false, "" },
		{ "TMPDIR=relative", "/data", "/run", false, "" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		cleanup_spec struct spec spec = { .readonly_root = rows[i].readonly_root };
		struct joblib_state joblib = { 0 };

		strv_add(&spec.env, rows[i].variable);
		spec_add_mount(&spec, NULL, rows[i].disk, true);
		spec_add_mount(&spec, NULL, rows[i].diskless, false);
		spec_read_joblib(&spec, &joblib);
		ck_assert_str_eq(joblib.folder, rows[i].folder);
	}
}
END_TEST

static struct image_facts examine(const char *process)
{
	cleanup_json struct json *parsed = json_parse(process, strlen(process), DROP_ERROR);
	cleanup_close int root = open("root", O_PATH);

	return image_examine(root, parsed);
}

START_TEST(a_framework_is_found_where_the_image_or_its_variables_put_it)
{
	scratch_enter();
	append_to("root/usr/lib/python3/dist-packages/joblib/a", "");
	append_to("root/usr/lib/python3/dist-packages/torch", "a file is no package");
	append_to("root/env/lib64/python3.9/site-packages/jax/a", "");
	append_to("root/app/.venv/lib/python3.13/site-packages/ray/a", "");
	ck_assert(examine("{}").has_joblib && !*examine("{}").framework);
	ck_assert_str_eq(examine("{\"env\": [\"PATH=/bin:/env/bin\"]}").framework, "jax");
	ck_assert_str_eq(examine("{\"env\": [\"CONDA_PREFIX=/env\"]}").framework, "jax");
	ck_assert_str_eq(examine("{\"args\": [\"/env/bin/python\"]}").framework, "jax");
	ck_assert(examine("{\"cwd\": \"/app\"}").has_ray);
	ck_assert_int_eq(symlink("/env", "root/venv"), 0);
	ck_assert_str_eq(examine("{}").framework, "jax");
}
END_TEST

START_TEST(a_hostile_image_shows_nothing_of_the_host_and_blocks_nothing)
{
	scratch_enter();
	append_to("host/lib/python3.12/site-packages/torch/a", "");
	append_to("root/usr/lib/python3.12/a", "");

	cleanup_free char *host = text_new("%s/host", scratch);
	cleanup_free char *process = text_new(
		"{\"env\": [\"VIRTUAL_ENV=%s\", \"CONDA_PREFIX=/../host\", \"PATH=/loop/bin\"]}",
		host);

	ck_assert_int_eq(symlink(host, "root/venv") + symlink("../../host", "root/usr/local") +
	                         symlink("loop", "root/loop") +
	                         mkfifo("root/usr/lib/python3.12/site-packages", 0600),
	                 0);
	ck_assert_str_eq(examine(process).framework, "");
}
END_TEST

START_TEST(an_audit_sets_nothing_and_refuses_nothing)
{
	struct request request = usual_request();

	request.trainer = request.tune_host = true;
	request.host.max_map_count = 65530;
	TEXT_SET(request.namespace, "team");

	cleanup_policy struct policy strict =
		policy_of(DEFAULTS "on_error = fail\nshm_others = 1G");
	struct plan real = plan_make(&request, &strict);
	struct plan plan = decide(&request, DEFAULTS
	                          "on_error = fail\n[rule a]\nmatch_namespace = team\nmode = Audit")
	                           .plan;
	cleanup_policy struct policy policy = policy_of(DEFAULTS "on_error = fail\nmode = audit");

	ck_assert(assess(&request, &strict).fail_on_error &&
	          !assess(&request, &policy).fail_on_error && !policy_fails_on_error(&policy, ""));
	ck_assert_uint_eq(plan.shm.size, real.shm.size);
	ck_assert_int_eq(plan.shm.action, ACTION_WOULD_SET);
	ck_assert_int_eq(plan.limits[LIMIT_NOFILE].action, ACTION_WOULD_SET);
	ck_assert_int_eq(plan.map_count.action, ACTION_WOULD_SET);
	assert_contains(plan_summarize(&plan).text, plan_summarize(&real).text);
	request.trainer = false;
	ck_assert(!assess(&request, &strict).fail_on_error);
}
END_TEST

static struct verdict verdict_on_kill(const struct request *request, uint64_t peak)
{
	struct decision decision = decide(request, "");
	cleanup_json struct json *entry = decision_entry(&decision, NULL);
	struct job_facts facts = { .oom = OOM_AT_LIMIT,
		                   .start.launcher = LAUNCHER_RUN,
		                   .measured[CAUSE_SHM] = true,
		                   .peak[CAUSE_SHM] = peak };
	struct verdict verdict = { 0 };

	container_facts_update(&facts, &(struct fact_sources){ .decisions = entry });
	verdict_weigh_facts(&verdict, &facts);
	return verdict;
}

START_TEST(an_oom_verdict_moves_the_size_and_the_memory_together)
{
	struct request request = usual_request();

	request.trainer = true;
	request.memory_limit = 2560 * MIB;

	assert_contains(verdict_on_kill(&request, 1300 * MIB).suspects[0].fix,
	                "run it with `--shm-size=9G` and `--memory=12G`");
	assert_contains(verdict_on_kill(&request, 0).suspects[0].fix,
	                "run it with `--memory=10G`;");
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

	ck_assert_uint_eq(cgroup_room(&own).shared, 400 * MIB);
	ck_assert_uint_eq(cgroup_room(&named).shared, 200 * MIB);
	ck_assert_uint_eq(cgroup_lowest_limit(&named), 400 * MIB);
	ck_assert(!named.is_inactive && !cgroup_named(scratch, 0, "/plain").is_inactive);
	ck_assert(cgroup_named(scratch, 0, "ml-small.slice:docker:id").is_inactive);
}
END_TEST

static struct plan plan_under(const char *cgroup_name)
{
	struct request request = usual_request();
	struct cgroup cgroup = cgroup_named(scratch, 0, cgroup_name);

	request.host = (struct host){ 1024 * GIB, .gpus = 8, .shared = 20 * GIB };
	hints_set(&request.hints, HINT_GPUS, 1, ORIGIN_WORKLOAD, "a device");
	facts_add_cgroup(&request, &cgroup);
	return decide(&request, "").plan;
}

START_TEST(a_limit_that_jobs_share_is_the_hosts_memory)
{
	scratch_enter();
	append_to("kubepods/memory.max", "1073741824000\n");
	append_to("kubepods/burstable/memory.max", "max\n");
	append_to("kubepods/burstable/pod1/memory.max", "max\n");
	append_to("kubepods/burstable/pod2/memory.max", "10737418240\n");
	append_to("system.slice/job.service/memory.max", "10737418240\n");
	append_to("libpod_parent/" CONTAINER_ID "/memory.max", "10737418240\n");
	append_to("team.slice/memory.max", "10737418240\n");
	ck_assert_uint_eq(plan_under("/kubepods/burstable/pod1/id").shm.size, 62 * GIB + 512 * MIB);
	ck_assert_uint_eq(plan_under("/kubepods/burstable/pod2/id").shm.size, 9 * GIB);
	ck_assert_uint_eq(plan_under("/system.slice/job.service/payload").shm.size, 9 * GIB);
	ck_assert_uint_eq(plan_under("/libpod_parent/" CONTAINER_ID "/id").shm.size, 9 * GIB);
	ck_assert_uint_eq(plan_under("team.slice:docker:id").shm.size, 5 * GIB);
	append_to("team.slice/memory.stat", "shmem 4294967296\n");
	ck_assert_uint_lt(plan_under("team.slice:docker:id").shm.size, 3 * GIB);
}
END_TEST

int main(void)
{
	return run_suite(
		"room",
		(const TTest *[]){
			each_container_gets_what_it_may_and_the_host_can_spare,
			an_audit_sets_nothing_and_refuses_nothing,
			an_oom_verdict_moves_the_size_and_the_memory_together,
			what_cannot_be_steered_keeps_a_vague_job_modest,
			joblib_is_sent_only_to_a_writable_disk,
			a_framework_is_found_where_the_image_or_its_variables_put_it,
			a_hostile_image_shows_nothing_of_the_host_and_blocks_nothing,
			a_limit_that_jobs_share_is_the_hosts_memory,
			a_shared_mount_counts_once_and_the_hosts_not_at_all,
			a_users_slice_bounds_a_rootless_container_and_an_inactive_one_is_known,
			NULL });
}
