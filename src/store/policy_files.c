#include "store/policy_files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>

#include "sys/clock.h"
#include "sys/file.h"
#include "sys/process.h"
#include "util/text.h"

/*
 * A file that is rewritten in place is empty, or cut short, for a moment; and one that is replaced
 * may be missing. Either would lift its caps. These are how long after a change, in seconds, it
 * counts as being written.
 */
#define AFTER_ANY_CHANGE 0.02
#define AFTER_EMPTYING 10
#define WHILE_OPEN 60 /* NFS refuses every lease, so a refusal counts only so long */

static double age_of(struct statx_timestamp time)
{
	return fabs(clock_read(CLOCK_REALTIME) - (double)time.tv_sec - time.tv_nsec / 1e9);
}

static bool is_same_time(struct statx_timestamp a, struct statx_timestamp b)
{
	return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
}

/* A lease is refused while a file is open for writing. Only its owner and root can ask for one. */
static bool has_writer(int fd)
{
	/* A writer that has to wait sends a signal. Unlike SIGIO, this one is ignored. */
	fcntl(fd, F_SETSIG, SIGURG);
	if (fcntl(fd, F_SETLEASE, F_RDLCK) < 0)
		return errno == EAGAIN;
	fcntl(fd, F_SETLEASE, F_UNLCK);
	return false;
}

/* before is the file's status from before length bytes were read. */
static bool is_being_written(int fd, const struct statx *before, size_t length)
{
	const double age = age_of(before->stx_mtime);
	/* A file that was made empty has never been a policy with caps to lift. */
	const bool was_emptied =
		!length && fabs(age_of(before->stx_btime) - age) > AFTER_ANY_CHANGE;
	const bool is_open = (age < WHILE_OPEN || !length) && has_writer(fd);
	struct statx after;

	/* The kernel empties a file before it sets the time. */
	if (is_open && age >= WHILE_OPEN)
		poll(NULL, 0, (int)(AFTER_ANY_CHANGE * 1000));
	return statx(fd, "", AT_EMPTY_PATH, STATX_BASIC_STATS, &after) < 0 ||
	       !is_same_time(before->stx_mtime, after.stx_mtime) || after.stx_size != length ||
	       age < (is_open       ? WHILE_OPEN
	              : was_emptied ? AFTER_EMPTYING
	                            : AFTER_ANY_CHANGE);
}

static void note_writing(struct policy *policy, const char *path)
{
	policy->is_being_written = true;
	strv_take(&policy->errors,
	          text_new("%s is being written, or has just been emptied; for no settings, leave "
	                   "a comment in it",
	                   path));
}

/* A file that the directory lacks may be on its way back. */
static void check_settled(struct policy *policy, const char *directory)
{
	struct statx status;

	if (statx(AT_FDCWD, directory, 0, STATX_MTIME, &status) == 0 &&
	    age_of(status.stx_mtime) < AFTER_ANY_CHANGE)
		note_writing(policy, directory);
}

/* Whoever can write the policy chooses the program that shmrun-runtime runs as root. */
static int check_owner(struct policy *policy, const char *path, const struct statx *status,
                       struct error *err)
{
	/* In a sticky directory, such as /tmp, others cannot replace root's files. */
	bool sticky = S_ISDIR(status->stx_mode) && (status->stx_mode & S_ISVTX);
	bool writable = (status->stx_mode & (S_IWGRP | S_IWOTH)) && !sticky;

	if (status->stx_uid == 0 && !writable)
		return 0;
	policy->others_write = true;
	if (!process_is_host_root())
		return 0;
	return error_set(err, 0,
	                 "%s: users other than root can write it, so root refuses it; run: "
	                 "chown root %s && chmod go-w %s",
	                 path, path, path);
}

static int check_directory(struct policy *policy, const char *path, struct error *err)
{
	struct statx status;

	return statx(AT_FDCWD, path, 0, STATX_BASIC_STATS, &status) < 0
	               ? error_set(err, errno, "%s", path)
	               : check_owner(policy, path, &status, err);
}

