#include "workload/spec.h"

#include <ctype.h>
#include <string.h>

#include "util/shell.h"
#include "util/text.h"
#include "workload/reading.h"

/* Past these, the rest of a command is left unread. */
enum {
	SHELL_DEPTH_MOST = 4,
	WORDS_MOST = 4096,
	SCRIPT_LONGEST = 256 << 10
};

#define HIDING_SUFFIX "_VISIBLE_DEVICES"

/* Commands that use no GPU, whichever they can see. */
static const char chores[] =
	"cd set unset source . echo printf cat ls mkdir rm cp mv ln chmod touch sleep wait "
	"ulimit umask trap test [ true exit fi done pip pip3 git nvidia-smi tee";

static const struct {
	const char *name;
	enum quantity quantity;
	enum spelling spelling;
} rank_variables[] = {
	{ "NPROC_PER_NODE", QUANTITY_RANKS, SPELT_PROCESSES },
	{ "PET_NPROC_PER_NODE", QUANTITY_RANKS, SPELT_PROCESSES },
	{ "PADDLE_DEVICES", QUANTITY_DEVICES, SPELT_IDS },
	{ "NUM_SHARD", QUANTITY_TENSOR_PARALLEL, SPELT_COUNT },
};

struct walk {
	struct hints *hints;
	struct strv *env;
	size_t inherited; /* how many of env the container came with */
	size_t words_left;
	unsigned depth;
	bool trainer;
	bool hiding; /* the script has hidden some GPUs from the present command */
	bool some_job_sees_all;
};

static void read_command(struct walk *walk, char *const *words);

/* Returns the word, or NULL at the end of the command or of the budget. */
static const char *visit(struct walk *walk, char *const *words)
{
	if (!*words || !walk->words_left)
		return NULL;
	walk->words_left--;
	return *words;
}

