/* A service of Compose's resolved configuration. */
#pragma once

#include "compose/call.h"
#include "util/json.h"
#include "wrap/run.h"

/* As run_read. If call is a run of this service, its flags and command count too. */
int service_read(const struct json *service, const struct compose_call *call,
                 const struct run_context *context, struct request *request, struct error *err);
