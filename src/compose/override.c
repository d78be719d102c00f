/* The file that plan --override prints. */
#include "compose/preview.h"

#include "engine/ulimit.h"
#include "util/cleanup.h"
#include "util/text.h"

static bool sets_a_limit(const struct plan *plan)
{
	for (enum limit i = 0; i < LIMIT_COUNT; i++)
		if (plan->limits[i].action == ACTION_SET)
			return true;
	return false;
}

/* JSON is YAML too. Compose would interpolate a single dollar sign. */
static void print_variable(const char *variable, FILE *out)
{
	cleanup_free char *escaped = text_replace(variable, "$", "$$");
	cleanup_json struct json *text = json_add_string(NULL, NULL, escaped);

	fputs("      - ", out);
	json_print(out, text, JSON_ONE_LINE);
}

static void print_settings(const struct plan *plan, FILE *out)
{
	cleanup_strv struct strv variables = plan_variables(plan);

	if (plan->shm.action == ACTION_SET && plan->shm.host_ipc)
		fputs("    ipc: \"host\"\n", out);
	else if (plan->shm.action == ACTION_SET)
		fprintf(out, "    shm_size: \"%s\"\n", count_show(plan->shm.size).text);
	if (variables.count)
		fputs("    environment:\n", out);
	strv_foreach(variable, &variables)
		print_variable(variable, out);
	if (sets_a_limit(plan))
		fputs("    ulimits:\n", out);
	for (enum limit i = 0; i < LIMIT_COUNT; i++)
		if (plan->limits[i].action == ACTION_SET)
			fprintf(out, "      %s:\n        soft: %s\n        hard: %s\n",
			        limit_specs[i].name, ulimit_show(plan->limits[i].soft).text,
			        ulimit_show(plan->limits[i].hard).text);
}

void preview_print_override(const struct preview *preview, FILE *out, FILE *warnings)
{
	size_t shown = 0;

	fputs("# From shmrun plan --override. As compose.override.yaml, it holds for a plain up too.\n"
	      "services:",
	      out);
	for (size_t i = 0; i < preview->count; i++) {
		const struct preview_service *service = &preview->services[i];

		if (service->plan.shm.action != ACTION_SET && !sets_a_limit(&service->plan))
			continue;
		/* A service may be called "1" or "no", which YAML would not read as a string. */
		fprintf(out, "%s  \"%s\":\n", shown++ ? "" : "\n", service->name);
		print_settings(&service->plan, out);
		if (service->plan.huge.action == ACTION_SET &&
		    service->plan.huge.way == HUGE_BY_VOLUME)
			fprintf(warnings,
			        "shmrun: warning: a plain up gives %s no huge pages, unless shmrun is installed\n",
			        service->name);
		if (service->exists)
			fprintf(warnings,
			        "shmrun: warning: with this file, the next up recreates %s\n",
			        service->name);
	}
	if (!shown)
		fputs(" {}\n", out);
}
