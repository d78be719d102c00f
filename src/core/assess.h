/* What a container is taken for, and which settings hold for it: the first step of a plan. */
#pragma once

#include "core/policy.h"
#include "core/request.h"

/* The strongest evidence that it is an ML job. */
enum evidence {
	EVIDENCE_NONE,
	EVIDENCE_FRAMEWORK,    /* one is installed in its image */
	EVIDENCE_ACCELERATORS, /* it can use some, though it asked for none */
	EVIDENCE_SIGN,         /* in its image's name, its variables or its command */
	EVIDENCE_ASSUMED,      /* by the wrapper, grow or apply = all */
	EVIDENCE_STATED,       /* its GPUs, hints or trainer; only such a job gets warnings */
	EVIDENCE_COUNT
};

extern const char *const evidence_names[EVIDENCE_COUNT];

/* Why shmrun leaves a container alone altogether. */
enum exemption {
	EXEMPT_NOT,
	EXEMPT_OPTED_OUT,
	EXEMPT_BY_POLICY,
	EXEMPT_NO_SIGN,
	EXEMPT_SANDBOX,
	EXEMPTION_COUNT
};

struct exemption_spec {
	const char *name, *reason;
	const char *remedy; /* what has it sized */
};

extern const struct exemption_spec exemption_specs[EXEMPTION_COUNT];

struct assessment {
	const struct rule *rule; /* or NULL */
	struct settings settings;
	struct hints inputs; /* completed from the policy and from what is assumed */
	enum evidence evidence;
	enum exemption exemption;
	enum leftovers leftovers;
	bool audit, fail_on_error;
};

/* Pure. Of the host it needs only the count of GPUs, and it needs no fact of the mount. */
struct assessment assess(const struct request *request, const struct policy *policy);
