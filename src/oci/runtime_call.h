/* The arguments that an engine gives to runc or crun. */
#pragma once

#include <stdbool.h>

/* Each text points into the arguments, or is NULL. */
struct runtime_call {
	const char *verb;
	const char *id;    /* for a verb such as update, this may be a flag's value instead */
	char *const *rest; /* the words after the verb */
	const char *root, *bundle, *config, *process;
	const char *log, *log_format;
	bool force; /* of a delete */
};

/* words[0] is the program's name. */
struct runtime_call runtime_call_parse(char *const *words);

/* Whether the call makes a new container. */
bool runtime_call_creates(const struct runtime_call *call);
