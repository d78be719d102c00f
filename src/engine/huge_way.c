#include "engine/huge_way.h"

#include "engine/pod_defaults.h"
#include "util/text.h"

void huge_way_choose(const struct defaults *defaults, const char *runtime, struct huge_state *huge)
{
	if (!runtime || !*runtime)
		runtime = defaults->runtime ? defaults->runtime : "";
	huge->way =
		defaults->has_hook || text_matches(text_basename(runtime), "shmrun shmrun-runtime")
			? HUGE_BY_VARIABLE
			: HUGE_BY_VOLUME;
	if (text_matches(runtime, GUEST_RUNTIMES))
		huge->obstacle = HUGE_IN_SANDBOX;
}

const char *huge_volume_obstacle(const char *mode)
{
	return text_equal(mode, "shareable")
	               ? "they would need a volume, which containers that join its shareable IPC "
	                 "namespace would not get; have the admin run shmrun install"
	               : NULL;
}
