#include "compose/create.h"

#include <string.h>

#include "engine/huge_way.h"
#include "engine/shm_owner.h"
#include "engine/ulimit.h"
#include "util/text.h"
#include "workload/spec.h"

const char *create_service(const struct json *body)
{
	return json_string(json_get(json_get(body, "Labels"), "com.docker.compose.service"));
}

/* An entry point of the container's own also discards the image's command. */
static void read_args(const struct json *body, const struct json *image, struct strv *args)
{
	const struct json *entrypoint = json_get(body, "Entrypoint"),
			  *command = json_get(body, "Cmd");

	if (!json_first(entrypoint) && !json_first(command))
		command = json_get(image, "Cmd");
	if (!json_is(entrypoint, JSON_ARRAY))
		entrypoint = json_get(image, "Entrypoint");
	if (!text_equal(json_string(json_first(entrypoint)), ""))
		json_collect(entrypoint, args);
	json_collect(command, args);
}

/* A name with no value removes the image's variable. */
static void read_env(const struct json *body, const struct json *image, struct strv *env)
{
	cleanup_strv struct strv inherited = { 0 }, own = { 0 };

	json_collect(json_get(image, "Env"), &inherited);
	json_collect(json_get(body, "Env"), &own);
	strv_foreach(variable, &inherited) {
		cleanup_free char *name = xstrndup(variable, strcspn(variable, "="));

		if (!strv_has(&own, name) && !strv_value(&own, name))
			strv_add(env, variable);
	}
	strv_foreach(variable, &own)
		if (strchr(variable, '='))
			strv_add(env, variable);
}

static void add_device(struct spec *spec, const char *device)
{
	spec_note_source(spec, device);
	strv_add(&spec->devices, device);
}

static void read_devices(const struct json *host, struct spec *spec)
{
	json_foreach(device, json_get(host, "Devices"))
		add_device(spec, json_text_at(device, "PathOnHost"));
	json_foreach(wanted, json_get(host, "DeviceRequests")) {
		cleanup_strv struct strv ids = { 0 };
		uint64_t count = EVERY_GPU; /* which is sent as -1 */

		json_count(json_get(wanted, "Count"), &count);
		json_collect(json_get(wanted, "DeviceIDs"), &ids);
		if (!ids.count)
			strv_add(&spec->gpu_requests,
			         count == EVERY_GPU ? "all" : count_show(count).text);
		strv_foreach(id, &ids) {
			if (strchr(id, '='))
				add_device(spec, id);
			else
				strv_take(&spec->gpu_requests, text_new("device=%s", id));
		}
	}
}

static void add_mount(struct spec *spec, struct shm_state *shm, const char *source,
                      const char *target, bool is_disk)
{
	cleanup_free char *path = xstrndup(target, strcspn(target, ":"));

	spec_add_mount(spec, source, path, is_disk);
	if (shm_path_is_shm(path) || shm_path_is_dev(path))
		shm_state_set_owner(shm, shm_owner_of_volume(source), "the service mounts %s",
		                    path);
}

static void read_mounts(const struct json *host, struct spec *spec, struct shm_state *shm)
{
	cleanup_strv struct strv binds = { 0 };

	json_collect(json_get(host, "Binds"), &binds);
	strv_foreach(bind, &binds) {
		char *target = bind;
		const char *source = strchr(bind, ':') ? strsep(&target, ":") : "";

		add_mount(spec, shm, source, target, !text_matches(target, READ_ONLY_VOLUME));
	}
	json_foreach(mount, json_get(host, "Mounts"))
		add_mount(spec, shm, json_text_at(mount, "Source"), json_text_at(mount, "Target"),
		          !json_true(json_get(mount, "ReadOnly")) &&
		                  !text_equal(json_text_at(mount, "Type"), "tmpfs"));
	json_foreach(tmpfs, json_get(host, "Tmpfs"))
		add_mount(spec, shm, "", tmpfs->key ? tmpfs->key : "", false);
}

static void read_ipc(const struct json *host, struct request *request)
{
	const char *mode = json_text_at(host, "IpcMode"), *users = json_text_at(host, "UsernsMode");

	json_foreach(sysctl, json_get(host, "Sysctls"))
		if (sysctl->key && text_matches(sysctl->key, "kernel.* fs.mqueue.*"))
			request->host_ipc_obstacle = "a sysctl of the IPC namespace";
	if (*users && !text_equal(users, "host"))
		request->host_ipc_obstacle = "userns_mode";
	if (huge_volume_obstacle(mode))
		request->huge.volume_obstacle = huge_volume_obstacle(mode);
	if (*mode) {
		request->host_ipc_obstacle = "the service's ipc";
		shm_state_set_owner(&request->shm, shm_owner_of_ipc(mode), "ipc: %s", mode);
	}
}

