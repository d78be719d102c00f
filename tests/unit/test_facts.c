/* What one part writes about a container, as another part reads it. */
#include "diagnose/room.h"
#include "monitor/container_facts.h"
#include "plans.h"
#include "store/log_entry.h"
#include "store/log_file.h"
#include "util/stamp.h"

#define FULL "unable to write to file </torch_1_2>: No space left on device (28)\n"
#define INSPECTED                                                                                  \
	"{\"State\": {\"ExitCode\": 1}, \"HostConfig\": {\"ShmSize\": 67108864, "                  \
	"\"Ulimits\": [{\"Name\": \"nofile\", \"Soft\": 1024}]}}"

static struct verdict verdict_on(const char *first_line)
{
	cleanup_scan struct scan *scan = scan_new();
	cleanup_free char *log = text_new("%s\n" FULL, first_line);

	scan_feed(scan, log, strlen(log));
	return verdict_from_log(scan);
}

static struct job_facts facts_of(const struct decision *decision, const struct error *fault,
                                 const struct usage *usage)
{
	cleanup_json struct json *inspected = json_parse(INSPECTED, strlen(INSPECTED), DROP_ERROR);
	cleanup_json struct json *entry = decision_entry(decision, fault);
	struct job_facts facts = { 0 };

	container_facts_update(&facts,
	                       &(struct fact_sources){ usage, entry, .inspected = inspected });
	return facts;
}

static const struct {
	const char *policy;
	uint64_t memory, asked;
	const char *fix, *not_fix;
} wrapped[] = {
	{ "[defaults]\nshm_max = 2G", 4 * GIB, 0, "`--shm-size=8G` and `--memory=12G`", "shm_max" },
	{ "[defaults]\nshm_max = 2G", 0, 0, "`--shm-size=8G`", "--memory" },
	{ "[defaults]\nshm_max = 2G", 32 * GIB, 0, "`--shm-size=8G`", "--memory" },
	{ "", 4 * GIB, 8 * GIB, "`--shm-size=15G` and `--memory=19G`", "shm_max" },
	{ "", 0, 40 * GIB, "`--shm-size=58982M`", "--memory" },
	{ "", 0, 16 * GIB, "`--shm-size=64G`", "--memory" },
};

START_TEST(a_pasted_log_shows_the_size_and_the_memory_limit)
{
	for (size_t i = 0; i < ARRAY_SIZE(wrapped); i++) {
		struct request request = usual_request();

		request.wrapped = true;
		request.memory_limit = wrapped[i].memory;
		if (wrapped[i].asked)
			hints_set(&request.hints, HINT_SHM, wrapped[i].asked, ORIGIN_OPTION,
			          "--shm");

		struct decision decision = decide(&request, wrapped[i].policy);
		cleanup_free char *line =
			text_new("shmrun: %s", plan_summarize(&decision.plan).text);
		struct verdict verdict = verdict_on(line);

		assert_contains(verdict.suspects[0].fix, wrapped[i].fix);
		ck_assert_msg(!strstr(verdict.suspects[0].fix, wrapped[i].not_fix), "%s", line);
	}
}
END_TEST

START_TEST(a_plan_gives_the_same_facts_as_its_entry_in_the_log)
{
	static const char *const policies[] = { "", "[defaults]\nshm_max = 2G\nmemlock = 1G",
		                                "[defaults]\nmode = audit",
		                                "[defaults]\napply = none" };

	for (size_t i = 0; i < 2 * ARRAY_SIZE(policies); i++) {
		struct request request = usual_request();

		request.wrapped = i % 2;

		struct decision decision = decide(&request, policies[i / 2]);
		cleanup_json struct json *entry = decision_entry(&decision, NULL);
		struct job_facts direct = { 0 }, logged = { 0 };

		container_facts_update(&direct, &(struct fact_sources){ .plan = &decision.plan });
		container_facts_update(&logged, &(struct fact_sources){ .decisions = entry });
		ck_assert_mem_eq(direct.limit, logged.limit, sizeof(direct.limit));
		ck_assert_uint_eq(direct.start.cap, logged.start.cap);
		ck_assert_uint_eq(direct.start.need, logged.start.need);
		ck_assert_uint_eq(direct.start.would_size, logged.start.would_size);
		ck_assert_str_eq(direct.start.left_alone, logged.start.left_alone);
		ck_assert(direct.limit[CAUSE_SHM] || direct.start.would_size ||
		          *direct.start.left_alone);
	}
}
END_TEST

