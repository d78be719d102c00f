/* The plugin's policy, which follows its files but is never one that was caught in mid-change. */
#pragma once

#include <time.h>

#include "core/policy.h"
#include "util/hash.h"

struct live_policy {
	const char *path;      /* or NULL for the default one */
	struct policy current; /* the last good one; a broken one only if there has been no other */

	struct strv filled;   /* its files that had text */
	struct hash settled;  /* how the files stood then, if any change must show in that */
	time_t missing_since; /* one of them; or 0 */
};

struct live_policy live_policy_new(const char *path);

/* Takes up any change. Returns -1, with why, if current is not what the files hold. */
int live_policy_follow(struct live_policy *live, time_t now, struct error *err);
