/* The scanner's streaming, how facts settle a verdict, trends, and both versions of cgroups. */
#include <check.h>
#include <ftw.h>
#include <string.h>

#include "diagnose/job_facts.h"
#include "diagnose/lines.h"
#include "diagnose/matcher.h"
#include "diagnose/trend.h"
#include "sys/cgroup.h"
#include "sys/file.h"
#include "sys/kernel_log.h"
#include "test_diagnose_prefixes.h"
#include "util/cleanup.h"
#include "util/size.h"
#include "util/text.h"

#define ENOSPC_LOG "OSError: [Errno 28] No space left on device"
#define MMAP_LOG "unable to mmap 80 bytes from file </torch_1_2>: Cannot allocate memory (12)"
#define KILLED_LOG "DataLoader worker (pid 7) is killed by signal: Killed."
#define THREAD_LOG "RuntimeError: can't start new thread"
#define ID "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"

static struct verdict judge(const char *log, size_t piece)
{
	cleanup_scan struct scan *scan = scan_new();

	for (size_t length; (length = strnlen(log, piece)); log += length)
		scan_feed(scan, log, length);
	return verdict_from_log(scan);
}

START_TEST(log_may_be_cut_anywhere)
{
	struct verdict verdict =
		judge("a\r\n{\"log\":\"x\\n\\u001b[31mToo many\\u0020open \x1b[0mfiles\\n\"}",
	              (size_t)_i);

	ck_assert_uint_eq(verdict.count, 1);
	ck_assert_uint_eq(verdict.suspects[0].line, 2);
	ck_assert_str_eq(verdict.suspects[0].evidence, "Too many open files");
}
END_TEST

/* The word that makes it a lookalike must stay with the message, wherever a window ends. */
START_TEST(long_line_keeps_context)
{
	int width = LINE_WINDOW - 2 * LINE_MARGIN - 100 + _i * 101;
	cleanup_free char *log =
		text_new("%*s inotify %*s%*s", width, "", 500, ENOSPC_LOG, LINE_WINDOW, "");
	struct verdict verdict = judge(log, 4096);

	ck_assert_uint_eq(verdict.count, 0);
	ck_assert_uint_eq(verdict.lookalike_count, 1);
}
END_TEST

static void note_end(size_t term, size_t end, void *context)
{
	text_append(context, 64, "%zu@%zu ", term, end);
}

/* Wherever the matcher splits the line: within the phrase, or within its run of spaces. */
START_TEST(a_phrase_is_found_once_at_any_place)
{
	static struct matcher *matcher;
	const char phrase[] = "no:   space  ";
	const size_t size = sizeof(phrase) - 1;
	char line[1200];

	matcher = matcher_new();
	matcher_add(matcher, "no space ", 7);
	matcher_compile(matcher);
	for (size_t length = size; length < sizeof(line); length += length < 80 ? 1 : 101) {
		for (size_t at = 0; at + size <= length; at++) {
			char found[64] = "", wanted[64];

			memset(line, 'x', length);
			memcpy(line + at, phrase, size);
			matcher_run(matcher, line, length, note_end, found);
			TEXT_SET(wanted, "7@%zu ", at + size - 1);
			if (!text_equal(found, wanted))
				ck_abort_msg("in %zu bytes: %s, not %s", length, found, wanted);
		}
	}
}
END_TEST

/* Candidates go from likeliest to least, and a sure one has no rivals. */
START_TEST(every_signature_is_well_formed)
{
	static const struct signature *const tables[] = {
		space_signatures,     descriptor_signatures, memory_signatures,
		bus_error_signatures, kill_signatures,       stall_signatures,
		task_signatures,      general_signatures,    start_signatures,
	};

	for (size_t i = 0; i < ARRAY_SIZE(tables); i++)
		for (const struct signature *row = tables[i]; row->says; row++) {
			ck_assert_ptr_nonnull(row->why);
			ck_assert_msg(!text_ends_with(row->says, "|"), "%s", row->why);
			for (size_t j = 1; j < CANDIDATES_MOST; j++) {
				ck_assert_msg(row->means[j].confidence <=
				                      row->means[j - 1].confidence,
				              "%s", row->why);
				ck_assert_msg(row->means[0].confidence < CONFIDENCE_HIGH ||
				                      !row->means[j].confidence,
				              "%s", row->why);
			}
		}
}
END_TEST

