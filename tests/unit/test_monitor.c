#include <string.h>
#include <sys/wait.h>

#include "fake_probes.h"
#include "scratch.h"

#define FULL "unable to write to file </torch_1_2>: No space left on device (28)\n"
#define DOUBTFUL "OSError: [Errno 28] No space left on device\n"

static char told[4096];

static void note(struct monitor *monitor, const struct finding *finding)
{
	const struct suspect *first = finding->verdict ? finding->verdict->suspects : NULL;

	(void)monitor;
	if (first)
		TEXT_APPEND(told, "[%s %s]", cause_specs[first->cause].name,
		            confidence_name(first->confidence));
	else
		TEXT_APPEND(told, "[%s]", finding_describe(finding, "FIX").text);
}

static struct monitor_setup setup = { &fake_probes,
	                              note,
	                              { 0.05, 0.25, 0.5, 0.5, [POLL_LOG] = 0.25 },
	                              0.002,
	                              .climb[METER_NOFILE] = 40 };
static struct monitor monitor;
static struct fake *const job = &fakes[1];

static void begin(double patience)
{
	setup.patience = patience;
	monitor = monitor_new(&setup, NULL);
	monitor_count_host_kills(&monitor);
	attach_fake(&monitor, 1);
}

static void pass(int seconds)
{
	for (int tick = 0; tick < seconds * 16; tick++) {
		fake_now += 1.0 / 16;
		monitor_poll(&monitor);
	}
}

static void print(const char *text)
{
	monitor_feed(&monitor, text, strlen(text));
}

START_TEST(a_limit_that_is_near_is_told_once_and_its_peak_is_kept)
{
	begin(0);
	job->of[METER_SHM] = gauge_of(50 * MIB, 64 * MIB);
	pass(1);
	ck_assert_str_eq(told, "");
	job->of[METER_SHM].used = 52 * MIB;
	pass(1);
	job->of[METER_SHM].used = MIB;
	pass(1);
	ck_assert_str_eq(told, "[/dev/shm near the limit: 52M of 64M; FIX]");
	ck_assert_uint_eq(monitor.facts.peak[CAUSE_SHM], 52 * MIB);
}
END_TEST

START_TEST(descriptors_that_climb_are_told_once_and_a_jump_is_not)
{
	begin(0);
	job->of[METER_NOFILE] = gauge_of(10, 65536);
	pass(5);
	job->of[METER_NOFILE].used = 500;
	pass(60);
	ck_assert_str_eq(told, "");
	for (int second = 0; second < 60; second++, job->of[METER_NOFILE].used += 20)
		pass(1);
	assert_contains(told, "descriptors climb steadily");
	ck_assert_ptr_null(strchr(told + 1, '['));
}
END_TEST

START_TEST(a_hung_job_gets_its_verdict_and_again_when_that_is_surer)
{
	begin(0);
	job->of[METER_SHM] = gauge_of(MIB, 64 * MIB);
	print("OSError: [Errno 28] No space ");
	print("left on device");
	ck_assert_str_eq(told, "");
	pass(2);
	ck_assert_str_eq(told, "[shm medium]");
	print("\n" FULL FULL);
	pass(2);
	print(FULL);
	pass(2);
	ck_assert_str_eq(told, "[shm medium][shm high]");
	ck_assert_uint_eq(monitor_conclude(&monitor, -1).suspects[0].line, 2);
}
END_TEST

START_TEST(with_patience_a_doubtful_verdict_waits_for_silence)
{
	begin(5);
	print(DOUBTFUL);
	for (int second = 0; second < 10; second++, print("step\n"))
		pass(1);
	pass(4);
	ck_assert_str_eq(told, "");
	pass(2);
	ck_assert_str_eq(told, "[disk medium]");
	print("OSError: [Errno 24] Too many open files\n");
	pass(2);
	ck_assert_str_eq(told, "[disk medium][nofile high]");
}
END_TEST

START_TEST(with_patience_a_message_that_the_job_outlives_is_forgotten)
{
	begin(5);
	print(DOUBTFUL);
	for (int second = 0; second < 33; second++, print("step\n"))
		pass(1);
	job->has_ended = true;
	pass(10);
	ck_assert_str_eq(told, "");
}
END_TEST

START_TEST(a_job_that_runs_well_is_not_blamed_for_what_it_quotes)
{
	begin(5);
	job->of[METER_SHM] = gauge_of(0, 64 * MIB);
	job->of[METER_NOFILE] = gauge_of(3, 1024);
	job->of[METER_MEMORY] = gauge_of(MIB, GIB);
	print(FULL DOUBTFUL "Too many open files\nCUDA out of memory\n"
	                    "Out of memory: Killed process 7 (python)\n");
	pass(40);
	job->has_ended = true;
	pass(10);
	ck_assert_str_eq(told, "");
}
END_TEST

START_TEST(a_message_counts_once_a_reading_or_the_end_bears_it_out)
{
	begin(5);
	job->of[METER_NOFILE] = gauge_of(3, 1024);
	print("Too many open files\n");
	pass(4);
	job->of[METER_NOFILE].used = 700;
	pass(2);
	ck_assert_str_eq(told, "[nofile high]");
	print("CUDA out of memory\n");
	pass(10);
	ck_assert_str_eq(told, "[nofile high]");
	job->has_ended = true;
	pass(2);
	ck_assert_str_eq(told, "[nofile high][gpu_memory high]");
}
END_TEST

