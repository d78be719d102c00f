/* A spec: what a command line, an OCI config or a Compose service says about a container. */
#pragma once

#include "core/hints.h"
#include "core/request.h"
#include "util/strv.h"

struct spec {
	struct strv args;
	struct strv env, annotations; /* NAME=VALUE */
	struct strv devices;          /* paths on the host, or CDI names */
	struct strv gpu_requests;     /* each as the value of Docker's --gpus */
	struct strv mount_targets;
	struct strv diskless_targets; /* those that are read-only or in memory */
	bool readonly_root;
	bool rdma;               /* it gets one of the host's RDMA devices */
	bool lists_every_device; /* as a privileged container's config does */
	bool vendor_runtime;     /* a GPU vendor's runtime or hook acts on its variables */
	bool assume_cuda_image;  /* NVIDIA's runtime is named; the image's variables are unknown */
	const char *image;       /* not owned; or NULL */
};

#define cleanup_spec __attribute__((cleanup(spec_free)))

void spec_free(struct spec *spec);

/*
 * Fills in the request's hints, and what it says of the job. A bad hint is left out; the first one
 * makes this return -1, once everything else has been read.
 */
int spec_read(struct spec *spec, struct request *request, struct error *err);

/* is_disk is false if the mount is known to be read-only or a tmpfs. source may be NULL. */
void spec_add_mount(struct spec *spec, const char *source, const char *target, bool is_disk);

/* Finds where joblib's files go. spec_read does so too. */
void spec_read_joblib(const struct spec *spec, struct joblib_state *joblib);

/* Notes a device of the host's, a CDI name, or the source of a bind. source may be NULL. */
void spec_note_source(struct spec *spec, const char *source);

/* Parses the value of SHMRUN_DISABLE, which may be NULL. */
bool spec_opts_out(const char *value);

/* Sets the GPU hint if there is any evidence. "All" is left as EVERY_GPU for the plan to count. */
void gpus_count(const struct spec *spec, struct hints *hints);

/* Counts the accelerators that a privileged container can use, and the groups that may be TPUs. */
void gpus_count_usable(const struct spec *spec, bool privileged, struct usable_gpus *usable);

/* Whether a runtime's name or path is that of a GPU vendor's. */
bool gpus_runtime_is_vendors(const char *runtime);

/* Says whether it is a well-known service, and else describes its first sign of an ML job. */
void signs_find(const struct spec *spec, struct request *request);

/*
 * Adds what args state to hints, and the variables that they assign to env. Returns whether they
 * run a known trainer or model server.
 */
bool workload_read(const struct strv *args, struct strv *env, struct hints *hints);
