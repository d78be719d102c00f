#include "cmd/options.h"

#include <getopt.h>
#include <stddef.h>
#include <string.h>

#include "util/text.h"

#define EVERY_VERB (~0U)
#define MEMBER(member) NULL, offsetof(struct options, member)

static int parse_ipc(struct options *options, const char *text, struct error *err)
{
	int choice = choice_parse(text, IPC_CHOICES, err);

	options->stated.ipc = (enum ipc)choice;
	return choice;
}

static int parse_host_memory(struct options *options, const char *text, struct error *err)
{
	if (shm_size_parse(text, &options->stated.host_memory, err) < 0)
		return -1;
	return options->stated.host_memory ? 0 : error_set(err, 0, "is not a size above zero");
}

static int parse_host_gpus(struct options *options, const char *text, struct error *err)
{
	options->stated.host_gpus_given = true;
	if (!count_parse(text, &options->stated.host_gpus) ||
	    options->stated.host_gpus > UINT16_MAX)
		return error_set(err, 0, "is not a whole number from 0 to %d", UINT16_MAX);
	return 0;
}

static int parse_host_page_size(struct options *options, const char *text, struct error *err)
{
	uint64_t *page = &options->stated.host_page_size;

	if (!size_parse(text, page) || *page < PAGE_USUAL || *page > PAGE_LARGEST ||
	    (*page & (*page - 1)))
		return error_set(err, 0, "is not 4K, 8K, 16K, 32K or 64K");
	return 0;
}

static int parse_nofile(struct options *options, const char *text, struct error *err)
{
	if (!count_parse(text, &options->nofile) || !options->nofile || options->nofile > INT32_MAX)
		return error_set(err, 0, "is not a whole number from 1 to %d", INT32_MAX);
	return 0;
}

/* With no parser, an option sets the member at offset: text if it has an argument, else a bool. */
static const struct option_spec {
	const char *name;
	char letter;
	const char *argument;
	unsigned groups;
	int (*parse)(struct options *options, const char *text, struct error *err);
	size_t offset;
	const char *help;
} specs[] = {
	{ "dry-run", 0, NULL, TAKES_DRY_RUN, MEMBER(dry_run), "show what would be done, and stop" },
	{ "quiet", 'q', NULL, TAKES_VERBOSITY, MEMBER(quiet), "print errors only" },
	{ "verbose", 'v', NULL, TAKES_VERBOSITY, MEMBER(verbose), "print the whole plan" },
	{ "ipc", 0, "MODE", TAKES_WRAPPER, parse_ipc, 0, "private, host or auto" },
	{ "tune-host", 0, NULL, TAKES_WRAPPER, MEMBER(stated.tune_host),
	  "raise vm.max_map_count, for the whole host" },
	{ "watch", 0, NULL, TAKES_WATCH, MEMBER(watch),
	  "stay beside the job and report its peaks" },
	{ "spill-dir", 0, "DIR", TAKES_SPILL_DIR, MEMBER(spill_dir),
	  "keep shared memory here if /dev/shm is too small" },
	{ "bundle", 0, "DIR", TAKES_PLAN, MEMBER(bundle), "plan for an OCI bundle" },
	{ "override", 0, NULL, TAKES_PLAN, MEMBER(override),
	  "print a Compose project's override file" },
	{ "host-memory", 0, "SIZE", TAKES_PLAN, parse_host_memory, 0, "plan for this much RAM" },
	{ "host-gpus", 0, "N", TAKES_PLAN, parse_host_gpus, 0, "plan for a host with N GPUs" },
	{ "host-page-size", 0, "SIZE", TAKES_PLAN, parse_host_page_size, 0,
	  "plan for a host with such pages, as in 64K" },
	{ "engine", 0, "NAME", TAKES_ENGINE, MEMBER(engine), "the engine that runs the container" },
	{ "root", 0, "DIR", TAKES_ROOT, MEMBER(root), "work on the system under DIR" },
	{ "container", 0, "NAME", TAKES_CONTAINER, MEMBER(container),
	  "use this container's log and limits" },
	{ "nofile", 0, "N", TAKES_NOFILE, parse_nofile, 0,
	  "raise its processes' limit on open files" },
	{ "json", 0, NULL, TAKES_JSON, MEMBER(json), "print JSON" },
	{ "prometheus", 0, NULL, TAKES_PROMETHEUS, MEMBER(prometheus), "print Prometheus metrics" },
	{ "policy", 0, "FILE", EVERY_VERB, MEMBER(policy), "use this policy" },
	{ "help", 'h', NULL, EVERY_VERB, MEMBER(help), "show this text" },
	{ "version", 0, NULL, EVERY_VERB, MEMBER(version), "show the version" },
};

