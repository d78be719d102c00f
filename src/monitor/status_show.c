#include "monitor/status.h"

#include <string.h>
#include <sys/param.h>

#include "sys/shm_totals.h"
#include "util/text.h"

static const struct column {
	const char *heading;
	const char *key, *used_key, *limit_key; /* in JSON; a metric is shmrun_KEY_FIELD */
	const char *used_help, *limit_help;
} columns[METER_COUNT] = {
	[METER_SHM] = { "SHM", "shm", "used_bytes", "size_bytes",
	                "Bytes in use on /dev/shm, unlinked files included.", "Size of /dev/shm." },
	[METER_NOFILE] = { "DESCRIPTORS", "nofile", "used", "limit",
	                   "Open descriptors of the process nearest its limit.",
	                   "Soft nofile of that process." },
	[METER_MAPS] = { "MAPPINGS", "mappings", "used", "limit",
	                 "Memory mappings of the process with the most.", "vm.max_map_count." },
	[METER_MEMORY] = { "MEMORY", "memory", "used_bytes", "limit_bytes",
	                   "Memory in use, with shm and without the file cache.",
	                   "Lowest memory limit of the cgroup and its ancestors." },
	[METER_PIDS] = { "PIDS", "pids", "used", "limit",
	                 "Processes and threads of the cgroup, or of the ancestor nearest its limit.",
	                 "Limit on pids of that cgroup." },
};

static const struct total {
	const char *key; /* in JSON; the metric is shmrun_host_KEY */
	size_t offset;
	const char *help;
} totals[] = {
	{ "shm_granted_bytes", offsetof(struct shm_totals, granted),
	  "Sum of the sizes of containers' /dev/shm." },
	{ "shm_used_bytes", offsetof(struct shm_totals, used), "Sum of what is in use there." },
	{ "shared_bytes", offsetof(struct shm_totals, shared),
	  "All shared memory in use on the host." },
	{ "memory_bytes", offsetof(struct shm_totals, memory), "The host's RAM." },
};

enum {
	FIXED_CELLS = 3,
	CELL_COUNT = FIXED_CELLS + METER_COUNT
};

static uint64_t total_of(const struct shm_totals *all, const struct total *total)
{
	return *(const uint64_t *)((const char *)all + total->offset);
}

static bool has_limit(const struct gauge *gauge)
{
	return gauge->limit && gauge->limit != UNLIMITED;
}

static char *gauge_cell(const struct usage *usage, enum meter meter)
{
	const struct gauge *gauge = &usage->of[meter];
	bool is_shm = meter == METER_SHM;

	if (is_shm && usage->pid && !usage->has_shm)
		return text_new("none");
	return text_new("%s/%s%s%s%s", gauge->known ? meter_show(meter, gauge->used).text : "?",
	                has_limit(gauge) ? meter_show(meter, gauge->limit).text
	                : gauge->limit   ? "none"
	                                 : "?",
	                is_shm && usage->shm_is_hosts ? " (host)" : "",
	                is_shm && usage->shm_has_huge_pages ? " (huge)" : "",
	                gauge_is_near(gauge) ? " !" : "");
}

static struct strv table_cells(const struct status *status)
{
	struct strv cells = { 0 };

	strv_split(&cells, "CONTAINER ENGINE PID", " ");
	for (enum meter meter = 0; meter < METER_COUNT; meter++)
		strv_add(&cells, columns[meter].heading);
	for (size_t i = 0; i < status->count; i++) {
		const struct container *container = &status->containers[i];

		strv_add(&cells, container->name);
		strv_add(&cells, *container->engine ? container->engine : "-");
		strv_add(&cells, container->pid ? count_show((uint64_t)container->pid).text : "?");
		for (enum meter meter = 0; meter < METER_COUNT; meter++)
			strv_take(&cells, gauge_cell(&status->usages[i], meter));
	}
	return cells;
}

void status_print_table(FILE *out, const struct status *status)
{
	cleanup_strv struct strv cells = table_cells(status);
	int widths[CELL_COUNT] = { 0 };
	bool any_near = false;

	for (size_t i = 0; i < cells.count; i++)
		widths[i % CELL_COUNT] = MAX(widths[i % CELL_COUNT], (int)strlen(cells.items[i]));
	for (size_t i = 0; i < cells.count; i++) {
		if ((i + 1) % CELL_COUNT)
			fprintf(out, "%-*s  ", widths[i % CELL_COUNT], cells.items[i]);
		else
			fprintf(out, "%s\n", cells.items[i]);
	}
	for (size_t i = 0; i < status->count; i++)
		for (enum meter meter = 0; meter < METER_COUNT; meter++)
			any_near |= gauge_is_near(&status->usages[i].of[meter]);
	if (any_near)
		fprintf(out, "! at %d%% of its limit or more\n", NEAR_PERCENT);

	struct shm_totals all = shm_totals_of(status->usages, status->count);

	if (status->is_whole_host && status->count)
		fprintf(out, "In all, %s\n", shm_totals_show(&all).text);
}

