#include "sys/shm_totals.h"

#include "sys/container_id.h"
#include "sys/host.h"
#include "util/text.h"

struct survey {
	struct usage *usages;
	size_t count;
};

struct shm_totals shm_totals_of(const struct usage *usages, size_t count)
{
	struct shm_totals totals = { .memory = host_memory(), .shared = host_shared_memory() };

	for (const struct usage *usage = usages; usage < usages + count; usage++) {
		const struct gauge *shm = &usage->of[METER_SHM];
		const struct usage *first = usages;

		while (first->shm_device != usage->shm_device)
			first++;
		if (first != usage || !usage->has_shm || usage->shm_is_hosts ||
		    shm->limit == UNLIMITED)
			continue;
		totals.granted += shm->limit;
		totals.used += shm->known ? shm->used : 0;
	}
	return totals;
}

static void measure(const struct container_id *id, pid_t pid, void *context)
{
	struct survey *survey = context;
	cleanup_usage struct usage usage = usage_open(pid, id->text);

	usage_read(&usage, METER_SHM);
	survey->usages = must(reallocarray(survey->usages, survey->count + 1, sizeof(usage)));
	survey->usages[survey->count++] = usage;
}

struct shm_totals shm_totals_measure(void)
{
	struct survey survey = { .usages = must(calloc(1, sizeof(struct usage))) };

	container_scan(&(struct container_scan){ measure, .context = &survey });

	struct shm_totals totals = shm_totals_of(survey.usages, survey.count);

	free(survey.usages);
	return totals;
}

struct totals_text shm_totals_show(const struct shm_totals *totals)
{
	struct totals_text shown;

	TEXT_SET(
		shown.text,
		"containers have been granted %s of /dev/shm and use %s; the host has %s of RAM, with %s of shared memory in use",
		size_show(totals->granted).text, size_show(totals->used).text,
		size_show(totals->memory).text, size_show(totals->shared).text);
	return shown;
}
