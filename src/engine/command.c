#include "engine/command.h"

#include <ctype.h>
#include <string.h>

#include "util/text.h"

/* The short flags that matter to a plan. */
static const struct {
	const char *letter, *global, *run;
} long_names[] = {
	{ "c", "context", "cpu-shares" },
	{ "d", "d", "detach" },
	{ "e", "e", "env" },
	{ "H", "host", "host" },
	{ "h", "help", "hostname" },
	{ "l", "log-level", "label" },
	{ "m", "m", "memory" },
	{ "r", "remote", "remote" },
	{ "v", "version", "volume" },
	{ "a", "address", "attach" },
};

/*
 * A flag that no table lists may be a new boolean, so it takes the next word only if that is no
 * flag and not the last, which must be the image. These are known to take any word at all.
 */
static const char free_text_flags[] = "annotation domainname entrypoint env env-file health-cmd "
				      "health-startup-cmd hostname label "
				      "label-file log-opt name volume workdir";

/* A flag of Compose's that no table lists is a boolean if one of these verbs follows it. */
static const char compose_verbs[] =
	"alpha attach bridge build commit config convert cp create down events exec export images "
	"kill logs ls pause port ps publish pull push restart rm run scale start stats stop top "
	"unpause up version volumes wait watch";

struct scanner {
	struct command *command;
	size_t at;
	bool global;
	const char *booleans;
	struct strv *found;
};

static bool is_flag(const char *word)
{
	return word && word[0] == '-' && word[1];
}

static void record(struct scanner *scanner, const char *name, const char *value)
{
	for (size_t i = 0; i < ARRAY_SIZE(long_names); i++)
		if (text_equal(name, long_names[i].letter))
			name = scanner->global ? long_names[i].global : long_names[i].run;
	strv_take(scanner->found, text_new("%s=%s", name, value));
}

/* Reads the value of a flag that stood alone. Returns false if the grammar is in doubt. */
static bool scan_separate_value(struct scanner *scanner, const char *name)
{
	const char *next = scanner->command->words[scanner->at];
	const struct engine *engine = scanner->command->engine;

	if (!next)
		return false;
	if (scanner->global && !text_in_list(name, engine->global_values)) {
		if (engine != &compose_grammar || text_in_list(name, "h help v version"))
			return false;
		if (is_flag(next) || text_in_list(next, compose_verbs)) {
			record(scanner, name, "true");
			return true;
		}
	}

	bool no_value = is_flag(next) ? !isdigit((unsigned char)next[1])
	                              : !scanner->command->words[scanner->at + 1];

	if (no_value && name[1] && !scanner->global && !text_in_list(name, free_text_flags)) {
		record(scanner, name, "true");
	} else {
		record(scanner, name, next);
		scanner->at++;
	}
	return true;
}

static bool scan_long(struct scanner *scanner, const char *name)
{
	if (strchr(name, '='))
		strv_add(scanner->found, name);
	else if (text_in_list(name, scanner->booleans))
		record(scanner, name, "true");
	else
		return scan_separate_value(scanner, name);
	return true;
}

static bool scan_shorts(struct scanner *scanner, const char *letters)
{
	for (; *letters; letters++) {
		const char name[] = { *letters, '\0' }, *rest = letters + 1;

		if (*rest != '=' && text_in_list(name, scanner->booleans)) {
			record(scanner, name, "true");
			continue;
		}
		if (!*rest)
			return scan_separate_value(scanner, name);
		record(scanner, name, rest + (*rest == '='));
		break;
	}
	return true;
}

/* Stops at the first positional word. Returns false if the grammar is in doubt. */
static bool scan_flags(struct scanner *scanner)
{
	for (const char *word; is_flag(word = scanner->command->words[scanner->at]);) {
		scanner->at++;
		if (text_equal(word, "--"))
			return !scanner->global;
		if (!(word[1] == '-' ? scan_long(scanner, word + 2)
		                     : scan_shorts(scanner, word + 1)))
			return false;
	}
	return true;
}

static enum command_kind verb_kind(const char *word)
{
	return text_equal(word, "run")      ? COMMAND_RUN
	       : text_equal(word, "create") ? COMMAND_CREATE
	                                    : COMMAND_OTHER;
}

