#include "oci/limits.h"

#include <errno.h>
#include <sys/param.h>
#include <sys/resource.h>

#include "oci/config.h"
#include "sys/host.h"
#include "sys/process.h"
#include "sys/usage.h"
#include "util/text.h"

void limits_raise_map_count(struct plan *plan, struct notes *failures)
{
	struct error err;

	if (plan->map_count.action != ACTION_SET ||
	    host_raise_map_count(plan->map_count.value, &err) == 0)
		return;
	notes_add(failures, NOTE_MAP_COUNT, "%s", err.message);
	plan->map_count = (struct map_count_plan){ ACTION_SKIP, host_map_count(),
		                                   "it cannot be raised here" };
}

/* Fails if the runtime would undo a prlimit once the hook has ended. */
static int check_lasts(const struct bundle *bundle, const struct request *request, enum limit limit,
                       struct error *err)
{
	cleanup_strv struct strv words = { 0 };
	struct process_limit had = { 0 };

	/* crun sets a config's rlimits before the hooks run; runc sets them after. */
	process_arguments(bundle->pid, &words);
	if (words.count && text_matches(text_basename(words.items[0]), "crun*"))
		return 0;
	if (oci_limit_entry(json_get(bundle->config, "process"), limit))
		return error_set(err, 0, "the runtime would overwrite it with the config's value");

	/* A Go program raises its own soft nofile, and restores it for what it runs. */
	process_get_limit(bundle->pid, limit_specs[limit].resource, &had);
	if (had.soft > request->limits[limit].soft)
		return error_set(
			err, 0,
			"the runtime would overwrite it with the value that it was started with");
	return 0;
}

void limits_raise_for_process(const struct bundle *bundle, struct decision *decision)
{
	for (enum limit i = 0; i < LIMIT_COUNT; i++) {
		struct limit_plan *limit = &decision->plan.limits[i];
		struct process_limit wanted = { limit->soft, limit->hard };
		struct error err;

		if (limit->action != ACTION_SET ||
		    (check_lasts(bundle, &decision->request, i, &err) == 0 &&
		     process_raise_limit(bundle->pid, limit_specs[i].resource, wanted, &err) == 0))
			continue;
		notes_add(&decision->not_applied, limit_specs[i].note, "%s %s: %s; use %s",
		          limit_specs[i].name, count_show(limit->soft).text, err.message,
		          *decision->about.pod ? "shmrun-nri, or ulimit in the container's command"
		                               : "shmrun-runtime or --ulimit");
		*limit = (struct limit_plan){ ACTION_SKIP, 0, 0, "a hook cannot raise it here" };
	}
}

static void raise_one(pid_t pid, uint64_t wanted, struct nofile_tally *tally)
{
	struct process_limit had;
	struct error err;

	if (!process_get_limit(pid, RLIMIT_NOFILE, &had))
		return;

	uint64_t soft = had.soft, most = MIN(wanted, had.hard);

	if (soft >= wanted) {
		tally->enough++;
	} else if (process_raise_limit(pid, RLIMIT_NOFILE, (struct process_limit){ wanted, wanted },
	                               &err) == 0) {
		soft = wanted;
	} else if (err.code == ESRCH) {
		return;
	} else if (process_raise_limit(pid, RLIMIT_NOFILE, (struct process_limit){ most, most },
	                               &err) == 0) {
		soft = most;
		tally->refused++;
		error_set(
			&tally->cause, 0,
			"the hard limit is %s, and going above that takes CAP_SYS_RESOURCE and a high enough fs.nr_open",
			count_show(had.hard).text);
	} else {
		tally->refused++;
		error_set(
			&tally->cause, 0,
			"process %d is another user's, and changing its limits takes CAP_SYS_RESOURCE; run this as root, or as that user",
			pid);
	}
	tally->raised += soft > had.soft;
	tally->lowest = MIN(tally->lowest, soft);
}

struct nofile_tally limits_raise_nofile(const struct container *container, uint64_t wanted)
{
	cleanup_usage struct usage usage = usage_open(container->pid, container->id.text);
	cleanup_strv struct strv pids = usage_processes(&usage);
	struct nofile_tally tally = { .lowest = UNLIMITED };
	uint64_t pid;

	strv_foreach(text, &pids)
		if (count_parse(text, &pid) && pid)
			raise_one((pid_t)pid, wanted, &tally);
	return tally;
}
