#include "nri/plugin.h"

#include <poll.h>
#include <time.h>

#include "nri/live_policy.h"
#include "nri/session.h"
#include "oci/worker.h"
#include "store/plugin_mark.h"
#include "sys/clock.h"
#include "sys/process.h"
#include "util/text.h"

enum {
	RETRY_MS = 250,
	IDLE_MS = 1000,
	REGISTRATION_SECONDS = 30,
};

/* The last line printed on a subject, so that a state which lasts is printed only once. */
struct last_message {
	char text[1024];
};

struct plugin {
	const struct plugin_settings *settings;
	struct live_policy policy;
	enum plugin_state state;
	struct last_message of_policy, of_engine;
};

__attribute__((format(printf, 2, 3))) static void say(struct last_message *last, const char *format,
                                                      ...)
{
	struct last_message latest;
	va_list args;

	va_start(args, format);
	text_vformat(latest.text, sizeof(latest.text), format, args);
	va_end(args);
	if (!text_equal(latest.text, last->text))
		fprintf(stderr, "shmrun-nri: %s\n", latest.text);
	*last = latest;
}

/* Returns whether this is the first good policy. */
static bool follow_policy(struct plugin *plugin)
{
	bool had_one = !plugin->policy.current.errors.count;
	struct error err;

	if (live_policy_follow(&plugin->policy, time(NULL), &err) < 0) {
		plugin->state = had_one ? PLUGIN_OLD_POLICY : PLUGIN_NO_POLICY;
		say(&plugin->of_policy, "%s; %s", err.message,
		    had_one ? "keeping the last good policy"
		            : "no pod is sized until it is mended");
		return false;
	}
	plugin->state = plugin->settings->is_confined ? PLUGIN_WELL : PLUGIN_UNCONFINED;
	if (*plugin->of_policy.text)
		say(&plugin->of_policy, "the policy is good again");
	return !had_one;
}

/* Returns when the connection is over, with why. */
static int converse(struct plugin *plugin, struct session *session, struct error *err)
{
	cleanup_close int mark = -1;
	time_t start = time(NULL);
	bool is_announced = false;

	if (session_register(session, err) < 0)
		return -1;
	for (;;) {
		bool has_input =
			poll(&(struct pollfd){ session->socket, POLLIN, 0 }, 1, IDLE_MS) > 0;
		bool missed_pods = follow_policy(plugin) && session->is_registered;

		workers_tend();
		if (has_input && session_read(session, err) < 0)
			return -1;
		/* An engine lists what is running only to a plugin that has just connected. */
		if (missed_pods)
			return error_set(err, 0, "pods started while there was no policy");
		if (!session->is_registered && time(NULL) - start > REGISTRATION_SECONDS)
			return error_set(err, 0, "the engine did not finish the registration");
		if (!session->is_registered)
			continue;
		if (!is_announced)
			mark = plugin_mark_open(plugin->settings->socket);
		plugin_mark_set(mark, plugin->state, clock_now());
		if (!is_announced)
			say(&plugin->of_engine, "registered with %s%s", session->peer.name,
			    mark < 0 ? ", but cannot show that to --ready" : "");
		is_announced = true;
	}
}

static void connect_once(struct plugin *plugin)
{
	const char *path = plugin->settings->socket;
	cleanup_session struct session session = { .policy = &plugin->policy.current,
		                                   .engine_config =
		                                           plugin->settings->engine_config };
	struct error err;

	session.socket = process_connect(path, &session.peer.pid, &err);
	if (session.socket < 0)
		say(&plugin->of_engine,
		    "waiting for the engine: %s (containerd 2 and CRI-O have NRI on by default; "
		    "see shmrun-kubernetes(7))",
		    err.message);
	else if (converse(plugin, &session, &err) < 0)
		say(&plugin->of_engine, "connecting again: %s", err.message);
}

void plugin_run(const struct plugin_settings *settings)
{
	struct plugin plugin = { .settings = settings,
		                 .policy = live_policy_new(settings->policy) };

	for (;;) {
		follow_policy(&plugin);
		connect_once(&plugin);
		workers_tend();
		poll(NULL, 0, RETRY_MS);
	}
}
