/* resize_apply as a long-lived process would call it: again and again, on any container's input. */
#include <dirent.h>
#include <string.h>

#include "oci/resize.h"
#include "suite.h"
#include "util/cleanup.h"
#include "util/text.h"

#define TRAINER "\"process\": {\"args\": [\"torchrun\"]}, "
#define SHM "\"mounts\": [{\"destination\": \"/dev/shm\", "

enum {
	REPEATS = 50000
};

/* Each config is start, then middle many times over, then end. */
static const struct {
	const char *start, *middle, *end;
} configs[] = {
	{ "{\"process\": {\"args\": [\"sh\", \"-c\", \"", "sh -c 'A=1 env ", "\"]}}" },
	{ "{\"process\": {\"env\": [", "\"SHMRUN_WORKERS=many\", ", "\"SHMRUN_SHM=1E\"]}}" },
	{ "{\"process\": {\"env\": [\"NVIDIA_VISIBLE_DEVICES=", "0,", "\"]}}" },
	{ "{" TRAINER SHM "\"type\": \"bind\", \"source\": \"", "/x", "/sandboxes/a/shm\"}]}" },
	{ "{" TRAINER SHM "\"type\": \"tmpfs\", \"source\": \"shm\", \"options\": [", "\"size=\", ",
	  "\"size=64m\"]}]}" },
	{ "{" TRAINER "\"linux\": {\"cgroupsPath\": \"", "/..", "\"}}" },
	{ "{\"mounts\": {", "\"a\": [], ",
	  "\"b\": 1}, \"hooks\": [[1]], \"annotations\": [\"shmrun/gpus=all\"]}" },
};

static struct json *make_config(size_t row)
{
	cleanup_strv struct strv parts = { 0 };
	struct error err = { 0 };

	strv_add(&parts, configs[row].start);
	for (int i = 0; i < REPEATS; i++)
		strv_add(&parts, configs[row].middle);
	strv_add(&parts, configs[row].end);

	cleanup_free char *text = strv_join(&parts, "");
	struct json *config = json_parse(text, strlen(text), &err);

	ck_assert_msg(config, "%s", err.message);
	return config;
}

static int count_descriptors(void)
{
	DIR *directory = must(opendir("/proc/self/fd"));
	int count = 0;

	while (readdir(directory))
		count++;
	closedir(directory);
	return count;
}

START_TEST(hostile_configs_get_a_plan_or_an_error_and_leave_nothing_open)
{
	cleanup_policy struct policy policy = policy_new();
	int descriptors = count_descriptors(), errors = 0;

	for (size_t row = 0; row < ARRAY_SIZE(configs); row++) {
		cleanup_bundle struct bundle bundle = { .config = make_config(row),
			                                .pid = getpid(),
			                                .rootfs = text_new("/proc") };
		struct decision decision = { 0 };
		struct error err = { 0 };

		errors += resize_apply(&bundle, &NO_USER_SETTINGS, &policy, &decision, &err) < 0;
		ck_assert(decision.planned);
		ck_assert_int_ne(decision.plan.shm.action, ACTION_SET);
	}
	ck_assert_int_eq(errors, 2);
	ck_assert_int_eq(count_descriptors(), descriptors);
}
END_TEST

int main(void)
{
	return run_suite(
		"resize",
		(const TTest *[]){ hostile_configs_get_a_plan_or_an_error_and_leave_nothing_open,
	                           NULL });
}
