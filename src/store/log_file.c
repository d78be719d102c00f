#include "store/log_file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <syslog.h>

#include "sys/file.h"
#include "util/text.h"

enum {
	LOCK_WAIT_MS = 100
};

char *log_path(const char *setting)
{
	return text_equal(setting, "off") ? NULL : xstrdup(*setting ? setting : LOG_DEFAULT_PATH);
}

/*
 * Finds /run/user/UID by its owner: a hook has no environment, and in a user namespace it does not
 * see its real uid.
 */
char *log_users_path(void)
{
	cleanup_strv struct strv homes = file_glob("/run/user/*/");
	struct stat status;

	strv_foreach(home, &homes)
		if (stat(home, &status) == 0 && status.st_uid == geteuid())
			return text_new("%sshmrun/decisions.jsonl", home);
	return NULL;
}

static int open_log(const char *path, struct error *err)
{
	const int flags = O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;
	int fd = open(path, flags, 0644);

	if (fd < 0 && errno == ENOENT) {
		if (file_make_parents(path, 0755, err) < 0)
			return -1;
		fd = open(path, flags, 0644);
	}
	return fd < 0 ? error_set(err, errno, "cannot open %s", path) : fd;
}

static void rotate(const char *path, const struct stat *full)
{
	char older[PATH_MAX + 2];
	struct stat present;

	snprintf(older, sizeof(older), "%s" LOG_OLDER_SUFFIX, path);
	/* Another process may have rotated it while this one waited for the lock. */
	if (stat(path, &present) == 0 && present.st_ino == full->st_ino)
		rename(path, older);
}

int log_append(const char *path, const char *line, struct error *err)
{
	ssize_t length = (ssize_t)strlen(line);
	cleanup_close int fd = open_log(path, err);
	struct stat before;

	if (fd < 0)
		return -1;
	file_lock(fd, LOCK_WAIT_MS);
	if (fstat(fd, &before) < 0)
		return error_set(err, errno, "%s", path);
	if (before.st_size > 0 && before.st_size + length > LOG_MAX_BYTES) {
		rotate(path, &before);
		close(fd);
		fd = open_log(path, err);
		if (fd < 0)
			return -1;
		file_lock(fd, LOCK_WAIT_MS);
		fstat(fd, &before);
	}

	ssize_t put = write(fd, line, (size_t)length);

	if (put == length)
		return 0;
	error_set(err, put < 0 ? errno : ENOSPC, "cannot write %s", path);
	if (put > 0 && ftruncate(fd, before.st_size) < 0)
		TEXT_APPEND(err->message, "; its last line is cut short");
	return -1;
}

/* Not syslog(3), which would hold up the container for as long as the log daemon is stuck. */
void log_to_syslog(int priority, const char *line)
{
	const struct sockaddr_un address = { AF_UNIX, "/dev/log" };
	cleanup_close int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	char message[2048];

	TEXT_SET(message, "<%d>shmrun[%d]: %s", LOG_DAEMON | priority, getpid(), line);
	sendto(fd, message, strlen(message), MSG_NOSIGNAL, (const struct sockaddr *)&address,
	       sizeof(address));
}
