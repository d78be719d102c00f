#include "monitor/container_facts.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>

#include "engine/daemon.h"
#include "engine/shm_owner.h"
#include "store/log_entry.h"
#include "store/policy_files.h"
#include "sys/file.h"
#include "sys/host.h"
#include "sys/process.h"
#include "util/text.h"

enum {
	OVERCOMMIT_NEVER = 2
};

const enum cause meter_causes[METER_COUNT] = {
	[METER_SHM] = CAUSE_SHM,        [METER_NOFILE] = CAUSE_NOFILE,
	[METER_MAPS] = CAUSE_MAP_COUNT, [METER_MEMORY] = CAUSE_CGROUP_OOM,
	[METER_PIDS] = CAUSE_PIDS,
};

static void add_host(struct job_facts *facts, const struct engine *engine)
{
	facts->limit[CAUSE_MAP_COUNT] = host_map_count();
	facts->limit[CAUSE_HOST_MEMORY] = host_memory();
	facts->overcommits = file_read_count("/proc/sys/vm/overcommit_memory") != OVERCOMMIT_NEVER;
	if (!engine)
		return;

	const char *daemon = engine->id == ENGINE_DOCKER ? "dockerd" : "containerd";

	/* podman has no daemon, and a rootless one has its user's limits, as this process has. */
	facts->start.nofile_most = process_grantable_limit(
		engine->id == ENGINE_PODMAN ? 0 : daemon_find(daemon), RLIMIT_NOFILE);
}

/* What shmrun would allow it, and whose its /dev/shm is. */
static void add_bounds(struct job_start *start, const struct plan *plan)
{
	const struct shm_plan *shm = &plan->shm;

	start->cap = shm->cap == UNLIMITED ? 0 : shm->cap;
	start->cap_kind = shm->cap_kind;
	TEXT_SET(start->cap_reason, "%s", shm->cap_reason);
	if (start->has_huge_volume)
		return;
	start->ignores_hints = plan->ignores_hints;
	if (shm->host_ipc && shm->action == ACTION_SET)
		start->shm_owner = OWNER_HOST;
	else if (shm->owner != OWNER_ENGINE && shm->owner != OWNER_NONE)
		start->shm_owner = shm->owner;
}

/* summary is the decision in one line, and fault is empty if there was none. */
static void add_why_left(struct job_start *start, const struct plan *plan, const char *summary,
                         const char *fault)
{
	enum exemption exemption = plan->exemption;
	bool is_chosen = (start->ignores_hints || start->shm_owner != OWNER_ENGINE) &&
	                 exemption != EXEMPT_OPTED_OUT && exemption != EXEMPT_BY_POLICY;

	*start->left_alone = '\0';
	if (plan->shm.action == ACTION_SET && !plan->shm_only)
		return;
	if (*fault)
		TEXT_SET(start->left_alone, "%.400s; to mend that, start with `shmrun doctor`",
		         fault);
	else if (plan->audit && !exemption)
		TEXT_SET(
			start->left_alone,
			"%.400s; to change that, have the admin set `mode = enforce` in the policy",
			summary);
	else if (is_chosen)
		TEXT_SET(start->left_alone,
		         "it was started with a /dev/shm of its own choosing, which shmrun keeps");
	else if (plan->shm_only)
		TEXT_SET(
			start->left_alone,
			"but for a little /dev/shm, as it shows no sign of an ML job; to change that, %s",
			exemption_specs[EXEMPT_NO_SIGN].remedy);
	else if (exemption)
		TEXT_SET(start->left_alone, "%s; to change that, %s",
		         exemption_specs[exemption].reason, exemption_specs[exemption].remedy);
}

static bool is_in_effect(enum action action)
{
	return action == ACTION_SET || action == ACTION_KEEP;
}

/* The limits that the container got by this plan. */
static void add_outcome(struct job_facts *facts, const struct plan *plan)
{
	const struct shm_plan *shm = &plan->shm;

	facts->start.is_planned = true;
	facts->start.shm_enlarged = shm->is_enlarged;
	facts->start.shm_lowered = shm->is_lowered;
	facts->start.is_no_job = plan->evidence == EVIDENCE_NONE &&
	                         (plan->shm_only || plan->exemption == EXEMPT_NO_SIGN);
	facts->start.has_huge_pages |= is_in_effect(plan->huge.action);
	if (!plan->applies)
		return;
	if (shm->action == ACTION_WOULD_SET)
		facts->start.would_size = shm->size;
	if (!plan->shm_only)
		facts->start.need = plan->need.shm;
	if (facts->start.shm_owner == OWNER_ENGINE && is_in_effect(shm->action))
		facts->limit[CAUSE_SHM] = shm->size;
	if (is_in_effect(plan->limits[LIMIT_NOFILE].action))
		facts->limit[CAUSE_NOFILE] = plan->limits[LIMIT_NOFILE].soft;
	if (plan->limits[LIMIT_MEMLOCK].action == ACTION_SET)
		facts->limit[CAUSE_MEMLOCK] = plan->limits[LIMIT_MEMLOCK].soft;
}