START_TEST(the_kernel_counts_before_the_log_and_the_log_before_the_engine)
{
	struct request request = usual_request();

	hints_set(&request.hints, HINT_SHM, 12 * GIB, ORIGIN_VARIABLE, "SHMRUN_SHM");

	struct decision decision = decide(&request, "");
	struct job_facts facts = facts_of(&decision, NULL, NULL);
	struct verdict verdict = verdict_on("");

	ck_assert_uint_eq(facts.limit[CAUSE_SHM], 12 * GIB);
	ck_assert_uint_eq(facts.limit[CAUSE_NOFILE], 4096);
	ck_assert_uint_eq(facts.start.cap, 32 * GIB);
	ck_assert_str_eq(facts.start.left_alone, "");
	verdict_weigh_facts(&verdict, &facts);
	assert_contains(verdict.suspects[0].fix, "--shm-size=48G");
	facts = facts_of(&decision, NULL, &(struct usage){ .of[METER_SHM].limit = 20 * GIB });
	ck_assert_uint_eq(facts.limit[CAUSE_SHM], 20 * GIB);
}
END_TEST

START_TEST(the_log_says_why_a_container_was_left_alone)
{
	struct request request = usual_request();
	struct decision decision = decide(&request, "[defaults]\napply = ml");

	ck_assert_uint_eq(facts_of(&decision, NULL, NULL).limit[CAUSE_SHM], SHM_DEFAULT);
	assert_contains(facts_of(&decision, NULL, NULL).start.left_alone, "SHMRUN_SHM=");
	decision = decide(&request, "[defaults]\napply = none");
	assert_contains(facts_of(&decision, NULL, NULL).start.left_alone, "change `apply`");
	request.shm.chosen = true;
	decision = decide(&request, "");
	assert_contains(facts_of(&decision, NULL, NULL).start.left_alone, "of its own choosing");
	request.disabled = true;
	decision = decide(&request, "");
	assert_contains(facts_of(&decision, NULL, NULL).start.left_alone, "SHMRUN_DISABLE");
	decision.planned = false;
	assert_contains(facts_of(&decision, &(struct error){ 0, "broken" }, NULL).start.left_alone,
	                "broken");
}
END_TEST

#define EMFILE_LOG "Too many open files"
#define FORK_LOG "fork: Resource temporarily unavailable"
#define MLOCK_LOG "ibv_reg_mr: Cannot allocate memory"
#define ELASTIC_LOG                                                                                \
	"max file descriptors [4096] for elasticsearch process is too low, increase to at least [131072]"
#define CRI "2026-01-02T03:04:05Z stderr F "
#define POD .start.launcher = LAUNCHER_POD
#define RUN .start.launcher = LAUNCHER_RUN
#define KILLED(memory) .oom = OOM_AT_LIMIT, .limit[CAUSE_CGROUP_OOM] = (memory)
#define INSIDE .start.launcher = LAUNCHER_INSIDE

