/* A service is read by spelling it as the flags of docker run. */
#include "compose/service.h"

#include <string.h>

#include "util/text.h"
#include "wrap/run.h"

static const struct {
	const char *path, *flag;
} plain_settings[] = {
	{ "shm_size", "shm-size" },
	{ "ipc", "ipc" },
	{ "runtime", "runtime" },
	{ "mem_limit", "memory" },
	{ "deploy.resources.limits.memory", "memory" },
	{ "cgroup_parent", "cgroup-parent" },
	{ "tmpfs", "tmpfs" },
	{ "devices", "device" },
	{ "environment", "env" },
	{ "annotations", "annotation" },
	{ "sysctls", "sysctl" },
	{ "userns_mode", "userns" },
};

static const char *scalar(const struct json *node)
{
	return json_is(node, JSON_STRING) || json_is(node, JSON_NUMBER) ? node->text : NULL;
}

/* "compose config" doubles each dollar sign, so that its output is a project again. */
static void add_flag(struct strv *flags, const char *name, const char *value)
{
	cleanup_free char *plain = value ? text_replace(value, "$$", "$") : NULL;

	if (plain)
		strv_take(flags, text_new("%s=%s", name, plain));
}

static void add_gpu_request(const struct json *request, struct strv *flags)
{
	const char *count = scalar(json_get(request, "count"));
	const struct json *ids = json_get(request, "device_ids");

	/* Compose prints "all" as -1, and asks for all if there is neither a count nor ids. */
	if (!json_first(ids))
		add_flag(flags, "gpus", count && !text_equal(count, "-1") ? count : "all");
	json_foreach(id, ids) {
		bool cdi = scalar(id) && strchr(scalar(id), '=');

		if (scalar(id))
			strv_take(flags,
			          text_new(cdi ? "device=%s" : "gpus=device=%s", scalar(id)));
	}
}

static void add_devices(const struct json *service, struct strv *flags)
{
	add_flag(flags, "gpus", scalar(json_get(service, "gpus")));
	json_foreach(request, json_get(service, "gpus"))
		add_gpu_request(request, flags);
	json_foreach(request, json_path(service, "deploy.resources.reservations.devices"))
		add_gpu_request(request, flags);
	json_foreach(device, json_get(service, "devices"))
		add_flag(flags, "device", scalar(json_get(device, "source")));
}

static void add_mounts_and_limits(const struct json *service, struct strv *flags)
{
	json_foreach(volume, json_get(service, "volumes")) {
		const char *source = scalar(json_get(volume, "source"));
		const char *target = scalar(json_get(volume, "target"));
		bool is_disk = !json_true(json_get(volume, "read_only")) &&
		               !text_equal(json_text_at(volume, "type"), "tmpfs");
		cleanup_free char *flag = target ? text_new("%s:%s%s", source ? source : "", target,
		                                            is_disk ? "" : ":ro")
		                                 : NULL;

		add_flag(flags, "volume", flag);
	}
	json_foreach(limit, json_get(service, "ulimits")) {
		const char *soft =
			scalar(json_is(limit, JSON_OBJECT) ? json_get(limit, "soft") : limit);

		if (limit->key)
			strv_take(flags, text_new("ulimit=%s=%s", limit->key, soft ? soft : "0"));
	}
}

static void list_flags(const struct json *service, struct strv *flags)
{
	for (size_t i = 0; i < ARRAY_SIZE(plain_settings); i++) {
		const struct json *setting = json_path(service, plain_settings[i].path);
		cleanup_strv struct strv values = { 0 };

		add_flag(flags, plain_settings[i].flag, scalar(setting));
		json_collect(setting, &values);
		strv_foreach(value, &values)
			add_flag(flags, plain_settings[i].flag, value);
	}
	if (json_true(json_get(service, "privileged")))
		add_flag(flags, "privileged", "true");
	if (json_true(json_get(service, "read_only")))
		add_flag(flags, "read-only", "true");
	add_devices(service, flags);
	add_mounts_and_limits(service, flags);
}

/* An entry point of the service's own also discards the image's command. */
static void add_args(const struct json *service, const struct json *image,
                     const struct command *run, struct strv *words)
{
	const struct json *entrypoint = json_get(service, "entrypoint");
	const struct json *command = json_get(service, "command");
	bool replaced = run && strv_value(&run->flags, "entrypoint");

	if (!replaced)
		json_collect(json_is(entrypoint, JSON_ARRAY) ? entrypoint
		                                             : json_get(image, "Entrypoint"),
		             words);
	if (run && run->words[run->image_at + 1])
		strv_add_all(words, run->words + run->image_at + 1);
	else if (json_first(command) || json_first(entrypoint) || replaced)
		json_collect(command, words);
	else
		json_collect(json_get(image, "Cmd"), words);
}

int service_read(const struct json *service, const struct json *image,
                 const struct compose_call *call, const struct defaults *defaults,
                 struct request *request, struct error *err)
{
	cleanup_command struct command run = { .engine = &engines[ENGINE_DOCKER] };
	cleanup_strv struct strv words = { 0 }, image_env = { 0 };
	const struct command *one_off =
		compose_call_runs(call, service->key) ? &call->command : NULL;

	list_flags(service, &run.flags);
	if (one_off)
		strv_add_all(&run.flags, one_off->flags.items);
	strv_add(&words, json_text_at(service, "image"));
	add_args(service, image, one_off, &words);
	run.words = words.items;
	json_collect(json_get(image, "Env"), &image_env);
	return run_read(
		&run,
		&(struct run_context){ &image_env, &(struct strv){ 0 }, .defaults = defaults },
		request, err);
}
