/* shmrun exec: runs a command in this container, with room for its shared memory. */
#include <errno.h>
#include <signal.h>

#include "cmd/verbs.h"
#include "exec/prepare.h"
#include "store/policy_files.h"

static void print_plan(const struct preparation *job, bool verbose)
{
	/* stderr may have no reader, or be a file at its size limit. Neither must end the launch.
	 */
	sighandler_t on_pipe = signal(SIGPIPE, SIG_IGN), on_size = signal(SIGXFSZ, SIG_IGN);

	fprintf(stderr, "shmrun: %s\n", plan_summarize(&job->plan).text);
	if (verbose)
		plan_print_table(&job->plan, stderr);
	strv_foreach(warning, &job->warnings)
		fprintf(stderr, "shmrun: warning: %s\n", warning);
	signal(SIGPIPE, on_pipe);
	signal(SIGXFSZ, on_size);
}

static int become(char *const argv[])
{
	struct error err;

	execvp(argv[0], argv);
	error_set(&err, errno, "cannot run %s", argv[0]);
	fprintf(stderr, "shmrun: %s\n", err.message);
	return err.code == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

int cmd_exec(const struct options *options, struct error *err)
{
	cleanup_policy struct policy policy = policy_load(options->policy);
	cleanup_preparation struct preparation job = { .argv = options->args,
		                                       .stated = &options->stated,
		                                       .policy = &policy,
		                                       .spill_dir = options->spill_dir,
		                                       .for_real = !options->dry_run,
		                                       .spill = SPILL_NONE };

	if (policy.is_being_written && !options->dry_run) {
		fprintf(stderr, "shmrun: warning: nothing changed: %s\n", policy.errors.items[0]);
		return become(options->args);
	}
	if (policy_usable(&policy, err) < 0 || prepare(&job, err) < 0)
		return -1;
	if (!options->quiet)
		print_plan(&job, options->verbose);
	if (options->dry_run) {
		strv_print_quoted(stdout, &(struct strv){ options->args, options->arg_count, 0 });
		return 0;
	}
	if (job.plan.audit)
		spill_remove(&job.spill);
	else if (job.lacks_library)
		spill_hand_on(&job.spill);
	return become(options->args);
}