static const struct {
	const char *log;
	struct job_facts facts;
	const char *fix, *not_fix;
} remedies[] = {
	{ FORK_LOG, { 0 }, "podPidsLimit: 8192); podman's default is 2048", "shmrun" },
	{ FORK_LOG, { RUN, .limit[CAUSE_PIDS] = 100 }, "`--pids-limit=400`", "podman" },
	{ FORK_LOG,
	  { RUN, .limit[CAUSE_PIDS] = 100, .pids_holder = "ml.slice" },
	  "ml.slice",
	  "--pids" },
	{ "OpenBLAS: pthread_create: Resource temporarily unavailable",
	  { 0 },
	  "OPENBLAS_NUM",
	  "clone" },
	{ "web-app-1  | " EMFILE_LOG,
	  { 0 },
	  "service web-app, set `ulimits: {nofile: 65536}`",
	  "--ulimit" },
	{ "db-1  | " MLOCK_LOG, { 0 }, "`ulimits: {memlock: -1}`", "--ulimit" },
	{ CRI EMFILE_LOG, { 0 }, "`ulimit -Sn $(ulimit -Hn)`", "--ulimit" },
	{ CRI MLOCK_LOG, { 0 }, "IPC_LOCK", "--ulimit" },
	{ MLOCK_LOG, { 0 }, "ulimits: {memlock: -1}; in Kubernetes, add IPC_LOCK", "shmrun" },
	{ ELASTIC_LOG, { 0 }, "`--ulimit nofile=131072`", "clone" },
	{ ELASTIC_LOG,
	  { RUN, .start.nofile_most = 20000 },
	  "raise LimitNOFILE in its unit; then",
	  "=20000" },
	{ EMFILE_LOG, { RUN, .start.nofile_most = 20000 }, "`--ulimit nofile=20000`", "clone" },
	{ EMFILE_LOG,
	  { RUN, .running = true, .limit[CAUSE_NOFILE] = 1024, .start.nofile_hard = 4096,
	    .start.nofile_most = 9000 },
	  "in this container, run ulimit -Sn 4096",
	  "grow" },
	{ "File \"/torch/utils/x.py\"\n" EMFILE_LOG, { 0 }, "set_sharing_strategy", "Elastic" },
	{ "max virtual memory areas vm.max_map_count [65530] is too low",
	  { 0 },
	  "allow_mmap=false",
	  "clone" },
	{ FULL, { 0 }, "shmrun exec -- COMMAND", "NCCL" },
	{ "NCCL WARN failed to extend /dev/shm/nccl-a",
	  { 0 },
	  "NCCL_SHM_DISABLE=1",
	  "shmrun exec" },
	{ FULL, { INSIDE }, "`shmrun exec --shm 8G -- COMMAND`", "--shm-size" },
	{ EMFILE_LOG,
	  { INSIDE, .limit[CAUSE_NOFILE] = 1024, .start.nofile_hard = 1024 },
	  "ask whoever",
	  "exec" },
	{ FULL, { POD }, "`medium: Memory` on /dev/shm; only if shmrun sizes pods", "--shm-size" },
	{ FULL, { POD, .start.is_planned = true }, "`shmrun/shm: 8Gi`", "emptyDir" },
	{ FULL,
	  { POD, .start.is_planned = true, .start.cap = GIB, .start.cap_kind = CAP_OF_LIMIT,
	    .limit[CAUSE_SHM] = GIB },
	  "raise the memory limit",
	  "host" },
	{ "",
	  { RUN, .oom = OOM_KILLED, .limit[CAUSE_CGROUP_OOM] = GIB, .memory_holder = "ml.service" },
	  "parent cgroup ml.service (MemoryMax, for a service) to 4G",
	  "--memory" },
	{ "",
	  { RUN, KILLED(GIB), .start.limits_swap = true },
	  "`--memory=4G` and `--memory-swap=4G`",
	  "shm-size" },
	{ "",
	  { POD, KILLED(GIB), .start.has_huge_pages = true },
	  "shmrun/huge-pages",
	  "shmrun/shm" },
	{ FULL, { RUN, .start.has_huge_pages = true }, "`--huge-pages off`", "annotation" },
	{ "",
	  { POD, .oom = OOM_BY_HOST, .limit[CAUSE_CGROUP_OOM] = GIB, .host_holder = "kubepods" },
	  "limit of kubepods",
	  "limits.memory" },
	{ "",
	  { POD, KILLED(GIB), .limit[CAUSE_SHM] = 256 * MIB, .start.is_planned = true,
	    .start.is_no_job = true, .start.shm_enlarged = true },
	  "`shmrun/shm: 64Mi`",
	  "limits.memory" },
	{ FULL,
	  { POD, .running = true, .limit[CAUSE_CGROUP_OOM] = GIB, .start.is_no_job = true },
	  "leave the size as it is",
	  "shmrun exec" },
	{ FULL,
	  { RUN, .start.shm_owner = OWNER_HOST },
	  "leaked there (ls -l /dev/shm); or drop --ipc=host",
	  "grow" },
	{ "Bus error (core dumped)", { 0 }, "Under --ipc=host a size is ignored", "grow" },
	{ "Usage of EmptyDir volume \"dshm\" exceeds the limit \"16Gi\".",
	  { 0 },
	  "`sizeLimit: 64Gi`",
	  "medium" },
	{ "pthread_create failed: Resource temporarily unavailable", { 0 }, "ulimit -u", "shm" },
	{ FULL,
	  { RUN, .limit = { [CAUSE_SHM] = 60 * GIB, [CAUSE_HOST_MEMORY] = 64 * GIB } },
	  "no room",
	  "--shm-size" },
};

