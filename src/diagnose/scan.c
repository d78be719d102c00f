#include "diagnose/scan.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

#include "diagnose/lines.h"
#include "diagnose/matcher.h"
#include "util/text.h"

static const struct signature *const symptoms[] = {
	space_signatures,     descriptor_signatures, memory_signatures,
	bus_error_signatures, kill_signatures,       stall_signatures,
	task_signatures,      general_signatures,    start_signatures,
};

enum {
	SYMPTOM_GENERAL = ARRAY_SIZE(symptoms) - 2,
	SYMPTOM_START
};

/* Source code, a command or shmrun's own advice may mention an error, but does not report one. */
static const char quotations[] = " in str(e|^ except |^ elif |^ raise |^ grep | grep -|"
				 "pytest.raises|assertraises|^ shmrun: | confidence): ";

/* The rest of a sentence that gives advice, or a program's own guess, is no evidence. */
static const char advice[] =
	"to avoid|to prevent|in case of|may cause|may lead|might lead|can lead|may result in|"
	"may encounter|if you see|if you get|if you encounter|if you run|if you hit|"
	"if you are running out";
static const char guesses[] = " perhaps | maybe | possibly | probably |it is possible|might be |"
			      "may be due|may be caused|could be due|could be caused";

enum {
	SENTENCE_MOST = 160,
	PATH_MOST = 200,
	OWN_LINES_MOST = 64,
	PROGRAM_LINES = 200 /* how long before a message its program may have shown itself */
};

enum part {
	PART_SAYS,
	PART_WITH,
	PART_ALSO,
	PART_NEAR,
	PART_UNLESS,
	PART_COUNT
};

/* A list of phrases, which is matched once however many rows have it. */
struct term {
	const char *phrases;
	bool is_says;
	size_t first_row; /* that says it */
};

enum {
	TERM_NONE,
	TERM_QUOTATION,
	TERM_ADVICE,
	TERM_GUESS,
	TERM_OTHER_ERROR,
	TERM_OWN_LINE,
	TERM_PYTHON_WARNING,
	TERM_PROGRAMS /* one for each program's switch */
};

struct row {
	const struct signature *signature;
	size_t symptom;
	size_t of[PART_COUNT]; /* terms */
	size_t next;           /* with the same first part, or NO_ROW */
};

#define NO_ROW SIZE_MAX

/* These depend on the signatures alone and are slow to make, so all scans share them. */
static struct matcher *matcher;
static struct row *rows;
static struct term *terms;
static size_t row_count, term_count, program_count;

/* Lines are timed by a clock of their own, as one line of a file can hold a whole traceback. */
struct match {
	uint64_t seen; /* when the term last matched */
	size_t end;    /* and where, in that line */
};

struct scan {
	struct sighting *sightings;
	struct match *matches; /* one for each term */
	size_t *said;          /* the first rows of the terms that this line says */
	size_t count, said_count;
	uint64_t now;
	size_t unsure_end;   /* of the advice or the guess in this line, or 0 */
	uint64_t warning_at; /* when a Python warning last began */
	struct strv own_lines;
	const struct line *line;
	struct lines lines;
};

/* After a guess, a colon brings in the real error; advice may quote one whole. */
static __attribute__((noinline)) void skip_sentence(struct scan *scan, size_t at, bool is_guess)
{
	const char *text = scan->line->text;
	size_t most = MIN(scan->line->length, at + SENTENCE_MOST);

	/* A phrase that ends in a space has taken the mark after its last word. */
	for (at--; at + 1 < most; at++)
		if (text[at + 1] == ' ' && strchr(is_guess ? ".?!;:" : ".?!;", text[at]))
			break;
	scan->unsure_end = at + 1;
}

/* Whether the phrase that ends there is deep in a path, other than one in /dev/shm. */
static __attribute__((noinline)) bool is_in_path(const struct line *line, size_t end)
{
	size_t start = end - 1, slashes = 0;

	for (; start && end - start < PATH_MOST; start--) {
		unsigned char byte = (unsigned char)line->text[start - 1];

		if (!isalnum(byte) && !strchr("/._-", byte))
			break;
		slashes += byte == '/';
	}
	return slashes >= 2 && !memmem(line->text + start, end - start, "/shm", strlen("/shm"));
}

