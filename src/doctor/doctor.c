/* doctor's report, and its checks of the policy, the kernel and the limits. */
#include "doctor/doctor.h"

#include <linux/capability.h>
#include <sys/resource.h>
#include <sys/utsname.h>

#include "core/share.h"
#include "engine/daemon.h"
#include "store/policy_files.h"
#include "sys/confine.h"
#include "sys/host.h"
#include "sys/process.h"
#include "sys/shm.h"
#include "sys/shm_totals.h"
#include "util/size.h"
#include "util/text.h"

enum {
	KERNEL_HARD_NOFILE = 4096, /* what a process has when nothing has raised it */
	CROWDED_PERCENT = 60,      /* of the RAM, in shared memory */
};

static void check_policy(const struct doctor *doctor, struct check_result *result)
{
	const struct policy *policy = doctor->policy;
	struct error err;

	if (policy_usable(policy, &err) < 0) {
		TEXT_SET(result->detail, "no container is sized: %s", err.message);
		TEXT_SET(result->fix, "mend what shmrun check lists");
		return;
	}
	TEXT_SET(result->detail, "valid, %zu rule%s", policy->rule_count,
	         policy->rule_count == 1 ? "" : "s");
	for (size_t i = 0; i <= policy->rule_count; i++) {
		const struct rule *rule = i ? &policy->rules[i - 1] : NULL;

		if ((rule ? &rule->settings : &policy->defaults)->of[SETTING_MODE] == MODE_AUDIT)
			TEXT_APPEND(result->detail,
			            "; mode = audit in %s%s, so nothing is changed there",
			            rule ? "rule " : "[defaults]", rule ? rule->name : "");
	}
	if (policy->warnings.count)
		TEXT_APPEND(result->detail, "; shmrun check has %zu warning%s",
		            policy->warnings.count, policy->warnings.count == 1 ? "" : "s");
}

static void check_kernel(const struct doctor *doctor, struct check_result *result)
{
	struct utsname kernel = { 0 };

	(void)doctor;
	uname(&kernel);
	TEXT_SET(result->detail, "Linux %s %s", kernel.release,
	         shm_kernel_is_recent()
	                 ? "has openat2 and fspick"
	                 : "lacks openat2 or fspick, so the hook can grow only a shm "
	                   "that the engine mounted on the host");
}

static void check_seccomp(const struct doctor *doctor, struct check_result *result)
{
	bool supported = confine_is_supported();

	TEXT_SET(result->detail, "the hook %s confine itself", supported ? "can" : "cannot");
	if (!supported && doctor->is_registered)
		TEXT_SET(result->fix, "boot a kernel that has CONFIG_SECCOMP_FILTER");
}

static void check_gpus(const struct doctor *doctor, struct check_result *result)
{
	(void)doctor;
	TEXT_SET(result->detail, "%s found", count_show(host_gpu_count()).text);
}

/* No problem either way, since a container that asks for them starts without. */
static void check_huge_pages(const struct doctor *doctor, struct check_result *result)
{
	const char *obstacle = host_huge_obstacle();

	(void)doctor;
	if (obstacle)
		TEXT_SET(result->detail, "not available: %s", obstacle);
	else
		TEXT_SET(result->detail, "available to a job that asks for them");
}

static void check_shm(const struct doctor *doctor, struct check_result *result)
{
	const struct request unlimited = { .host.memory = host_memory() };
	const struct shm_totals totals = shm_totals_measure();
	uint64_t size, free_bytes, memory = unlimited.host.memory;

	host_shm(&size, &free_bytes);
	TEXT_SET(
		result->detail,
		"memory_share allows a container %s of %s of RAM; the host's own has %s of %s free",
		size_show(share_cap(&unlimited, &doctor->policy->defaults).bytes).text,
		size_show(memory).text, size_show(free_bytes).text, size_show(size).text);
	TEXT_APPEND(result->detail, "; %s", shm_totals_show(&totals).text);
	if (totals.shared > size_percent(totals.memory, CROWDED_PERCENT) && !*doctor->root)
		TEXT_SET(
			result->fix,
			"see who holds it with shmrun status, and give those containers memory limits or a "
			"lower shm_max: no kill frees shared memory, so the kernel would kill others");
}

static void check_nofile(const struct doctor *doctor, struct check_result *result)
{
	uint64_t wanted = doctor->policy->defaults.of[SETTING_NOFILE];
	uint64_t most = process_grantable_limit(0, RLIMIT_NOFILE);
	const char *failure = wanted ? doctor_latest_failure(doctor, NOTE_NOFILE) : NULL;

	if (failure) {
		TEXT_SET(result->detail, "the latest sized container did not get its %s", failure);
		TEXT_SET(
			result->fix,
			"have the engine give it to every container: LimitNOFILE=%s in containerd's unit "
			"(and no RLIMIT_NOFILE in a base spec), or default_ulimits for CRI-O and podman; "
			"or use shmrun-nri for pods; or set nofile = keep in the policy",
			count_show(wanted).text);
		return;
	}
	TEXT_SET(result->detail, "an engine started from here can grant %s", count_show(most).text);
	if (most >= wanted)
		return;
	TEXT_APPEND(result->detail, ", less than the policy's %s", count_show(wanted).text);
	if (most <= KERNEL_HARD_NOFILE)
		TEXT_SET(result->fix,
		         "echo '* hard nofile %s' >/etc/security/limits.d/shmrun.conf, and log in "
		         "again",
		         count_show(wanted).text);
}

