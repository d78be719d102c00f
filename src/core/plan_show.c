#include "core/plan.h"

#include "util/text.h"

#define JOBLIB_REASON "so that joblib's files stay on disk, outside the memory limit"

/* The inputs as they are reported: batch_bytes is the figure that the estimate used. */
static struct input reported_input(const struct plan *plan, enum hint hint)
{
	struct input input = plan->inputs.of[hint];

	if (hint == HINT_BATCH_BYTES && input.origin == ORIGIN_ASSUMED) {
		input.value = plan->need.batch_bytes;
		if (estimate_knows_batch(&plan->inputs))
			TEXT_SET(input.source, "batch size x sample shape");
	}
	return input;
}

static struct json *add_decision(struct json *object, const char *key, enum action action,
                                 const char *reason)
{
	struct json *decision = json_add(object, key, JSON_OBJECT);

	json_add_string(decision, "action", action_name(action));
	json_add_string(decision, "reason", reason);
	return decision;
}

static void add_inputs(const struct plan *plan, struct json *inputs)
{
	for (enum hint hint = 0; hint < HINT_COUNT; hint++) {
		struct input input = reported_input(plan, hint);
		struct json *entry = json_add(inputs, hint_specs[hint].key, JSON_OBJECT);

		if (hint_word(hint, input.value))
			json_add_string(entry, "value", hint_word(hint, input.value));
		else
			json_add_count(entry, "value", input.value);
		json_add_string(entry, "source", input.source);
	}
}

void notes_add_json(const struct notes *notes, struct json *object, const char *key)
{
	struct json *texts = json_add(object, key, JSON_ARRAY);
	struct json *kinds = json_add(json_ensure(object, "kinds", JSON_OBJECT), key, JSON_ARRAY);

	for (size_t i = 0; i < notes->count; i++) {
		json_add_string(texts, NULL, notes->text[i]);
		json_add_string(kinds, NULL, note_kind_names[notes->kind[i]]);
	}
}

void plan_add_json(const struct plan *plan, struct json *object)
{
	json_add_string(object, "rule", *plan->rule ? plan->rule : NULL);
	json_add_string(object, "mode", plan->audit ? "audit" : "enforce");
	json_add_string(object, "evidence", evidence_names[plan->evidence]);
	json_add_bool(object, "shm_only", plan->shm_only);
	add_inputs(plan, json_add(object, "inputs", JSON_OBJECT));

	struct json *shm = add_decision(object, "shm", plan->shm.action, plan->shm.reason);

	json_add_string(shm, "owner", shm_owner_name(plan->shm.owner));
	json_add_bool(shm, "host_ipc", plan->shm.host_ipc);
	json_add_bool(shm, "enlarged", plan->shm.is_enlarged);
	json_add_bool(shm, "lowered", plan->shm.is_lowered);
	json_add_count(shm, "need_bytes", plan->need.shm);
	json_add_count(shm, "size_bytes", plan->shm.size);
	if (plan->shm.cap == UNLIMITED)
		json_add(shm, "cap_bytes", JSON_NULL);
	else
		json_add_count(shm, "cap_bytes", plan->shm.cap);

	for (enum limit i = 0; i < LIMIT_COUNT; i++) {
		const struct limit_plan *limit = &plan->limits[i];
		struct json *entry =
			add_decision(object, limit_specs[i].name, limit->action, limit->reason);

		if (i == LIMIT_NOFILE)
			json_add_count(entry, "need", plan->need.fds);
		json_add_count(entry, "soft", limit->soft);
		json_add_count(entry, "hard", limit->hard);
	}

	struct json *maps = add_decision(object, "max_map_count", plan->map_count.action,
	                                 plan->map_count.reason);

	json_add_count(maps, "need", plan->need.maps);
	json_add_count(maps, "value", plan->map_count.value);
	add_decision(object, "huge_pages", plan->huge.action, plan->huge.reason);
	if (plan->joblib.action)
		json_add_string(add_decision(object, "joblib", plan->joblib.action, JOBLIB_REASON),
		                "value", plan->joblib.value);
	notes_add_json(&plan->warnings, object, "warnings");
}

static void print_inputs(const struct plan *plan, FILE *out)
{
	static const char row[] = "%-18s %-12s %s\n";

	fprintf(out, row, "INPUT", "VALUE", "FROM");
	for (enum hint hint = 0; hint < HINT_COUNT; hint++) {
		struct input input = reported_input(plan, hint);
		enum hint_type type = hint_specs[hint].type;
		bool bytes = type == TYPE_SIZE || type == TYPE_SHAPE;
		const char *word = hint_word(hint, input.value);
		struct size_text value = bytes ? size_show(input.value) : count_show(input.value);

		if (input.origin == ORIGIN_ASSUMED && (hint >= HINT_SHM || hint == HINT_KEEP))
			continue;
		fprintf(out, row, hint_specs[hint].name, word ? word : value.text, input.source);
	}
	if (*plan->rule)
		fprintf(out, row, "rule", plan->rule, "policy");
}

