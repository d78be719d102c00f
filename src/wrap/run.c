#include "wrap/run.h"

#include <string.h>

#include "engine/huge_way.h"
#include "engine/shm_owner.h"
#include "util/json.h"
#include "util/text.h"
#include "workload/spec.h"

struct run {
	const struct command *command;
	const struct run_context *context;
	struct request *request;
	struct spec spec;
};

static bool is_podman(const struct run *run)
{
	return run->command->engine->id == ENGINE_PODMAN;
}

static void read_env(struct run *run, const char *value)
{
	const char *inherited = strv_value(run->context->environment, value);

	if (strchr(value, '='))
		strv_add(&run->spec.env, value);
	else if (inherited)
		strv_take(&run->spec.env, text_new("%s=%s", value, inherited));
}

static void read_annotation(struct run *run, const char *value)
{
	strv_add(&run->spec.annotations, value);
}

/* To podman, each item is the name of a CDI device: 2 is one GPU, not two. */
static void read_gpus(struct run *run, const char *value)
{
	cleanup_strv struct strv names = { 0 };

	if (!is_podman(run)) {
		strv_add(&run->spec.gpu_requests, value);
		return;
	}
	strv_split(&names, value, ",\"");
	strv_foreach(name, &names)
		strv_take(&run->spec.devices, text_new("nvidia.com/gpu=%s", name));
}

static void read_device(struct run *run, const char *value)
{
	spec_note_source(&run->spec, value);
	strv_take(&run->spec.devices, xstrndup(value, strcspn(value, *value == '/' ? ":" : "")));
}

/* podman mounts its own /dev/shm on top of a volume on /dev. */
static void add_mount(struct run *run, const char *source, const char *target, const char *flag,
                      bool is_disk)
{
	spec_add_mount(&run->spec, source, target, is_disk);
	if (shm_path_is_shm(target) || (shm_path_is_dev(target) && !is_podman(run)))
		shm_state_set_owner(&run->request->shm, shm_owner_of_volume(source),
		                    "the user mounted %s with %s", target, flag);
}

static void read_volume(struct run *run, const char *value)
{
	cleanup_strv struct strv parts = { 0 };

	strv_split(&parts, value, ":");

	bool is_disk = !text_matches(value, READ_ONLY_VOLUME);

	if (parts.count > 1 && parts.items[1][0] == '/')
		add_mount(run, parts.items[0], parts.items[1], "--volume", is_disk);
	else if (parts.count)
		add_mount(run, "", parts.items[0], "--volume", is_disk);
}

static void read_tmpfs(struct run *run, const char *value)
{
	cleanup_free char *target = xstrndup(value, strcspn(value, ":"));

	add_mount(run, "", target, "--tmpfs", false);
}

static void read_mount(struct run *run, const char *value)
{
	cleanup_strv struct strv fields = { 0 };
	const char *source = "", *target = "";
	bool is_disk = true;

	strv_split(&fields, value, ",\"");
	strv_foreach(field, &fields) {
		if (text_matches(field, "source=* src=*"))
			source = strchr(field, '=') + 1;
		if (text_matches(field, "target=* destination=* dst=* dest=*"))
			target = strchr(field, '=') + 1;
		if (text_matches(field,
		                 "type=tmpfs *=type=tmpfs ro ro=[t1]* readonly readonly=[t1]*"))
			is_disk = false;
	}
	add_mount(run, source, target, "--mount", is_disk);
}

static void read_ulimit(struct run *run, const char *value)
{
	cleanup_strv struct strv entries = { 0 };

	strv_split(&entries, value, ",");
	strv_foreach(entry, &entries)
		for (enum limit limit = 0; limit < LIMIT_COUNT; limit++) {
			struct limit_state *state = &run->request->limits[limit];

			if (text_same_name(entry, "host"))
				*state = (struct limit_state){ .chosen = true };
			else if (ulimit_parse(entry, limit, state))
				state->chosen = true;
		}
}

