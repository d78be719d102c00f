/* shmrun's entry in a list of OCI hooks, and the base spec that carries it into containerd. */
#pragma once

#include "install/target.h"

#define HOOK_STAGE "createRuntime"

/* Makes the object hook run setup's program, and keeps any timeout that it has. */
void oci_hook_fill(struct json *hook, const struct setup *setup);

/* Returns the program of a hook that is shmrun's, or else NULL. */
const char *oci_hook_program(const struct json *hook);

/* Adds the hook to a spec, after those that it has, or brings the one there up to date. */
int oci_hook_add(struct json *spec, const struct setup *setup, struct error *err);

/* Takes the hook out of a spec, and adds its program to found. */
void oci_hook_remove(struct json *spec, struct strv *found);

/* Returns the spec that containerd's CRI plugin starts from by default. The caller frees it. */
struct json *oci_default_spec(void);
