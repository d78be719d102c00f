#include "diagnose/verdict.h"

#include "util/size.h"
#include "util/text.h"

static void print_field(FILE *out, const char *label, const char *text)
{
	if (text && *text)
		fprintf(out, "  %-10s %s\n", label, text);
}

static void print_evidence(FILE *out, uint64_t line, const char *evidence)
{
	char label[32] = "seen:";

	if (line)
		TEXT_SET(label, "line %s:", count_show(line).text);
	print_field(out, label, evidence);
}

static void print_suspect(FILE *out, const struct verdict *verdict, size_t index)
{
	const struct suspect *suspect = &verdict->suspects[index],
			     *previous = index ? suspect - 1 : NULL;
	const struct cause_spec *spec = &cause_specs[suspect->cause];
	bool repeats = previous && previous->line == suspect->line && previous->why == suspect->why;

	fprintf(out, "%s (%s confidence): %s\n", spec->name, confidence_name(suspect->confidence),
	        spec->title);
	print_evidence(out, suspect->line, repeats ? "as above" : suspect->evidence);
	print_field(out, "why:", repeats ? NULL : suspect->why);
	print_field(out, "fact:", suspect->fact);
	if (suspect_check(suspect) != verdict_check(verdict))
		print_field(out, "check:", suspect_check(suspect));
	print_field(out, "fix:", suspect->fix);
}

static const char *next_step(const struct verdict *verdict)
{
	return verdict->count || verdict->lookalike_count ? NULL : verdict->next;
}

void verdict_print(FILE *out, const struct verdict *verdict)
{
	const char *check = verdict_check(verdict);

	if (!verdict->count)
		fputs("no sign of an exhausted limit\n", out);
	for (size_t i = 0; i < verdict->count; i++)
		print_suspect(out, verdict, i);
	if (check)
		fprintf(out, "%s: %s\n",
		        verdict->count > 1 ? "to tell them apart" : "to confirm it", check);
	for (size_t i = 0; i < verdict->lookalike_count; i++) {
		const struct sighting *lookalike = &verdict->lookalikes[i];

		fprintf(out, "note: %s\n", lookalike->signature->why);
		print_evidence(out, lookalike->number, lookalike->evidence);
	}
	if (*verdict->unseen)
		fprintf(out, "not seen: %s\n", verdict->unseen);
	if (next_step(verdict))
		fprintf(out, "next: %s\n", next_step(verdict));
}

struct json *verdict_json(const struct verdict *verdict)
{
	struct json *root = json_add(NULL, NULL, JSON_OBJECT);
	struct json *causes = json_add(root, "causes", JSON_ARRAY);

	for (size_t i = 0; i < verdict->count; i++) {
		const struct suspect *suspect = &verdict->suspects[i];
		struct json *entry = json_add(causes, NULL, JSON_OBJECT);

		json_add_string(entry, "cause", cause_specs[suspect->cause].name);
		json_add_string(entry, "confidence", confidence_name(suspect->confidence));
		json_add_string(entry, "evidence", suspect->evidence);
		json_add_count(entry, "line", suspect->line);
		json_add_string(entry, "why", suspect->why);
		if (*suspect->fact)
			json_add_string(entry, "fact", suspect->fact);
		json_add_string(entry, "check", suspect_check(suspect));
		json_add_string(entry, "fix", suspect->fix);
	}
	json_add_string(root, "check", verdict_check(verdict));
	json_add_string(root, "next", next_step(verdict));
	if (*verdict->unseen)
		json_add_string(root, "unseen", verdict->unseen);

	struct json *notes = json_add(root, "notes", JSON_ARRAY);

	for (size_t i = 0; i < verdict->lookalike_count; i++) {
		struct json *entry = json_add(notes, NULL, JSON_OBJECT);

		json_add_string(entry, "evidence", verdict->lookalikes[i].evidence);
		json_add_count(entry, "line", verdict->lookalikes[i].number);
		json_add_string(entry, "why", verdict->lookalikes[i].signature->why);
	}
	return root;
}
