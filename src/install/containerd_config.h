/* containerd's configuration: config.toml and the files that it imports. */
#pragma once

#include "engine/config_files.h"
#include "install/target.h"

/* The shims whose containers share the host's kernel, and so its tmpfs. */
#define CONTAINERD_NATIVE_TYPES "io.containerd.runc.v? io.containerd.runtime.v1.linux"

struct containerd_file {
	struct toml_file toml;
	uint64_t version;
	const char *plugin; /* the table of the CRI plugin that holds runtimes, in this version */
};

struct containerd_config {
	struct strv paths;
	struct containerd_file *files; /* in the order in which containerd reads them */
	size_t count;
	bool lacks_version; /* the main file states none, and install is to write files[0].version
	                     */
};

#define cleanup_containerd __attribute__((cleanup(containerd_config_free)))

int containerd_config_read(struct containerd_config *config, const struct setup *setup,
                           struct error *err);

/* Fails if containerd would not act on the runtimes that these files name. */
int containerd_config_check(const struct containerd_config *config, struct error *err);

/* Stages the files that were edited. */
int containerd_config_put(const struct containerd_config *config, struct stage *stage,
                          struct error *err);

void containerd_config_free(struct containerd_config *config);

/* Adds the tables of the file's runtimes, without the plugin's own in front. */
void containerd_file_runtimes(const struct containerd_file *file, struct strv *runtimes);

/* Returns that runtime's BinaryName if it is shmrun-runtime, for the caller to free; else NULL. */
char *containerd_file_own_binary(const struct containerd_file *file, const char *runtime);