static __attribute__((noinline)) void keep_own_line(struct scan *scan, size_t at)
{
	const struct line *line = scan->line;
	struct strv *kept = &scan->own_lines;

	at += at < line->length && line->text[at] == ' ';
	if (kept->count == OWN_LINES_MOST)
		free(take_pointer(kept->items[--kept->count]));
	strv_take(kept,
	          text_new("%.*s", (int)MIN(line->length - at, OWN_LINE_SIZE), line->text + at));
}

static void note_match(size_t term, size_t end, void *context)
{
	struct scan *scan = context;

	if (end <= scan->unsure_end)
		return;
	if (term == TERM_ADVICE || term == TERM_GUESS) {
		skip_sentence(scan, end, term == TERM_GUESS);
		return;
	}
	if (term == TERM_OWN_LINE && scan->matches[term].seen != scan->now &&
	    scan->line->text[end - 1] == ':')
		keep_own_line(scan, end);
	if (terms[term].is_says) {
		if (scan->matches[term].seen == scan->now || end <= scan->line->own_start ||
		    end > scan->line->own_end || is_in_path(scan->line, end))
			return;
		scan->said[scan->said_count++] = terms[term].first_row;
	}
	scan->matches[term] = (struct match){ scan->now, end };
}

static uint64_t distance(const struct match *a, const struct match *b)
{
	uint64_t first = a->seen * LINE_WINDOW + a->end, second = b->seen * LINE_WINDOW + b->end;

	return MAX(first, second) - MIN(first, second);
}

/* Whether an error of another kind is nearer to the resource than the words of exhaustion are. */
static bool has_nearer_error(const struct scan *scan, const struct row *row)
{
	const struct match *error = &scan->matches[TERM_OTHER_ERROR];
	bool is_one_line = row->of[PART_WITH];
	const struct match *resource = &scan->matches[row->of[is_one_line ? PART_SAYS : PART_NEAR]];
	const struct match *words = &scan->matches[row->of[is_one_line ? PART_WITH : PART_SAYS]];

	/* An error that follows the words is their reason, however far from the resource. */
	return error->seen && (distance(error, resource) < distance(words, resource) ||
	                       (error->seen == scan->now && error->end > words->end));
}

static bool row_fits(const struct scan *scan, const struct row *row)
{
	if ((row->of[PART_WITH] && scan->matches[row->of[PART_WITH]].seen != scan->now) ||
	    (row->of[PART_ALSO] && scan->matches[row->of[PART_ALSO]].seen != scan->now))
		return false;

	bool is_general = row->signature->traits & TRAIT_GENERAL;
	bool is_close = is_general || (row->signature->traits & TRAIT_CLOSE);
	uint64_t near = scan->matches[row->of[PART_NEAR]].seen;

	return (!row->of[PART_NEAR] ||
	        (near && scan->now - near <= (is_close ? CLOSE_LINES : NEAR_LINES))) &&
	       scan->matches[row->of[PART_UNLESS]].seen != scan->now &&
	       !(is_general && has_nearer_error(scan, row));
}

static size_t character_start(const struct line *line, size_t at)
{
	for (int i = 0; i < 3 && at > 0 && at < line->length && (line->text[at] & 0xc0) == 0x80;
	     i++)
		at--;
	return at;
}

/* U+2028 to U+202E and U+2066 to U+2069 break or reorder the line that they are shown in. */
static void mask_layout_marks(char *text)
{
	for (unsigned char *at = (unsigned char *)text; *at; at++)
		if (at[0] == 0xe2 && ((at[1] == 0x80 && at[2] >= 0xa8 && at[2] <= 0xae) ||
		                      (at[1] == 0x81 && at[2] >= 0xa6 && at[2] <= 0xa9)))
			memset(at, '?', 3);
}

