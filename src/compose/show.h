/* What the user is told of the services that a Compose command leaves as they are. */
#pragma once

#include "compose/compose.h"

/* Prints one line, after prefix, if any service that shmrun would size keeps its containers. */
void compose_print_kept(FILE *out, const char *prefix, const struct compose *compose);

/* Prints one line, with the reason, if the command sizes no service. */
void compose_print_unsized(FILE *out, const struct compose *compose);

/*
 * Prints the override as a file for the project. A service that is running with settings of
 * shmrun's has those, so that a plain `up` keeps it; one that is running unsized has its plan,
 * with a warning on warnings.
 */
void compose_print_override(FILE *out, FILE *warnings, const struct compose *compose);
