#include "diagnose/verdict.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "diagnose/job_facts.h"
#include "diagnose/scan.h"
#include "util/text.h"

enum {
	/* Messages this close are taken for parts of one failure. */
	FAILURE_LINES = 200
};

static bool is_lookalike(const struct sighting *sighting)
{
	return sighting->signature->means[0].confidence == CONFIDENCE_NONE;
}

/* Whether other says more exactly what sighting is about. */
static bool explains(const struct sighting *other, const struct sighting *sighting)
{
	const struct signature *signature = other->signature;
	unsigned traits = sighting->signature->traits;

	if (other == sighting || (signature->traits & (TRAIT_WARNING | TRAIT_SHOWS_BUILD)) ||
	    sighting->last_line > other->last_line + FAILURE_LINES)
		return false;
	if ((signature->traits & TRAIT_OTHER_ERROR) && (traits & TRAIT_VAGUE) &&
	    (sighting->signature->means[0].confidence == CONFIDENCE_LOW ||
	     sighting->last_line <= other->last_line + CLOSE_LINES))
		return sighting->first_line >= other->first_line;
	/* A general reading stands back for any exact message, and a lookalike's own advice. */
	if ((traits & TRAIT_GENERAL) && !(signature->traits & (TRAIT_GENERAL | TRAIT_VAGUE)) &&
	    (signature->means[0].confidence == CONFIDENCE_HIGH ||
	     (is_lookalike(other) && sighting->last_line <= other->last_line + CLOSE_LINES &&
	      sighting->first_line + CLOSE_LINES >= other->first_line)))
		return true;
	if ((traits & TRAIT_AFTERMATH) &&
	    signature->means[0].confidence > sighting->signature->means[0].confidence &&
	    !(signature->traits & TRAIT_AFTERMATH))
		return true;
	if (!(traits & TRAIT_VAGUE) || (signature->traits & TRAIT_VAGUE))
		return false;
	if (other->symptom != sighting->symptom)
		return other->first_line == sighting->first_line && !is_lookalike(other) &&
		       text_equal(other->evidence, sighting->evidence);
	/* A lookalike is often harmless, so it speaks only for its own neighbourhood. */
	return !is_lookalike(other) || (sighting->first_line + NEAR_LINES >= other->first_line &&
	                                sighting->last_line <= other->last_line + NEAR_LINES);
}

static bool stands(const struct sighting *sighting, const struct sighting *all, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (explains(&all[i], sighting))
			return false;
	return true;
}

/* Returns the line of the last message that reports a failure itself. */
static uint64_t last_failure(const struct sighting *all, size_t count)
{
	uint64_t line = 0;

	for (size_t i = 0; i < count; i++)
		if (all[i].signature->means[0].confidence >= CONFIDENCE_MEDIUM &&
		    !(all[i].signature->traits & (TRAIT_WARNING | TRAIT_GENERAL)))
			line = MAX(line, all[i].last_line);
	return line;
}

static void offer_candidates(struct verdict *verdict, const struct sighting *sighting,
                             bool survived)
{
	const struct signature *signature = sighting->signature;

	for (int i = 0; i < CANDIDATES_MOST && signature->means[i].confidence; i++) {
		enum cause cause = signature->means[i].cause;
		bool is_count =
			cause == CAUSE_NOFILE || cause == CAUSE_MAP_COUNT || cause == CAUSE_PIDS;
		struct suspect suspect = { .cause = cause,
			                   .confidence = signature->means[i].confidence,
			                   .traits = signature->traits,
			                   .place = i,
			                   .line = sighting->number,
			                   .amount = is_count ? amount_at_least(sighting->evidence)
			                                      : amount_largest(sighting->evidence),
			                   .own_switch = sighting->provenance.switches[cause],
			                   .why = signature->why,
			                   .check = signature->check };

		if (survived) {
			suspect.confidence = MIN(suspect.confidence, CONFIDENCE_MEDIUM);
			suspect.traits |= TRAIT_WARNING;
		}
		TEXT_SET(suspect.evidence, "%s", sighting->evidence);
		verdict_offer(verdict, &suspect);
	}
}

/* Whether it starts as "/dev/shm 64M (REASON)" does, which a line of --watch's does not. */
static bool is_plan(const char *text)
{
	const char *size = text_after(text, "/dev/shm ");

	return size && (text_after(strchr(size, ' '), " (") ||
	                text_after(size, "from the host (") || text_after(size, "left alone ("));
}

/* Under Compose, a plan comes after "SERVICE: ". */
static void find_plan_line(struct verdict *verdict, const struct strv *own_lines)
{
	strv_foreach(line, own_lines) {
		char subject[sizeof(verdict->service)];

		TEXT_SET(subject, "%.*s", (int)strcspn(line, ":"), line);
		if (text_equal(subject, "warning"))
			verdict->warns_of_spill |= text_matches(
				line,
				"*larger?directory*--spill-dir* *no?directory?will?do* *on?a?disk?with?--spill-dir*");
		else if (is_plan(line) ||
		         (is_plan(text_after(text_after(line, subject), ": ")) &&
		          (!*verdict->service || text_ends_with(verdict->service, subject))))
			TEXT_SET(verdict->plan_line, "%s", line);
	}
}

