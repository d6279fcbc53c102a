/* SPDX-License-Identifier: GPL-2.0 */
/* What the runs of "tlbhush compare" allow one to say. */
#ifndef TLBHUSH_VERDICT_H
#define TLBHUSH_VERDICT_H

/* With this many runs a side, chance alone separates them once in 35 times. */
#define VERDICT_ROUNDS	4

enum figure { SHOOTDOWNS, PAGES_MIGRATED, PAGES_RECLAIMED, SECONDS, NR_FIGURES };
enum side { OFF, ON, NR_SIDES };

struct spread {
	int runs;
	double mean, min, max;
	double squares;		/* of the distances from the mean */
};

void spread_add(struct spread *spread, double value);
double spread_deviation(const struct spread *spread);

struct comparison {
	struct spread figures[NR_FIGURES][NR_SIDES];
};

/* The figure that shows that the sides did unlike work, or NR_FIGURES. */
enum figure unlike_work(const struct comparison *comparison);
/* "lower" or "higher" with the policy on, or "unclear" if chance could explain it. */
const char *verdict(const struct comparison *comparison, enum figure figure);

#endif
