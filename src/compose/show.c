#include "compose/show.h"

#include "compose/override.h"
#include "store/policy_files.h"
#include "util/text.h"

static bool is_kept_unsized(const struct compose_service *service)
{
	return service->kept && !json_first(service->kept) && json_first(service->planned);
}

static char *describe(const struct compose_service *service)
{
	uint64_t size = override_shm_size(service->kept);

	if (size)
		return text_new("%s (/dev/shm %s)", service->config->key, size_show(size).text);
	return text_new("%s%s", service->config->key, is_kept_unsized(service) ? " (unsized)" : "");
}

void compose_print_kept(FILE *out, const char *prefix, const struct compose *compose)
{
	cleanup_free char *option = policy_option_for_root(compose->policy);
	cleanup_strv struct strv names = { 0 }, commands = { 0 };
	bool any_short = false;

	for (size_t i = 0; i < compose->count; i++) {
		const struct compose_service *service = &compose->services[i];
		uint64_t size = override_shm_size(service->planned);

		if (!service->kept || !service->plan.applies)
			continue;
		strv_take(&names, describe(service));
		if (service->plan.shm_only)
			continue;
		if (size > override_shm_size(service->kept) && !service->claimed)
			strv_take(&commands,
			          text_new("sudo shmrun grow%s %s %s", option, service->container,
			                   size_show_exact(size - size % MIB).text));
		any_short = any_short || size > override_shm_size(service->kept) ||
		            is_kept_unsized(service);
	}

	cleanup_free char *list = strv_join(&names, ", "), *growing = strv_join(&commands, " && ");

	if (!names.count)
		return;
	fprintf(out, "%sleft as created: %s", prefix, list);
	if (commands.count)
		fprintf(out, "; to grow /dev/shm now: %s", growing);
	fputs(any_short ? "; up --force-recreate applies the whole plan\n" : "\n", out);
}

void compose_print_unsized(FILE *out, const struct compose *compose)
{
	bool any_applies = false;

	for (size_t i = 0; i < compose->count; i++)
		any_applies = any_applies || compose->services[i].plan.applies;
	if (*compose->obstacle) {
		fprintf(out, "shmrun: warning: %s: %s",
		        any_applies ? "the hints have no effect" : "nothing sized",
		        compose->obstacle);
		if (compose->sparing)
			fprintf(out, "; added %s, so that no sized container is replaced",
			        compose->sparing);
		fputc('\n', out);
		return;
	}
	if (any_applies)
		return;

	cleanup_strv struct strv reasons = { 0 };

	for (size_t i = 0; i < compose->count; i++)
		if (!strv_has(&reasons, compose->services[i].plan.shm.reason))
			strv_add(&reasons, compose->services[i].plan.shm.reason);

	cleanup_free char *text = strv_join(&reasons, "; ");

	fprintf(out, "shmrun: nothing sized: %s\n", *text ? text : "no service has a container");
}

void compose_print_override(FILE *out, FILE *warnings, const struct compose *compose)
{
	cleanup_json struct json *override = json_add(NULL, NULL, JSON_OBJECT);
	struct json *services = json_add(override, "services", JSON_OBJECT);

	for (size_t i = 0; i < compose->count; i++) {
		const struct compose_service *service = &compose->services[i];
		bool stays = service->kept && !is_kept_unsized(service);
		const struct json *chosen = stays ? service->kept : service->planned;

		if (!json_first(chosen))
			continue;

		struct json *settings = json_add_copy(services, service->config->key, chosen);

		/* Only a container that has the label already needs it. */
		if (!stays && json_get(settings, "labels"))
			json_remove(settings, json_get(settings, "labels"));
		if (is_kept_unsized(service))
			fprintf(warnings,
			        "shmrun: warning: with this file, the next up recreates %s, which is running unsized\n",
			        service->config->key);
	}
	fputs("# From shmrun plan --override. As compose.override.yaml, it holds for a plain up too.\n",
	      out);
	override_print_yaml(out, override);
}
