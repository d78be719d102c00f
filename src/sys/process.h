/* A process's resource limits and privileges. pid 0 is this process. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "util/error.h"
#include "util/strv.h"

struct process_limit {
	uint64_t soft, hard; /* UNLIMITED for RLIM_INFINITY */
};

/* Reads RLIMIT_NOFILE or RLIMIT_MEMLOCK of any user's process. Returns false if it cannot. */
bool process_get_limit(pid_t pid, int resource, struct process_limit *limit);

/* Raises both values; one that is higher already stays. */
int process_raise_limit(pid_t pid, int resource, struct process_limit wanted, struct error *err);

/* The highest hard limit that the process could give a child, or 0 if that is unknown. */
uint64_t process_grantable_limit(pid_t pid, int resource);

/* Whether it holds the capability over the whole host, not only in a user namespace. */
bool process_has_capability(pid_t pid, int capability);

/* Whether this process is the host's root, not a rootless engine's. */
bool process_is_host_root(void);

/* This process's user as the host knows it, also inside a rootless engine's user namespace. */
uid_t process_host_uid(void);

/* Whether its name, as ps shows it, is one of the space-separated names. */
bool process_is_named(pid_t pid, const char *names);

/* Returns who listens on a Unix socket: 0 if that is in another PID namespace, -1 if nobody. */
pid_t process_listening_on(const char *path);

/* As that, but returns the connection, which never blocks; or -1. */
int process_connect(const char *path, pid_t *listener, struct error *err);

/* Returns when it started, in seconds since 1970, up to 0.01 early; or 0 if that is unknown. */
double process_start_time(pid_t pid);

/* Returns the path of its program, which the caller frees; NULL if that is hidden or gone. */
char *process_executable(pid_t pid);

/* Adds its command line to words; nothing if it cannot be read. */
void process_arguments(pid_t pid, struct strv *words);

/* Returns the text of /proc/PID/name, which the caller frees, or NULL. At most 1 MiB is read. */
char *process_read(pid_t pid, const char *name);

/* Opens /proc/PID/name, as open does. */
int process_open(pid_t pid, const char *name, int flags);

/* Returns true to go on to the next process. */
typedef bool process_visitor(pid_t pid, void *context);

/* Visits every process, lowest pid first. */
void process_visit_all(process_visitor *visit, void *context);

/* Returns a number that tells it from a later process with its pid; or 0 if it has ended. */
uint64_t process_birth(pid_t pid);
