/* A policy that is being written is no policy. */
#include <fcntl.h>
#include <string.h>
#include <time.h>

#include "scratch.h"
#include "store/policy_files.h"
#include "util/size.h"

#define MAIN "./policy.conf"

/* Makes it seem that the file was last changed that many seconds ago. */
static void age(const char *path, time_t seconds)
{
	const struct timespec then = { time(NULL) - seconds, 0 };

	ck_assert_int_eq(utimensat(AT_FDCWD, path, (struct timespec[]){ then, then }, 0), 0);
}

/* Returns shm_max, or 0 if the policy is being written. */
static uint64_t cap(void)
{
	cleanup_policy struct policy policy = policy_load_within(MAIN, 0);

	ck_assert_int_eq(policy.is_being_written, policy.errors.count > 0);
	return policy.is_being_written ? 0 : policy.defaults.of[SETTING_SHM_MAX];
}

START_TEST(a_file_counts_once_it_is_closed_or_its_writer_has_long_been_idle)
{
	scratch_enter();
	append_to(MAIN, "[defaults]\nshm_max = 1G\n");
	age(MAIN, 5);
	ck_assert_uint_eq(cap(), GIB);

	int fd = open(MAIN, O_WRONLY);

	ck_assert_uint_eq(cap(), 0);
	age(MAIN, 100);
	ck_assert_uint_eq(cap(), GIB);
	age(MAIN, 5);
	close(fd);
	ck_assert_uint_eq(cap(), GIB);
}
END_TEST

START_TEST(an_emptied_file_means_the_defaults_only_after_long)
{
	scratch_enter();
	append_to(MAIN, "[defaults]\nshm_max = 1G\n");
	append_to("policy.d/more.conf", "");
	age(MAIN, 100);
	age("policy.d", 100);
	age("policy.d/more.conf", 2);
	ck_assert_uint_eq(cap(), 0);
	age("policy.d/more.conf", 100);
	ck_assert_uint_eq(cap(), GIB);
}
END_TEST

int main(void)
{
	return run_suite(
		"policy files",
		(const TTest *[]){ a_file_counts_once_it_is_closed_or_its_writer_has_long_been_idle,
	                           an_emptied_file_means_the_defaults_only_after_long, NULL });
}
