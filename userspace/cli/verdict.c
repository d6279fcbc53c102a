// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "verdict.h"

/* Work is alike within this share, or this many pages of background noise. */
#define WORK_TOLERANCE	0.2
#define WORK_NOISE	256

void spread_add(struct spread *spread, double value)
{
	double distance = value - spread->mean;

	spread->min = spread->runs ? fmin(spread->min, value) : value;
	spread->max = spread->runs ? fmax(spread->max, value) : value;
	spread->mean += distance / ++spread->runs;
	spread->squares += distance * (value - spread->mean);
}

double spread_deviation(const struct spread *spread)
{
	return sqrt(spread->squares / (spread->runs - 1));
}

enum figure unlike_work(const struct comparison *comparison)
{
	for (enum figure figure = PAGES_MIGRATED; figure <= PAGES_RECLAIMED; figure++) {
		double off = comparison->figures[figure][OFF].mean;
		double on = comparison->figures[figure][ON].mean;

		if (fabs(off - on) > fmax(WORK_TOLERANCE * fmax(off, on), WORK_NOISE))
			return figure;
	}
	return NR_FIGURES;
}

const char *verdict(const struct comparison *comparison, enum figure figure)
{
	const struct spread *sides = comparison->figures[figure];

	if (sides[ON].runs < VERDICT_ROUNDS)
		return "unclear";
	if (sides[ON].max < sides[OFF].min)
		return "lower";
	return sides[ON].min > sides[OFF].max ? "higher" : "unclear";
}
