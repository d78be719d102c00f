#include "oci/handover.h"

#include <errno.h>
#include <string.h>
#include <sys/wait.h>

#include "store/policy_files.h"
#include "store/run_links.h"
#include "sys/child.h"
#include "util/json.h"
#include "util/text.h"

static struct run_key key_of(const struct runtime_call *call)
{
	return (struct run_key){ call->id, call->root };
}

/* Runtimes keep adding flags that take a value, so any later word may be the container's id. */
static char *own_runtime(const struct runtime_call *call)
{
	char *runtime = run_link_get(key_of(call), RUN_LINK_RUNTIME);

	for (char *const *word = call->rest; !runtime && *word; word++)
		runtime = run_link_get((struct run_key){ *word, call->root }, RUN_LINK_RUNTIME);
	return runtime;
}

char *handover_choose(const struct runtime_call *call, const struct registration *registration)
{
	cleanup_free char *own = call->id && !runtime_call_creates(call) ? own_runtime(call) : NULL;

	/* An upgrade may have moved the program, and then its name is looked up again. */
	if (own)
		return xstrdup(access(own, X_OK) == 0 ? own : text_basename(own));
	if (registration->runtime)
		return xstrdup(registration->runtime);
	if (call->root && text_matches(call->root, "*/moby* *docker*"))
		own = run_link_get(RUN_KEY_DOCKER, RUN_LINK_RUNTIME);
	if (own)
		return take_pointer(own);

	cleanup_policy struct policy policy = policy_load(registration->policy);

	return xstrdup(policy.runtime);
}

void handover_remember(const struct runtime_call *call, const char *runtime)
{
	run_links_remove(key_of(call));
	/* Without the link, later calls go by the registration. */
	run_link_set(key_of(call), RUN_LINK_RUNTIME, runtime, DROP_ERROR);
}

int handover_delete(const struct runtime_call *call, char *const *argv, struct error *err)
{
	pid_t pid = child_start(&(struct child_setup){ .path = argv[0], .argv = argv }, err);
	int status = 0;

	if (pid < 0)
		return -1;
	TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
	/* Without --force, a runtime refuses to delete a container that is running. */
	if (status == 0 || call->force)
		run_links_remove(key_of(call));
	return child_exit_status(status);
}

void handover_report(const struct runtime_call *call, const struct error *err)
{
	cleanup_free char *message = text_new("shmrun-runtime: %s", err->message);
	cleanup_json struct json *entry = json_add(NULL, NULL, JSON_OBJECT);
	FILE *log = call->log ? fopen(call->log, "ae") : NULL;

	fprintf(stderr, "%s\n", message);
	if (!log)
		return;
	json_add_string(entry, "level", "error");
	json_add_string(entry, "msg", message);
	if (text_equal(call->log_format, "json"))
		json_print(log, entry, JSON_ONE_LINE);
	else
		fprintf(log, "%s\n", message);
	fclose(log);
}