static void add_plan(struct job_facts *facts, const struct plan *plan)
{
	facts->start.has_huge_volume =
		plan->huge.way == HUGE_BY_VOLUME && plan->huge.action == ACTION_SET;
	add_bounds(&facts->start, plan);
	add_why_left(&facts->start, plan, plan_summarize(plan).text, "");
	add_outcome(facts, plan);
}

static void add_log_entry(struct job_facts *facts, const struct json *entry)
{
	struct plan plan = log_entry_plan(entry);

	/* An entry has none if no plan was made, or if an early release wrote it. */
	if (json_get(entry, "cap"))
		add_bounds(&facts->start, &plan);
	add_why_left(&facts->start, &plan, json_text_at(entry, "summary"),
	             json_text_at(entry, "error"));
	add_outcome(facts, &plan);
	json_count(json_get(entry, "memory_limit_bytes"), &facts->limit[CAUSE_CGROUP_OOM]);
}

/* A limit that jobs share takes the place of the host's RAM. */
static void add_shared_limit(struct job_facts *facts, uint64_t limit, const char *holder)
{
	uint64_t ram = job_limit(facts, CAUSE_HOST_MEMORY);

	if (!limit || limit >= (ram ? ram : UNLIMITED))
		return;
	facts->limit[CAUSE_HOST_MEMORY] = limit;
	TEXT_SET(facts->host_holder, "%s", holder);
}

static void add_usage(struct job_facts *facts, const struct usage *usage)
{
	for (enum meter meter = 0; meter < METER_COUNT; meter++) {
		const struct gauge *gauge = &usage->of[meter];
		enum cause cause = meter_causes[meter];

		facts->measured[cause] |= gauge->known;
		if (gauge->known && gauge->used >= facts->peak[cause])
			facts->peak[cause] = gauge->used;
		else if (meter == METER_NOFILE && facts->limit[cause])
			continue; /* keep the limit of the process that had the peak */
		if (gauge->limit)
			facts->limit[cause] = gauge->limit;
	}
	if (usage->of[METER_NOFILE].hard)
		facts->start.nofile_hard = usage->of[METER_NOFILE].hard;
	if (usage->shm_is_hosts)
		facts->start.shm_owner = OWNER_HOST;
	facts->start.has_huge_pages |= usage->shm_has_huge_pages && !usage->shm_is_hosts;
	add_shared_limit(facts, usage->room.shared, usage->room.holder.name);
	if (usage->oom_kills && usage->cgroup.is_own)
		facts->oom = MAX(facts->oom, OOM_KILLED);
	if (usage->pids_refusals && usage->cgroup.is_own)
		facts->refused_pids = true;
	if (usage->of[METER_MEMORY].known)
		TEXT_SET(facts->memory_holder, "%s", usage->memory_holder.name);
	if (usage->of[METER_PIDS].known)
		TEXT_SET(facts->pids_holder, "%s", usage->pids_holder.name);
	if (usage->is_inside)
		facts->start.launcher = LAUNCHER_INSIDE;
}

static void add_ulimit(struct job_facts *facts, const struct json *ulimit)
{
	const char *name = json_text_at(ulimit, "Name");
	const struct json *soft = json_get(ulimit, "Soft");
	uint64_t value = UNLIMITED; /* which is written as -1 */

	if (!json_is(soft, JSON_NUMBER))
		return;
	json_count(soft, &value);
	if (text_matches(name, "nofile rlimit_nofile"))
		facts->limit[CAUSE_NOFILE] = value;
	else if (text_matches(name, "memlock rlimit_memlock"))
		facts->limit[CAUSE_MEMLOCK] = value;
}

/* ShmSize is reported even where another /dev/shm takes its place. */
static enum shm_owner shm_owner(const struct json *inspected)
{
	json_foreach(mount, json_get(inspected, "Mounts")) {
		const char *target = json_string(json_get(mount, "Destination"));

		if (shm_path_is_shm(target) || shm_path_is_dev(target))
			return shm_owner_of_volume(json_string(json_get(mount, "Source")));
	}
	if (json_get(json_path(inspected, "HostConfig.Tmpfs"), "/dev/shm"))
		return OWNER_USER;
	return shm_owner_of_ipc(json_text_at(inspected, "HostConfig.IpcMode"));
}

/* Engines show a volume's options in different places, but each quotes them whole. */
static void add_huge_volume(struct job_facts *facts, const struct json *inspected)
{
	cleanup_free char *text = json_format(inspected, JSON_ONE_LINE);
	const char *size = strstr(text, HUGE_VOLUME_OPTIONS);

	if (!size)
		return;
	while (size > text && isdigit((unsigned char)size[-1]))
		size--;
	facts->limit[CAUSE_SHM] = strtoull(size, NULL, 10);
	facts->start.shm_owner = OWNER_ENGINE;
	facts->start.has_huge_pages = facts->start.has_huge_volume = true;
}

