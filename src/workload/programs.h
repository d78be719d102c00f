/* The programs that a workload's command may name, and the flags that say how large its job is. */
#pragma once

#include "core/profile.h"

/* What a flag states. */
enum quantity {
	QUANTITY_RANKS,       /* in this container */
	QUANTITY_TOTAL_RANKS, /* over all machines */
	QUANTITY_MACHINES,
	QUANTITY_DEVICES,
	QUANTITY_TENSOR_PARALLEL,
	QUANTITY_PIPELINE_PARALLEL,
	QUANTITY_CONTEXT_PARALLEL,
	QUANTITY_DATA_PARALLEL, /* a server's engines, over all machines */
	QUANTITY_LOCAL_ENGINES,
	QUANTITY_ENGINE_RANK,        /* this is one engine of several, behind a load balancer */
	QUANTITY_SERVER_MACHINES,    /* -n or --nnodes, which count only for a model server */
	QUANTITY_DATA_WITHIN_TENSOR, /* the data-parallel groups share the tensor-parallel ranks */
	QUANTITY_WORKERS,
	QUANTITY_SHORT_WORKERS, /* -j or --workers, which other kinds of program have too */
	QUANTITY_PREFETCH,
	QUANTITY_MICRO_BATCH, /* per rank, beyond doubt */
	QUANTITY_BATCH,
	QUANTITY_SHORT_BATCH,
	QUANTITY_GLOBAL_BATCH, /* over all ranks */
	QUANTITY_PROMPTS,      /* a step's, over all ranks; it says nothing of a loader's batch */
	QUANTITY_SEQUENCE,
	QUANTITY_NO_MASK, /* Megatron's loader makes no attention mask */
	QUANTITY_PIXELS,
	QUANTITY_OBJECT_STORE,
	QUANTITY_COUNT,
};

enum spelling {
	SPELT_COUNT,     /* 8, or a sweep 4,8 */
	SPELT_PROCESSES, /* a count, or auto or gpu for one per GPU */
	SPELT_IDS,       /* 0,1,2 */
	SPELT_DEVICES,   /* a count, auto, or a list of ids */
	SPELT_HOSTS,     /* host:0,1@other:0 */
	SPELT_IMAGE,     /* 640, or 480 640, or 3 224 224 */
	SPELT_SWITCH,    /* takes no value */
};

/* names are matched against the last dotted part of a key, with '_' read as '-'. */
struct workload_flag {
	const char *names;
	enum quantity quantity;
	enum spelling spelling;
};

enum role {
	ROLE_OTHER,  /* has flags that only look like a trainer's */
	ROLE_PREFIX, /* runs the command that follows its own arguments */
	ROLE_SHELL,
	ROLE_PYTHON,
	ROLE_LAUNCHER, /* a prefix whose own flags count */
	ROLE_TRAINER,  /* or a model server */
	ROLE_SCRIPT,   /* may be either */
};

struct program {
	const char *names; /* globs of a file's name or a Python module */
	enum role role;
	const struct workload_flag *flags; /* ends in a zeroed row; or NULL */
	enum profile_id profile;
};

/* Returns the first row that matches a path or a module, or NULL. */
const struct program *program_identify(const char *word);

/* Flags that mean the same in any trainer or script. */
extern const struct workload_flag common_flags[];

/* The launchers' flags that take no value, and those that take two. */
extern const char launcher_switches[], launcher_pairs[];
