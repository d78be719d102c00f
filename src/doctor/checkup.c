#include "doctor/checkup.h"

#include <sys/resource.h>

#include "doctor/doctor.h"
#include "exec/preload/layout.h"
#include "exec/prepare.h"
#include "sys/host.h"
#include "sys/process.h"
#include "util/text.h"

#define USE_EXEC "start the job with: shmrun exec -- COMMAND"

static void check_shm(struct json *report, const struct preparation *job)
{
	bool is_short = job->room == ROOM_SPILLED || job->room == ROOM_LACKING;

	doctor_report_add(report, "shm", is_short ? USE_EXEC : NULL,
	                  "/dev/shm is %s with %s free; a job may need about %s",
	                  size_show(job->plan.shm.size).text, size_show(spill_room(REAL_SHM)).text,
	                  size_show(job->plan.need.shm).text);
}

static void check_nofile(struct json *report, struct process_limit limit)
{
	bool is_short = limit.soft <= NOFILE_DEFAULT && limit.soft < limit.hard;

	doctor_report_add(report, "nofile", is_short ? USE_EXEC : NULL,
	                  "%s, with a hard limit of %s", count_show(limit.soft).text,
	                  count_show(limit.hard).text);
}

static void check_memory(struct json *report, uint64_t limit)
{
	doctor_report_add(report, "memory", NULL, "%s%s, of the host's %s",
	                  limit ? "limited to " : "no limit", limit ? size_show(limit).text : "",
	                  size_show(host_memory()).text);
}

static void check_exec(struct json *report, const struct preparation *job)
{
	cleanup_free char *warnings = strv_join(&job->warnings, "; ");

	doctor_report_add(report, "exec",
	                  job->room == ROOM_LACKING
	                          ? "set TMPDIR to a writable directory, and keep "
	                            "lib/shmrun beside shmrun's bin"
	                          : NULL,
	                  "%s%s%s", job->plan.shm.reason, *warnings ? "; " : "", warnings);
}

struct json *checkup_examine(const struct policy *policy, struct error *err)
{
	const struct user_settings stated = { .ipc = IPC_UNSET, .demanded = true };
	cleanup_preparation struct preparation job = { .argv = (char *[]){ "", NULL },
		                                       .stated = &stated,
		                                       .policy = policy,
		                                       .spill = SPILL_NONE };
	struct process_limit nofile = { 0 };

	process_get_limit(0, RLIMIT_NOFILE, &nofile);
	if (prepare(&job, err) < 0)
		return NULL;

	struct json *report = doctor_report_new();

	doctor_report_add(report, "container", NULL,
	                  "this runs inside one, so these are its limits and not the host's");
	check_shm(report, &job);
	check_nofile(report, nofile);
	check_memory(report, job.memory_limit);
	doctor_report_add(report, "max_map_count", NULL, "%s, which only the host can raise",
	                  count_show(host_map_count()).text);
	check_exec(report, &job);
	return report;
}