static bool take_assignment(struct walk *walk, const char *word)
{
	size_t length = strspn(word, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789");

	if (!length || word[length] != '=')
		return false;

	cleanup_free char *name = xstrndup(word, length);
	const struct strv own = { walk->env->items ? walk->env->items + walk->inherited : NULL,
		                  walk->env->count - walk->inherited, 0 };
	const char *earlier = strv_value(&own, name);
	bool unknown = strpbrk(word, "$`") || (earlier && !text_equal(earlier, word + length + 1));

	/* A value that a shell would expand, or that differs between commands, is unknown. */
	walk->hiding = walk->hiding || text_ends_with(name, HIDING_SUFFIX);
	strv_take(walk->env, text_new("%s=%s", name, unknown ? "all" : word + length + 1));
	return true;
}

static void read_script(struct walk *walk, const char *script)
{
	if (walk->depth == SHELL_DEPTH_MOST || strnlen(script, SCRIPT_LONGEST) == SCRIPT_LONGEST)
		return;
	walk->depth++;
	for (bool more = true; more && walk->words_left;) {
		cleanup_strv struct strv words = { 0 };

		more = shell_next_command(&script, &words);
		if (words.count)
			read_command(walk, words.items);
	}
	walk->depth--;
}

/* Each of these takes the words after a program's name, and returns those of the next program. */

static char *const *after_shell(struct walk *walk, char *const *words)
{
	bool inline_script = false;

	for (const char *word; (word = visit(walk, words)); words++) {
		if (*word != '-' && *word != '+')
			break;
		inline_script |= word[1] != '-' && strchr(word, 'c');
		if (word[1] != '-' && text_ends_with(word, "o") && words[1])
			words++;
	}
	if (!inline_script || !*words)
		return words;
	read_script(walk, *words);
	return NULL;
}

static char *const *after_python(struct walk *walk, char *const *words)
{
	for (const char *word; (word = visit(walk, words)) && *word == '-'; words++) {
		if (word[1] != '-' && text_ends_with(word, "c") && !strpbrk(word, "WX"))
			return NULL;
		if (text_in_list(word, "-W -X") && words[1])
			words++;
	}
	return words;
}

static char *const *after_prefix(struct walk *walk, char *const *words)
{
	for (const char *word; (word = visit(walk, words)); words++) {
		if (text_in_list(word, "-n --name -p --prefix -o --output --with") && words[1])
			words++;
		else if (!take_assignment(walk, word) && program_identify(word))
			return words;
	}
	return NULL;
}

/* Returns how many of the following words belong to a launcher's flag. */
static size_t value_count(char *const *words)
{
	char name[32];

	TEXT_SET(name, "%s", words[0] + strspn(words[0], "-"));
	for (char *at = name; (at = strchr(at, '_'));)
		*at = '-';
	if (!words[1] || strchr(words[0], '=') || text_in_list(name, launcher_switches))
		return 0;
	if (text_in_list(name, launcher_pairs) && words[2])
		return 2;
	return (words[1][0] != '-' || isdigit((unsigned char)words[1][1])) &&
	       !text_matches(text_basename(words[1]), "*.py *.sh python python[0-9]*");
}

static char *const *after_launcher(struct walk *walk, const struct program *launcher,
                                   struct reading *reading, char *const *words)
{
	for (const char *word; (word = visit(walk, words)); words++) {
		if (text_in_list(word, "-m --module"))
			return words + 1;
		if (text_in_list(word, "launch run model"))
			continue;
		if (*word != '-')
			break;
		reading_take(reading, launcher->flags, words);
		words += value_count(words);
	}
	return words;
}

static void read_flags(struct walk *walk, const struct program *program, struct reading *reading,
                       char *const *words)
{
	char *const *first = words;

	for (; visit(walk, words); words++)
		if (!program || !reading_take(reading, program->flags, words))
			reading_take(reading, common_flags, words);
	caches_read(reading, first, words);
}

/* An engine's command line omits the image's entry point, but -c implies a shell and -m Python. */
static const struct program *identify(char *const *words)
{
	if (text_in_list(*words, "-c -lc -ec"))
		return program_identify("sh");
	return program_identify(text_in_list(*words, "-m -u") ? "python" : *words);
}

/* Follows shells, interpreters and launchers to the program that does the work. */
static void follow(struct walk *walk, struct reading *reading, char *const *words)
{
	while (words && visit(walk, words)) {
		const struct program *program = identify(words);
		enum role role = program ? program->role : ROLE_SCRIPT;
		char *const *rest = **words == '-' ? words : words + 1;

		if (program && program->profile != PROFILE_PYTORCH)
			reading->profile = program->profile;
		reading->known |= role == ROLE_LAUNCHER || role == ROLE_TRAINER;
		reading->python |= role == ROLE_PYTHON || text_ends_with(*words, ".py");
		if (role == ROLE_TRAINER || role == ROLE_SCRIPT)
			read_flags(walk, program, reading, rest);
		if (role != ROLE_SHELL && role != ROLE_PREFIX && !walk->hiding &&
		    !text_in_list(text_basename(*words), chores))
			walk->some_job_sees_all = true;
		words = role == ROLE_SHELL      ? after_shell(walk, rest)
		        : role == ROLE_PYTHON   ? after_python(walk, rest)
		        : role == ROLE_PREFIX   ? after_prefix(walk, rest)
		        : role == ROLE_LAUNCHER ? after_launcher(walk, program, reading, rest)
		                                : NULL;
	}
}

static void read_command(struct walk *walk, char *const *words)
{
	struct reading reading = { 0 };
	bool was_hiding = walk->hiding;

	while (visit(walk, words) &&
	       (take_assignment(walk, *words) || text_equal(*words, "export")))
		words++;
	/* An assignment in front of a program holds for that program alone. */
	if (*words) {
		follow(walk, &reading, words);
		walk->hiding = was_hiding;
	}
	walk->trainer |= reading_finish(&reading, walk->hints);
}

/* A script that hides GPUs from only some of its jobs has all of them. */
static void unhide_gpus(struct walk *walk)
{
	for (size_t i = walk->inherited, end = walk->env->count; i < end; i++) {
		const char *assignment = walk->env->items[i];
		cleanup_free char *name = xstrndup(assignment, strcspn(assignment, "="));

		if (text_ends_with(name, HIDING_SUFFIX))
			strv_take(walk->env, text_new("%s=all", name));
	}
}

/* A launcher takes these only where its flags say nothing. */
static void read_rank_variables(struct walk *walk)
{
	struct reading reading = { .known = true };

	for (size_t i = 0; i < ARRAY_SIZE(rank_variables); i++) {
		const char *value = strv_value(walk->env, rank_variables[i].name);

		if (value)
			reading_set(&reading, rank_variables[i].quantity,
			            rank_variables[i].spelling, value, rank_variables[i].name);
	}
	if (walk->hints->of[HINT_RANKS].origin < ORIGIN_WORKLOAD)
		reading_finish(&reading, walk->hints);
}

bool workload_read(const struct strv *args, struct strv *env, struct hints *hints)
{
	struct walk walk = {
		.hints = hints, .env = env, .inherited = env->count, .words_left = WORDS_MOST
	};

	if (args->count)
		read_command(&walk, args->items);
	if (walk.some_job_sees_all)
		unhide_gpus(&walk);
	read_rank_variables(&walk);
	return walk.trainer || hints->of[HINT_RANKS].origin == ORIGIN_WORKLOAD;
}
