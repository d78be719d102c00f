#include "compose/sizing.h"

int compose_begin(struct compose *compose, const struct launch *launch, struct error *err)
{
	*compose =
		(struct compose){ .launch = *launch, .call = compose_call_parse(launch->command) };
	return endpoint_find(&compose->endpoint, launch, &compose->call, err);
}

void compose_free(struct compose *compose)
{
	compose_call_free(&compose->call);
	endpoint_free(&compose->endpoint);
}

void compose_begin_request(const struct compose *compose, const char *service,
                           struct request *request, struct defaults *defaults)
{
	struct launch launch = compose->launch;

	/* Even podman's containers come from its service here, with that one's limits. */
	launch.command = &compose->endpoint.command;
	launch_begin(&launch, request, defaults);
	request->hints = (struct hints){ 0 };
	request->wrapped = strv_has(&compose->call.services, service);
}

static bool is_job(const struct request *request, const struct policy *policy)
{
	struct assessment known = assess(request, policy);

	return !known.exemption && known.evidence >= EVIDENCE_SIGN;
}

/*
 * The hints are for the services that the user named. With none named, they are for those that
 * are sized anyway: as evidence, they would make a trainer of the database too.
 */
struct plan compose_plan(struct compose *compose, struct request *request)
{
	const struct launch *launch = &compose->launch;

	if (request->wrapped ||
	    (!compose->call.services.count && is_job(request, launch->policy))) {
		hints_merge(&request->hints, &launch->stated->hints);
		compose->used_hints = true;
	}
	facts_finish(request, launch->stated);
	return plan_make(request, launch->policy);
}

bool compose_wastes_hints(const struct compose *compose)
{
	return !compose->used_hints && hints_any(&compose->launch.stated->hints, ORIGIN_OPTION);
}
