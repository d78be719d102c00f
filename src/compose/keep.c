#include "compose/keep.h"

#include "compose/files.h"
#include "compose/override.h"
#include "sys/file.h"
#include "util/text.h"

/* What is known of one service's containers. */
struct past {
	struct strv names, running;
	struct json *candidates;  /* the settings that may have been added, likeliest first */
	bool unsure;              /* of the first, until Compose confirms it */
	const struct json *next;  /* the one to try, or NULL */
	const struct json *best;  /* the one that keeps the most containers, or NULL */
	size_t best_keeps, keeps; /* how many it keeps, and how many any of them does */
};

struct keeping {
	struct compose *compose;
	struct compose_project *project;
	struct past *pasts; /* one for each service */
};

static bool is_running(const struct json *container)
{
	return json_true(json_path(container, "State.Running")) ||
	       json_true(json_path(container, "State.Paused"));
}

/* Takes settings, and adds them unless they are there already. */
static void add_candidate(struct past *past, struct json *settings, const struct json *service)
{
	cleanup_json struct json *owned = settings;

	override_yield(owned, service);

	cleanup_free char *text = json_format(owned, JSON_ONE_LINE);

	json_foreach(known, past->candidates) {
		cleanup_free char *known_text = json_format(known, JSON_ONE_LINE);

		if (text_equal(text, known_text))
			return;
	}
	json_add_copy(past->candidates, NULL, owned);
}

/*
 * Returns what was added to the container, for the caller to free; or NULL if that is lost. With no
 * label, it is in the override among the files that Compose created the container from, if any.
 */
static struct json *read_added(const struct json *container)
{
	cleanup_json struct json *settings = override_recorded(container);
	cleanup_strv struct strv paths = { 0 };

	if (settings)
		return take_pointer(settings);
	settings = json_add(NULL, NULL, JSON_OBJECT);
	strv_split(&paths, compose_label(container, "project.config_files"), ",");
	strv_foreach(path, &paths) {
		if (!compose_files_is_record(path))
			continue;

		cleanup_json struct json *file = file_read_json(path, DROP_ERROR);

		if (!file)
			return NULL;
		json_foreach(setting, json_get(json_get(file, "services"),
		                               compose_label(container, "service")))
			json_add_copy(settings, setting->key, setting);
	}
	return take_pointer(settings);
}

static void add_container(struct past *past, const struct json *container,
                          const struct json *service)
{
	const char *name = json_text_at(container, "Name");
	struct json *settings = read_added(container);

	strv_add(&past->names, name + (*name == '/'));
	if (is_running(container))
		strv_add(&past->running, name + (*name == '/'));
	if (settings)
		add_candidate(past, settings, service);
	for (unsigned guess = 0; !settings && guess < OVERRIDE_GUESSES; guess++)
		add_candidate(past, override_guess(container, guess), service);
	past->unsure = past->candidates->first != past->candidates->last;
}

static void keep(struct compose_service *service, const struct json *settings)
{
	json_free(service->kept);
	service->kept = settings ? json_add_copy(NULL, NULL, settings) : NULL;
}

static int forecast_now(const struct keeping *keeping, struct compose_forecast *forecast)
{
	cleanup_json struct json *override = compose_override(keeping->compose);

	return compose_project_forecast(keeping->project, override, forecast, DROP_ERROR);
}

static size_t count_among(const struct strv *names, const struct strv *list)
{
	size_t count = 0;

	strv_foreach(name, names)
		count += strv_has(list, name);
	return count;
}

/*
 * Tries each service's next candidate. Returns whether any has more to try. If Compose cannot
 * answer, no container counts as recreated, and so each first candidate stands.
 */
static bool try_candidates(const struct keeping *keeping)
{
	cleanup_forecast struct compose_forecast forecast = { 0 };
	bool more = false;

	for (size_t i = 0; i < keeping->compose->count; i++) {
		const struct past *past = &keeping->pasts[i];

		keep(&keeping->compose->services[i], past->next ? past->next : past->best);
	}

	bool answered = forecast_now(keeping, &forecast) == 0;

	for (struct past *past = keeping->pasts; past < keeping->pasts + keeping->compose->count;
	     past++) {
		size_t keeps = past->names.count - count_among(&past->names, &forecast.recreated);

		if (!past->next)
			continue;
		past->unsure = !answered && (past->unsure || past->next != past->candidates->first);
		if (keeps > past->best_keeps) {
			past->best = past->next;
			past->best_keeps = keeps;
		}
		past->keeps += keeps;
		past->next = past->keeps < past->names.count ? past->next->next : NULL;
		more = more || past->next;
	}
	return more;
}

