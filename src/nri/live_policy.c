#include "nri/live_policy.h"

#include <errno.h>
#include <libgen.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "store/policy_files.h"
#include "sys/file.h"
#include "util/text.h"

/* For a removed file to be put back, and for a file's times to move on. */
#define SETTLE_SECONDS 2

/* The engine may be waiting, and the last good policy will do. */
#define WAIT_SECONDS 0.05

/* The policy's files, at one moment. */
struct survey {
	struct strv files, filled;
	struct hash state;
	time_t changed;
};

#define cleanup_survey __attribute__((cleanup(survey_free)))

static void survey_free(struct survey *survey)
{
	strv_free(&survey->files);
	strv_free(&survey->filled);
}

/* A directory counts only for its owner and mode, since other files may come and go in it. */
static void add_path(struct survey *survey, const char *path)
{
	struct stat status = { 0 };
	int code = stat(path, &status) < 0 ? errno : 0;
	bool is_file = S_ISREG(status.st_mode);
	struct timespec changed = is_file ? status.st_ctim : (struct timespec){ 0 };
	cleanup_free char *state = text_new(
		"%s %s %d %o %u %ju %jd %jd.%ld", survey->state.text, path, code, status.st_mode,
		status.st_uid, (uintmax_t)status.st_ino, (intmax_t)(is_file ? status.st_size : 0),
		(intmax_t)changed.tv_sec, changed.tv_nsec);

	survey->state = hash_of(state);
	survey->changed = MAX(survey->changed, changed.tv_sec);
	if (is_file)
		strv_add(&survey->files, path);
	if (is_file && status.st_size)
		strv_add(&survey->filled, path);
}

static struct survey survey_files(const char *path)
{
	cleanup_free char *copy = xstrdup(path);
	const char *directory = dirname(copy);
	cleanup_free char *escaped = text_escape_glob(directory);
	cleanup_strv struct strv drop_ins = { 0 };
	struct survey survey = { 0 };

	add_path(&survey, directory);
	add_path(&survey, path);
	if (text_equal(text_basename(path), "policy.conf"))
		drop_ins = file_glob("%s/{policy.d,policy.d/*.conf}", escaped);
	strv_foreach(drop_in, &drop_ins)
		add_path(&survey, drop_in);
	return survey;
}

/* A file is empty or gone for a moment as it is replaced, and that would lift its caps. */
static int check_losses(struct live_policy *live, const struct survey *survey, time_t now,
                        struct error *err)
{
	const char *missing = NULL;

	strv_foreach(path, &live->filled) {
		if (!strv_has(&survey->files, path))
			missing = path;
		else if (!strv_has(&survey->filled, path))
			return error_set(err, 0,
			                 "%s is empty (if it is meant to be, put a comment in it)",
			                 path);
	}
	if (!missing || !live->missing_since)
		live->missing_since = missing ? now : 0;
	if (missing && now - live->missing_since < SETTLE_SECONDS)
		return error_set(err, 0, "%s has just gone", missing);
	return 0;
}

struct live_policy live_policy_new(const char *path)
{
	struct live_policy live = { .path = path, .current = policy_new() };

	strv_add(&live.current.errors, "the policy has not been read");
	return live;
}

static void adopt(struct live_policy *live, struct policy *latest)
{
	const struct policy former = live->current;

	live->current = *latest;
	*latest = former;
}

int live_policy_follow(struct live_policy *live, time_t now, struct error *err)
{
	cleanup_survey struct survey survey =
		survey_files(live->path ? live->path : POLICY_DEFAULT_PATH);

	if (check_losses(live, &survey, now, err) < 0)
		return -1;
	if (text_equal(survey.state.text, live->settled.text))
		return 0;

	cleanup_policy struct policy latest = policy_load_within(live->path, WAIT_SECONDS);

	if (policy_usable(&latest, err) == 0) {
		adopt(live, &latest);
		strv_free(&live->filled);
		strv_add_all(&live->filled, survey.filled.items);
		live->settled =
			now - survey.changed >= SETTLE_SECONDS ? survey.state : (struct hash){ "" };
		live->missing_since = 0;
		return 0;
	}
	if (live->current.errors.count)
		adopt(live, &latest);
	return -1;
}
