/* Which Event is sent next, and which is dropped. */
#include <math.h>

#include "report/queue.h"
#include "suite.h"
#include "util/text.h"

static struct queue queue;

static void add(const char *namespace, int number, unsigned run, double now)
{
	struct pod_ref ref = { .uid = "uid", .container = "main", .run = run };

	TEXT_SET(ref.namespace, "%s", namespace);
	TEXT_SET(ref.pod, "%s%d", namespace, number);

	struct event event = event_warning(&ref, "LimitReached", "shm", 0);

	event.is_warning = number >= 0;
	queue_add(&queue, &event, now);
}

static struct queued_event *take(const char *pod, double now)
{
	struct queued_event *item = queue_take(&queue, now);

	ck_assert_ptr_nonnull(item);
	ck_assert_str_eq(item->event.about.pod, pod);
	return item;
}

static void deliver(const char *pod, double now)
{
	ck_assert(!queue_finish(&queue, take(pod, now), DELIVERY_DONE, 0, now));
}

START_TEST(namespaces_take_turns)
{
	for (int i = 0; i < 3; i++)
		add("a", i, 0, 1);
	add("b", 0, 0, 2);
	add("b", 1, 0, 2);
	deliver("a0", 3);
	deliver("b0", 4);
	deliver("a1", 5);
	deliver("b1", 6);
	deliver("a2", 7);
	ck_assert_uint_eq(queue.counts.sent, 5);
	ck_assert(isinf(queue_due(&queue)));
}
END_TEST

START_TEST(a_namespace_that_hangs_or_fails_holds_up_only_itself)
{
	add("hangs", 0, 0, 1);
	add("fails", 0, 0, 1);
	take("hangs0", 1);
	ck_assert(queue_finish(&queue, take("fails0", 1), DELIVERY_FAILED, 100, 1));
	add("hangs", 1, 0, 2);
	add("fails", 1, 0, 2);
	add("well", 0, 0, 2);
	deliver("well0", 2);
	ck_assert_ptr_null(queue_take(&queue, 100));
	deliver("fails0", 102);
	deliver("fails1", 102);
}
END_TEST

START_TEST(an_event_that_always_fails_lets_the_next_go_and_is_tried_less_often)
{
	double now = 1;

	add("a", 0, 0, now);
	add("a", 1, 0, now);
	queue_finish(&queue, take("a0", now), DELIVERY_FAILED, 0, now);
	deliver("a1", now = 2);
	for (int i = 0; i < 20; i++) {
		now = queue_due(&queue);
		ck_assert(queue_finish(&queue, take("a0", now), DELIVERY_FAILED, 0, now));
	}
	ck_assert_double_eq_tol(queue_due(&queue) - now, 12.5, 2.51);
}
END_TEST

START_TEST(a_forbidden_event_is_dropped_at_its_fifth_try)
{
	add("a", 0, 0, 0);
	for (int i = 1; i <= 5; i++)
		ck_assert(queue_finish(&queue, take("a0", i * 20), DELIVERY_FORBIDDEN, 0, i * 20) ==
		          (i < 5));
	ck_assert_uint_eq(queue.counts.dropped, 1);
	ck_assert_uint_eq(queue.counts.waiting, 0);
}
END_TEST

START_TEST(a_flood_drops_only_its_own_namespaces_events_and_the_normal_first)
{
	add("quiet", -1, 0, 1);
	add("flood", 0, 0, 2);
	add("flood", -1, 0, 2);
	for (int i = 1; i < QUEUE_MOST - 1; i++)
		add("flood", i, 0, 2);
	ck_assert_str_eq(queue.items[2]->event.about.pod, "flood1");
	add("late", 0, 0, 3);
	ck_assert_uint_eq(queue.counts.dropped, 2);
	deliver("quiet-1", 4);
	deliver("flood1", 5);
	deliver("late0", 6);
}
END_TEST

START_TEST(runs_that_fail_during_an_outage_are_counted_in_one_event)
{
	add("a", 0, 0, 1);
	add("a", 0, 1, 1);
	add("a", 0, 1, 1);

	struct queued_event *first = take("a0", 1);

	add("a", 0, 2, 1);
	queue_finish(&queue, first, DELIVERY_FAILED, 0, 1);
	ck_assert_uint_eq(queue.counts.waiting, 1);
	ck_assert_uint_eq(queue.items[0]->event.count, 3);
	ck_assert_uint_eq(queue.items[0]->event.about.run, 2);
}
END_TEST

int main(void)
{
	return run_suite(
		"queue",
		(const TTest *[]){
			namespaces_take_turns, a_namespace_that_hangs_or_fails_holds_up_only_itself,
			an_event_that_always_fails_lets_the_next_go_and_is_tried_less_often,
			a_forbidden_event_is_dropped_at_its_fifth_try,
			a_flood_drops_only_its_own_namespaces_events_and_the_normal_first,
			runs_that_fail_during_an_outage_are_counted_in_one_event, NULL });
}
