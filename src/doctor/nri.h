/* Whether this host's engine offers NRI, where the plugin is a better way in than the hook. */
#pragma once

#include "install/target.h"

/* Tells the admin of the plugin, if the engine that is being set up could use it. */
void nri_advise(struct setup *setup);
