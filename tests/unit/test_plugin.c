/* The plugin's policy as its files change, and the state that it shows. */
#include <fcntl.h>
#include <string.h>
#include <sys/wait.h>

#include "nri/live_policy.h"
#include "scratch.h"
#include "store/plugin_mark.h"
#include "util/size.h"

#define MAIN "./policy.conf"
#define DROP_IN "./policy.d/cap.conf"

static struct live_policy live;
static struct error why;
static time_t later; /* than the real time */

static int follow(void)
{
	return live_policy_follow(&live, time(NULL) + later, &why);
}

static uint64_t cap(void)
{
	return policy_settings(&live.current, NULL).of[SETTING_SHM_MAX];
}

static void begin(void)
{
	scratch_enter();
	append_to(MAIN, "[defaults]\nshm_max = 1G\n");
	live = live_policy_new(MAIN);
}

START_TEST(a_file_that_is_being_rewritten_counts_once_it_is_closed)
{
	begin();
	ck_assert_int_eq(follow(), 0);

	int fd = open(MAIN, O_WRONLY | O_TRUNC);

	ck_assert_int_eq(follow(), -1);
	dprintf(fd, "[defaults]\n");
	ck_assert_int_eq(follow(), -1);
	assert_contains(why.message, "is being written");
	ck_assert_uint_eq(cap(), GIB);
	dprintf(fd, "shm_max = 2G\n");
	close(fd);
	ck_assert_int_eq(follow(), 0);
	ck_assert_uint_eq(cap(), 2 * GIB);
}
END_TEST

START_TEST(a_half_written_file_is_no_first_policy)
{
	begin();
	ck_assert_int_ge(open(MAIN, O_WRONLY), 0);
	ck_assert_int_eq(follow(), -1);
	assert_contains(live.current.errors.items[0], "is being written");
}
END_TEST

START_TEST(an_emptied_file_lifts_no_cap_but_one_that_was_always_empty_is_good)
{
	begin();
	append_to(DROP_IN, "");
	later = 1000;
	ck_assert_int_eq(follow(), 0);
	ck_assert_int_eq(truncate(MAIN, 0), 0);
	ck_assert_int_eq(follow(), -1);
	assert_contains(why.message, "is empty");
	ck_assert_uint_eq(cap(), GIB);
	append_to(MAIN, "# nothing\n");
	ck_assert_int_eq(follow(), 0);
	ck_assert_uint_eq(cap(), UNLIMITED);
}
END_TEST

START_TEST(a_drop_in_counts_at_once_and_its_removal_once_it_has_stayed_away)
{
	begin();
	later = 1000;
	ck_assert_int_eq(follow(), 0);
	append_to(DROP_IN, "[defaults]\nshm_max = 256M\n");
	ck_assert_int_eq(follow(), 0);
	ck_assert_int_eq(unlink(DROP_IN), 0);
	ck_assert_int_eq(follow(), -1);
	ck_assert_uint_eq(cap(), 256 * MIB);
	later += 2;
	ck_assert_int_eq(follow(), 0);
	ck_assert_uint_eq(cap(), GIB);
}
END_TEST

/* A process does not see its own locks. */
static int state_at(double now)
{
	int status;

	if (fork() == 0)
		_exit(plugin_mark_find("./nri.sock", MARK_IN_CONTAINER, now, DROP_ERROR));
	wait(&status);
	return WEXITSTATUS(status);
}

START_TEST(the_mark_shows_each_state_and_a_plugin_that_has_stopped_renewing_it)
{
	static const enum plugin_state states[] = { PLUGIN_OLD_POLICY, PLUGIN_WELL,
		                                    PLUGIN_NO_POLICY, PLUGIN_UNCONFINED };

	scratch_enter();

	int mark = plugin_mark_open("./nri.sock");

	ck_assert_int_eq(state_at(0), PLUGIN_ABSENT);
	for (unsigned i = 0; i < ARRAY_SIZE(states); i++) {
		plugin_mark_set(mark, states[i], 1000.0 * i);
		ck_assert_int_eq(state_at(1000.0 * i + 60), states[i]);
		ck_assert_int_eq(state_at(1000.0 * i + 61), PLUGIN_STUCK);
	}
	/* As version 0.1.0 does. */
	ck_assert_int_eq(fcntl(mark, F_SETLK, &(struct flock){ .l_type = F_RDLCK }), 0);
	ck_assert_int_eq(state_at(1e6), PLUGIN_WELL);
	close(mark);
	ck_assert_int_eq(state_at(1e6), PLUGIN_ABSENT);
}
END_TEST

int main(void)
{
	return run_suite(
		"plugin",
		(const TTest *[]){
			a_file_that_is_being_rewritten_counts_once_it_is_closed,
			a_half_written_file_is_no_first_policy,
			an_emptied_file_lifts_no_cap_but_one_that_was_always_empty_is_good,
			a_drop_in_counts_at_once_and_its_removal_once_it_has_stayed_away,
			the_mark_shows_each_state_and_a_plugin_that_has_stopped_renewing_it,
			NULL });
}
