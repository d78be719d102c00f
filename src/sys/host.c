#include "sys/host.h"

#include <errno.h>
#include <fcntl.h>
#include <regex.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>

#include "sys/file.h"
#include "util/size.h"
#include "util/text.h"

static const char *map_count_file = "/proc/sys/vm/max_map_count";

/* In order of preference, so that an integrated GPU counts only where there is nothing else. */
static const struct gpu_listing {
	const char *files;
	const char *names;   /* globs, of which its name must match one to count; or NULL */
	const char *content; /* a regular expression that it must match to count, or NULL */
} gpu_listings[] = {
	{ .files = "/proc/driver/nvidia/gpus/*/information" },
	{ "/sys/class/kfd/kfd/topology/nodes/*/properties", .content = "drm_render_minor [1-9]" },
	/* One row for three vendors, since each pattern would read all of /dev. */
	{ "/dev/[dn]*", .names = "nvidia[0-9]* neuron[0-9]* davinci[0-9]*" },
	{ .files = "/sys/class/accel/accel[0-9]*" },
	{ .files = "/sys/devices/virtual/neuron_device/neuron[0-9]*" },
	{ "/sys/class/drm/renderD*/device/vendor", .content = "^0x(10de|1002)" },
	{ "/sys/class/drm/renderD*/device/vendor", .content = "^0x8086" },
	{ .files = "/dev/dxg" },
};

uint64_t host_memory(void)
{
	struct sysinfo info;

	return sysinfo(&info) < 0 ? 0 : (uint64_t)info.totalram * info.mem_unit;
}

uint64_t host_shared_memory(void)
{
	struct sysinfo info;

	return sysinfo(&info) < 0 ? 0 : (uint64_t)info.sharedram * info.mem_unit;
}

static char *read_setting(const char *directory, const char *name)
{
	cleanup_free char *path = text_new("%s/%s", directory, name);

	return file_read(path, 4 * KIB, NULL, DROP_ERROR);
}

const char *host_huge_obstacle_of(const char *release, const char *directory)
{
	cleanup_free char *shmem = read_setting(directory, "shmem_enabled");
	cleanup_free char *defrag = read_setting(directory, "defrag");
	cleanup_free char *size = read_setting(directory, "hpage_pmd_size");

	if (strverscmp(release, "5.15") < 0)
		return "before Linux 5.15, they would waste memory past a file's end";
	if (!shmem || !defrag || !size)
		return "this kernel has no transparent huge pages";
	if (strstr(shmem, "[deny]"))
		return "the host's transparent_hugepage/shmem_enabled is deny";
	if (strstr(defrag, "[always]"))
		return "the host's transparent_hugepage/defrag is always, under which they stall a job";
	return text_equal(text_trim(size), "2097152") ? NULL : HUGE_NOT_2M;
}

const char *host_huge_obstacle(void)
{
	struct utsname kernel = { 0 };

	uname(&kernel);
	return host_huge_obstacle_of(kernel.release, HUGE_SETTINGS);
}

static bool file_matches(const char *path, const char *expression)
{
	cleanup_free char *text = file_read(path, 64 * KIB, NULL, DROP_ERROR);
	regex_t regex;

	if (!text || regcomp(&regex, expression, REG_EXTENDED | REG_NOSUB) != 0)
		return false;

	bool matches = regexec(&regex, text, 0, NULL, 0) == 0;

	regfree(&regex);
	return matches;
}

uint64_t host_gpu_count(void)
{
	uint64_t count = 0;

	for (size_t i = 0; i < ARRAY_SIZE(gpu_listings) && !count; i++) {
		const struct gpu_listing *listing = &gpu_listings[i];
		cleanup_strv struct strv found = file_glob("%s", listing->files);

		strv_foreach(path, &found)
			count += (!listing->names ||
			          text_matches(text_basename(path), listing->names)) &&
			         (!listing->content || file_matches(path, listing->content));
	}
	return count;
}

uint64_t host_slices_per_gpu(const char *directory)
{
	cleanup_strv struct strv gpus = file_glob("%s/gpu[0-9]*", directory);
	uint64_t divided = 0, slices = 0;

	strv_foreach(gpu, &gpus) {
		cleanup_strv struct strv found = file_glob("%s/mig/gi*/ci*", gpu);

		divided += found.count > 0;
		slices += found.count;
	}
	return divided ? (slices + divided - 1) / divided : 0;
}

bool host_has_rdma(void)
{
	return access("/dev/infiniband", F_OK) == 0;
}

void host_shm(uint64_t *size, uint64_t *free_bytes)
{
	struct statvfs status = { 0 };

	statvfs("/dev/shm", &status);
	*size = (uint64_t)status.f_blocks * status.f_frsize;
	*free_bytes = (uint64_t)status.f_bavail * status.f_frsize;
}

bool host_shm_is(dev_t device)
{
	struct stat status;

	return stat("/dev/shm", &status) == 0 && status.st_dev == device;
}

void host_use_map_count_file(const char *path)
{
	map_count_file = path;
}

uint64_t host_map_count(void)
{
	return file_read_count(map_count_file);
}

int host_raise_map_count(uint64_t value, struct error *err)
{
	if (host_map_count() >= value)
		return 0;

	cleanup_close int fd = open(map_count_file, O_WRONLY | O_CLOEXEC);
	struct size_text digits = count_show(value);

	if (fd >= 0 && write(fd, digits.text, strlen(digits.text)) > 0)
		return 0;
	error_set(err, errno, "cannot raise vm.max_map_count");
	TEXT_APPEND(err->message, "; on the host, run: sudo sysctl -w vm.max_map_count=%s",
	            digits.text);
	return -1;
}
