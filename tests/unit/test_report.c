/* The reporter's round, on the files that a kubelet and the plugin write. */
#include <sys/time.h>

#include "fake_probes.h"
#include "plans.h"
#include "report/decision_events.h"

#define FULL "2026-01-01T00:00:00Z stderr F secret </torch_1_2>: No space left on device (28)\n"
#define OTHER_ID(digit) digit "fffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff"
#define LOG "pods/team_job_uid/main/2.log"

static struct node node;
static struct decision_follower follower;
static struct event events[16];
static size_t event_count;
static char reasons[256];

static void post(const struct event *event)
{
	events[event_count++] = *event;
	TEXT_APPEND(reasons, "%s ", event->reason);
}

static void begin(void)
{
	scratch_enter();
	ck_assert_int_eq(mkdir("links", 0755), 0);
	node = node_new("links", post);
	node.setup.probes = &fake_probes;
	decisions_open(&follower, "log");
}

static void add_container(const char *id)
{
	cleanup_free char *link = text_new("links/job_team_main-%s.log", id);

	append_to(LOG, "");
	ck_assert_int_eq(symlink("../" LOG, link), 0);
}

static void pass(int seconds)
{
	while (seconds--) {
		node_refresh(&node);
		decisions_follow(&follower, &node);
		node_poll(&node);
		fake_now++;
	}
}

static void log_sized(const char *policy)
{
	struct request request = usual_request();

	hints_set(&request.hints, HINT_SHM, 8 * GIB, ORIGIN_ANNOTATION, "shmrun/shm");

	struct decision decision = decide(&request, policy);

	decision_log(&decision, "log", NULL);
}

static char *metrics(void)
{
	static char text[64 << 10];
	FILE *out = fmemopen(text, sizeof(text), "w");

	metrics_print(out, &node);
	fclose(out);
	return text;
}

START_TEST(a_decision_waits_for_its_container_and_bounds_its_remedy)
{
	begin();
	log_sized("[defaults]\nshm_max = 2G");
	pass(3);
	ck_assert_str_eq(reasons, "");
	add_container(CONTAINER_ID);
	append_to(LOG, FULL);
	pass(3);
	ck_assert_str_eq(reasons, "Sized Capped LimitReached ");
	assert_contains(events[2].message, "/dev/shm is 2G");
	assert_contains(events[2].message, "`shm_max = 8G`");
	ck_assert_ptr_null(strstr(events[2].message, "secret"));
	ck_assert_uint_eq(events[2].about.run, 2);
	assert_contains(metrics(), "shmrun_decisions_total{outcome=\"sized\"} 1\n");
	assert_contains(metrics(), "shmrun_caps_total 1\n");
	assert_contains(metrics(), "shmrun_verdicts_total{cause=\"shm\"} 1\n");
}
END_TEST

START_TEST(the_decision_log_is_followed_through_cut_lines_and_rotations)
{
	static char endless[100 << 10];
	struct decision decision = { "nri", .about = { CONTAINER_ID, .pod = "job" } };
	cleanup_json struct json *entry =
		decision_entry(&decision, &(struct error){ 0, "crashed" });
	cleanup_free char *line = json_format(entry, JSON_ONE_LINE);

	begin();
	add_container(CONTAINER_ID);
	append_to("log", memset(endless, 'x', sizeof(endless) - 1));
	append_to("log", "\n{");
	pass(1);
	append_to("log", line + 1);
	ck_assert_int_eq(rename("log", "log.1"), 0);
	log_sized("");
	pass(1);
	ck_assert_str_eq(reasons, "NotApplied Sized ");
	assert_contains(metrics(), "shmrun_faults_total 1\n");
}
END_TEST

START_TEST(a_last_message_before_a_rotation_is_read_and_an_old_one_is_not)
{
	begin();
	add_container(CONTAINER_ID);
	append_to(LOG, "Too many open files\n");
	ck_assert_int_eq(utimes(LOG, (struct timeval[2]){ 0 }), 0);
	pass(3);
	append_to(LOG, FULL);
	ck_assert_int_eq(rename(LOG, LOG ".20260101-000000"), 0);
	append_to(LOG, "");
	pass(3);
	ck_assert_str_eq(reasons, "LimitReached ");
	assert_contains(events[0].message, "shm (high");
	ck_assert_int_eq(unlink("links/job_team_main-" CONTAINER_ID ".log"), 0);
	pass(1);
	ck_assert_uint_eq(node.count, 0);
}
END_TEST

START_TEST(a_container_that_starts_with_no_entry_is_counted_once)
{
	begin();
	add_container(OTHER_ID("1"));
	pass(20);
	log_sized("");
	add_container(CONTAINER_ID);
	add_container(OTHER_ID("2"));
	pass(5);
	assert_contains(metrics(), "shmrun_undecided_total 0\n");
	pass(20);
	assert_contains(metrics(), "shmrun_undecided_total 1\n");
	assert_contains(metrics(), "shmrun_containers_measured 0\n");
}
END_TEST

static void log_fault(const char *id, const char *pod)
{
	struct decision decision = { "nri", .about = { .namespace = "team", .name = "main" } };

	TEXT_SET(decision.about.container, "%s", id);
	TEXT_SET(decision.about.pod, "%s", pod);
	decision_log(&decision, "log", &(struct error){ 0, "crashed" });
}

START_TEST(containers_that_never_start_crowd_out_no_decision)
{
	begin();
	for (int i = 0; i < 1000; i++)
		log_fault(i == 500 ? CONTAINER_ID : OTHER_ID("1"), "job");
	pass(3);
	add_container(CONTAINER_ID);
	pass(1);
	ck_assert_str_eq(reasons, "NotApplied ");
}
END_TEST

