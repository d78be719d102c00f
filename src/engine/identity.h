/* Which engine a program really is: "docker" is often a link to podman, or a script for it. */
#pragma once

#include "engine/command.h"

/*
 * As command_parse, for the engine behind program, with any global flags that a script adds.
 * words[0] names an engine. program is its path, or NULL if it is missing.
 */
struct command identity_parse_command(const char *program, char **words);
