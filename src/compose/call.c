#include "compose/call.h"

#include <string.h>

#include "util/text.h"

#define CONVERGING_VERBS "up create scale watch"
#define VALUE_FLAGS "attach exit-code-from no-attach pull scale t timeout wait-timeout"

static void read_operands(struct compose_call *call, char *const *words)
{
	cleanup_strv struct strv operands = { 0 };

	flags_scan_mixed(words, VALUE_FLAGS, &call->flags, &operands);
	strv_foreach(operand, &operands) {
		/* "scale web=3" does what "up --scale web=3 web" does. */
		if (strchr(operand, '='))
			strv_take(&call->flags, text_new("scale=%s", operand));
		strv_take(&call->services, must(strndup(operand, strcspn(operand, "="))));
	}
}

struct compose_call compose_call_parse(const struct command *outer)
{
	struct compose_call call = { .command = command_parse(&compose_grammar,
		                                              outer->words + outer->verb_at) };
	const struct command *inner = &call.command;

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

bool compose_call_creates(const struct compose_call *call)
{
	return call->command.kind == COMMAND_RUN ||
	       (call->verb && text_in_list(call->verb, CONVERGING_VERBS) &&
	        !strv_value(&call->flags, "help"));
}

bool compose_call_runs(const struct compose_call *call, const char *service)
{
	return call->command.kind == COMMAND_RUN && strv_has(&call->services, service);
}

bool compose_call_forces(const struct compose_call *call, const char *service)
{
	return flag_is_on(&call->flags, "force-recreate") &&
	       (!call->services.count || strv_has(&call->services, service));
}

const char *compose_call_sparing_flag(const struct compose_call *call)
{
	const struct strv *flags = &call->flags;
	bool alone = flag_is_on(flags, "no-deps");

	if (call->command.kind == COMMAND_RUN)
		return alone ? "" : "--no-deps";
	if (flag_is_on(flags, "force-recreate"))
		return alone || !call->services.count ? "" : NULL;
	if (flag_is_on(flags, "no-recreate") || flag_is_on(flags, "no-up"))
		return "";
	if (flag_is_on(flags, "always-recreate-deps") || flag_is_on(flags, "renew-anon-volumes") ||
	    flag_is_on(flags, "V"))
		return NULL;
	return text_in_list(call->verb, "up create") ? "--no-recreate" : NULL;
}

const char *compose_call_directory(const struct compose_call *call)
{
	const char *directory = strv_value(&call->command.globals, "project-directory");

	return directory ? directory : strv_value(&call->command.globals, "workdir");
}