#define MEMORY(bytes) .limit = { [CAUSE_CGROUP_OOM] = (bytes), [CAUSE_HOST_MEMORY] = 64 * GIB }
#define SHM(size, used) .limit[CAUSE_SHM] = (size), .peak[CAUSE_SHM] = (used)
#define RUNS(cause, most, used)                                                                    \
	.running = true, .measured[CAUSE_##cause] = true, .limit[CAUSE_##cause] = (most),          \
	.peak[CAUSE_##cause] = (used)

static const struct {
	const char *log;
	struct job_facts facts;
	const char *ranking;
} settlements[] = {
	{ ENOSPC_LOG, { 0 }, "disk:medium shm:medium" },
	{ ENOSPC_LOG, { SHM(64 * MIB, 0) }, "shm:medium disk:medium" },
	{ ENOSPC_LOG, { SHM(8 * GIB, 8 * GIB) }, "shm:high" },
	{ ENOSPC_LOG, { SHM(8 * GIB, MIB) }, "disk:medium shm:medium" },
	{ "", { .running = true, SHM(GIB, GIB) }, "shm:medium" },
	{ "", { SHM(GIB, GIB) }, "" },
	{ "", { .exit_status = 135 }, "shm:medium disk:low" },
	{ MMAP_LOG, { .overcommits = true }, "max_map_count:high" },
	{ MMAP_LOG, { 0 }, "max_map_count:medium host_memory:low" },
	{ KILLED_LOG, { .oom = OOM_AT_LIMIT, MEMORY(GIB) }, "cgroup_oom:high" },
	{ KILLED_LOG, { .oom = OOM_KILLED, MEMORY(GIB) }, "cgroup_oom:medium host_memory:low" },
	{ KILLED_LOG, { .oom = OOM_KILLED, MEMORY(UNLIMITED) }, "host_memory:medium" },
	{ KILLED_LOG, { .oom = OOM_KILLED, MEMORY(128 * GIB) }, "host_memory:medium" },
	{ KILLED_LOG, { .oom = OOM_UNKNOWN, MEMORY(GIB) }, "cgroup_oom:medium host_memory:low" },
	{ KILLED_LOG, { .oom = OOM_NONE, MEMORY(GIB) }, "" },
	{ KILLED_LOG, { .oom = OOM_BY_HOST, MEMORY(GIB) }, "host_memory:high" },
	{ "", { .exit_status = 137, MEMORY(GIB) }, "cgroup_oom:medium host_memory:low" },
	{ "WORKER TIMEOUT (pid:17)\nWorker (pid:17) was sent SIGKILL!",
	  { .exit_status = 137, MEMORY(GIB) },
	  "" },
	{ THREAD_LOG, { 0 }, "pids:low host_memory:low max_map_count:low" },
	{ THREAD_LOG, { .refused_pids = true }, "pids:high" },
	{ "", { .refused_pids = true }, "pids:high" },
	{ "Too many open files", { RUNS(NOFILE, 1024, 3) }, "nofile:low" },
	{ "Too many open files", { RUNS(NOFILE, 1024, 1000) }, "nofile:high" },
	{ "Memory cgroup out of memory: Killed process 7",
	  { RUNS(CGROUP_OOM, GIB, MIB) },
	  "cgroup_oom:low" },
	{ "write /dev/shm/a: No space left on device", { RUNS(SHM, 64 * MIB, 0) }, "shm:low" },
	{ "write /dev/shm/a: No space left on device", { RUNS(SHM, 32 * GIB, MIB) }, "shm:low" },
	{ "write /dev/shm/a: No space left on device",
	  { RUNS(SHM, 64 * MIB, 8 * KIB) },
	  "shm:high" },
	{ "Too many open files", { .refused_pids = true }, "nofile:high pids:medium" },
	{ "fork: Resource temporarily unavailable",
	  { .limit[CAUSE_PIDS] = UNLIMITED },
	  "pids:low" },
	{ "", { .exit_status = 137, .oom = OOM_NONE, MEMORY(GIB) }, "" },
	{ "mlock: Cannot allocate memory",
	  { .limit[CAUSE_MEMLOCK] = UNLIMITED },
	  "host_memory:low" },
};

START_TEST(facts_settle_a_verdict)
{
	struct verdict verdict = judge(settlements[_i].log, 4096);
	char ranking[200] = "";

	verdict_weigh_facts(&verdict, &settlements[_i].facts);
	for (size_t i = 0; i < verdict.count; i++)
		TEXT_APPEND(ranking, "%s%s:%s", i ? " " : "",
		            cause_specs[verdict.suspects[i].cause].name,
		            confidence_name(verdict.suspects[i].confidence));
	ck_assert_str_eq(ranking, settlements[_i].ranking);
}
END_TEST

/* Each count starts at 100, and is sampled four times a second for half an hour. */
static const struct {
	uint64_t step, samples_per_step, top, swing;
	bool climbs;
} courses[] = {
	{ .step = 5, .samples_per_step = 1, .top = UNLIMITED, .climbs = true },
	{ .step = 1, .samples_per_step = 40, .top = UNLIMITED, .swing = 300, .climbs = true },
	{ .step = 0, .samples_per_step = 1, .top = UNLIMITED, .swing = 300 },
	{ .step = 100, .samples_per_step = 1, .top = 900 },
	{ .step = 5000, .samples_per_step = 3000, .top = UNLIMITED },
};

START_TEST(only_a_steady_climb_is_a_trend)
{
	struct trend trend = { 0 };
	struct trend_point from;
	bool climbs = false;

	for (uint64_t i = 0; i < 4 * 1800 && !climbs; i++) {
		uint64_t rise = i / courses[_i].samples_per_step * courses[_i].step;
		uint64_t value = 100 + (rise < courses[_i].top ? rise : courses[_i].top);
		struct trend_point sample = { (double)i / 4, value + i % 3 * courses[_i].swing };

		climbs = trend_add(&trend, sample, 40, &from);
	}
	ck_assert_int_eq(climbs, courses[_i].climbs);
}
END_TEST

static const struct {
	const char *table;
	const char *files[13][2];
} hierarchies[] = {
	{ "5:cpu:/\n4:memory:/pod/" ID "/init\n0::/\n",
	  { { "memory/pod/memory.limit_in_bytes", "5000\n" },
	    { "memory/pod/" ID "/memory.limit_in_bytes", "9223372036854771712\n" },
	    { "memory/pod/" ID "/memory.usage_in_bytes", "1000\n" },
	    { "memory/pod/" ID "/memory.stat",
	      "shmem 1\ntotal_shmem 50\ntotal_inactive_file 200\ntotal_active_file 100\n" },
	    { "memory/pod/" ID "/memory.oom_control", "oom_kill_disable 0\noom_kill 2\n" },
	    { "pids/pod/" ID "/pids.current", "30\n" },
	    { "pids/pod/" ID "/pids.max", "40\n" },
	    { "pids/pod/" ID "/pids.events", "max 4\n" },
	    { "memory/pod/" ID "/cgroup.procs", "7\n" },
	    { "memory/pod/" ID "/init/cgroup.procs", "8\n9\n" } } },
	{ "0::/a\\x2db.slice/crio-" ID ".scope/container\n",
	  { { "a\\x2db.slice/memory.max", "5000\n" },
	    { "a\\x2db.slice/crio-" ID ".scope/memory.max", "max\n" },
	    { "a\\x2db.slice/crio-" ID ".scope/memory.current", "1000\n" },
	    { "a\\x2db.slice/crio-" ID ".scope/memory.stat",
	      "shmem_thp 1\nshmem 50\ninactive_file 200\nactive_file 100\n" },
	    { "a\\x2db.slice/crio-" ID ".scope/memory.events", "oom 3\noom_kill 2\n" },
	    { "a\\x2db.slice/crio-" ID ".scope/pids.current", "3\n" },
	    { "a\\x2db.slice/crio-" ID ".scope/pids.max", "2048\n" },
	    { "a\\x2db.slice/crio-" ID ".scope/pids.events", "max 4\n" },
	    { "a\\x2db.slice/pids.current", "30\n" },
	    { "a\\x2db.slice/pids.max", "40\n" },
	    { "a\\x2db.slice/crio-" ID ".scope/container/cgroup.procs", "7\n8\n9\n" } } },
	/* As seen from another pod, which has a cgroup namespace of its own. */
	{ "0::/../../pod7/" ID "\n",
	  { { "kubepods/pod7/memory.max", "5000\n" },
	    { "kubepods/pod7/" ID "/memory.current", "1000\n" },
	    { "kubepods/pod7/" ID "/memory.stat",
	      "shmem 50\ninactive_file 200\nactive_file 100\n" },
	    { "kubepods/pod7/" ID "/memory.events", "oom_kill 2\n" },
	    { "kubepods/pod7/" ID "/pids.current", "3\n" },
	    { "kubepods/pod7/" ID "/pids.max", "max\n" },
	    { "kubepods/pod7/pids.current", "30\n" },
	    { "kubepods/pod7/pids.max", "40\n" },
	    { "kubepods/pod7/pids.events", "max 4\n" },
	    { "kubepods/pids.events", "max 9\n" },
	    { "kubepods/pod7/" ID "/cgroup.procs", "7\n8\n9\n" } } },
};

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
	(void)status, (void)type, (void)place;
	return remove(path);
}

static void write_files(const char *mount, const char *const (*file)[2])
{
	struct error err;

	for (; (*file)[0]; file++) {
		cleanup_free char *path = text_new("%s/%s", mount, (*file)[0]);

		ck_assert_int_eq(file_make_parents(path, 0700, &err), 0);
		ck_assert_int_eq(file_replace(path, (*file)[1], 0600, FILE_VOLATILE, &err), 0);
	}
}

START_TEST(both_cgroup_versions_are_read)
{
	char mount[] = "cgroup-XXXXXX";
	struct cgroup_memory memory;
	cleanup_strv struct strv pids = { 0 };

	ck_assert_ptr_nonnull(mkdtemp(mount));
	write_files(mount, hierarchies[_i].files);

	struct cgroup cgroup = cgroup_locate(mount, hierarchies[_i].table, ID);
	struct cgroup_pids tasks;
	bool was_read = cgroup_read_memory(&cgroup, &memory) && cgroup_read_pids(&cgroup, &tasks);

	cgroup_processes(&cgroup, &pids);
	nftw(mount, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
	ck_assert(was_read && cgroup.is_own);
	ck_assert_uint_eq(memory.used, 700);
	ck_assert_uint_eq(memory.limit, 5000);
	ck_assert_uint_eq(memory.shmem, 50);
	ck_assert_uint_eq(memory.oom_kills, 2);
	ck_assert_str_eq(memory.holder.name, ((const char *[]){ "pod", "a\\x2db.slice", "" })[_i]);
	ck_assert_str_eq(tasks.holder.name, _i == 1 ? "a\\x2db.slice" : "");
	ck_assert_uint_eq(tasks.used, 30);
	ck_assert_uint_eq(tasks.limit, 40);
	ck_assert_uint_eq(tasks.refusals, 4);
	ck_assert_uint_eq(pids.count, 3);
	ck_assert(!cgroup_read_memory(&cgroup, &memory));
}
END_TEST

/* The first pod has run out under its own limit, and the second has only been a victim. */
static const char *const busy_nodes[][12][2] = {
	{ { "memory/kubepods/memory.limit_in_bytes", "9000" },
	  { "memory/kubepods/pod1/memory.limit_in_bytes", "8000" },
	  { "memory/kubepods/pod1/memory.max_usage_in_bytes", "8000" },
	  { "memory/kubepods/pod1/memory.usage_in_bytes", "7000" },
	  { "memory/kubepods/pod1/memory.oom_control", "oom_kill 0" },
	  { "memory/kubepods/pod2/" ID "/memory.limit_in_bytes", "5000" },
	  { "memory/kubepods/pod2/" ID "/memory.max_usage_in_bytes", "2000" } },
	{ { "kubepods/memory.max", "9000" },
	  { "kubepods/memory.events", "oom 2\noom_kill 2" },
	  { "kubepods/pod1/memory.max", "8000" },
	  { "kubepods/pod1/memory.events", "oom 1\noom_kill 1" },
	  { "kubepods/pod1/memory.current", "7000" },
	  { "kubepods/pod2/" ID "/memory.max", "5000" },
	  { "kubepods/pod2/" ID "/memory.events", "oom 0\noom_kill 1" } },
};

START_TEST(the_cgroups_say_whose_memory_ran_out_and_who_holds_it)
{
	char mount[] = "cgroup-XXXXXX";
	bool first_ran_out = false, second_ran_out = true;

	ck_assert_ptr_nonnull(mkdtemp(mount));
	write_files(mount, busy_nodes[_i]);

	struct cgroup first = cgroup_named(mount, 0, "kubepods/pod1/" ID);
	struct cgroup second = cgroup_named(mount, 0, "kubepods/pod2/" ID);
	bool was_read = cgroup_read_ran_out(&first, &first_ran_out) &&
	                cgroup_read_ran_out(&second, &second_ran_out);
	struct cgroup_user largest = cgroup_largest_user(&second);

	nftw(mount, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
	ck_assert(was_read && first_ran_out && !second_ran_out);
	ck_assert_str_eq(largest.name, "pod1");
	ck_assert_uint_eq(largest.used, 7000);
	ck_assert(!cgroup_read_ran_out(&second, &second_ran_out));
}
END_TEST

#define BOOT "<6>[    0.000000] Linux version 6.1\n"
#define KILLED "<3>[   50.2] Memory cgroup out of memory: Killed process 7 (dd) total-vm:9kB\n"
#define KILL(holder, victim)                                                                       \
	"<6>[   50.0] memory: usage 1024kB, limit 1024kB, failcnt 3\n"                             \
	"<6>[   50.1] oom-kill:constraint=X,cpuset=/," holder ",task_memcg=" victim                \
	",task=dd\n" KILLED

static const struct {
	const char *log;
	double since;
	unsigned kill;
	const char *holder;
} kernel_logs[] = {
	{ BOOT KILL("oom_memcg=/docker/" ID, "/docker/" ID), 40, KILL_AT_LIMIT, "" },
	{ KILL("oom_memcg=/ml.slice", "/ml.slice/docker-" ID ".scope"), 40, KILL_BY_HOST,
	  "ml.slice" },
	{ KILL("oom_memcg=/kubepods/pod7", "/kubepods/pod7/" ID), 40, KILL_AT_LIMIT, "" },
	{ KILL("oom_memcg=/kubepods", "/kubepods/pod7/" ID), 40, KILL_BY_HOST, "kubepods" },
	{ BOOT KILL("global_oom", "/docker/" ID), 40, KILL_BY_HOST, "" },
	{ BOOT KILL("oom_memcg=/docker/" ID, "/docker/" ID), 60, KILL_NONE, "" },
	{ BOOT KILL("oom_memcg=/other", "/other"), 40, KILL_NONE, "" },
	{ KILL("oom_memcg=/other", "/other"), 40, KILL_UNKNOWN, "" },
	{ BOOT KILLED, 40, KILL_UNKNOWN, "" },
};

START_TEST(the_kernels_log_says_which_limit_killed)
{
	cleanup_free char *log = text_new("%s", kernel_logs[_i].log);
	struct kernel_record record = kernel_log_search(log, ID, kernel_logs[_i].since);

	ck_assert_uint_eq(record.kill, kernel_logs[_i].kill);
	ck_assert_uint_eq(record.memory_limit,
	                  record.kill == KILL_AT_LIMIT || *record.holder.name ? MIB : 0);
	ck_assert_str_eq(record.holder.name, kernel_logs[_i].holder);
}
END_TEST

int main(void)
{
	Suite *suite = suite_create("diagnose");
	TCase *tests = tcase_create("diagnose");
	SRunner *runner = srunner_create(suite);

	tcase_set_timeout(tests, 0);
	tcase_add_loop_test(tests, log_may_be_cut_anywhere, 1, 9);
	tcase_add_loop_test(tests, long_line_keeps_context, 0, 24);
	tcase_add_test(tests, a_phrase_is_found_once_at_any_place);
	tcase_add_test(tests, every_signature_is_well_formed);
	tcase_add_loop_test(tests, facts_settle_a_verdict, 0, ARRAY_SIZE(settlements));
	tcase_add_loop_test(tests, only_a_steady_climb_is_a_trend, 0, ARRAY_SIZE(courses));
	tcase_add_loop_test(tests, both_cgroup_versions_are_read, 0, ARRAY_SIZE(hierarchies));
	tcase_add_loop_test(tests, the_kernels_log_says_which_limit_killed, 0,
	                    ARRAY_SIZE(kernel_logs));
	tcase_add_loop_test(tests, the_cgroups_say_whose_memory_ran_out_and_who_holds_it, 0,
	                    ARRAY_SIZE(busy_nodes));
	add_prefix_tests(tests);
	suite_add_tcase(suite, tests);
	srunner_run_all(runner, CK_ENV);

	int failed = srunner_ntests_failed(runner);

	srunner_free(runner);
	return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
