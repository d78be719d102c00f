#include "promises.h"

#include "util/text.h"
#include "wrap/run.h"

/* Adds the flags that the wrapper would, which are none after a bad hint. */
static const char *wrap(const struct command *command, const struct request *start,
                        const struct policy *policy, struct strv *flags)
{
	const struct strv none = { 0 };
	const struct run_context context = { &none, .environment = &none };
	struct request request = *start;
	struct error err;

	request.wrapped = true;
	if (run_read(command, &context, &request, &err) < 0)
		return *err.message ? NULL : "a refusal has no message";

	struct plan plan = plan_make(&request, policy);

	run_add_flags(&plan, flags);
	return check_plan(&plan, &request, policy);
}

static const char *check_rewrapping(const struct command *first, const struct strv *added,
                                    const struct request *start, const struct policy *policy)
{
	cleanup_strv struct strv words = { 0 }, more = { 0 };

	for (size_t i = 0; i <= first->verb_at; i++)
		strv_add(&words, first->words[i]);
	strv_add_all(&words, added->items);
	strv_add_all(&words, first->words + first->verb_at + 1);

	cleanup_command struct command second = command_parse(first->engine, words.items);

	if (second.kind != first->kind || second.image_at != first->image_at + added->count ||
	    second.flags.count != first->flags.count + added->count)
		return "the added flags change how the user's words are read";

	const char *broken = wrap(&second, start, policy, &more);

	return more.count ? "wrapping a wrapped command adds flags" : broken;
}

struct outcome check_wrapping(char **words, const struct request *start,
                              const struct policy *policy)
{
	const struct engine *engine = engine_find(words[0]);
	cleanup_command struct command command =
		command_parse(engine ? engine : &engines[ENGINE_DOCKER], words);
	cleanup_strv struct strv added = { 0 };

	if (command.kind != COMMAND_RUN && command.kind != COMMAND_CREATE)
		return (struct outcome){ 0 };
	if (!text_in_list(words[command.verb_at], "run create") ||
	    command.image_at <= command.verb_at)
		return (struct outcome){ .broken = "the verb or the image is misplaced" };

	const char *broken = wrap(&command, start, policy, &added);

	if (!broken)
		broken = check_rewrapping(&command, &added, start, policy);
	return (struct outcome){ broken, added.count > 0 };
}