static void print_decision(FILE *out, const char *name, const char *need, const char *cap,
                           enum action action, const char *value, const char *reason)
{
	bool shown = action != ACTION_SKIP && !text_equal(value, "0");
	char result[sizeof(struct variable_plan) + 16];

	TEXT_SET(result, "%-4s %s", action == ACTION_WOULD_SET ? "would set" : action_name(action),
	         shown ? value : "");
	fprintf(out, "%-18s %-8s %-8s %-15s %s\n", name, need, cap, result, reason);
}

void plan_print_table(const struct plan *plan, FILE *out)
{
	const struct limit_plan *nofile = &plan->limits[LIMIT_NOFILE];
	const struct limit_plan *memlock = &plan->limits[LIMIT_MEMLOCK];
	const struct shm_plan *shm = &plan->shm;

	print_inputs(plan, out);
	fprintf(out, "\n%-18s %-8s %-8s %-15s %s\n", "LIMIT", "NEED", "CAP", "RESULT", "WHY");
	print_decision(out, "/dev/shm", size_show(plan->need.shm).text,
	               shm->cap == UNLIMITED ? "-" : size_show(shm->cap).text, shm->action,
	               shm->host_ipc ? "host IPC" : size_show(shm->size).text, shm->reason);
	print_decision(out, "nofile", count_show(plan->need.fds).text, "-", nofile->action,
	               count_show(nofile->soft).text, nofile->reason);
	print_decision(out, "memlock", "-", "-", memlock->action, size_show(memlock->soft).text,
	               memlock->reason);
	print_decision(out, "vm.max_map_count", count_show(plan->need.maps).text, "-",
	               plan->map_count.action, count_show(plan->map_count.value).text,
	               plan->map_count.reason);
	print_decision(out, "huge pages", "-", "-", plan->huge.action, "on", plan->huge.reason);
	if (plan->joblib.action)
		print_decision(out, JOBLIB_VARIABLE, "-", "-", plan->joblib.action,
		               plan->joblib.value, JOBLIB_REASON);
	fprintf(out, "\nneed: %s x %s batches of %s",
	        count_show(plan->inputs.of[HINT_RANKS].value).text,
	        count_show(plan->need.batches).text, size_show(plan->need.batch_bytes).text);
	if (plan->need.nccl_bytes)
		fprintf(out, " + %s for NCCL", size_show(plan->need.nccl_bytes).text);
	if (plan->inputs.caches)
		fprintf(out, " + %s for the caches on its command line",
		        size_show(plan->inputs.caches).text);
	fprintf(out, " + the profile's own; cap: %s\n", shm->cap_reason);
}

struct plan_summary plan_summarize(const struct plan *plan)
{
	const struct limit_plan *nofile = &plan->limits[LIMIT_NOFILE];
	const struct limit_plan *memlock = &plan->limits[LIMIT_MEMLOCK];
	const struct shm_plan *shm = &plan->shm;
	const char *pending =
		plan->awaits_image ? "; its image's packages may yet change that" : "";
	struct plan_summary line;

	if (!plan->applies) {
		TEXT_SET(line.text, "left alone: %s%s", shm->reason, pending);
		return line;
	}
	TEXT_SET(line.text, "%s/dev/shm %s (%s%s)",
	         plan->audit ? "audit, so nothing changed; it would have " : "",
	         shm->host_ipc                              ? "from the host"
	         : shm->action == ACTION_SKIP || !shm->size ? "left alone"
	                                                    : size_show(shm->size).text,
	         shm->reason, pending);
	if (!plan->shm_only && (nofile->action == ACTION_SKIP || !nofile->soft))
		TEXT_APPEND(line.text, ", nofile left alone (%s)", nofile->reason);
	else if (!plan->shm_only)
		TEXT_APPEND(line.text, ", nofile %s", count_show(nofile->soft).text);
	if (memlock->action >= ACTION_SET)
		TEXT_APPEND(line.text, ", memlock %s", size_show(memlock->soft).text);
	if (plan->map_count.action >= ACTION_SET)
		TEXT_APPEND(line.text, ", vm.max_map_count %s",
		            count_show(plan->map_count.value).text);
	if (plan->huge.action)
		TEXT_APPEND(line.text, ", huge pages");
	else if (plan->inputs.of[HINT_HUGE_PAGES].value == SWITCH_ON &&
	         plan->evidence != EVIDENCE_NONE)
		TEXT_APPEND(line.text, ", no huge pages (%s)", plan->huge.reason);
	if (plan->joblib.action)
		TEXT_APPEND(line.text, ", " JOBLIB_VARIABLE "=%s", plan->joblib.value);
	return line;
}
