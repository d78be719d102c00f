#include "engine/defaults.h"

#include "sys/process.h"
#include "util/text.h"

void defaults_read(const struct command *command, struct request *request,
                   struct defaults *defaults)
{
	static defaults_reader *const readers[ENGINE_COUNT] = {
		[ENGINE_DOCKER] = defaults_of_docker,
		[ENGINE_PODMAN] = defaults_of_podman,
		[ENGINE_NERDCTL] = defaults_of_nerdctl,
	};

	readers[command->engine->id](command, request, defaults);
}

void defaults_free(struct defaults *defaults)
{
	free(defaults->runtime);
	strv_free(&defaults->podman_ulimits);
}

void defaults_inherit_limits(struct request *request, pid_t starter)
{
	for (enum limit i = 0; i < LIMIT_COUNT; i++) {
		struct limit_state *state = &request->limits[i];
		struct process_limit limit;

		if (!process_get_limit(starter, limit_specs[i].resource, &limit)) {
			state->obstacle = "the engine's own limit cannot be read; use --ulimit";
			continue;
		}
		state->soft = limit.soft;
		state->hard = limit.hard;
		state->grantable = process_grantable_limit(starter, limit_specs[i].resource);
	}
}

void defaults_leave_limits(struct request *request, const char *why)
{
	for (enum limit i = 0; i < LIMIT_COUNT; i++)
		request->limits[i] = (struct limit_state){ .obstacle = why };
}

void defaults_set_remote(struct request *request)
{
	request->host.remote = true;
	defaults_leave_limits(request, "a remote engine's limit is unknown; use --ulimit");
}

void defaults_note_unread(struct request *request, const struct error *err)
{
	notes_add(&request->notes, NOTE_OTHER,
	          "could not look at the engine's defaults (%.200s); "
	          "if they are higher than this plan, set SHMRUN_DISABLE=1",
	          err->message);
}
