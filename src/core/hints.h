/* The inputs of the sizing model, each with where it came from. */
#pragma once

#include <stdbool.h>

#include "core/shape.h"

enum hint {
	HINT_GPUS,
	HINT_RANKS,
	HINT_WORKERS,
	HINT_PREFETCH,
	HINT_LOADERS,
	HINT_KEEP,
	HINT_BATCH_SIZE,
	HINT_SAMPLE_SHAPE,
	HINT_BATCH_BYTES,
	HINT_TENSORS,
	HINT_PROFILE,
	HINT_SHM,
	HINT_HUGE_PAGES,
	HINT_COUNT,
};

/* In rising order of precedence. */
enum origin {
	ORIGIN_ASSUMED,
	ORIGIN_POLICY,
	ORIGIN_WORKLOAD, /* read from the container's command, image name or devices */
	ORIGIN_VARIABLE,
	ORIGIN_ANNOTATION,
	ORIGIN_OPTION,
};

#define EVERY_GPU UINT64_MAX /* as the value of GPUs or ranks, until the plan counts them */

struct input {
	uint64_t value; /* bytes per sample for a shape; an enum profile_id for the profile */
	enum origin origin;
	char source[80];
};

struct hints {
	struct input of[HINT_COUNT];
	uint64_t object_store;    /* bytes that Ray was told to use, or 0 */
	uint64_t caches;          /* bytes that a model server was told to keep in /dev/shm */
	uint64_t cache_engines;   /* the data-parallel engines that those are the sum for */
	const char *unsized_flag; /* a server's, that fills /dev/shm but states no size; or NULL */
	uint64_t attached_gpus; /* before CUDA_VISIBLE_DEVICES or its like hid some; or EVERY_GPU */
	uint64_t mig_slices;    /* how many of those are only a part of a GPU */
	bool ranks_may_span; /* they are a server's parallel sizes, maybe over several machines */
	struct shape shape;
	bool shape_is_partial; /* a sample may hold more than this, so B still counts as unknown */
};

enum hint_type {
	TYPE_COUNT,
	TYPE_GPUS,
	TYPE_SIZE,
	TYPE_SHAPE,
	TYPE_PROFILE,
	TYPE_SWITCH
};

/* The values of a switch. Only a policy can say never, which no hint overrules. */
enum {
	SWITCH_OFF,
	SWITCH_ON,
	SWITCH_NEVER
};

/* One row serves the option, --help, the variable, the annotation, the policy key and JSON. */
struct hint_spec {
	const char *name; /* batch-size */
	const char *key;  /* batch_size */
	enum hint_type type;
	uint64_t least;
	const char *argument, *help;
};

extern const struct hint_spec hint_specs[HINT_COUNT];

/* Returns HINT_COUNT if name is no hint. BATCH_SIZE, batch_size and batch-size are alike. */
enum hint hint_find(const char *name);

/* Sets a hint unless one of higher precedence is there. Returns whether it did. */
bool hints_set(struct hints *hints, enum hint hint, uint64_t value, enum origin origin,
               const char *source);
void hints_set_shape(struct hints *hints, const struct shape *shape, enum origin origin,
                     const char *source);

/* As hints_set, from text. The message on failure quotes text but does not name the source. */
int hints_parse(struct hints *hints, enum hint hint, const char *text, enum origin origin,
                const char *source, struct error *err);

/* Sets in hints all that is stated in more. */
void hints_merge(struct hints *hints, const struct hints *more);

/* Whether it was stated, and says more of the job than that a switch is off. */
bool hints_tell(const struct hints *hints, enum hint hint);

/* Whether any such hint has at least this precedence. */
bool hints_any(const struct hints *hints, enum origin least);

/* Returns a profile's or a switch's value as it is written; NULL for any other hint. */
const char *hint_word(enum hint hint, uint64_t value);

/* Parses the size of a whole /dev/shm, where a bare "8" is a forgotten unit, not 8 bytes. */
int shm_size_parse(const char *text, uint64_t *bytes, struct error *err);

/* Returns the place of text among choices such as "keep, remove"; or -1. */
int choice_parse(const char *text, const char *choices, struct error *err);
