/* shmrun: picks the verb, and turns its result into an exit status. */
#include <errno.h>

#include "cmd/verbs.h"
#include "core/policy_keys.h"
#include "engine/engine.h"
#include "util/text.h"

#define ANY SIZE_MAX

static const struct verb {
	const char *name, *usage;
	verb_function *run;
	unsigned takes;
	size_t least, most; /* arguments */
	enum option_order order;
	const char *help;
} verbs[] = {
	{ "", "docker|podman|nerdctl|docker-compose ARGS...", cmd_wrap,
	  TAKES_HINTS | TAKES_WRAPPER | TAKES_VERBOSITY | TAKES_DRY_RUN | TAKES_WATCH, 1, ANY,
	  OPTIONS_FIRST, "run the engine, with the limits that its container needs" },
	{ "exec", "[--] COMMAND...", cmd_exec,
	  TAKES_HINTS | TAKES_VERBOSITY | TAKES_DRY_RUN | TAKES_SPILL_DIR, 1, ANY, OPTIONS_FIRST,
	  "inside a container, run a command with more shared memory and descriptors" },
	{ "plan", "[--bundle DIR | ENGINE ARGS...]", cmd_plan,
	  TAKES_HINTS | TAKES_WRAPPER | TAKES_VERBOSITY | TAKES_PLAN | TAKES_ENGINE | TAKES_JSON, 0,
	  ANY, OPTIONS_FIRST, "show each number and its reason; start nothing" },
	{ "explain", "[FILE | --container NAME]", cmd_explain,
	  TAKES_JSON | TAKES_CONTAINER | TAKES_ENGINE, 0, 1, OPTIONS_ANYWHERE,
	  "name the limit behind a failed job's log" },
	{ "status", "[CONTAINER...]", cmd_status, TAKES_JSON | TAKES_PROMETHEUS | TAKES_ENGINE, 0,
	  ANY, OPTIONS_ANYWHERE, "show running containers' use against their limits" },
	{ "watch", "CONTAINER", cmd_watch, TAKES_ENGINE, 1, 1, OPTIONS_ANYWHERE,
	  "follow a running container, and name a limit that it meets" },
	{ "grow", "CONTAINER [SIZE]", cmd_grow, TAKES_ENGINE | TAKES_NOFILE, 1, 2, OPTIONS_ANYWHERE,
	  "enlarge a running container's /dev/shm, or its nofile" },
	{ "check", "[FILE]", cmd_check, 0, 0, 1, OPTIONS_ANYWHERE,
	  "validate a policy; its --help lists the keys" },
	{ "install", "docker|podman|containerd|cri-o", cmd_install, TAKES_ROOT | TAKES_DRY_RUN, 1,
	  1, OPTIONS_ANYWHERE, "register shmrun with an engine" },
	{ "uninstall", "docker|podman|containerd|cri-o|package", cmd_uninstall,
	  TAKES_ROOT | TAKES_DRY_RUN, 1, 1, OPTIONS_ANYWHERE, "restore what install changed" },
	{ "doctor", "", cmd_doctor, TAKES_JSON | TAKES_ROOT, 0, 0, OPTIONS_ANYWHERE,
	  "check this host's set-up, or this container's limits" },
	{ "hook", "", cmd_hook, TAKES_ENGINE, 0, ANY, OPTIONS_ANYWHERE,
	  "the OCI hook; reads the container's state from stdin" },
};

static const struct verb *const wrapper = &verbs[0];

static int print_help(const struct verb *only)
{
	unsigned takes = 0;

	puts("Gives containers the /dev/shm, nofile and vm.max_map_count that their jobs need.\n");
	for (const struct verb *verb = verbs; verb < verbs + ARRAY_SIZE(verbs); verb++) {
		if (only && verb != only)
			continue;
		takes |= verb->takes;
		printf("  shmrun %s%s[OPTIONS] %s\n      %s\n", verb->name, *verb->name ? " " : "",
		       verb->usage, verb->help);
	}
	puts("\nOptions:");
	options_print_help(stdout, takes);
	if (only && only->run == cmd_check)
		policy_print_keys(stdout);
	puts("\nThe manual starts at shmrun(1).");
	return 0;
}

static const struct verb *find_verb(const char *word, struct error *err)
{
	struct suggestion suggestion = { .typed = word };

	if (engine_find(word))
		return wrapper;
	for (size_t i = 1; i < ARRAY_SIZE(verbs); i++) {
		if (text_equal(word, verbs[i].name))
			return &verbs[i];
		suggestion_offer(&suggestion, verbs[i].name);
	}
	for (size_t i = 0; i < ENGINE_COUNT; i++)
		suggestion_offer(&suggestion, engines[i].name);
	if (suggestion.best)
		error_set(err, 0, "unknown command \"%s\"; did you mean \"%s\"?", word,
		          suggestion.best);
	else
		error_set(err, 0, "\"%s\" is neither a command nor an engine; see shmrun --help",
		          word);
	return NULL;
}

static int run_verb(const struct verb *verb, struct options *options, struct error *err)
{
	const char *name = verb == wrapper ? options->args[0] : verb->name;
	int parsed = verb == wrapper ? 0 : options_parse(options, options->args, verb->order, err);

	if (parsed == 0)
		parsed = options_check(options, name, verb->takes, err);
	if (parsed < 0 && verb->run == cmd_hook) {
		/* A mistake in the hook's registration must not stop containers. */
		options->mistake = *err;
		return cmd_hook(options, err);
	}
	if (parsed < 0)
		return -1;
	if (options->help)
		return print_help(verb);
	if (options->arg_count < verb->least || options->arg_count > verb->most)
		return error_set(err, 0, "usage: shmrun %s [OPTIONS] %s", name, verb->usage);
	return verb->run(options, err);
}

static int run(char **argv, struct error *err)
{
	struct options options = { .stated = NO_USER_SETTINGS };

	if (engine_find(argv[0])) {
		/* Called through a link named after an engine: every word is the engine's. */
		argv[0] = (char *)text_basename(argv[0]);
		options.args = argv;
		return cmd_wrap(&options, err);
	}
	if (options_parse(&options, argv, OPTIONS_FIRST, err) < 0)
		return -1;
	if (options.version)
		return puts(PACKAGE_STRING) < 0;
	if (options.help || text_equal(options.args[0], "help"))
		return print_help(NULL);
	if (!options.arg_count)
		return error_set(err, 0,
		                 "name an engine or a command, as in: shmrun docker run IMAGE; "
		                 "see shmrun --help");

	const struct verb *verb = find_verb(options.args[0], err);

	return verb ? run_verb(verb, &options, err) : -1;
}

int main(int argc, char **argv)
{
	struct error err = { 0 };
	int status = argc > 0 ? run(argv, &err) : EXIT_OWN_ERROR;

	if (status >= 0 && (fflush(stdout) != 0 || ferror(stdout)))
		status = error_set(&err, errno, "cannot write the output");
	if (status >= 0)
		return status;
	fprintf(stderr, "shmrun: %s\n", err.message);
	return EXIT_OWN_ERROR;
}