START_TEST(a_remedy_fits_the_platform_and_the_program)
{
	for (size_t i = 0; i < ARRAY_SIZE(remedies); i++) {
		cleanup_scan struct scan *scan = scan_new();

		scan_feed(scan, remedies[i].log, strlen(remedies[i].log));

		struct verdict verdict = verdict_from_log(scan);
		const char *fix = verdict.suspects[0].fix;

		verdict_weigh_facts(&verdict, &remedies[i].facts);
		assert_contains(fix, remedies[i].fix);
		ck_assert_msg(!strstr(fix, remedies[i].not_fix), "%s", fix);
	}
}
END_TEST

START_TEST(a_wedged_pod_is_not_advised_to_undo_its_smaller_size)
{
	struct request request = usual_request();
	char fix[FIX_SIZE];

	request.trainer = true;
	request.memory_limit = GIB;
	request.pod = (struct pod_state){ .base = SHM_DEFAULT, .ceiling = 256 * MIB };

	struct decision decision = decide(&request, "");
	struct job_facts facts = facts_of(&decision, NULL, NULL);

	facts.start.launcher = LAUNCHER_POD;
	remedy_for(&facts, CAUSE_CGROUP_OOM, 0, fix);
	assert_contains(fix, "shmrun has lowered its /dev/shm to 256M");
	for (int is_running = 0; is_running < 2; is_running++) {
		facts.running = is_running;
		remedy_for(&facts, CAUSE_SHM, 0, fix);
		assert_contains(fix, is_running ? "leave the size" : "resources.limits.memory");
		ck_assert_ptr_null(strstr(fix, "shmrun/shm"));
	}
}
END_TEST

/* Whatever a pod had, the planner must then grant the advised size, with room for the heap. */
START_TEST(the_planner_grants_what_a_pod_is_advised)
{
	static const char *const policies[] = { "", "[defaults]\nmemory_share = 30%" };

	for (uint64_t limit = 256 * MIB; limit <= 4 * GIB; limit *= 2) {
		for (size_t i = 0; i < 2 * ARRAY_SIZE(policies); i++) {
			struct request request = usual_request();

			request.trainer = true;
			request.memory_limit = limit;

			struct decision decision = decide(&request, policies[i / 2]);
			struct job_facts facts = facts_of(&decision, NULL, NULL);

			facts.start.launcher = LAUNCHER_POD;

			struct room room =
				room_plan(&facts, i % 2 ? CAUSE_SHM : CAUSE_CGROUP_OOM, 0);

			ck_assert_uint_gt(room.shm, decision.plan.shm.size);
			ck_assert_uint_ge(room.memory, limit + room.shm);
			request.memory_limit = room.memory;
			hints_set(&request.hints, HINT_SHM, room.shm, ORIGIN_ANNOTATION,
			          "shmrun/shm");
			ck_assert_uint_eq(decide(&request, policies[i / 2]).plan.shm.size,
			                  room.shm);
		}
	}
}
END_TEST

START_TEST(a_pod_is_advised_a_hint_only_where_one_counts)
{
	struct request request = usual_request();

	for (int is_audit = 0; is_audit < 2; is_audit++) {
		struct decision decision =
			decide(&request, is_audit ? "[defaults]\nmode = audit" : "");
		struct job_facts facts = facts_of(&decision, NULL, NULL);
		char fix[FIX_SIZE];

		facts.start.launcher = LAUNCHER_POD;
		remedy_for(&facts, CAUSE_SHM, 0, fix);
		assert_contains(fix, is_audit ? "emptyDir" : "shmrun/shm");
		ck_assert_ptr_null(strstr(fix, is_audit ? "shmrun/shm" : "emptyDir"));
	}
}
END_TEST

START_TEST(a_stored_kind_counts_whatever_the_words_are)
{
	struct decision decision = { .way_in = "hook", .planned = true };

	notes_add(&decision.plan.warnings, NOTE_TOO_LOW, "ignored, and capped at nothing");
	notes_add(&decision.plan.warnings, NOTE_CAPPED, "cut");
	notes_add(&decision.not_applied, NOTE_MEMLOCK, "nofile");

	cleanup_json struct json *entry = decision_entry(&decision, NULL);

	ck_assert_str_eq(log_entry_note(entry, NOTE_CAPPED), "cut");
	ck_assert_str_eq(log_entry_note(entry, NOTE_MEMLOCK), "nofile");
	ck_assert_ptr_null(log_entry_note(entry, NOTE_BAD_HINT));
	ck_assert_ptr_null(log_entry_note(entry, NOTE_NOFILE));
}
END_TEST

