/* Random input for the property tests. One seed gives the same input on every run. */
#pragma once

#include "core/policy.h"
#include "core/request.h"

void random_seed(int seed);

/* Mostly small, now and then near the largest that a hint may be. */
uint64_t random_count(void);

struct request random_request(void);

/* The caller frees each of these. */
struct policy random_policy(void);
struct strv random_command(void);
char *random_config(void); /* a real engine's, with hints and with values that are easily spoilt */