START_TEST(a_link_that_the_kubelet_cut_short_still_leads_to_its_decision)
{
	char pod[256] = "";

	begin();
	memset(pod, 'p', 200);

	cleanup_free char *log = text_new("%s/pods/team_%s_uid/main/0.log", scratch, pod);
	cleanup_free char *whole = text_new("%s_team_main-%s", pod, CONTAINER_ID);
	cleanup_free char *link = text_new("links/%.251s.log", whole);

	log_fault(OTHER_ID("1"), pod);
	log_fault(CONTAINER_ID, pod);
	append_to(log, FULL);
	ck_assert_int_eq(symlink(log, link), 0);
	pass(5);
	ck_assert_str_eq(reasons, "NotApplied LimitReached ");
	ck_assert_str_eq(events[1].about.pod, pod);
	ck_assert_ptr_nonnull(node_find(&node, CONTAINER_ID));
}
END_TEST

START_TEST(characters_that_reorder_or_hide_text_reach_no_event)
{
	/* U+202E, U+2028 and U+E0041, among letters and an emoji's joiner, which stay. */
	static const char entry[] =
		"{\"container\": \"" CONTAINER_ID "\", \"time\": "
		"\"2999-01-01T00:00:00Z\", \"warnings\": "
		"[\"a\\u202eb\\u2028c\\udb40\\udc41 \\u00e9\\u05d0\\u200d\"]}\n";

	begin();
	add_container(CONTAINER_ID);
	append_to("log", entry);
	pass(1);
	ck_assert_str_eq(events[0].message, "a???b???c???? \u00e9\u05d0\u200d");
}
END_TEST

START_TEST(one_slow_job_costs_only_its_own_share)
{
	begin();
	for (int pid = 1; pid <= 100; pid++) {
		cleanup_free char *id = text_new("%064d", pid);

		add_container(id);
		node_refresh(&node);
		attach_fake(&node_find(&node, id)->monitor, pid);
		node_find(&node, id)->decision_due = 0;
		fakes[pid].cost[METER_MAPS] = pid == 1 ? 0.5 : 0.0001;
	}
	pass(20);
	fakes[100].of[METER_MAPS] = gauge_of(60000, 65530);
	fakes[100].of[METER_MEMORY] = gauge_of(GIB, GIB);
	pass(5);
	ck_assert_str_eq(reasons, "NearLimit ");
	assert_contains(metrics(), "pod=\"job\"} 60000\n");
	pass(975);
	ck_assert_uint_ge(fakes[100].reads[METER_MAPS], 199);
	ck_assert_uint_ge(fakes[1].reads[METER_NOFILE], 199);
	ck_assert_uint_ge(fakes[1].reads[METER_MAPS], 5);
	ck_assert_double_lt(fake_processor_time, 1000 * 0.006);
}
END_TEST

START_TEST(others_get_no_event_and_an_audit_says_would)
{
	struct request plain = usual_request();
	struct decision decision = decide(&plain, "");

	begin();
	add_container(CONTAINER_ID);
	decision_log(&decision, "log", NULL);
	decision_log(&decision, "log", &(struct error){ 0, "cannot resize" });
	pass(1);
	ck_assert_str_eq(reasons, "");
	attach_fake(node.monitors[0], 1);
	log_sized("[defaults]\nmode = audit\nshm_max = 2G");
	pass(1);
	ck_assert_str_eq(reasons, "Sized Capped ");
	assert_contains(events[0].message, "would have /dev/shm 2G");
	assert_contains(events[1].message, "would");
	assert_contains(metrics(), "{outcome=\"would_size\"} 1\n");
	assert_contains(strstr(metrics(), "\nshmrun_shm_would_size_bytes{"), "} 2147483648\n");
	assert_contains(metrics(), "\nshmrun_host_shm_granted_bytes ");
}
END_TEST

START_TEST(an_event_is_counted_once_for_each_run)
{
	struct pod_ref ref = { "team", "job", "uid", "main", 2 };
	struct event event = event_warning(&ref, "LimitReached", "shm", 0);
	cleanup_free char *creation = event_creation(&event, "node");
	cleanup_json struct json *stored = json_parse(creation, strlen(creation), DROP_ERROR);

	ck_assert_str_eq(json_text_at(stored, "involvedObject.uid"), "uid");
	ck_assert_str_eq(json_text_at(stored, "type"), "Warning");
	ck_assert_ptr_null(event_patch(&event, stored));
	ref.run++;
	event = event_warning(&ref, "LimitReached", "shm", 0);
	ck_assert_str_eq(json_text_at(stored, "metadata.name"), event.name);

	cleanup_free char *patch = event_patch(&event, stored);

	assert_contains(patch, "\"count\":2");
}
END_TEST

int main(void)
{
	return run_suite(
		"report",
		(const TTest *[]){ a_decision_waits_for_its_container_and_bounds_its_remedy,
	                           the_decision_log_is_followed_through_cut_lines_and_rotations,
	                           a_last_message_before_a_rotation_is_read_and_an_old_one_is_not,
	                           a_container_that_starts_with_no_entry_is_counted_once,
	                           containers_that_never_start_crowd_out_no_decision,
	                           a_link_that_the_kubelet_cut_short_still_leads_to_its_decision,
	                           characters_that_reorder_or_hide_text_reach_no_event,
	                           one_slow_job_costs_only_its_own_share,
	                           others_get_no_event_and_an_audit_says_would,
	                           an_event_is_counted_once_for_each_run, NULL });
}
