#include "compose/claims.h"

#include <fcntl.h>
#include <string.h>

#include "compose/files.h"
#include "compose/override.h"
#include "sys/clock.h"
#include "sys/file.h"
#include "sys/process.h"
#include "util/text.h"

enum {
	LOCK_MILLISECONDS = 60000
};

/* Returns the claim's process, or 0 if that has ended and perhaps left its pid to another. */
static pid_t claimant(const struct json *claim)
{
	uint64_t pid = 0, time = 0;

	json_count(json_get(claim, "pid"), &pid);
	json_count(json_get(claim, "time"), &time);

	double started = pid && pid <= INT32_MAX ? process_start_time((pid_t)pid) : 0;

	return started > 0 && started < (double)time + 1 ? (pid_t)pid : 0;
}

struct compose_claims compose_claims_open(const struct compose_project *project)
{
	cleanup_free char *identity = compose_project_identity(project);
	cleanup_free char *path = compose_files_in_cache("claims", identity, DROP_ERROR);
	struct compose_claims claims = { path ? open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600) : -1,
		                         json_add(NULL, NULL, JSON_ARRAY) };

	if (claims.fd < 0)
		return claims;
	file_lock(claims.fd, LOCK_MILLISECONDS);

	cleanup_json struct json *stored = file_read_json(path, DROP_ERROR);

	json_foreach(claim, stored)
		if (claimant(claim))
			json_add_copy(claims.list, NULL, claim);
	return claims;
}

void compose_claims_close(struct compose_claims *claims)
{
	if (claims->fd >= 0)
		close(claims->fd);
	json_free(claims->list);
}

/* Lists when each of the service's containers last started. A claim is met by one more start. */
static void list_starts(const struct json *containers, const char *service, struct strv *starts)
{
	json_foreach(container, containers)
		if (text_equal(compose_label(container, "service"), service) &&
		    !text_equal(json_text_at(container, "State.Status"), "created"))
			strv_add(starts, json_text_at(container, "State.StartedAt"));
}

static bool is_met(const struct json *claim, const struct json *containers)
{
	cleanup_strv struct strv before = { 0 }, now = { 0 };

	json_collect(json_get(claim, "starts"), &before);
	list_starts(containers, json_text_at(claim, "service"), &now);
	strv_foreach(start, &now)
		if (!strv_has(&before, start))
			return true;
	return false;
}

static void follow_claim(const struct json *list, struct compose_service *service)
{
	json_foreach(claim, list) {
		if (!text_equal(json_text_at(claim, "service"), service->config->key) ||
		    !json_is(json_get(claim, "settings"), JSON_OBJECT))
			continue;
		json_free(service->kept);
		service->kept = json_add_copy(NULL, NULL, json_get(claim, "settings"));
		service->claimed = true;
		override_yield(service->kept, service->config);
	}
}

static void add_claim(struct json *list, const struct compose_service *service,
                      const struct json *containers)
{
	struct json *claim = json_add(list, NULL, JSON_OBJECT);
	cleanup_strv struct strv starts = { 0 };

	list_starts(containers, service->config->key, &starts);
	json_add_count(claim, "pid", (uint64_t)getpid());
	json_add_count(claim, "time", (uint64_t)clock_read(CLOCK_REALTIME));
	json_add_string(claim, "service", service->config->key);
	json_add_strings(claim, "starts", &starts);
	json_add_copy(claim, "settings", service->kept ? service->kept : service->planned);
}

void compose_claims_settle(struct compose_claims *claims, struct compose *compose,
                           const struct compose_call *call, const struct json *containers)
{
	cleanup_json struct json *open = json_add(NULL, NULL, JSON_ARRAY);

	json_foreach(claim, claims->list)
		if (!is_met(claim, containers))
			json_add_copy(open, NULL, claim);
	for (size_t i = 0; i < compose->count; i++) {
		struct compose_service *service = &compose->services[i];

		if (compose_call_runs(call, service->config->key))
			continue;
		if (!compose_call_forces(call, service->config->key))
			follow_claim(open, service);
		if (!service->kept || service->claimed)
			add_claim(open, service, containers);
	}

	cleanup_free char *text = json_format(open, JSON_ONE_LINE);

	/* In place, for the lock's sake. What a full disk leaves of it is read as no claim. */
	if (claims->fd >= 0 && ftruncate(claims->fd, 0) == 0)
		dprintf(claims->fd, "%s", text);
}