static int load_file(struct policy *policy, const char *path, struct error *err)
{
	cleanup_close int fd = file_open_regular(path, err);
	cleanup_free char *copy = xstrdup(path);
	struct statx status;
	size_t length;

	if (fd < 0)
		return -1;
	if (statx(fd, "", AT_EMPTY_PATH, STATX_BASIC_STATS | STATX_BTIME, &status) < 0)
		return error_set(err, errno, "%s", path);
	if (check_owner(policy, path, &status, err) < 0 ||
	    check_directory(policy, dirname(copy), err) < 0)
		return -1;

	cleanup_free char *text = file_read_descriptor(fd, POLICY_MAX_BYTES, &length, err);

	if (!text)
		return error_wrap(err, "%s", path);
	if (is_being_written(fd, &status, length))
		note_writing(policy, path);
	else
		policy_parse(policy, path, text, length);
	return 0;
}

static int is_drop_in(const struct dirent *entry)
{
	return entry->d_name[0] != '.' && text_ends_with(entry->d_name, ".conf");
}

static void load_drop_ins(struct policy *policy, const char *main_file)
{
	cleanup_free char *copy = xstrdup(main_file);
	cleanup_free char *directory = text_new("%s/policy.d", dirname(copy));
	cleanup_free struct dirent **entries = NULL;
	int count = scandir(directory, &entries, is_drop_in, alphasort);
	struct error err;

	if (count < 0 && errno != ENOENT) {
		error_set(&err, errno, "%s", directory);
		strv_add(&policy->errors, err.message);
	}
	for (int i = 0; i < count; i++) {
		cleanup_free char *path = text_new("%s/%s", directory, entries[i]->d_name);

		if (load_file(policy, path, &err) < 0)
			strv_add(&policy->errors, err.message);
		free(entries[i]);
	}
	if (count >= 0)
		check_settled(policy, directory);
}

static struct policy load_once(const char *file, bool required)
{
	struct policy policy = policy_new();
	cleanup_free char *copy = xstrdup(file);
	struct stat link;
	struct error err;

	policy.named = required ? xstrdup(file) : NULL;
	if (load_file(&policy, file, &err) < 0) {
		/* A dangling link is a lost policy, not an absent one. */
		if (required || err.code != ENOENT ||
		    (lstat(file, &link) == 0 && S_ISLNK(link.st_mode)))
			strv_add(&policy.errors, err.message);
		if (err.code == ENOENT && !required)
			check_settled(&policy, dirname(copy));
	}
	if (text_equal(text_basename(file), "policy.conf"))
		load_drop_ins(&policy, file);
	return policy;
}

static struct policy load(const char *file, bool required, double patience)
{
	const double deadline = clock_now() + patience;
	struct policy policy = load_once(file, required);

	while (policy.is_being_written && clock_now() < deadline) {
		policy_free(&policy);
		poll(NULL, 0, (int)(AFTER_ANY_CHANGE * 1000 / 4));
		policy = load_once(file, required);
	}
	return policy;
}

struct policy policy_load(const char *path)
{
	return policy_load_within(path, POLICY_WAIT_SECONDS);
}

struct policy policy_load_within(const char *path, double seconds)
{
	return load(path ? path : POLICY_DEFAULT_PATH, path != NULL, seconds);
}

struct policy policy_load_under(const char *root)
{
	cleanup_free char *file = text_new("%s" POLICY_DEFAULT_PATH, root);

	return load(file, false, POLICY_WAIT_SECONDS);
}

int policy_usable(const struct policy *policy, struct error *err)
{
	size_t count = policy->errors.count;

	if (count > 1)
		return error_set(err, 0, "%s (and %zu more; run shmrun check)",
		                 policy->errors.items[0], count - 1);
	return count ? error_set(err, 0, "%s", policy->errors.items[0]) : 0;
}

char *policy_option_for_root(const struct policy *policy)
{
	char *text = NULL;
	size_t length;
	FILE *out = must(open_memstream(&text, &length));

	if (policy->named && !policy->others_write) {
		cleanup_free char *here = *policy->named == '/' ? NULL : get_current_dir_name();
		cleanup_free char *path =
			text_new("%s%s%s", here ? here : "", here ? "/" : "", policy->named);

		fputs(" --policy ", out);
		text_print_quoted(out, path);
	}
	fclose(out);
	return must(text);
}