struct verdict verdict_so_far(const struct scan *scan)
{
	struct verdict verdict = {
		.next = "if the container is still there, `shmrun explain --container NAME` adds its exit "
			"status and limits; else run it again under `shmrun --watch`. If this process "
			"lost a peer, see that peer's log and exit status"
	};
	size_t count;
	const struct sighting *all = scan_sightings(scan, &count);
	uint64_t end = last_failure(all, count);

	for (size_t i = 0; i < count; i++) {
		const struct sighting *sighting = &all[i];

		if (!stands(sighting, all, count))
			continue;
		if (sighting->signature->traits & TRAIT_SHOWS_BUILD)
			verdict.is_build = true;
		else if (!is_lookalike(sighting))
			offer_candidates(&verdict, sighting,
			                 sighting->last_line + FAILURE_LINES < end);
		else if (verdict.lookalike_count < LOOKALIKES_MOST)
			verdict.lookalikes[verdict.lookalike_count++] = *sighting;
	}
	verdict_rank(&verdict);
	for (size_t i = 0; i < count && verdict.count; i++) {
		if (all[i].number == verdict.suspects[0].line) {
			verdict.is_pod = all[i].provenance.is_pod;
			TEXT_SET(verdict.service, "%s", all[i].provenance.service);
		}
	}
	find_plan_line(&verdict, scan_own_lines(scan));
	remedy_add_fixes(&(struct job_facts){ 0 }, &verdict);
	return verdict;
}

struct verdict verdict_from_log(struct scan *scan)
{
	scan_finish(scan);
	return verdict_so_far(scan);
}

struct suspect *verdict_find(struct verdict *verdict, enum cause cause)
{
	for (size_t i = 0; i < verdict->count; i++)
		if (verdict->suspects[i].cause == cause)
			return &verdict->suspects[i];
	return NULL;
}

/* An exact failure counts for more than a vague one, and that for more than a warning. */
static int remoteness(const struct suspect *suspect)
{
	if (suspect->traits & TRAIT_WARNING)
		return 3;
	if (suspect->traits & TRAIT_AFTERMATH)
		return 2;
	return suspect->traits & TRAIT_VAGUE ? 1 : 0;
}

static int compare(const void *left, const void *right)
{
	const struct suspect *a = left, *b = right;

	if (a->confidence != b->confidence)
		return a->confidence > b->confidence ? -1 : 1;
	if (remoteness(a) != remoteness(b))
		return remoteness(a) - remoteness(b);
	if (a->place != b->place)
		return a->place - b->place;
	/* Within one failure, the first error brings on the others. */
	if (a->line != b->line)
		return a->line < b->line ? -1 : 1;
	return (int)a->cause - (int)b->cause;
}

void verdict_offer(struct verdict *verdict, const struct suspect *suspect)
{
	struct suspect *known = verdict_find(verdict, suspect->cause);

	if (!known) {
		verdict->suspects[verdict->count++] = *suspect;
		return;
	}

	uint64_t amount = MAX(known->amount, suspect->amount);
	const struct program_switch *own_switch =
		known->own_switch ? known->own_switch : suspect->own_switch;

	if (compare(suspect, known) < 0)
		*known = *suspect;
	known->own_switch = known->own_switch ? known->own_switch : own_switch;
	known->amount = amount;
}

void verdict_rank(struct verdict *verdict)
{
	struct suspect *suspects = verdict->suspects;

	qsort(suspects, verdict->count, sizeof(*suspects), compare);
	while (verdict->count && suspects[verdict->count - 1].confidence == CONFIDENCE_NONE)
		verdict->count--;
	for (size_t i = 1; i < verdict->count; i++)
		suspects[i].confidence = MIN(suspects[i].confidence, CONFIDENCE_MEDIUM);
}

bool verdict_is_failure(const struct verdict *verdict)
{
	const struct suspect *first = &verdict->suspects[0];

	return verdict->count && (first->confidence == CONFIDENCE_HIGH ||
	                          (first->confidence == CONFIDENCE_MEDIUM &&
	                           (first->line || (first->traits & TRAIT_COUNTED)) &&
	                           !(first->traits & (TRAIT_WARNING | TRAIT_GENERAL))));
}

const char *suspect_check(const struct suspect *suspect)
{
	return suspect->confidence == CONFIDENCE_HIGH ? NULL : cause_specs[suspect->cause].check;
}

const char *verdict_check(const struct verdict *verdict)
{
	const struct suspect *first = &verdict->suspects[0];

	if (!verdict->count || first->confidence == CONFIDENCE_HIGH)
		return NULL;
	return first->check ? first->check : cause_specs[first->cause].check;
}
