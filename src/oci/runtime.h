/* What shmrun-runtime does before it hands over. */
#pragma once

#include "oci/runtime_call.h"
#include "util/error.h"

struct runtime_setup {
	const struct runtime_call *call;
	const char *policy;  /* its file, or NULL for the default */
	const char *runtime; /* the one to hand over to */
};

/* Has a worker edit the call's files. Returns -1 only for a fault that must stop the container. */
int runtime_prepare(const struct runtime_setup *setup, struct error *err);
