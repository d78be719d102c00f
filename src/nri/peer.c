#include "nri/peer.h"

#include <linux/capability.h>
#include <string.h>

#include "sys/process.h"
#include "util/text.h"

/* What NRI's ulimit-adjuster acts on: a prefix, then "container.NAME" or "pod". */
#define ULIMIT_ANNOTATIONS "ulimits.noderesource.dev* ulimits.nri.containerd.io*"

void peer_identify(struct peer *peer, const Nri__Configuration *said, const char *config_directory)
{
	const char *version = said->version + (*said->version == 'v');

	/* containerd has gone by several names, such as "v2". */
	peer->cri = text_matches(said->engine, "cri-o crio") ? CRI_CRIO : CRI_CONTAINERD;
	peer->shows_limits = strverscmp(version, peer->cri == CRI_CRIO ? "1.36" : "2.3") >= 0;
	peer->drops_limits =
		peer->cri == CRI_CONTAINERD && text_matches(version, "1.7.[0-6] 1.7.[0-6][!0-9]*");
	TEXT_SET(peer->name, "%s %s", peer->cri == CRI_CRIO ? "cri-o" : "containerd",
	         said->version);
	pod_defaults_free(&peer->defaults);
	pod_defaults_read(&peer->defaults, peer->cri, peer->pid, config_directory);
}

bool peer_runs_in_guest(const struct peer *peer, const Nri__Pod *pod)
{
	const char *handler = *pod->handler ? pod->handler : peer->defaults.default_handler;

	return text_matches(handler, GUEST_RUNTIMES) ||
	       strv_has(&peer->defaults.guest_handlers, handler);
}

static bool asks_another_plugin(const Nri__Pod *pod, const Nri__Container *container)
{
	for (size_t i = 0; i < pod->n_annotations; i++) {
		const char *key = pod->annotations[i]->key;
		const char *name = text_after(text_basename(key), "container.");

		if (text_matches(key, ULIMIT_ANNOTATIONS) &&
		    (!name || text_equal(name, container->name)))
			return true;
	}
	return false;
}

/*
 * An engine raises its own soft nofile, and restores it for what it starts. So that is read from
 * something that it did start: the pod's sandbox, or else the plugin's own pod.
 */
static struct limit_state inherited(const struct peer *peer, const Nri__Pod *pod, enum limit limit)
{
	int resource = limit_specs[limit].resource;
	struct process_limit own, started;

	if (!process_get_limit(peer->pid, resource, &own))
		return (struct limit_state){ .obstacle = "the engine's own limit cannot be read" };

	bool is_seen =
		(peer->pid && pod->pid && process_get_limit((pid_t)pod->pid, resource, &started)) ||
		(getenv("KUBERNETES_SERVICE_HOST") && process_get_limit(0, resource, &started));

	return (struct limit_state){ .soft = is_seen ? started.soft : own.soft,
		                     .hard = own.hard,
		                     .grantable = process_grantable_limit(peer->pid, resource),
		                     .soft_may_be_less = !is_seen && limit == LIMIT_NOFILE };
}

static struct limit_state configured(const struct peer *peer, const Nri__Pod *pod,
                                     const Nri__Container *container, enum limit limit)
{
	struct limit_state state = inherited(peer, pod, limit), listed = { 0 };
	size_t count = 0;

	for (size_t i = 0; i < container->n_rlimits; i++) {
		const Nri__Rlimit *entry = container->rlimits[i];

		if (text_equal(entry->type, limit_specs[limit].oci_name) && ++count)
			listed = (struct limit_state){ .soft = entry->soft, .hard = entry->hard };
	}

	/* The engine fails a container for which two plugins set the same limit. */
	if (count > peer->shows_limits || asks_another_plugin(pod, container)) {
		state = count > peer->shows_limits
		                ? (struct limit_state){ .soft = listed.soft,
			                                .hard = listed.hard,
			                                .grantable = state.grantable }
		                : (struct limit_state){ 0 };
		state.obstacle = "another plugin sets it";
		return state;
	}
	if (!count && (peer->shows_limits ||
	               !pod_defaults_limit(&peer->defaults, pod->handler, limit, &listed)))
		return state;

	/* The runtime sets the engine's entry first, and needs a capability to go above that. */
	if (!process_has_capability(peer->pid, CAP_SYS_RESOURCE))
		state.grantable = listed.hard;
	listed.grantable = state.grantable;
	listed.chosen =
		!listed.obstacle && (limit != LIMIT_NOFILE || listed.soft != NOFILE_DEFAULT);
	return listed;
}

struct limit_state peer_limit(const struct peer *peer, const Nri__Pod *pod,
                              const Nri__Container *container, enum limit limit)
{
	struct limit_state state = configured(peer, pod, container, limit);
	struct process_limit had;

	if (peer->pid && container->pid && container->state == NRI__STATE__RUNNING &&
	    !peer_runs_in_guest(peer, pod) &&
	    process_get_limit((pid_t)container->pid, limit_specs[limit].resource, &had)) {
		state.soft = had.soft;
		state.soft_may_be_less = false;
	}
	return state;
}
