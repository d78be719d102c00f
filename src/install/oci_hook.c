#include "install/oci_hook.h"

#include <string.h>

#include "util/text.h"

static const char *const hook_stages[] = { HOOK_STAGE, "prestart" };

void oci_hook_fill(struct json *hook, const struct setup *setup)
{
	const char *words[] = { "shmrun",
		                "hook",
		                "--engine",
		                setup->target->name,
		                setup->policy ? "--policy" : NULL,
		                setup->policy };

	json_add_string(hook, "path", setup->program);

	struct json *args = json_add(hook, "args", JSON_ARRAY);

	for (size_t i = 0; i < ARRAY_SIZE(words) && words[i]; i++)
		json_add_string(args, NULL, words[i]);
	/* With no env, podman hands the hook its caller's environment. */
	json_add_string(json_add(hook, "env", JSON_ARRAY), NULL,
	                "PATH=/usr/sbin:/usr/bin:/sbin:/bin");
}

const char *oci_hook_program(const struct json *hook)
{
	const char *path = json_string(json_get(hook, "path"));

	return path && text_equal(text_basename(path), "shmrun") ? path : NULL;
}

static struct json *find_hook(const struct json *list)
{
	json_foreach(hook, list)
		if (oci_hook_program(hook))
			return hook;
	return NULL;
}

static bool may_be(const struct json *node, enum json_type type)
{
	return !node || node->type == JSON_NULL || node->type == type;
}

int oci_hook_add(struct json *spec, const struct setup *setup, struct error *err)
{
	struct json *hooks = json_get(spec, "hooks"), *hook = NULL;

	if (!may_be(hooks, JSON_OBJECT) || !may_be(json_get(hooks, HOOK_STAGE), JSON_ARRAY))
		return error_set(err, 0, "hooks." HOOK_STAGE " is not a list of hooks");
	for (size_t i = 0; i < ARRAY_SIZE(hook_stages) && !hook; i++)
		hook = find_hook(json_get(hooks, hook_stages[i]));
	if (!hook) {
		hooks = json_ensure(spec, "hooks", JSON_OBJECT);
		hook = json_add(json_ensure(hooks, HOOK_STAGE, JSON_ARRAY), NULL, JSON_OBJECT);
	}
	oci_hook_fill(hook, setup);
	return 0;
}

void oci_hook_remove(struct json *spec, struct strv *found)
{
	struct json *hooks = json_get(spec, "hooks");
	size_t found_before = found->count;

	for (size_t i = 0; i < ARRAY_SIZE(hook_stages); i++) {
		for (struct json *list, *hook;
		     (list = json_get(hooks, hook_stages[i])) && (hook = find_hook(list));) {
			strv_add(found, oci_hook_program(hook));
			json_remove(list, hook);
			if (!list->first)
				json_remove(hooks, list);
		}
	}
	if (found->count > found_before && !json_first(hooks))
		json_remove(spec, hooks);
}

/* Turns JSON into a C string, with no escapes to write. */
#define QUOTE(...) #__VA_ARGS__

/*
 * What "ctr oci spec" prints, without its nofile limit of 1024: containerd drops that limit from
 * its own default spec but not from a base spec, where it would lower every pod's.
 */
/* clang-format off */
#define CAPABILITIES QUOTE([ \
	"CAP_CHOWN", "CAP_DAC_OVERRIDE", "CAP_FSETID", "CAP_FOWNER", "CAP_MKNOD", "CAP_NET_RAW", \
	"CAP_SETGID", "CAP_SETUID", "CAP_SETFCAP", "CAP_SETPCAP", "CAP_NET_BIND_SERVICE", \
	"CAP_SYS_CHROOT", "CAP_KILL", "CAP_AUDIT_WRITE"])

static const char default_spec[] = QUOTE({
	"ociVersion": "1.0.2",
	"hooks": {},
	"process": {
		"user": {"uid": 0, "gid": 0},
		"capabilities": {"bounding":) CAPABILITIES QUOTE(,
		                 "effective":) CAPABILITIES QUOTE(,
		                 "permitted":) CAPABILITIES QUOTE(},
		"cwd": "/",
		"noNewPrivileges": true
	},
	"root": {"path": "rootfs"},
	"mounts": [
		{"destination": "/proc", "type": "proc", "source": "proc",
		 "options": ["nosuid", "noexec", "nodev"]},
		{"destination": "/dev", "type": "tmpfs", "source": "tmpfs",
		 "options": ["nosuid", "strictatime", "mode=755", "size=65536k"]},
		{"destination": "/dev/pts", "type": "devpts", "source": "devpts",
		 "options": ["nosuid", "noexec", "newinstance", "ptmxmode=0666", "mode=0620", "gid=5"]},
		{"destination": "/dev/shm", "type": "tmpfs", "source": "shm",
		 "options": ["nosuid", "noexec", "nodev", "mode=1777", "size=65536k"]},
		{"destination": "/dev/mqueue", "type": "mqueue", "source": "mqueue",
		 "options": ["nosuid", "noexec", "nodev"]},
		{"destination": "/sys", "type": "sysfs", "source": "sysfs",
		 "options": ["nosuid", "noexec", "nodev", "ro"]},
		{"destination": "/run", "type": "tmpfs", "source": "tmpfs",
		 "options": ["nosuid", "strictatime", "mode=755", "size=65536k"]}
	],
	"linux": {
		"resources": {"devices": [{"allow": false, "access": "rwm"}]},
		"namespaces": [{"type": "pid"}, {"type": "ipc"}, {"type": "uts"}, {"type": "mount"},
		               {"type": "network"}],
		"maskedPaths": ["/proc/acpi", "/proc/asound", "/proc/kcore", "/proc/keys",
		                "/proc/latency_stats", "/proc/timer_list", "/proc/timer_stats",
		                "/proc/sched_debug", "/sys/firmware", "/sys/devices/virtual/powercap",
		                "/proc/scsi"],
		"readonlyPaths": ["/proc/bus", "/proc/fs", "/proc/irq", "/proc/sys", "/proc/sysrq-trigger"]
	}
});
/* clang-format on */

struct json *oci_default_spec(void)
{
	return must(json_parse(default_spec, strlen(default_spec), DROP_ERROR));
}