enum {
	ROW_COUNT = HINT_COUNT + ARRAY_SIZE(specs),
	FIRST_ROW = 256 /* past every letter */
};

/* The hints come first, then the rows of specs. */
static struct option_spec row_spec(size_t row)
{
	if (row >= HINT_COUNT)
		return specs[row - HINT_COUNT];
	return (struct option_spec){ .name = hint_specs[row].name,
		                     .argument = hint_specs[row].argument,
		                     .groups = TAKES_HINTS,
		                     .help = hint_specs[row].help };
}

static int set_option(struct options *options, size_t row, const char *text, struct error *err)
{
	struct option_spec spec = row_spec(row);
	void *member = (char *)options + spec.offset;
	struct error complaint;

	options->given |= UINT64_C(1) << row;
	if (row < HINT_COUNT) {
		cleanup_free char *source = text_new("--%s %s", spec.name, text);

		if (hints_parse(&options->stated.hints, (enum hint)row, text, ORIGIN_OPTION, source,
		                err) < 0)
			return error_wrap(err, "--%s", spec.name);
	} else if (spec.parse) {
		if (spec.parse(options, text, &complaint) < 0)
			return error_set(err, 0, "--%s: \"%s\" %s", spec.name, text,
			                 complaint.message);
	} else if (spec.argument) {
		*(const char **)member = text;
	} else {
		*(bool *)member = true;
	}
	return 0;
}

static int unknown_option(const char *word, struct error *err)
{
	cleanup_free char *name = xstrndup(word, strcspn(word, "="));
	struct suggestion suggestion = { .typed = name + strspn(name, "-") };

	if (optopt >= FIRST_ROW)
		return error_set(err, 0, "%s takes no value", name);
	if (optopt)
		return error_set(err, 0,
		                 "unknown option -%c; the engine's options go after its name",
		                 optopt);
	if (text_equal(name, "--shm-size"))
		return error_set(
			err, 0,
			"--shm-size is the engine's flag, and goes after run; shmrun's own is --shm");
	for (size_t row = 0; row < ROW_COUNT; row++)
		suggestion_offer(&suggestion, row_spec(row).name);
	if (suggestion.best)
		return error_set(err, 0, "unknown option %s; did you mean --%s?", name,
		                 suggestion.best);
	return error_set(err, 0, "unknown option %s; see shmrun --help", name);
}

int options_parse(struct options *options, char **argv, enum option_order order, struct error *err)
{
	struct option table[ROW_COUNT + 1] = { 0 };
	char letters[ROW_COUNT + 3];
	int argc = 0;

	TEXT_SET(letters, "%s:", order == OPTIONS_FIRST ? "+" : "");
	for (size_t row = 0; row < ROW_COUNT; row++) {
		struct option_spec spec = row_spec(row);

		table[row] = (struct option){ spec.name, spec.argument ? required_argument : 0,
			                      NULL, FIRST_ROW + (int)row };
		TEXT_APPEND(letters, "%.1s", &spec.letter);
	}
	while (argv[argc])
		argc++;
	optind = 0;
	for (int code; (code = getopt_long(argc, argv, letters, table, NULL)) != -1;) {
		if (code == ':')
			return error_set(err, 0, "%s needs a value", argv[optind - 1]);
		if (code == '?')
			return unknown_option(argv[optind - 1], err);
		for (size_t row = 0; row < ROW_COUNT; row++)
			if ((code == table[row].val || code == row_spec(row).letter) &&
			    set_option(options, row, optarg, err) < 0)
				return -1;
	}
	options->args = argv + optind;
	options->arg_count = (size_t)(argc - optind);
	return 0;
}

static bool takes_row(unsigned takes, size_t row)
{
	return row_spec(row).groups == EVERY_VERB || (row_spec(row).groups & takes);
}

int options_check(const struct options *options, const char *verb, unsigned takes,
                  struct error *err)
{
	for (size_t row = 0; row < ROW_COUNT; row++)
		if ((options->given >> row & 1) && !takes_row(takes, row))
			return error_set(err, 0, "--%s does not go with %s; see shmrun --help",
			                 row_spec(row).name, verb);
	return 0;
}

void options_print_help(FILE *out, unsigned takes)
{
	for (size_t row = 0; row < ROW_COUNT; row++) {
		struct option_spec spec = row_spec(row);
		char usage[48] = "    ";

		if (spec.letter)
			TEXT_SET(usage, "-%c, ", spec.letter);
		TEXT_APPEND(usage, "--%s %s", spec.name, spec.argument ? spec.argument : "");
		if (takes_row(takes, row))
			fprintf(out, "  %-27s %s\n", usage, spec.help);
	}
}