static void read_shm_size(const struct json *host, struct request *request)
{
	struct shm_state *shm = &request->shm;
	uint64_t size = 0;

	json_count(json_get(host, "ShmSize"), &size);
	if (size && shm->owner != OWNER_ENGINE) {
		notes_add(&request->notes, NOTE_OTHER,
		          "shm_size has no effect (%s); drop one of the two", shm->why);
	} else if (size) {
		shm->chosen = true;
		shm->size = size;
		TEXT_SET(shm->why, "shm_size: %s", size_show(size).text);
	}
}

static void read_limits(const struct json *host, struct request *request)
{
	const char *cgroup = json_text_at(host, "CgroupParent");

	json_foreach(entry, json_get(host, "Ulimits"))
		for (enum limit i = 0; i < LIMIT_COUNT; i++) {
			struct limit_state *state = &request->limits[i];

			if (!text_same_name(json_text_at(entry, "Name"), limit_specs[i].name))
				continue;
			state->chosen = true;
			state->soft_may_be_less = false;
			state->soft = state->hard = UNLIMITED; /* which is sent as -1 */
			json_count(json_get(entry, "Soft"), &state->soft);
			json_count(json_get(entry, "Hard"), &state->hard);
		}
	json_count(json_get(host, "Memory"), &request->memory_limit);
	if (*cgroup)
		TEXT_SET(request->cgroup, "%s", cgroup);
}

int create_read(const struct json *body, const struct json *image, const struct defaults *defaults,
                struct request *request, struct error *err)
{
	const struct json *host = json_get(body, "HostConfig");
	const char *runtime = json_text_at(host, "Runtime");
	cleanup_spec struct spec spec = { .image = json_text_at(body, "Image") };

	read_args(body, image, &spec.args);
	read_env(body, image, &spec.env);
	json_collect(json_get(host, "Annotations"), &spec.annotations);
	read_devices(host, &spec);
	read_ipc(host, request);
	read_mounts(host, &spec, &request->shm);
	read_shm_size(host, request);
	read_limits(host, request);
	request->privileged = json_true(json_get(host, "Privileged"));
	spec.assume_cuda_image = !image && text_matches(runtime, "*nvidia*");
	spec.readonly_root = json_true(json_get(host, "ReadonlyRootfs"));
	request->joblib.can_be_set = true;
	huge_way_choose(defaults, runtime, &request->huge);
	if (!*runtime && defaults->runtime)
		runtime = defaults->runtime;
	spec.vendor_runtime = gpus_runtime_is_vendors(runtime);
	return spec_read(&spec, request, err);
}

static void add_limit_value(struct json *entry, const char *key, uint64_t value)
{
	json_add(entry, key, JSON_NUMBER)->text = xstrdup(ulimit_show(value).text);
}

static void add_shm_volume(struct json *host, const char *mount_options)
{
	struct json *mount = json_add(json_ensure(host, "Mounts", JSON_ARRAY), NULL, JSON_OBJECT);
	struct json *volume = json_add(mount, "VolumeOptions", JSON_OBJECT);
	struct json *driver = json_add(volume, "DriverConfig", JSON_OBJECT);
	struct json *options = json_add(driver, "Options", JSON_OBJECT);

	json_add_string(mount, "Type", "volume");
	json_add_string(mount, "Target", "/dev/shm");
	json_add_bool(volume, "NoCopy", true);
	json_add_string(driver, "Name", "local");
	json_add_string(options, "type", "tmpfs");
	json_add_string(options, "device", "tmpfs");
	json_add_string(options, "o", mount_options);
}

bool create_edit(struct json *body, const struct plan *plan)
{
	struct json *host = json_ensure(body, "HostConfig", JSON_OBJECT);
	cleanup_strv struct strv variables = plan_variables(plan);
	cleanup_free char *volume = plan_huge_volume(plan);
	bool changed = plan->shm.action == ACTION_SET;

	if (changed && plan->shm.host_ipc)
		json_add_string(host, "IpcMode", "host");
	else if (changed)
		json_add_count(host, "ShmSize", plan->shm.size);
	for (enum limit i = 0; i < LIMIT_COUNT; i++) {
		if (plan->limits[i].action != ACTION_SET)
			continue;

		struct json *entry =
			json_add(json_ensure(host, "Ulimits", JSON_ARRAY), NULL, JSON_OBJECT);

		json_add_string(entry, "Name", limit_specs[i].name);
		add_limit_value(entry, "Soft", plan->limits[i].soft);
		add_limit_value(entry, "Hard", plan->limits[i].hard);
		changed = true;
	}
	strv_foreach(variable, &variables)
		json_add_string(json_ensure(body, "Env", JSON_ARRAY), NULL, variable);
	if (volume)
		add_shm_volume(host, volume);
	return changed || variables.count || volume;
}
