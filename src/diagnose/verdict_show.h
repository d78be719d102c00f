/* A verdict, for a person and as JSON. */
#pragma once

#include <stdio.h>

#include "diagnose/verdict.h"
#include "util/json.h"

/* Starts every line with prefix. */
void verdict_print(FILE *out, const struct verdict *verdict, const char *prefix);

/* Returns an object that the caller frees. */
struct json *verdict_json(const struct verdict *verdict);