static void check_map_count(const struct doctor *doctor, struct check_result *result)
{
	uint64_t wanted = doctor->policy->max_map_count, present = host_map_count();

	TEXT_SET(result->detail, "%s", count_show(present).text);
	if (present >= wanted)
		return;
	TEXT_APPEND(result->detail, ", below the policy's %s", count_show(wanted).text);
	if (!doctor->is_registered) {
		TEXT_APPEND(result->detail, "; the wrapper raises it only with --tune-host");
		return;
	}

	bool is_rootless =
		doctor->has_podman_hook && (geteuid() != 0 || daemon_has_rootless_podman());

	if (!is_rootless && !doctor_latest_failure(doctor, NOTE_MAP_COUNT) &&
	    (geteuid() != 0 || access("/proc/sys/vm/max_map_count", W_OK) == 0)) {
		TEXT_APPEND(result->detail, " until a container is sized");
		return;
	}
	TEXT_APPEND(result->detail, ", and shmrun cannot raise it%s",
	            is_rootless ? " for a rootless container" : "");
	TEXT_SET(result->fix,
	         "echo vm.max_map_count=%s | sudo tee /etc/sysctl.d/60-shmrun.conf && "
	         "sudo sysctl -w vm.max_map_count=%s; "
	         "or set max_map_count = off in the policy's [host]",
	         count_show(wanted).text, count_show(wanted).text);
}

static void check_privileges(const struct doctor *doctor, struct check_result *result)
{
	if (!process_is_host_root()) {
		TEXT_SET(result->detail, "not the host's root, which the wrapper does not need");
	} else if (!process_has_capability(0, CAP_SYS_ADMIN)) {
		TEXT_SET(result->detail, "root without CAP_SYS_ADMIN, which a resize needs");
		if (doctor->is_registered)
			TEXT_SET(result->fix, "run the engine, and this, with CAP_SYS_ADMIN");
	} else if (!process_has_capability(0, CAP_SYS_RESOURCE)) {
		TEXT_SET(result->detail,
		         "root without CAP_SYS_RESOURCE, so no hard limit can rise");
	} else {
		TEXT_SET(result->detail, "root, with CAP_SYS_ADMIN and CAP_SYS_RESOURCE");
	}
}

/* These run after the engines' checks, since some matter only if shmrun is registered. */
static const struct check {
	const char *name;
	void (*run)(const struct doctor *doctor, struct check_result *result);
} checks[] = {
	{ "policy", check_policy },
	{ "kernel", check_kernel },
	{ "seccomp", check_seccomp },
	{ "gpus", check_gpus },
	{ "shm", check_shm },
	{ "huge_pages", check_huge_pages },
	{ "nofile", check_nofile },
	{ "max_map_count", check_map_count },
	{ "privileges", check_privileges },
	{ "nri", doctor_check_nri },
};

struct json *doctor_report_new(void)
{
	struct json *report = json_add(NULL, NULL, JSON_OBJECT);

	json_add_bool(report, "ok", true);
	json_add(report, "checks", JSON_ARRAY);
	json_add(report, "decisions", JSON_ARRAY);
	return report;
}

void doctor_report_add(struct json *report, const char *name, const char *fix, const char *format,
                       ...)
{
	struct json *check = json_add(json_get(report, "checks"), NULL, JSON_OBJECT);
	char detail[2048];
	va_list args;

	va_start(args, format);
	text_vformat(detail, sizeof(detail), format, args);
	va_end(args);
	json_add_string(check, "name", name);
	json_add_string(check, "status", fix ? "problem" : "ok");
	json_add_string(check, "detail", detail);
	json_add_string(check, "fix", fix);
	if (fix)
		json_add_bool(report, "ok", false);
}

/* Moves the result into the report, and leaves it blank for the next check. */
static void report_result(struct json *report, const char *name, struct check_result *result)
{
	doctor_report_add(report, name, *result->fix ? result->fix : NULL, "%s", result->detail);
	*result = (struct check_result){ 0 };
}

struct json *doctor_examine(struct doctor *doctor)
{
	struct json *report = doctor_report_new();
	struct check_result result = { 0 };

	doctor_read_log(doctor);
	for (size_t i = 0; i < TARGET_COUNT; i++) {
		doctor_check_engine(doctor, &targets[i], &result);
		report_result(report, targets[i].name, &result);
	}
	for (size_t i = 0; i < ARRAY_SIZE(checks); i++) {
		checks[i].run(doctor, &result);
		report_result(report, checks[i].name, &result);
	}
	doctor_check_decisions(doctor, json_get(report, "decisions"), &result);
	report_result(report, "decisions", &result);
	json_free(take_pointer(doctor->decisions));
	free(take_pointer(doctor->log));
	return report;
}
