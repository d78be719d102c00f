/* The admin's policy, and which of its settings hold for a container. See shmrun-policy.conf(5). */
#pragma once

#include "core/hints.h"
#include "util/strv.h"

enum {
	POLICY_MAX_BYTES = 1 << 20, /* per file */
	POLICY_MAX_RULES = 1000,
	POLICY_MAX_LINE = 4096, /* without indentation and comment */
	POLICY_MAX_NAME = 64,
};

/* The value "auto", of the settings that take it. No size is so large. */
#define SETTING_AUTO (UINT64_MAX - 1)

enum setting {
	SETTING_APPLY,
	SETTING_MODE,
	SETTING_SHM_MIN,
	SETTING_SHM_OTHERS,
	SETTING_SHM_PER_GPU,
	SETTING_SHM_MAX,      /* UNLIMITED for none */
	SETTING_MEMORY_SHARE, /* percent */
	SETTING_HEADROOM,     /* percent */
	SETTING_NOFILE,       /* 0 for keep */
	SETTING_MEMLOCK,      /* 0 for keep */
	SETTING_IPC,          /* enum ipc */
	SETTING_ON_ERROR,
	SETTING_LEFTOVERS, /* enum leftovers */
	SETTING_COUNT,
};

enum apply {
	APPLY_AUTO,
	APPLY_ML,
	APPLY_ALL,
	APPLY_NONE
};
enum mode {
	MODE_ENFORCE,
	MODE_AUDIT
};
enum on_error {
	ON_ERROR_CONTINUE,
	ON_ERROR_FAIL
};

/* Whose annotations to trust. */
enum cri {
	CRI_NONE,
	CRI_CONTAINERD,
	CRI_CRIO,
	CRI_COUNT
};

struct settings {
	uint64_t of[SETTING_COUNT];
	bool stated[SETTING_COUNT];
	struct hints hints;
};

struct rule {
	char name[POLICY_MAX_NAME]; /* first, for rules_by_name */
	char place[256];            /* file:line of its header */
	char *namespaces, *images;  /* globs, separated by spaces; NULL matches all */
	uint64_t gpus_least, gpus_most;
	bool has_match;
	struct settings settings;
};

struct policy {
	struct settings defaults;
	uint64_t max_map_count; /* 0 for off */
	enum cri engine;
	char runtime[POLICY_MAX_LINE];
	char log[POLICY_MAX_LINE]; /* empty for the built-in place; "off" for none */
	struct rule *rules;
	size_t rule_count;
	void *rules_by_name;          /* a tsearch tree */
	char *named;                  /* its file, if that is not the default one; else NULL */
	bool is_being_written;        /* which is one of its errors */
	bool others_write;            /* a user other than root can change it */
	struct strv errors, warnings; /* each "file:line: message"; any error makes it unusable */
};

#define cleanup_policy __attribute__((cleanup(policy_free)))

/* Returns the built-in policy. */
struct policy policy_new(void);
void policy_free(struct policy *policy);

/* Reads one file's text over what policy holds, adding to its errors and warnings. */
void policy_parse(struct policy *policy, const char *file, const char *text, size_t length);

/* Adds a warning for each rule that can never match, or that a tenant can get around. */
void policy_review(struct policy *policy);

/* Returns the first rule that matches, or NULL. namespace and image may be empty. */
const struct rule *policy_match(const struct policy *policy, const char *namespace,
                                const char *image, uint64_t gpus);

/* Returns the defaults with rule, which may be NULL, laid over them. */
struct settings policy_settings(const struct policy *policy, const struct rule *rule);

/* Whether they let a fault stop a container. An audit never does. */
bool settings_fail_on_error(const struct settings *settings);

/* Parses an engine's name; docker and podman have no namespaces, and so are CRI_NONE. */
bool cri_parse(const char *name, enum cri *cri);

/*
 * Whether a fault stops a container that has no plan yet: only if every rule that could be its own
 * says so. namespace is NULL if it is unknown. A broken policy stops none.
 */
bool policy_fails_on_error(const struct policy *policy, const char *namespace);
