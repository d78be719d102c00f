#include "store/plugin_mark.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>

#include "sys/process.h"
#include "util/cleanup.h"

/*
 * The plugin can write no file that the node sees, and a file would outlive a plugin that was
 * killed. So it holds a read lock on a range of bytes of the socket's directory. The range need not
 * exist, the kernel drops the lock when the plugin ends, and F_GETLK tells any process the range.
 * That carries three things:
 *
 *   who    The offsets are divided into spans, one for each mount namespace. So during a roll-out,
 *          --ready finds the plugin of its own pod and not the old pod's.
 *   state  The lock starts that many bytes into the span.
 *   when   It ends STATE_BYTES into the span, plus the second in which it was last renewed.
 */
enum {
	SPAN_BYTES = 1 << 30,
	STATE_BYTES = 16,
	STUCK_SECONDS = 60
};

const char *const plugin_state_texts[PLUGIN_STATE_COUNT] = {
	[PLUGIN_WELL] = "registered",
	[PLUGIN_UNCONFINED] = "registered, but runs without its seccomp filter",
	[PLUGIN_OLD_POLICY] = "registered, but keeps an older policy, as it cannot use the new one",
	[PLUGIN_NO_POLICY] = "registered, but sizes no pod, as it has no good policy",
	[PLUGIN_STUCK] = "stopped or stuck, and sizes no pod",
	[PLUGIN_ABSENT] = "not registered with the engine",
};

int plugin_mark_open(const char *socket)
{
	cleanup_free char *copy = xstrdup(socket);

	return open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

static off_t own_span(void)
{
	struct stat namespace = { 0 };

	stat("/proc/self/ns/mnt", &namespace);
	return (off_t)(namespace.st_ino % UINT32_MAX) * SPAN_BYTES;
}

static struct flock lock_of(short type, off_t start, off_t length)
{
	return (struct flock){ .l_type = type, .l_start = start, .l_len = length };
}

/* Unlike an flock, this kind is not shared with workers, and can be tested without taking it. */
void plugin_mark_set(int mark, enum plugin_state state, double now)
{
	off_t span = own_span();
	struct flock held = lock_of(F_RDLCK, span + state, STATE_BYTES + (off_t)now - state);
	struct flock former = lock_of(F_UNLCK, span, state);

	fcntl(mark, F_SETLK, &held);
	if (state != PLUGIN_WELL)
		fcntl(mark, F_SETLK, &former);
}

int plugin_mark_find(const char *socket, enum mark_scope scope, double now, struct error *err)
{
	cleanup_close int fd = plugin_mark_open(socket);
	struct flock lock = scope == MARK_IN_CONTAINER ? lock_of(F_WRLCK, own_span(), SPAN_BYTES)
	                                               : lock_of(F_WRLCK, 0, 0);

	if (fd < 0 || fcntl(fd, F_GETLK, &lock) < 0)
		return error_set(err, errno, "%s", socket);
	if (lock.l_type == F_UNLCK)
		return PLUGIN_ABSENT;

	cleanup_free char *status = lock.l_pid > 0 ? process_read(lock.l_pid, "status") : NULL;
	off_t state = lock.l_start % SPAN_BYTES, set_at = state + lock.l_len - STATE_BYTES;

	/* The engine drops a plugin that does not answer. */
	if ((status && strstr(status, "State:\tT")) || state > PLUGIN_STUCK ||
	    (off_t)now - set_at > STUCK_SECONDS)
		return PLUGIN_STUCK;
	return (int)state;
}
