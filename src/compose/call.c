#include "compose/call.h"

#include <string.h>

#include "util/text.h"

#define CONVERGING_VERBS "up create scale watch"
#define VALUE_FLAGS "attach exit-code-from no-attach pull scale t timeout wait-timeout"

static void read_operands(struct compose_call *call, char *const *words)
{
	cleanup_strv struct strv operands = { 0 };

	flags_scan_mixed(words, VALUE_FLAGS, &call->flags, &operands);
	/* An operand of scale is SERVICE=COUNT. */
	strv_foreach(operand, &operands)
		strv_take(&call->services, xstrndup(operand, strcspn(operand, "=")));
}

struct compose_call compose_call_parse(const struct command *outer)
{
	struct compose_call call = { .command = command_parse(&compose_grammar,
		                                              outer->words + outer->verb_at) };
	const struct command *inner = &call.command;

	call.is_plugin = outer->verb_at && outer->engine->id == ENGINE_DOCKER;
	call.verb = inner->verb_at ? inner->words[inner->verb_at] : NULL;
	call.verb_at = outer->verb_at + inner->verb_at;
	if (inner->kind == COMMAND_RUN) {
		strv_add_all(&call.flags, inner->flags.items);
		strv_add(&call.services, inner->words[inner->image_at]);
	} else if (call.verb && text_in_list(call.verb, CONVERGING_VERBS)) {
		read_operands(&call, inner->words + inner->verb_at + 1);
	}
	return call;
}

void compose_call_free(struct compose_call *call)
{
	command_free(&call->command);
	strv_free(&call->flags);
	strv_free(&call->services);
}

bool compose_creates_containers(const struct command *command)
{
	if (command->kind != COMMAND_COMPOSE)
		return false;

	cleanup_compose_call struct compose_call call = compose_call_parse(command);

	return call.command.kind == COMMAND_RUN ||
	       (call.verb && text_in_list(call.verb, CONVERGING_VERBS) &&
	        !strv_value(&call.flags, "help"));
}

bool compose_call_runs(const struct compose_call *call, const char *service)
{
	return call->command.kind == COMMAND_RUN && strv_has(&call->services, service);
}