START_TEST(a_job_that_ends_in_silence_on_a_full_shm_gets_a_verdict)
{
	begin(5);
	pass(1);
	*job = (struct fake){ .of[METER_SHM] = gauge_of(64 * MIB, 64 * MIB), .has_ended = true };
	pass(2);
	ck_assert_str_eq(told, "[shm medium]");
	ck_assert(!monitor_is_measuring(&monitor));
	ck_assert_uint_eq(job->reads[METER_SHM], 1);
}
END_TEST

START_TEST(an_oom_kill_is_told_with_no_message)
{
	begin(5);
	job->of[METER_MEMORY] = gauge_of(MIB, GIB);
	job->oom_kills = 1;
	pass(2);
	ck_assert_str_eq(told, "[cgroup_oom medium]");
}
END_TEST

START_TEST(a_refused_fork_is_told_with_no_message)
{
	begin(5);
	job->of[METER_PIDS] = gauge_of(10, 2048);
	pass(2);
	ck_assert_str_eq(told, "");
	job->pids_refusals = 1;
	pass(2);
	ck_assert_str_eq(told, "[pids high]");
}
END_TEST

START_TEST(the_hosts_count_covers_a_kill_in_the_last_moment)
{
	for (unsigned kills = 0; kills < 2; kills++) {
		*job = (struct fake){ .of[METER_MEMORY] = gauge_of(MIB, GIB) };
		begin(0);
		/* Another container's, while this one's own count could be read. */
		fake_host_kills++;
		pass(1);
		*job = (struct fake){ .has_ended = true };
		fake_host_kills += kills;

		struct verdict verdict = monitor_conclude(&monitor, 137);

		ck_assert_uint_eq(verdict.count > 0, kills);
		ck_assert(!kills || verdict.suspects[0].cause == CAUSE_CGROUP_OOM);
	}
}
END_TEST

START_TEST(a_costly_reading_is_taken_less_often_and_delays_no_other)
{
	begin(0);
	job->cost[METER_MAPS] = 0.1;
	pass(480);
	ck_assert_uint_eq(job->reads[METER_MAPS], 10);
	ck_assert_uint_ge(job->reads[METER_NOFILE], 1900);
}
END_TEST

START_TEST(one_slow_reading_leaves_no_gap)
{
	begin(0);
	pass(30);
	job->cost[METER_SHM] = 0.015;
	fake_now += 0.1;
	monitor_poll(&monitor);
	job->cost[METER_SHM] = 0;
	job->reads[METER_SHM] = 0;
	pass(1);
	ck_assert_uint_eq(job->reads[METER_SHM], 16);
}
END_TEST

START_TEST(a_message_is_read_on_either_side_of_a_rotation)
{
	scratch_enter();
	begin(5);
	monitor.log_file = tail_open("0.log", NULL);
	append_to("0.log", "started\n");
	pass(1);
	ck_assert_int_eq(rename("0.log", "0.log.1"), 0);
	append_to("0.log", "");
	pass(1);
	append_to("0.log.1", FULL);
	append_to("0.log", "going on\n");
	pass(3);
	ck_assert_str_eq(told, "[shm high]");
	ck_assert_int_eq(truncate("0.log", 0), 0);
	pass(1);
	append_to("0.log", "Too many open files\n");
	pass(3);
	ck_assert_str_eq(told, "[shm high][nofile high]");
	monitor_free(&monitor);
}
END_TEST

START_TEST(a_process_has_ended_even_before_it_is_reaped)
{
	pid_t child = fork();

	if (child == 0)
		_exit(pause());

	cleanup_usage struct usage usage = usage_open(child, "");

	ck_assert(!usage_has_ended(&usage));
	kill(child, SIGKILL);
	ck_assert_int_eq(waitid(P_PID, (id_t)child, &(siginfo_t){ 0 },
	                        WEXITED | (usage.pid_fd < 0 ? 0 : WNOWAIT)),
	                 0);
	ck_assert(usage_has_ended(&usage));
}
END_TEST

int main(void)
{
	return run_suite(
		"monitor",
		(const TTest *[]){ a_limit_that_is_near_is_told_once_and_its_peak_is_kept,
	                           descriptors_that_climb_are_told_once_and_a_jump_is_not,
	                           a_hung_job_gets_its_verdict_and_again_when_that_is_surer,
	                           with_patience_a_doubtful_verdict_waits_for_silence,
	                           with_patience_a_message_that_the_job_outlives_is_forgotten,
	                           a_job_that_runs_well_is_not_blamed_for_what_it_quotes,
	                           a_message_counts_once_a_reading_or_the_end_bears_it_out,
	                           a_job_that_ends_in_silence_on_a_full_shm_gets_a_verdict,
	                           an_oom_kill_is_told_with_no_message,
	                           a_refused_fork_is_told_with_no_message,
	                           the_hosts_count_covers_a_kill_in_the_last_moment,
	                           a_costly_reading_is_taken_less_often_and_delays_no_other,
	                           one_slow_reading_leaves_no_gap,
	                           a_message_is_read_on_either_side_of_a_rotation,
	                           a_process_has_ended_even_before_it_is_reaped, NULL });
}
