/* How a command line or a Compose service can get huge pages, for which no engine has a flag. */
#pragma once

#include "engine/defaults.h"

/* Says how a container gets huge pages under this runtime, which is NULL for the default one. */
void huge_way_choose(const struct defaults *defaults, const char *runtime, struct huge_state *huge);

/* Returns why a volume cannot stand for the /dev/shm of a container with this mode, or NULL. */
const char *huge_volume_obstacle(const char *mode);
