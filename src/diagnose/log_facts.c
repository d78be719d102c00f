/* What a log alone shows of how its job was started. */
#include "diagnose/job_facts.h"

#include <string.h>

#include "util/text.h"

/* shmrun exec prints a line of the same form as the wrapper's, with reasons of its own. */
static void read_exec_line(struct job_facts *facts, const char *line)
{
	const char *nofile = strstr(line, "), nofile ");

	facts->start.launcher = LAUNCHER_INSIDE;
	facts->start.spills = strstr(line, " spills");
	facts->limit[CAUSE_SHM] = amount_first(line);
	if (nofile)
		facts->limit[CAUSE_NOFILE] = facts->start.nofile_hard =
			strtoull(nofile + strlen("), nofile "), NULL, 10);
}

/*
 * Reads "/dev/shm SIZE (REASON)" in a pasted log. A reason starts with what settled the
 * size; after "; else" it goes on to what the size would have been without the cap.
 */
static void read_plan_line(struct job_facts *facts, const char *line)
{
	const char *limit = strstr(line, "memory limit of"), *otherwise = strstr(line, "; else ");
	const char *host = strstr(line, "% of the host's ");
	bool by_limit = limit && (!otherwise || limit < otherwise);
	struct job_start *start = &facts->start;

	facts->limit[CAUSE_SHM] = text_matches(line, "/dev/shm?[0-9]*") ? amount_first(line) : 0;
	facts->limit[CAUSE_CGROUP_OOM] = limit ? amount_first(limit) : 0;
	facts->limit[CAUSE_HOST_MEMORY] = host ? amount_first(host) : 0;
	start->shm_enlarged = !text_matches(line, "*\\(set?by* *\\(it?already?has*");
	start->has_huge_pages = strstr(line, ", huge pages");
	if (text_matches(
		    line,
		    "/dev/shm?from?the?host* *\\(--ipc=host\\)* *\\(ipc:?host\\)* *\\(ipcns?=?host* *it?is?the?host*"))
		start->shm_owner = OWNER_HOST;
	else if (text_after(line, "/dev/shm left alone"))
		start->shm_owner = OWNER_USER;
	if (!by_limit && !strstr(line, "capped at the policy's shm_max"))
		return;
	start->cap = facts->limit[CAUSE_SHM];
	start->cap_kind = by_limit ? CAP_OF_LIMIT : CAP_SHM_MAX;
	TEXT_SET(start->cap_reason, "%s",
	         by_limit ? "its share of the memory limit" : "the policy's shm_max");
}

void job_facts_add_log(struct job_facts *facts, const struct verdict *verdict)
{
	struct job_start *start = &facts->start;
	const char *line = verdict->plan_line, *plan = strstr(line, "/dev/shm ");

	for (size_t i = 0; i < verdict->count; i++) {
		if (verdict->suspects[i].traits & TRAIT_SHOWS_VOLUME) {
			start->launcher = LAUNCHER_POD;
			start->shm_owner = OWNER_USER;
			facts->limit[CAUSE_SHM] = verdict->suspects[i].amount;
		}
	}
	start->spill_is_short = verdict->warns_of_spill;
	if (start->launcher != LAUNCHER_UNKNOWN)
		return;
	TEXT_SET(start->service, "%s", verdict->service);
	if (plan && plan > line)
		TEXT_SET(start->service, "%.*s", (int)strcspn(line, ":"), line);
	start->launcher = verdict->is_build ? LAUNCHER_BUILD
	                  : verdict->is_pod ? LAUNCHER_POD
	                  : *start->service ? LAUNCHER_COMPOSE
	                  : plan            ? LAUNCHER_RUN
	                                    : LAUNCHER_UNKNOWN;
	if (text_matches(line, "*?spills* *,?which?fits*"))
		read_exec_line(facts, line);
	else if (plan)
		read_plan_line(facts, plan);
}
