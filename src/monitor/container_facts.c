#include "monitor/container_facts.h"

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
static void add_bounds(struct job_start *start, const struct json *entry)
{
	const struct json *cap = json_get(entry, "cap");

	if (!cap)
		return;
	start->cap = 0;
	json_count(json_get(cap, "bytes"), &start->cap);
	TEXT_SET(start->cap_reason, "%s", json_text_at(cap, "reason"));
	for (enum cap_kind kind = 0; kind < CAP_KIND_COUNT; kind++)
		if (text_equal(json_text_at(cap, "kind"), cap_kind_name(kind)))
			start->cap_kind = kind;
	start->ignores_hints = json_true(json_get(entry, "ignores_hints"));
	for (enum shm_owner owner = OWNER_HOST; owner < OWNER_NONE; owner++)
		if (text_equal(json_text_at(entry, "shm_owner"), shm_owner_name(owner)))
			start->shm_owner = owner;
	if (json_true(json_path(entry, "shm.host_ipc")) &&
	    text_equal(json_text_at(entry, "shm.action"), "set"))
		start->shm_owner = OWNER_HOST;
}

static void add_why_left(struct job_start *start, const struct json *entry)
{
	enum exemption exemption = log_entry_exemption(entry);
	bool is_chosen = (start->ignores_hints || start->shm_owner != OWNER_ENGINE) &&
	                 exemption != EXEMPT_OPTED_OUT && exemption != EXEMPT_BY_POLICY;
	const char *fault = json_text_at(entry, "error");
	bool shm_only = json_true(json_get(entry, "shm_only"));

	*start->left_alone = '\0';
	if (text_equal(json_text_at(entry, "shm.action"), "set") && !shm_only)
		return;
	if (*fault)
		TEXT_SET(start->left_alone, "%.400s; to mend that, start with `shmrun doctor`",
		         fault);
	else if (text_equal(json_text_at(entry, "mode"), "audit") && !exemption)
		TEXT_SET(
			start->left_alone,
			"%.400s; to change that, have the admin set `mode = enforce` in the policy",
			json_text_at(entry, "summary"));
	else if (is_chosen)
		TEXT_SET(start->left_alone,
		         "it was started with a /dev/shm of its own choosing, which shmrun keeps");
	else if (shm_only)
		TEXT_SET(
			start->left_alone,
			"but for a little /dev/shm, as it shows no sign of an ML job; to change that, %s",
			exemption_specs[EXEMPT_NO_SIGN].remedy);
	else if (exemption)
		TEXT_SET(start->left_alone, "%s; to change that, %s",
		         exemption_specs[exemption].reason, exemption_specs[exemption].remedy);
}

static void add_decision(struct job_facts *facts, const struct json *entry)
{
	add_bounds(&facts->start, entry);
	add_why_left(&facts->start, entry);
	facts->start.is_planned = true;
	facts->start.shm_enlarged = json_path(entry, "shm.enlarged")
	                                    ? json_true(json_path(entry, "shm.enlarged"))
	                                    : text_equal(json_text_at(entry, "shm.action"), "set");
	if (text_equal(json_text_at(entry, "shm.action"), "would_set"))
		json_count(json_path(entry, "shm.size_bytes"), &facts->start.would_size);
	if (!json_true(json_get(entry, "shm_only")))
		json_count(json_path(entry, "shm.need_bytes"), &facts->start.need);
	json_count(json_get(entry, "memory_limit_bytes"), &facts->limit[CAUSE_CGROUP_OOM]);
	if (facts->start.shm_owner == OWNER_ENGINE &&
	    text_in_list(json_text_at(entry, "shm.action"), "set keep"))
		json_count(json_path(entry, "shm.size_bytes"), &facts->limit[CAUSE_SHM]);
	if (text_in_list(json_text_at(entry, "nofile.action"), "set keep"))
		json_count(json_path(entry, "nofile.soft"), &facts->limit[CAUSE_NOFILE]);
	if (text_equal(json_text_at(entry, "memlock.action"), "set"))
		json_count(json_path(entry, "memlock.soft"), &facts->limit[CAUSE_MEMLOCK]);
}

static void add_usage(struct job_facts *facts, const struct usage *usage)
{
	for (enum meter meter = 0; meter < METER_COUNT; meter++) {
		const struct gauge *gauge = &usage->of[meter];
		enum cause cause = meter_causes[meter];

		if (gauge->known && gauge->used >= facts->peak[cause])
			facts->peak[cause] = gauge->used;
		else if (meter == METER_NOFILE && facts->limit[cause])
			continue; /* processes differ, so the limit stays that of the peak's */
		if (gauge->limit)
			facts->limit[cause] = gauge->limit;
	}
	if (usage->of[METER_NOFILE].hard)
		facts->start.nofile_hard = usage->of[METER_NOFILE].hard;
	if (usage->shm_is_hosts)
		facts->start.shm_owner = OWNER_HOST;
	if (usage->oom_kills && usage->cgroup.is_own)
		facts->oom = OOM_KILLED;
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

static void add_inspected(struct job_facts *facts, const struct json *inspected)
{
	const struct json *state = json_get(inspected, "State");
	const struct json *config = json_get(inspected, "HostConfig");
	const char *service = json_string(
		json_get(json_path(inspected, "Config.Labels"), "com.docker.compose.service"));
	uint64_t status = 0, memory, pids;

	facts->running = json_true(json_get(state, "Running"));
	if (!facts->running && json_count(json_get(state, "ExitCode"), &status))
		facts->exit_status = (int)MIN(status, UINT8_MAX);
	if (json_true(json_get(state, "OOMKilled")))
		facts->oom = OOM_KILLED;
	if (json_count(json_get(config, "Memory"), &memory))
		facts->limit[CAUSE_CGROUP_OOM] = memory ? memory : UNLIMITED;
	facts->start.launcher = service ? LAUNCHER_COMPOSE : LAUNCHER_RUN;
	TEXT_SET(facts->start.service, "%s", service ? service : "");
	facts->start.shm_owner = shm_owner(inspected);
	if (facts->start.shm_owner == OWNER_ENGINE)
		json_count(json_get(config, "ShmSize"), &facts->limit[CAUSE_SHM]);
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
	struct cgroup_memory memory;
	uint64_t own = facts->limit[CAUSE_CGROUP_OOM];

	if (!cgroup_read_memory(&parent, &memory) || memory.limit >= (own ? own : UNLIMITED))
		return;
	facts->limit[CAUSE_CGROUP_OOM] = memory.limit;
	TEXT_SET(facts->memory_holder, "%s",
	         *memory.holder.name ? memory.holder.name : text_basename(name));
}

static void add_kernel_record(struct job_facts *facts, const struct kernel_record *record)
{
	facts->refused_pids |= record->refused_pids;
	facts->oom_by_host = record->kill == KILL_BY_HOST;
	if (record->kill >= KILL_AT_LIMIT)
		facts->oom = OOM_KILLED;
	else if (record->kill == KILL_NONE && facts->oom == OOM_UNKNOWN)
		facts->oom = OOM_NONE;
	if (record->kill == KILL_AT_LIMIT && record->memory_limit) {
		facts->limit[CAUSE_CGROUP_OOM] = record->memory_limit;
		TEXT_SET(facts->memory_holder, "%s", record->holder.name);
	}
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
		add_decision(facts, entry);
	add_bounds(&facts->start, sources->replanned);
	if (sources->kernel)
		add_kernel_record(facts, sources->kernel);
	if (sources->usage)
		add_usage(facts, sources->usage);
}