/* Copies the line, or as much as fits around the phrase that ends at focus. */
static void quote(struct sighting *sighting, const struct line *line, size_t focus)
{
	const size_t room = EVIDENCE_SIZE - sizeof("......") - 3;
	size_t end = MIN(line->length, MAX(room, focus + room / 3));
	size_t start = character_start(line, end > room ? end - room : 0);
	bool cut_before = start > 0, cut_after = end < line->length;

	end = character_start(line, end);
	while (start < end && line->text[start] == ' ')
		start++;
	while (start < end && line->text[end - 1] == ' ')
		end--;
	TEXT_SET(sighting->evidence, "%s%.*s%s", cut_before ? "..." : "", (int)(end - start),
	         line->text + start, cut_after ? "..." : "");
	mask_layout_marks(sighting->evidence);
}

/* Compose adds the replica's number to a service's name. */
static void name_service(struct provenance *provenance, const struct prefix *prefix)
{
	const char *name = prefix->service;
	size_t length = prefix->service_length;

	while (length > 1 && name[length - 1] >= '0' && name[length - 1] <= '9')
		length--;
	length = strchr("-_", name[length - 1]) ? length - 1 : prefix->service_length;
	TEXT_SET(provenance->service, "%.*s", (int)length, name);
}

static void find_provenance(const struct scan *scan, struct provenance *provenance)
{
	uint64_t latest[CAUSE_COUNT] = { 0 };

	provenance->is_pod = scan->line->prefix->shows_pod;
	if (scan->line->prefix->service)
		name_service(provenance, scan->line->prefix);
	for (size_t i = 0; i < program_count; i++) {
		uint64_t seen = scan->matches[TERM_PROGRAMS + i].seen;
		enum cause cause = program_switches[i].cause;

		if (seen > latest[cause] && scan->now - seen <= PROGRAM_LINES) {
			latest[cause] = seen;
			provenance->switches[cause] = &program_switches[i];
		}
	}
}

static void record(struct scan *scan, const struct row *row)
{
	size_t at = 0;

	while (at < scan->count && scan->sightings[at].signature != row->signature)
		at++;
	if (at == scan->count) {
		scan->sightings =
			must(reallocarray(scan->sightings, ++scan->count, sizeof(struct sighting)));
		scan->sightings[at] = (struct sighting){ row->signature, row->symptom,
			                                 .first_line = scan->line->place,
			                                 .number = scan->line->number };
		quote(&scan->sightings[at], scan->line, scan->matches[row->of[PART_SAYS]].end);
		find_provenance(scan, &scan->sightings[at].provenance);
	}
	scan->sightings[at].last_line = scan->line->place;
}

static void record_first_fits(struct scan *scan, bool is_quotation)
{
	size_t first[ARRAY_SIZE(symptoms)];
	unsigned fitted = 0; /* a bit for each symptom */

	for (size_t i = 0; i < ARRAY_SIZE(symptoms); i++)
		first[i] = NO_ROW;
	for (size_t i = 0; i < scan->said_count; i++)
		for (size_t at = scan->said[i]; at != NO_ROW; at = rows[at].next)
			if (at < first[rows[at].symptom] && row_fits(scan, &rows[at])) {
				first[rows[at].symptom] = at;
				fitted |= 1U << rows[at].symptom;
			}
	if (is_quotation)
		fitted &= 1U << SYMPTOM_START;
	while (fitted) {
		const struct row *row = &rows[first[__builtin_ctz(fitted)]];

		fitted &= fitted - 1;
		record(scan, row);
		if (!(row->signature->traits & TRAIT_AFTERMATH))
			fitted &= ~(1U << SYMPTOM_GENERAL);
	}
}

static void scan_line(const struct line *line, void *context)
{
	struct scan *scan = context;

	scan->now++;
	scan->line = line;
	scan->said_count = scan->unsure_end = 0;
	matcher_run(matcher, line->text, line->length, note_match, scan);

	/* Python ends a warning with the line of source that it came from. Its indent is in the
	 * prefix. */
	bool is_source = scan->warning_at && scan->warning_at + 1 == scan->now &&
	                 line->prefix->length >= 2 && !memcmp(line->text - 2, "  ", 2);

	if (scan->matches[TERM_PYTHON_WARNING].seen == scan->now)
		scan->warning_at =
			memmem(line->text, line->length, ".py:", strlen(".py:")) ? scan->now : 0;
	if (scan->said_count)
		record_first_fits(scan,
		                  is_source || (scan->matches[TERM_QUOTATION].seen == scan->now &&
		                                line->length < EVIDENCE_SIZE));
}

