/* Tells a count that climbs steadily from one that jumps, swings or levels off. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
	TREND_SCALES = 4
};

struct trend_point {
	double seconds;
	uint64_t value;
};

/*
 * Follows the lowest value of each period, so that batches which come and go do not count, over
 * periods of several lengths, so that a slow leak shows as well as a fast one. Start it zeroed.
 */
struct trend {
	struct trend_scale {
		unsigned periods, rises; /* rises counts those in a row */
		double period_end;
		struct trend_point lowest, previous, first; /* first: before those rises */
	} scales[TREND_SCALES];
};

/*
 * Adds a sample. Returns true, and where the climb began, if the count has risen in each of the
 * last several periods, by least or more in all.
 */
bool trend_add(struct trend *trend, struct trend_point sample, uint64_t least,
               struct trend_point *from);