/* Notes an unknown global flag, but only if "run" or "create" comes right after it or its value. */
static void note_unknown_flag(struct command *command, size_t after_flag)
{
	for (size_t at = after_flag; command->words[at] && at < after_flag + 2; at++)
		if (verb_kind(command->words[at]) != COMMAND_OTHER)
			command->unknown_flag = command->words[after_flag - 1];
}

/* Each of these is followed by a verb of its own. */
static bool is_group(const struct command *command, const char *word)
{
	return word && command->engine != &compose_grammar &&
	       text_in_list(word, "container image builder buildx");
}

static enum command_kind scan_to_verb(struct command *command)
{
	struct scanner scanner = { command, 1, true, command->engine->global_booleans,
		                   &command->globals };
	bool sure = scan_flags(&scanner);
	const char *group = sure && is_group(command, command->words[scanner.at])
	                            ? command->words[scanner.at++]
	                            : "";

	if (*group)
		sure = scan_flags(&scanner);
	if (!sure) {
		note_unknown_flag(command, scanner.at);
		return COMMAND_OTHER;
	}

	const char *verb = command->words[scanner.at];

	command->verb_at = scanner.at;
	if (text_equal(verb, "build") || (text_equal(group, "buildx") && text_equal(verb, "b")))
		return COMMAND_BUILD;
	if (!*group && text_equal(verb, "compose"))
		return COMMAND_COMPOSE;
	return !*group || text_equal(group, "container") ? verb_kind(verb) : COMMAND_OTHER;
}

/* Finds the image. Returns false if there is none, as with --help. */
static bool scan_run(struct command *command)
{
	struct scanner scanner = { command, command->verb_at + 1, false,
		                   command->engine->run_booleans, &command->flags };

	if (!scan_flags(&scanner) || strv_value(&command->flags, "help"))
		return false;
	command->image_at = scanner.at;
	return command->words[scanner.at] != NULL;
}

struct command command_parse(const struct engine *engine, char **words)
{
	struct command command = { .engine = engine, .words = words };

	if (engine != &compose_grammar &&
	    text_matches(text_basename(words[0]), compose_grammar.programs)) {
		cleanup_command struct command inner = command_parse(&compose_grammar, words);

		strv_add_all(&command.globals, inner.globals.items);
		command.kind = COMMAND_COMPOSE;
		return command;
	}
	command.kind = scan_to_verb(&command);
	if ((command.kind == COMMAND_RUN || command.kind == COMMAND_CREATE) && !scan_run(&command))
		command.kind = COMMAND_OTHER;
	if (command.kind == COMMAND_BUILD)
		flags_scan_mixed(words + command.verb_at + 1, "shm-size m memory", &command.flags,
		                 NULL);
	return command;
}

/* Returns how many of the following words the flags in words[0] take. */
static size_t scan_mixed_word(struct scanner *scanner, char *const *words, const char *value_flags)
{
	bool is_long = words[0][1] == '-';

	for (const char *at = words[0] + 1 + is_long; *at;) {
		size_t length = is_long ? strcspn(at, "=") : 1;
		cleanup_free char *name = xstrndup(at, length);

		at += length;
		if (*at == '=' || text_in_list(name, value_flags)) {
			record(scanner, name, *at ? at + (*at == '=') : words[1] ? words[1] : "");
			return !*at && words[1];
		}
		record(scanner, name, "true");
	}
	return 0;
}

void flags_scan_mixed(char *const *words, const char *value_flags, struct strv *flags,
                      struct strv *operands)
{
	struct scanner scanner = { .found = flags };

	for (; *words; words++)
		if (is_flag(*words))
			words += scan_mixed_word(&scanner, words, value_flags);
		else if (operands)
			strv_add(operands, *words);
}

void command_free(struct command *command)
{
	strv_free(&command->globals);
	strv_free(&command->flags);
}

bool flag_is_on(const struct strv *flags, const char *name)
{
	const char *value = strv_value(flags, name);

	return value && text_matches(value, "1 t true");
}
