/* Finds which frameworks are installed in a container's image. */
#pragma once

#include "core/request.h"
#include "util/json.h"

/*
 * root is a descriptor of the image's root, and process is that member of its config. Only names
 * are looked up, inside root, and no directory is listed, so the image cannot make this slow.
 */
struct image_facts image_examine(int root, const struct json *process);