static void read_memory(struct run *run, const char *value)
{
	size_parse(value, &run->request->memory_limit);
}

static void read_cgroup(struct run *run, const char *value)
{
	TEXT_SET(run->request->cgroup, "%s", value);
}

static void read_userns(struct run *run, const char *value)
{
	if (!text_equal(value, "host"))
		run->request->host_ipc_obstacle = "--userns";
}

static void read_sysctl(struct run *run, const char *value)
{
	if (text_matches(value, "kernel.* fs.mqueue.*"))
		run->request->host_ipc_obstacle = "a --sysctl of the IPC namespace";
}

static const struct {
	const char *name;
	void (*read)(struct run *run, const char *value);
} readers[] = {
	{ "env", read_env },
	{ "annotation", read_annotation },
	{ "gpus", read_gpus },
	{ "device", read_device },
	{ "volume", read_volume },
	{ "tmpfs", read_tmpfs },
	{ "mount", read_mount },
	{ "ulimit", read_ulimit },
	{ "memory", read_memory },
	{ "userns", read_userns },
	{ "uidmap", read_userns },
	{ "sysctl", read_sysctl },
	{ "cgroup-parent", read_cgroup },
};

static void read_ipc(const struct strv *flags, struct request *request)
{
	const char *ipc = strv_value(flags, "ipc");
	struct shm_state *shm = &request->shm;

	if (strv_value(flags, "pod") || strv_value(flags, "pod-id-file")) {
		request->host_ipc_obstacle = "--pod";
		shm_state_set_owner(shm, OWNER_OTHER, "it is the pod's; size that with pod create");
	}
	if (ipc)
		request->host_ipc_obstacle = "the user's --ipc";
	if (huge_volume_obstacle(ipc))
		request->huge.volume_obstacle = huge_volume_obstacle(ipc);
	if (ipc && *ipc)
		shm_state_set_owner(shm, shm_owner_of_ipc(ipc), "--ipc=%s", ipc);
}

static void read_shm_size(const struct command *command, struct request *request)
{
	const char *size = strv_value(&command->flags, "shm-size");
	struct shm_state *shm = &request->shm;
	uint64_t bytes = 0;

	if (size && shm->owner != OWNER_ENGINE) {
		notes_add(&request->notes, NOTE_OTHER,
		          "--shm-size %s has no effect (%s); drop one of the two", size, shm->why);
	} else if (size) {
		shm->chosen = true;
		TEXT_SET(shm->why, "--shm-size %s", size);
		/* Zero is the daemon's default to Docker, and no limit to podman. */
		if (!size_parse(size, &bytes) || bytes)
			shm->size = bytes;
		else if (command->engine->id == ENGINE_PODMAN)
			shm->size = UNLIMITED;
	}
}

static void note_misplaced_size(const struct command *command, struct request *request)
{
	for (char **word = command->words + command->image_at + 1; *word; word++)
		if (text_matches(*word, "--shm-size --shm-size=*")) {
			notes_add(
				&request->notes, NOTE_OTHER,
				"--shm-size comes after the image, so it goes to the container's command; "
				"move it before the image");
			break;
		}
}

static void read_args(const struct command *command, struct strv *args)
{
	const char *entrypoint = strv_value(&command->flags, "entrypoint");
	cleanup_json struct json *list =
		text_after(entrypoint, "[") ? json_parse(entrypoint, strlen(entrypoint), DROP_ERROR)
					    : NULL;

	if (list)
		json_collect(list, args);
	else if (entrypoint && *entrypoint)
		strv_add(args, entrypoint);
	strv_add_all(args, command->words + command->image_at + 1);
}

