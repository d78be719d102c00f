/* shmrun-runtime: edits a container's files, then becomes the real runtime. */
#include <errno.h>

#include "cmd/options.h"
#include "oci/handover.h"
#include "oci/runtime.h"
#include "sys/executable.h"
#include "sys/service.h"
#include "util/text.h"
#include "workload/spec.h"

/*
 * A GPU vendor's runtime may run "runc" and so reach shmrun-runtime again. This variable holds the
 * pid that has been through here already, which then goes straight to the real runc.
 */
#define HANDED_OVER "SHMRUN_RUNTIME_HANDED_OVER"

static int hand_over(const struct runtime_call *call, char **runtime_argv, struct error *err)
{
	if (call->id && text_equal(call->verb, "delete")) {
		int status = handover_delete(call, runtime_argv, err);

		return status < 0 ? -EXIT_CANNOT_RUN : status;
	}
	execv(runtime_argv[0], runtime_argv);
	error_set(err, errno, "cannot run %s", runtime_argv[0]);
	return -EXIT_CANNOT_RUN;
}

/* Returns the runtime's exit status, or the negative of one of shmrun's own, with an error. */
static int run(const struct runtime_call *call, const struct registration *registration,
               char **runtime_argv, struct error *err)
{
	struct size_text pid = count_show((uint64_t)getpid());
	bool returned = text_equal(getenv(HANDED_OVER), pid.text);
	cleanup_free char *name = returned ? text_new("runc") : handover_choose(call, registration);
	cleanup_free char *runtime = executable_find(name, SEARCH_PATH_AND_SYSTEM);

	if (!runtime) {
		error_set(err, 0, "%s: not found; install it, or correct %s", name,
		          registration->runtime ? "--runtime in the engine's configuration"
		                                : "runtime in the policy's [host]");
		return -EXIT_NOT_FOUND;
	}
	runtime_argv[0] = runtime;
	if (gpus_runtime_is_vendors(name))
		setenv(HANDED_OVER, pid.text, true);
	service_survive_failed_writes();
	if (!returned && runtime_call_creates(call))
		handover_remember(call, runtime);
	if (!returned &&
	    runtime_prepare(&(struct runtime_setup){ call, registration->policy, name }, err) < 0)
		return -EXIT_OWN_ERROR;
	return hand_over(call, runtime_argv, err);
}

int main(int argc, char **argv)
{
	struct registration registration;
	struct error err = { 0 };

	if (argc < 1)
		return EXIT_OWN_ERROR;

	char **runtime_argv = argv + registration_parse(argv + 1, &registration);
	struct runtime_call call = runtime_call_parse(runtime_argv);
	int status = run(&call, &registration, runtime_argv, &err);

	if (status < 0)
		handover_report(&call, &err);
	return abs(status);
}
