#include "oci/runtime_call.h"

#include <string.h>

#include "util/text.h"

/* Global ones, and those of create, run, restore, exec and delete. Any other is a boolean. */
static const char value_flags[] =
	"root log log-format log-level criu rootless cgroup-manager b bundle f config console-socket "
	"pid-file pidfd-socket preserve-fds p process cwd e env u user g additional-gids "
	"process-label apparmor c cap cgroup image-path work-path "
	"manage-cgroups-mode empty-ns lsm-profile lsm-mount-context";

static void note_flag(struct runtime_call *call, const char *name, const char *value)
{
	if (text_equal(name, "root"))
		call->root = value;
	else if (text_in_list(name, "b bundle"))
		call->bundle = value;
	else if (text_in_list(name, "f config"))
		call->config = value;
	else if (text_equal(name, "log"))
		call->log = value;
	else if (text_equal(name, "log-format"))
		call->log_format = value;
	else if (text_in_list(name, "p process"))
		call->process = value;
}

struct runtime_call runtime_call_parse(char *const *words)
{
	struct runtime_call call = { 0 };

	/* What follows the id of an exec is the command to run. */
	while (*++words && !(call.id && text_equal(call.verb, "exec"))) {
		if (**words != '-') {
			if (call.verb && !call.id)
				call.id = *words;
			if (!call.verb) {
				call.verb = *words;
				call.rest = words + 1;
			}
			continue;
		}

		const char *start = *words + strspn(*words, "-"), *equals = strchr(start, '=');
		cleanup_free char *name = xstrndup(start, strcspn(start, "="));

		if (equals)
			note_flag(&call, name, equals + 1);
		else if (text_equal(call.verb, "delete") && text_in_list(name, "f force"))
			call.force = true;
		else if (words[1] && text_in_list(name, value_flags))
			note_flag(&call, name, *++words);
	}
	return call;
}

bool runtime_call_creates(const struct runtime_call *call)
{
	return call->id && text_in_list(call->verb, "create run restore");
}
