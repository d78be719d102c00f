/* A service of Compose's resolved configuration. */
#pragma once

#include "compose/call.h"
#include "core/request.h"
#include "engine/defaults.h"
#include "util/json.h"

/* As create_read. If call is a run of this service, its flags and command count too. */
int service_read(const struct json *service, const struct json *image,
                 const struct compose_call *call, const struct defaults *defaults,
                 struct request *request, struct error *err);