/* Whether recreating a stopped container would take a running one that depends on it along. */
static bool disturbs_kept(const struct keeping *keeping)
{
	cleanup_forecast struct compose_forecast forecast = { 0 };

	if (forecast_now(keeping, &forecast) < 0)
		return true;
	for (size_t i = 0; i < keeping->compose->count; i++) {
		const struct strv *running = &keeping->pasts[i].running;

		if (keeping->compose->services[i].kept &&
		    (count_among(running, &forecast.recreated) ||
		     count_among(running, &forecast.stopped)))
			return true;
	}
	return false;
}

/*
 * A stopped container is recreated for its plan, since its job may have died for want of that. Room
 * that nobody asked for is not worth its files.
 */
static int choose(const struct keeping *keeping, struct error *err)
{
	struct compose *compose = keeping->compose;
	bool keeps_stopped = flag_is_on(&keeping->project->call->flags, "no-recreate");
	bool any_stopped = false, any_running = false;

	for (size_t i = 0; i < compose->count; i++) {
		struct compose_service *service = &compose->services[i];
		const struct past *past = &keeping->pasts[i];
		bool must_stay = past->running.count || keeps_stopped || service->plan.shm_only;

		if (past->running.count && past->unsure && !keeps_stopped) {
			error_set(err, 0, "cannot tell which limits were added to %s",
			          service->config->key);
			return 0;
		}
		if (past->running.count && past->keeps > past->best_keeps)
			return error_set(
				err, 0,
				"the containers of %s were created with different limits, so Compose would replace some; "
				"add --no-recreate or --force-recreate (for run, --no-deps)",
				service->config->key);
		/* The want of a label is no reason to recreate even a stopped container. */
		if (!must_stay && json_first(service->planned) &&
		    override_equal(past->best, service->planned)) {
			json_free(service->planned);
			service->planned = json_add_copy(NULL, NULL, past->best);
		}
		keep(service, must_stay ? past->best : NULL);
		any_running = any_running || (past->best && must_stay);
		any_stopped = any_stopped || (past->best && !must_stay);
	}
	if (any_running && any_stopped && disturbs_kept(keeping))
		for (size_t i = 0; i < compose->count; i++)
			keep(&compose->services[i], keeping->pasts[i].best);
	return 1;
}

int compose_keep(struct compose *compose, struct compose_project *project,
                 const struct json *containers, struct error *err)
{
	cleanup_free struct past *pasts = must(calloc(compose->count + 1, sizeof(*pasts)));
	const struct keeping keeping = { compose, project, pasts };
	bool more = false;

	for (size_t i = 0; i < compose->count; i++) {
		struct compose_service *service = &compose->services[i];
		const char *name = service->config->key;

		pasts[i].candidates = json_add(NULL, NULL, JSON_ARRAY);
		json_foreach(container, containers)
			if (text_equal(compose_label(container, "service"), name) &&
			    !compose_call_runs(project->call, name) &&
			    !compose_call_forces(project->call, name))
				add_container(&pasts[i], container, service->config);
		/* A label that its image passed on may agree with the service's own settings. */
		if (pasts[i].names.count)
			add_candidate(&pasts[i], json_add(NULL, NULL, JSON_OBJECT),
			              service->config);
		pasts[i].next = pasts[i].candidates->first;
		if (pasts[i].next && pasts[i].names.items)
			TEXT_SET(service->container, "%s", pasts[i].names.items[0]);
		more = more || pasts[i].next;
	}
	while (more)
		more = try_candidates(&keeping);

	int result = choose(&keeping, err);

	for (size_t i = 0; i < compose->count; i++) {
		strv_free(&pasts[i].names);
		strv_free(&pasts[i].running);
		json_free(pasts[i].candidates);
	}
	return result;
}

bool compose_keep_has_sized(const struct compose_project *project, const struct json *containers)
{
	json_foreach(container, containers) {
		const char *service = compose_label(container, "service");
		cleanup_json struct json *added = read_added(container);

		if (is_running(container) && (!added || added->first) &&
		    !compose_call_runs(project->call, service) &&
		    (!project->config || json_get(json_get(project->config, "services"), service)))
			return true;
	}
	return false;
}
