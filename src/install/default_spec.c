/*
 * What "ctr oci spec" prints, without its nofile limit of 1024: containerd drops that limit from
 * its own default spec but not from a base spec, where it would lower every pod's.
 */
#include "install/oci_hook.h"

#include "util/cleanup.h"

static const char capabilities[] =
	"CAP_CHOWN CAP_DAC_OVERRIDE CAP_FSETID CAP_FOWNER CAP_MKNOD CAP_NET_RAW CAP_SETGID "
	"CAP_SETUID CAP_SETFCAP CAP_SETPCAP CAP_NET_BIND_SERVICE CAP_SYS_CHROOT CAP_KILL "
	"CAP_AUDIT_WRITE";

static const char masked_paths[] =
	"/proc/acpi /proc/asound /proc/kcore /proc/keys /proc/latency_stats /proc/timer_list "
	"/proc/timer_stats /proc/sched_debug /sys/firmware /sys/devices/virtual/powercap "
	"/proc/scsi";

static const char readonly_paths[] = "/proc/bus /proc/fs /proc/irq /proc/sys /proc/sysrq-trigger";

static const char *const namespaces[] = { "pid", "ipc", "uts", "mount", "network" };

static const struct default_mount {
	const char *destination, *type, *source, *options;
} mounts[] = {
	{ "/proc", "proc", "proc", "nosuid noexec nodev" },
	{ "/dev", "tmpfs", "tmpfs", "nosuid strictatime mode=755 size=65536k" },
	{ "/dev/pts", "devpts", "devpts",
	  "nosuid noexec newinstance ptmxmode=0666 mode=0620 gid=5" },
	{ "/dev/shm", "tmpfs", "shm", "nosuid noexec nodev mode=1777 size=65536k" },
	{ "/dev/mqueue", "mqueue", "mqueue", "nosuid noexec nodev" },
	{ "/sys", "sysfs", "sysfs", "nosuid noexec nodev ro" },
	{ "/run", "tmpfs", "tmpfs", "nosuid strictatime mode=755 size=65536k" },
};

static void add_words(struct json *object, const char *key, const char *text)
{
	cleanup_strv struct strv words = { 0 };

	strv_split(&words, text, " ");
	json_add_strings(object, key, &words);
}

static void fill_process(struct json *process)
{
	struct json *user = json_add(process, "user", JSON_OBJECT);
	struct json *sets = json_add(process, "capabilities", JSON_OBJECT);

	json_add_count(user, "uid", 0);
	json_add_count(user, "gid", 0);
	add_words(sets, "bounding", capabilities);
	add_words(sets, "effective", capabilities);
	add_words(sets, "permitted", capabilities);
	json_add_string(process, "cwd", "/");
	json_add_bool(process, "noNewPrivileges", true);
}

static void fill_mounts(struct json *list)
{
	for (size_t i = 0; i < ARRAY_SIZE(mounts); i++) {
		struct json *mount = json_add(list, NULL, JSON_OBJECT);

		json_add_string(mount, "destination", mounts[i].destination);
		json_add_string(mount, "type", mounts[i].type);
		json_add_string(mount, "source", mounts[i].source);
		add_words(mount, "options", mounts[i].options);
	}
}

static void fill_linux(struct json *platform)
{
	struct json *resources = json_add(platform, "resources", JSON_OBJECT);
	struct json *rule = json_add(json_add(resources, "devices", JSON_ARRAY), NULL, JSON_OBJECT);
	struct json *list = json_add(platform, "namespaces", JSON_ARRAY);

	json_add_bool(rule, "allow", false);
	json_add_string(rule, "access", "rwm");
	for (size_t i = 0; i < ARRAY_SIZE(namespaces); i++)
		json_add_string(json_add(list, NULL, JSON_OBJECT), "type", namespaces[i]);
	add_words(platform, "maskedPaths", masked_paths);
	add_words(platform, "readonlyPaths", readonly_paths);
}

struct json *oci_default_spec(void)
{
	struct json *spec = json_add(NULL, NULL, JSON_OBJECT);

	json_add_string(spec, "ociVersion", "1.0.2");
	json_add(spec, "hooks", JSON_OBJECT);
	fill_process(json_add(spec, "process", JSON_OBJECT));
	json_add_string(json_add(spec, "root", JSON_OBJECT), "path", "rootfs");
	fill_mounts(json_add(spec, "mounts", JSON_ARRAY));
	fill_linux(json_add(spec, "linux", JSON_OBJECT));
	return spec;
}