/* Returns each entry's container, why it was left alone, and its notes' kinds. */
static char *describe_log(const char *path)
{
	cleanup_json struct json *entries = json_add(NULL, NULL, JSON_ARRAY);
	char text[1024] = "";

	ck_assert_int_eq(log_entries_read(entries, path, SIZE_MAX, DROP_ERROR), 0);
	json_foreach(entry, entries) {
		TEXT_APPEND(text, "%s:", json_text_at(entry, "container"));
		if (log_entry_exemption(entry))
			TEXT_APPEND(text, " %s", exemption_specs[log_entry_exemption(entry)].name);
		for (enum note_kind kind = 0; kind < NOTE_KIND_COUNT; kind++)
			if (log_entry_note(entry, kind))
				TEXT_APPEND(text, " %s", note_kind_names[kind]);
		TEXT_APPEND(text, "; ");
	}
	return text_new("%s", text);
}

START_TEST(the_released_logs_read_whole)
{
	cleanup_free char *first =
		describe_log(TEST_DATA "/released/root/var/log/shmrun/decisions.jsonl");
	cleanup_free char *second = describe_log(TEST_DATA "/released/decisions-with-caps.jsonl");

	ck_assert_str_eq(
		first,
		"web: no_sign; broken:; trainer: max_map_count; wrapped: max_map_count; recent: nofile max_map_count; ");
	ck_assert_str_eq(
		second,
		"plain: no_sign; disabled: opted_out; mistyped: no_sign bad_hint; misspelt: no_sign bad_hint; capped: capped; low: too_low; none: apply_none; ");
}
END_TEST

static void log_at(const char *path, int second, const char *container, const char *name)
{
	struct decision decision = { .way_in = "hook" };

	TEXT_SET(decision.about.container, "%s", container);

	cleanup_json struct json *entry = decision_entry(&decision, NULL);

	json_add_string(entry, "time", stamp_show(second).text);
	json_add_string(entry, "name", name);

	cleanup_free char *line = json_format(entry, JSON_ONE_LINE);

	ck_assert_int_eq(log_append(path, line, DROP_ERROR), 0);
}

START_TEST(entries_of_several_logs_come_in_the_order_of_time)
{
	cleanup_json struct json *entries = json_add(NULL, NULL, JSON_ARRAY);
	char names[16] = "";

	scratch_enter();
	log_at("spare", 1, "job", "a");
	log_at("log" LOG_OLDER_SUFFIX, 2, "job", "b");
	log_at("log", 2, "job", "c");
	log_at("spare", 3, "job", "d");
	log_at("spare", 3, "job-2", "x");
	log_at("log", 4, "job", "e");
	log_at("spare", 5, "job", "f");
	log_entries_find(entries, "log", "container", "job");
	log_entries_find(entries, "missing", "container", "job");
	log_entries_find(entries, NULL, "container", "job");
	log_entries_find(entries, "spare", "container", "job");
	json_foreach(entry, entries)
		TEXT_APPEND(names, "%s", json_text_at(entry, "name"));
	ck_assert_str_eq(names, "abcdef");
	ck_assert_str_eq(json_text_at(entries->last, "name"), "f");
}
END_TEST

int main(void)
{
	return run_suite(
		"facts",
		(const TTest *[]){ a_pasted_log_shows_the_size_and_the_memory_limit,
	                           a_plan_gives_the_same_facts_as_its_entry_in_the_log,
	                           the_kernel_counts_before_the_log_and_the_log_before_the_engine,
	                           the_log_says_why_a_container_was_left_alone,
	                           a_remedy_fits_the_platform_and_the_program,
	                           a_pod_is_advised_a_hint_only_where_one_counts,
	                           a_wedged_pod_is_not_advised_to_undo_its_smaller_size,
	                           the_planner_grants_what_a_pod_is_advised,
	                           a_stored_kind_counts_whatever_the_words_are,
	                           the_released_logs_read_whole,
	                           entries_of_several_logs_come_in_the_order_of_time, NULL });
}