static size_t term_for(const char *phrases, bool is_says)
{
	if (!phrases)
		return TERM_NONE;
	for (size_t i = TERM_PROGRAMS; i < term_count; i++)
		if (terms[i].is_says == is_says && text_equal(terms[i].phrases, phrases))
			return i;
	terms[term_count] = (struct term){ phrases, is_says, NO_ROW };
	return term_count++;
}

void scan_prepare(void)
{
	if (matcher)
		return;
	for (size_t symptom = 0; symptom < ARRAY_SIZE(symptoms); symptom++)
		for (const struct signature *each = symptoms[symptom]; each->says; each++) {
			rows = must(reallocarray(rows, row_count + 1, sizeof(*rows)));
			rows[row_count++] = (struct row){ .signature = each, .symptom = symptom };
		}
	while (program_switches[program_count].shown_by)
		program_count++;
	term_count = TERM_PROGRAMS + program_count;
	terms = must(calloc(term_count + row_count * PART_COUNT, sizeof(*terms)));
	terms[TERM_QUOTATION].phrases = quotations;
	terms[TERM_ADVICE].phrases = advice;
	terms[TERM_GUESS].phrases = guesses;
	terms[TERM_OWN_LINE].phrases = " shmrun: ";
	terms[TERM_PYTHON_WARNING].phrases =
		"userwarning: |futurewarning: |deprecationwarning: |runtimewarning: |resourcewarning: |syntaxwarning: ";
	terms[TERM_OTHER_ERROR].phrases = SAYS_OTHER_ERRNO;
	for (size_t i = 0; i < program_count; i++)
		terms[TERM_PROGRAMS + i].phrases = program_switches[i].shown_by;
	for (size_t i = row_count; i-- > 0;) {
		const struct signature *signature = rows[i].signature;
		size_t says = rows[i].of[PART_SAYS] = term_for(signature->says, true);

		rows[i].of[PART_WITH] = term_for(signature->with, false);
		rows[i].of[PART_ALSO] = term_for(signature->also, false);
		rows[i].of[PART_NEAR] = term_for(signature->near, false);
		rows[i].of[PART_UNLESS] = term_for(signature->unless, false);
		rows[i].next = terms[says].first_row;
		terms[says].first_row = i;
	}
	matcher = matcher_new();
	for (size_t i = 0; i < term_count; i++)
		matcher_add(matcher, terms[i].phrases, i);
	matcher_compile(matcher);
}

struct scan *scan_new(void)
{
	struct scan *scan = must(malloc(sizeof(*scan)));

	scan_prepare();
	memset(scan, 0, offsetof(struct scan, lines));
	scan->matches = must(calloc(term_count + 1, sizeof(*scan->matches)));
	scan->said = must(calloc(term_count + 1, sizeof(*scan->said)));
	scan_rewind(scan);
	return scan;
}

void scan_free_at(struct scan **scan)
{
	if (!*scan)
		return;
	free((*scan)->sightings);
	free((*scan)->matches);
	free((*scan)->said);
	strv_free(&(*scan)->own_lines);
	free(take_pointer(*scan));
}

void scan_rewind(struct scan *scan)
{
	/* Not the text, whose pages take no memory until a long line needs them. */
	memset(&scan->lines, 0, offsetof(struct lines, text));
	scan->lines.handle = scan_line;
	scan->lines.context = scan;
	scan->now += NEAR_LINES + 1;
}

void scan_feed(struct scan *scan, const char *bytes, size_t length)
{
	lines_feed(&scan->lines, bytes, length);
}

void scan_finish(struct scan *scan)
{
	lines_finish(&scan->lines);
}

const struct strv *scan_own_lines(const struct scan *scan)
{
	return &scan->own_lines;
}

const struct sighting *scan_sightings(const struct scan *scan, size_t *count)
{
	/* Callers add the count to it, which C does not allow with NULL. */
	static const struct sighting none;

	*count = scan->count;
	return scan->count ? scan->sightings : &none;
}
