#include "diagnose/trend.h"

#include <stddef.h>

enum {
	RISES_LEAST = 5,
	/* A step below this fraction of the least climb counts as standing still. */
	STEP_DIVISOR = 32
};

static const double period_seconds[TREND_SCALES] = { 1, 8, 64, 512 };

static void end_period(struct trend_scale *scale, uint64_t least)
{
	if (scale->periods > 1 &&
	    scale->lowest.value > scale->previous.value + least / STEP_DIVISOR) {
		/* The first rise may be the program's start, and is left out of the climb. */
		if (scale->rises++ == 0)
			scale->first = scale->lowest;
	} else {
		scale->rises = 0;
	}
	scale->previous = scale->lowest;
}

bool trend_add(struct trend *trend, struct trend_point sample, uint64_t least,
               struct trend_point *from)
{
	bool climbing = false;

	for (size_t i = 0; i < TREND_SCALES; i++) {
		struct trend_scale *scale = &trend->scales[i];

		if (!scale->periods || sample.seconds >= scale->period_end) {
			end_period(scale, least);
			scale->periods++;
			scale->period_end = sample.seconds + period_seconds[i];
			scale->lowest = sample;
		} else if (sample.value < scale->lowest.value) {
			scale->lowest = sample;
		}
		if (!climbing && scale->rises >= RISES_LEAST &&
		    sample.value >= scale->previous.value &&
		    scale->previous.value >= scale->first.value + least) {
			climbing = true;
			*from = scale->first;
		}
	}
	return climbing;
}