static void add_count_or_null(struct json *object, const char *key, bool known, uint64_t value)
{
	if (known)
		json_add_count(object, key, value);
	else
		json_add(object, key, JSON_NULL);
}

static void add_gauge(struct json *entry, const struct usage *usage, enum meter meter)
{
	const struct gauge *gauge = &usage->of[meter];
	struct json *object = json_add(entry, columns[meter].key, JSON_OBJECT);

	add_count_or_null(object, columns[meter].used_key, gauge->known, gauge->used);
	add_count_or_null(object, columns[meter].limit_key, has_limit(gauge), gauge->limit);
	json_add_bool(object, "near_limit", gauge_is_near(gauge));
	if (meter == METER_SHM) {
		json_add_bool(object, "host", usage->shm_is_hosts);
		json_add_bool(object, "huge_pages", usage->shm_has_huge_pages);
	} else if (meter == METER_MEMORY) {
		add_count_or_null(object, "shmem_bytes", gauge->known, usage->shmem);
		add_count_or_null(object, "oom_kills", gauge->known, usage->oom_kills);
	} else if (meter == METER_PIDS) {
		add_count_or_null(object, "refusals", gauge->known, usage->pids_refusals);
	} else {
		add_count_or_null(object, "pid", gauge->known, (uint64_t)gauge->pid);
	}
}

static const char *or_null(const char *text)
{
	return *text ? text : NULL;
}

void status_print_json(FILE *out, const struct status *status)
{
	cleanup_json struct json *root = json_add(NULL, NULL, JSON_OBJECT);
	struct json *array = json_add(root, "containers", JSON_ARRAY);

	for (size_t i = 0; i < status->count; i++) {
		const struct container *container = &status->containers[i];
		struct json *entry = json_add(array, NULL, JSON_OBJECT);

		json_add_string(entry, "name", container->name);
		json_add_string(entry, "id", or_null(container->id.text));
		json_add_string(entry, "engine", or_null(container->engine));
		json_add_string(entry, "namespace", or_null(container->namespace));
		json_add_string(entry, "pod", or_null(container->pod));
		add_count_or_null(entry, "pid", container->pid, (uint64_t)container->pid);
		for (enum meter meter = 0; meter < METER_COUNT; meter++)
			add_gauge(entry, &status->usages[i], meter);
	}

	struct shm_totals all = shm_totals_of(status->usages, status->count);

	for (size_t i = 0; status->is_whole_host && i < ARRAY_SIZE(totals); i++)
		json_add_count(json_ensure(root, "host", JSON_OBJECT), totals[i].key,
		               total_of(&all, &totals[i]));
	json_add_strings(root, "notes", status->notes);
	json_print(out, root, JSON_INDENTED);
}

/* Names have no newline, as they were cleaned when they were read. */
static void print_label(FILE *out, const char *name, const char *value)
{
	if (!*value)
		return;
	fprintf(out, "%s=\"", name);
	for (; *value; value++)
		fprintf(out, "%s%c", strchr("\"\\", *value) ? "\\" : "", *value);
	fputc('"', out);
}

void status_print_sample(FILE *out, const char *metric, const struct container *container,
                         uint64_t value)
{
	fputs(metric, out);
	print_label(out, "{name", container->name);
	print_label(out, ",id", container->id.text);
	print_label(out, ",engine", container->engine);
	print_label(out, ",container", *container->pod ? text_basename(container->name) : "");
	print_label(out, ",namespace", container->namespace);
	print_label(out, ",pod", container->pod);
	fprintf(out, "} %s\n", count_show(value).text);
}

static void print_family(FILE *out, const struct status *status, enum meter meter, bool of_limits)
{
	const struct column *column = &columns[meter];
	cleanup_free char *metric = text_new("shmrun_%s_%s", column->key,
	                                     of_limits ? column->limit_key : column->used_key);

	fprintf(out, "# HELP %s %s\n# TYPE %s gauge\n", metric,
	        of_limits ? column->limit_help : column->used_help, metric);
	for (size_t i = 0; i < status->count; i++) {
		const struct gauge *gauge = &status->usages[i].of[meter];

		if (of_limits ? has_limit(gauge) : gauge->known)
			status_print_sample(out, metric, &status->containers[i],
			                    of_limits ? gauge->limit : gauge->used);
	}
}

void status_print_metrics(FILE *out, const struct status *status)
{
	for (enum meter meter = 0; meter < METER_COUNT; meter++) {
		print_family(out, status, meter, false);
		print_family(out, status, meter, true);
	}

	struct shm_totals all = shm_totals_of(status->usages, status->count);

	for (const struct total *total = totals;
	     status->is_whole_host && total < totals + ARRAY_SIZE(totals); total++)
		fprintf(out,
		        "# HELP shmrun_host_%s %s\n# TYPE shmrun_host_%s gauge\nshmrun_host_%s %s\n",
		        total->key, total->help, total->key, total->key,
		        count_show(total_of(&all, total)).text);
}
