/*
 * Keeps Compose from recreating a running container for shmrun's sake.
 *
 * Compose recreates a container whose service's settings differ from those that it was created
 * with. So such a service is given again exactly what shmrun added to it then, whatever today's
 * plan is; a label on the container records that. Only if Compose would recreate the container even
 * so does the plan apply.
 */
#pragma once

#include "compose/project.h"
#include "compose/services.h"

/*
 * Sets kept for each service whose containers must stay. Returns 1; or 0, with the reason in err,
 * if it is not sure that they would; or -1 if it is sure that no override would keep them.
 */
int compose_keep(struct compose *compose, struct compose_project *project,
                 const struct json *containers, struct error *err);

/* Whether the command concerns a running container that shmrun may have sized. */
bool compose_keep_has_sized(const struct compose_project *project, const struct json *containers);
