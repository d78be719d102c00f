/* The options that an engine's configuration gives shmrun-runtime, ahead of the runtime's own. */
#pragma once

#include "util/strv.h"

/* Each points into the words, or is NULL. */
struct registration {
	const char *runtime; /* to hand over to */
	const char *former;  /* Docker's name for it, which uninstall makes the default again */
	const char *policy;
};

/* words ends in NULL, and may be NULL. Returns how many of them are these options. */
size_t registration_parse(char *const *words, struct registration *registration);

void registration_add_words(const struct registration *registration, struct strv *words);
