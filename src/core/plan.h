/* The one decision behind the wrapper, the hook and the runtime. */
#pragma once

#include "core/assess.h"
#include "core/estimate.h"
#include "util/json.h"

enum action {
	ACTION_SKIP, /* not ours to touch */
	ACTION_KEEP, /* already enough, or the user's choice */
	ACTION_SET,
	ACTION_WOULD_SET, /* in an audit */
};

enum {
	REASON_SIZE = 320
};

enum cap_kind {
	CAP_OF_HOST,  /* a share of its RAM */
	CAP_OF_LIMIT, /* a share of the memory limit */
	CAP_SHM_MAX,
	CAP_KIND_COUNT
};

struct shm_plan {
	enum action action;
	enum shm_owner owner;
	bool is_enlarged;   /* by shmrun: now, or for another container of its pod */
	bool is_lowered;    /* held below what it would get, since its pod was wedged */
	bool host_ipc;      /* set by joining the host's IPC namespace, not by a size */
	uint64_t size, cap; /* the cap is UNLIMITED if there is none */
	enum cap_kind cap_kind;
	struct claim claim; /* what this container wants for its pod */
	char cap_reason[120], reason[REASON_SIZE];
};

struct limit_plan {
	enum action action;
	uint64_t soft, hard;
	char reason[REASON_SIZE];
};

struct map_count_plan {
	enum action action;
	uint64_t value;
	char reason[REASON_SIZE];
};

struct huge_plan {
	enum action action;
	enum huge_way way;
	char reason[REASON_SIZE];
};

struct variable_plan {
	enum action action;
	char value[256];
};

struct plan {
	enum exemption exemption;
	enum evidence evidence;
	bool applies;               /* false for a container that shmrun leaves alone altogether */
	bool shm_only;              /* it shows no sign of an ML job, so its other limits stay */
	bool audit;                 /* nothing is to be changed */
	bool awaits_image;          /* whose packages may change the size before the job runs */
	bool ignores_hints;         /* no hint could change its /dev/shm */
	bool remote;                /* the engine is on another machine */
	char rule[POLICY_MAX_NAME]; /* or empty */
	struct hints inputs;
	struct estimate need;
	struct shm_plan shm;
	struct limit_plan limits[LIMIT_COUNT];
	struct map_count_plan map_count;
	struct huge_plan huge;
	struct variable_plan joblib; /* for JOBLIB_VARIABLE */
	struct notes warnings;
};

/* Pure: no I/O, no clock. policy must have no errors. */
struct plan plan_make(const struct request *request, const struct policy *policy);

/* Takes back the size, and what goes with it, for a /dev/shm that proves not to be the engine's. */
void plan_leave_shm(struct plan *plan, enum shm_owner owner, const char *reason);

/* Does without huge pages, and warns if the container itself asked for them. */
void plan_forgo_huge_pages(struct plan *plan, const char *reason);

/* Returns the variables that the container must be given, as NAME=VALUE. The caller frees them. */
struct strv plan_variables(const struct plan *plan);

/* Returns the mount options of the volume that it must be given, or NULL. The caller frees them. */
char *plan_huge_volume(const struct plan *plan);

/* Leaves every limit but /dev/shm alone, for this reason. */
void plan_keep_to_shm(struct plan *plan, const char *reason);

/* Returns the plan for a command that starts no container. */
struct plan plan_nothing(const char *reason);

const char *action_name(enum action action);

const char *cap_kind_name(enum cap_kind kind);

/* Adds the texts as the array key, and their kinds as the array kinds.key. */
void notes_add_json(const struct notes *notes, struct json *object, const char *key);

/* Adds the plan's members to object. */
void plan_add_json(const struct plan *plan, struct json *object);

void plan_print_table(const struct plan *plan, FILE *out);

struct plan_summary {
	char text[4 * REASON_SIZE];
};

struct plan_summary plan_summarize(const struct plan *plan);
