/* The NRI plugin's life: it stays connected to the engine, under the latest good policy. */
#pragma once

#include <stdbool.h>

struct plugin_settings {
	const char *socket;
	const char *policy;        /* or NULL for the default one */
	const char *engine_config; /* a directory, or NULL for the engine's usual one */
	bool is_confined;
};

_Noreturn void plugin_run(const struct plugin_settings *settings);
