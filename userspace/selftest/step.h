/* SPDX-License-Identifier: GPL-2.0 */
/* The steps that a round is put together from, and how often each has run. */
#ifndef SELFTEST_STEP_H
#define SELFTEST_STEP_H

#include <stdatomic.h>

#include "machine.h"
#include "model.h"

/* Traits of a trial, in the same word as the machine's features. */
enum {
	ANON	= 1 << (NR_FEATURES + 0),
	SHARED	= 1 << (NR_FEATURES + 1),	/* MAP_SHARED */
	ON_DISK	= 1 << (NR_FEATURES + 2),
	SEALED	= 1 << (NR_FEATURES + 3),
	HUGE	= 1 << (NR_FEATURES + 4),
	SMALL	= 1 << (NR_FEATURES + 5),
	SCANNED	= 1 << (NR_FEATURES + 6),	/* open to NUMA balancing */
};

struct step {
	const char *name;
	unsigned int needs;		/* features and traits */
	unsigned int gives;		/* traits, of a kind of memory or a cause */
	unsigned int extra_weight;
	unsigned int rounds;		/* in a trial of a slow cause */
	/* A route may overlap the witnesses' accesses; a cause may overlap a route. */
	bool overlaps;
	/* Runs before the witnesses load their TLBs. */
	void (*prepare)(struct pages window);
	/* Returns on how many pages it took effect. */
	long (*run)(struct pages pages);
	/* Runs after the checks, so that its flushes hide nothing. */
	void (*finish)(void);
};

/* Each ends with a step that has no name. */
extern const struct step memories[], protections[], ageings[], causes[], routes[];

enum table { MEMORY, PROTECTION, AGEING, CAUSE, ROUTE, NR_TABLES };
#define MAX_STEPS	32

extern const struct step *const tables[NR_TABLES];
extern const char *const table_names[NR_TABLES];

#define for_each_step(step, table) \
	for (const struct step *step = tables[table]; step->name; step++)

/* Shared by all processes. */
extern struct tally {
	atomic_long trials, rounds, contested;
	struct count {
		atomic_long runs, pages;
	} steps[NR_TABLES][MAX_STEPS];
} *tally;

struct count *step_count(enum table table, const struct step *step);
void step_record(enum table table, const struct step *step, long pages);
/* Of the steps that need no more than @have: a random one, or each in turn. */
const struct step *step_pick(enum table table, unsigned int have);
const struct step *step_rotate(enum table table, unsigned int have, long turn);
/* Whether each step that the machine allows has taken effect. */
bool steps_covered(void);

#endif
