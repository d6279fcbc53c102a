// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "step.h"

const struct step *const tables[] = { memories, protections, ageings, causes, routes };
const char *const table_names[] = { "memory", "protection", "ageing", "cause", "route" };
struct tally *tally;

struct count *step_count(enum table table, const struct step *step)
{
	return &tally->steps[table][step - tables[table]];
}

void step_record(enum table table, const struct step *step, long pages)
{
	step_count(table, step)->runs += pages > 0;
	step_count(table, step)->pages += pages;
}

static long weight(const struct step *step, unsigned int have)
{
	return step->needs & ~have ? 0 : 1 + step->extra_weight;
}

const struct step *step_rotate(enum table table, unsigned int have, long turn)
{
	const struct step *chosen = tables[table];
	long total = 0;

	for_each_step(step, table)
		total += weight(step, have);
	for (turn %= total; turn >= weight(chosen, have); chosen++)
		turn -= weight(chosen, have);
	return chosen;
}

const struct step *step_pick(enum table table, unsigned int have)
{
	return step_rotate(table, have, random());
}

bool steps_covered(void)
{
	for (int table = 0; table < NR_TABLES; table++)
		for_each_step(step, table)
			if (!machine_lacks(step->needs) && !step_count(table, step)->runs)
				return false;
	return true;
}
