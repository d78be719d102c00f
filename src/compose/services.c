#include "compose/services.h"

#include <stdlib.h>

struct json *compose_override(const struct compose *compose)
{
	struct json *override = json_add(NULL, NULL, JSON_OBJECT);
	struct json *services = json_add(override, "services", JSON_OBJECT);

	for (size_t i = 0; i < compose->count; i++) {
		const struct compose_service *service = &compose->services[i];
		const struct json *settings = service->kept ? service->kept : service->planned;

		if (json_first(settings))
			json_add_copy(services, service->config->key, settings);
	}
	return override;
}

void compose_drop_services(struct compose *compose)
{
	for (; compose->count; compose->count--) {
		json_free(compose->services[compose->count - 1].planned);
		json_free(compose->services[compose->count - 1].kept);
	}
}

void compose_free(struct compose *compose)
{
	compose_drop_services(compose);
	free(compose->services);
	json_free(compose->config);
	strv_free(&compose->argv);
}
