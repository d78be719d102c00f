#include "doctor/doctor.h"

#include "util/text.h"

/* These run after the engines' checks, since some matter only if shmrun is registered. */
static const struct check {
	const char *name;
	void (*run)(const struct doctor *doctor, struct check_result *result);
} checks[] = {
	{ "policy", doctor_check_policy },
	{ "kernel", doctor_check_kernel },
	{ "seccomp", doctor_check_seccomp },
	{ "gpus", doctor_check_gpus },
	{ "shm", doctor_check_shm },
	{ "huge_pages", doctor_check_huge_pages },
	{ "nofile", doctor_check_nofile },
	{ "max_map_count", doctor_check_map_count },
	{ "privileges", doctor_check_privileges },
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