static void read_runtime(struct run *run)
{
	const char *runtime = strv_value(&run->command->flags, "runtime");

	if (!runtime)
		runtime = strv_value(&run->command->globals, "runtime");
	run->spec.assume_cuda_image = runtime && text_matches(runtime, "*nvidia*");
	huge_way_choose(run->context->defaults, runtime, &run->request->huge);
	if (!runtime)
		runtime = run->context->defaults->runtime;
	run->spec.vendor_runtime = runtime && gpus_runtime_is_vendors(runtime);
}

/* A variable on the command line replaces the image's, so the image is asked if that could matter.
 */
static void read_joblib(struct run *run)
{
	struct request *request = run->request;
	struct strv env = { 0 };

	request->joblib.can_be_set = true;
	if (!run->context->read_image_env || request->joblib.is_set || request->disabled ||
	    request->memory_limit < JOBLIB_THRESHOLD || request->host.remote ||
	    request->shm.owner != OWNER_ENGINE || request->shm.chosen)
		return;
	run->context->read_image_env(run->context->launch, &env);
	strv_add_all(&env, run->spec.env.items);
	strv_free(&run->spec.env);
	run->spec.env = env;
	spec_read_joblib(&run->spec, &request->joblib);
}

int run_read(const struct command *command, const struct run_context *context,
             struct request *request, struct error *err)
{
	struct run run = {
		command, context, request, { .image = command->words[command->image_at] }
	};

	read_ipc(&command->flags, request);
	strv_foreach(line, context->file_env)
		read_env(&run, line);
	strv_foreach(flag, &command->flags)
		for (size_t i = 0; i < ARRAY_SIZE(readers); i++) {
			const char *value = text_after(text_after(flag, readers[i].name), "=");

			if (value)
				readers[i].read(&run, value);
		}
	read_shm_size(command, request);
	note_misplaced_size(command, request);
	read_runtime(&run);
	request->privileged = flag_is_on(&command->flags, "privileged");
	run.spec.readonly_root = flag_is_on(&command->flags, "read-only");
	read_args(command, &run.spec.args);

	int result = spec_read(&run.spec, request, err);

	read_joblib(&run);
	spec_free(&run.spec);
	return result;
}

void run_read_build(const struct command *command, struct request *request)
{
	const char *memory = strv_value(&command->flags, "memory");

	request->ipc = IPC_PRIVATE;
	request->huge.obstacle = "this is a build";
	for (enum limit i = 0; i < LIMIT_COUNT; i++)
		request->limits[i] = (struct limit_state){ .obstacle = "this is a build" };
	if (memory)
		size_parse(memory, &request->memory_limit);
	read_shm_size(command, request);
}

static void add_shm_volume(const struct plan *plan, enum engine_id engine, struct strv *flags)
{
	cleanup_free char *options = plan_huge_volume(plan);

	/* Either engine would give the volume the mode of the image's own /dev/shm. */
	if (options)
		strv_take(flags,
		          text_new("--mount=type=volume,dst=/dev/shm,%s,volume-opt=type=tmpfs,"
		                   "volume-opt=device=tmpfs,\"volume-opt=o=%s\"",
		                   engine == ENGINE_PODMAN ? "noexec"
		                                           : "volume-driver=local,volume-nocopy",
		                   options));
}

void run_add_flags(const struct plan *plan, enum engine_id engine, struct strv *flags)
{
	cleanup_strv struct strv variables = plan_variables(plan);

	if (plan->shm.action == ACTION_SET)
		strv_take(flags, plan->shm.host_ipc ? text_new("--ipc=host")
		                                    : text_new("--shm-size=%s",
		                                               count_show(plan->shm.size).text));
	add_shm_volume(plan, engine, flags);
	strv_foreach(variable, &variables)
		strv_take(flags, text_new("--env=%s", variable));
	for (enum limit i = 0; i < LIMIT_COUNT; i++)
		if (plan->limits[i].action == ACTION_SET)
			strv_take(flags, text_new("--ulimit=%s=%s:%s", limit_specs[i].name,
			                          ulimit_show(plan->limits[i].soft).text,
			                          ulimit_show(plan->limits[i].hard).text));
}