static void add_inspected(struct job_facts *facts, const struct json *inspected)
{
	const struct json *state = json_get(inspected, "State");
	const struct json *config = json_get(inspected, "HostConfig");
	const char *service = json_string(
		json_get(json_path(inspected, "Config.Labels"), "com.docker.compose.service"));
	uint64_t status = 0, memory = 0, swap, pids;

	facts->running = json_true(json_get(state, "Running"));
	if (!facts->running && json_count(json_get(state, "ExitCode"), &status))
		facts->exit_status = (int)MIN(status, UINT8_MAX);
	if (json_true(json_get(state, "OOMKilled")))
		facts->oom = OOM_KILLED;
	if (json_count(json_get(config, "Memory"), &memory))
		facts->limit[CAUSE_CGROUP_OOM] = memory ? memory : UNLIMITED;
	/* Unless told, an engine allows as much swap as memory. */
	facts->start.limits_swap =
		json_count(json_get(config, "MemorySwap"), &swap) && swap && swap != 2 * memory;
	facts->start.launcher = service ? LAUNCHER_COMPOSE : LAUNCHER_RUN;
	TEXT_SET(facts->start.service, "%s", service ? service : "");
	facts->start.shm_owner = shm_owner(inspected);
	if (facts->start.shm_owner == OWNER_ENGINE)
		json_count(json_get(config, "ShmSize"), &facts->limit[CAUSE_SHM]);
	if (facts->start.shm_owner == OWNER_USER)
		add_huge_volume(facts, inspected);
	if (json_get(config, "PidsLimit"))
		facts->limit[CAUSE_PIDS] =
			json_count(json_get(config, "PidsLimit"), &pids) && pids ? pids : UNLIMITED;
	json_foreach(ulimit, json_get(config, "Ulimits"))
		add_ulimit(facts, ulimit);
}

/* An engine shows only the container's own memory limit. */
static void add_parent(struct job_facts *facts, const char *name)
{
	struct cgroup parent = cgroup_named(CGROUP_MOUNT, 0, name);
	struct cgroup_room room = cgroup_room(&parent);
	uint64_t own = facts->limit[CAUSE_CGROUP_OOM];

	add_shared_limit(facts, room.shared, room.holder.name);
	if (room.own >= (own ? own : UNLIMITED))
		return;
	facts->limit[CAUSE_CGROUP_OOM] = room.own;
	TEXT_SET(facts->memory_holder, "%s", text_basename(name));
}

static void add_largest_user(struct job_facts *facts, const struct cgroup *cgroup)
{
	struct cgroup_user user = cgroup_largest_user(cgroup);

	if (*user.name)
		TEXT_SET(facts->largest_job,
		         "the cgroup %s holds the most, %s, of which %s is shared memory",
		         user.name, size_show(user.used).text, size_show(user.shmem).text);
}

static void add_kernel_record(struct job_facts *facts, const struct kernel_record *record,
                              const struct cgroup *cgroup)
{
	facts->refused_pids |= record->refused_pids;
	if (record->kill == KILL_NONE && facts->oom == OOM_UNKNOWN)
		facts->oom = OOM_NONE;
	if (record->kill == KILL_BY_HOST) {
		facts->oom = OOM_BY_HOST;
		add_shared_limit(facts, record->memory_limit, record->holder.name);
		add_largest_user(facts, cgroup);
	}
	if (record->kill == KILL_AT_LIMIT)
		facts->oom = OOM_AT_LIMIT;
	if (record->kill == KILL_AT_LIMIT && record->memory_limit) {
		facts->limit[CAUSE_CGROUP_OOM] = record->memory_limit;
		TEXT_SET(facts->memory_holder, "%s", record->holder.name);
	}
}

void container_facts_trace_kill(struct job_facts *facts, const struct cgroup *cgroup)
{
	struct kernel_record record = kernel_log_find_kill(cgroup);

	add_kernel_record(facts, &record, cgroup);
}

void container_facts_update(struct job_facts *facts, const struct fact_sources *sources)
{
	cleanup_free char *option =
		sources->policy ? policy_option_for_root(sources->policy) : NULL;

	if (option && strlen(option) < sizeof(facts->start.policy_option))
		TEXT_SET(facts->start.policy_option, "%s", option);
	if (sources->ran_here)
		add_host(facts, sources->engine);
	if (sources->inspected)
		add_inspected(facts, sources->inspected);
	if (sources->inspected && sources->ran_here)
		add_parent(facts, json_text_at(sources->inspected, "HostConfig.CgroupParent"));
	for (const struct json *entry = sources->decisions; entry; entry = entry->next)
		add_log_entry(facts, entry);
	if (sources->plan)
		add_plan(facts, sources->plan);
	if (sources->replanned)
		add_bounds(&facts->start, sources->replanned);
	if (sources->kernel) {
		const char *name = json_text_at(sources->inspected, "HostConfig.CgroupParent");
		struct cgroup parent = cgroup_named(CGROUP_MOUNT, 0, *name ? name : "/");

		add_kernel_record(facts, sources->kernel, &parent);
	}
	if (sources->usage)
		add_usage(facts, sources->usage);
}
