// SPDX-License-Identifier: GPL-2.0
/* The director. No random choice depends on timing, so a seed replays the same steps. */
#include <numaif.h>
#include <sched.h>
#include <stdarg.h>

#include "mover.h"
#include "region.h"
#include "witness.h"

#define ROUNDS		12
#define MAX_PASSES	3
/* An emulator can take minutes to compact or offline memory that holds code. */
#define HUNG_AFTER_S	(machine.features & DISRUPTIVE ? 600 : 120)

static const struct trial *current;
static const struct step *steps[NR_TABLES];
static char description[256];

const struct cpus *trial_cpus(void)
{
	return &current->cpus;
}

void trial_fail(const char *format, ...)
{
	char detail[256];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(detail, sizeof(detail), format, arguments);
	va_end(arguments);
	warnx("WRONG on CPU %d: %s\n  in %s", sched_getcpu(), detail, description);
	_exit(EXIT_WRONG);
}

int trial_status(int wait_status)
{
	if (WIFEXITED(wait_status))
		return WEXITSTATUS(wait_status);
	warnx("a trial's process ended by a signal: %s", strsignal(WTERMSIG(wait_status)));
	return EXIT_TROUBLE;
}

static void on_alarm(int signal)
{
	(void)signal;
	trial_fail("no progress for %d s", HUNG_AFTER_S);
}

static bool one_in(int n)
{
	return random() % n == 0;
}

static struct pages part_of(struct pages whole, unsigned int count)
{
	return PAGE_RANGE(whole.first + random() % (whole.count - count + 1), count);
}

static struct pages half_of(struct pages pages)
{
	uint64_t high = random();

	pages.mask &= high << 32 | random();
	return pages;
}

static void run(enum table table, struct pages pages)
{
	step_record(table, steps[table], steps[table]->run(pages));
}

/* Stores undo a protection, so they are rare while there is one. */
static enum access pick_access(void)
{
	bool store = one_in(steps[PROTECTION] == protections ? 2 : 8);

	return store && !region.read_only ? STORE : LOAD;
}

/*
 * Moving a few pages buys the flush that proves the others. A later pass then
 * moves those without one, although some have been touched and aged again.
 */
static void age_and_move(struct pages window, bool last)
{
	struct pages moved = last ? window : part_of(window, 1 + random() % (window.count / 2));
	struct pages touched = one_in(2) ? window : half_of(window);

	if (!one_in(3))
		witnesses_access(pick_access(), touched);
	if (!one_in(4))
		run(AGEING, window);
	/* An access through a cached entry leaves Accessed clear. */
	if (one_in(4))
		witnesses_access(pick_access(), half_of(window));
	if (one_in(3))
		witnesses_race(pick_access(), half_of(half_of(window)));
	run(CAUSE, moved);
}

static void change_and_check(struct pages window, bool contested)
{
	if (contested)
		mover_start(window);
	if (!steps[ROUTE]->overlaps)
		witnesses_pause();
	else if (contested)
		witnesses_race(pick_access(), window);
	run(ROUTE, window);
	witnesses_access(LOAD, window);
	if (one_in(2) && !region.read_only)
		witnesses_access(STORE, window);
	if (contested)
		mover_stop();
	model_check_bytes(window, page_at(window.first), "the director");
}

static void describe(int round, struct pages window, int passes, bool contested)
{
	char *end = description;

	end += sprintf(end, "trial %ld round %d:", current->number, round);
	for (int table = 0; table < NR_TABLES; table++)
		end += sprintf(end, " %s=%s", table_names[table], steps[table]->name);
	sprintf(end, " pages=%u+%u passes=%d%s", window.first, window.count, passes,
		contested ? " contested" : "");
	if (current->verbose)
		fprintf(stderr, "%s\n", description);
}

static void play_round(int round, unsigned int have)
{
	/* Mostly few enough pages for a TLB to keep them all. */
	struct pages window = part_of(ALL_PAGES, one_in(16) ? PAGES : 16U << random() % 3);
	bool contested = one_in(4) && steps[CAUSE]->overlaps;
	int passes = 1 + random() % MAX_PASSES;

	steps[PROTECTION] = step_pick(PROTECTION, have);
	steps[AGEING] = step_pick(AGEING, have);
	steps[ROUTE] = step_pick(ROUTE, have);
	describe(round, window, passes, contested);
	alarm(HUNG_AFTER_S);

	if (!(have & HUGE) || region_is_huge() || region_collapse())
		step_record(MEMORY, steps[MEMORY], window.count);
	for (int table = 0; table < NR_TABLES; table++)
		if (steps[table]->prepare)
			steps[table]->prepare(window);
	/* A sealed page that is written turns into an anonymous one. */
	witnesses_access(one_in(have & SEALED ? 8 : 2) ? STORE : LOAD, window);
	run(PROTECTION, window);
	while (passes--)
		age_and_move(window, !passes);
	change_and_check(window, contested);

	for (int table = 0; table < NR_TABLES; table++)
		if (steps[table]->finish)
			steps[table]->finish();
	region_make_writable();
	tally->rounds++;
	tally->contested += contested;
}

void trial_run(const struct trial *trial)
{
	unsigned int have = machine.features;

	current = trial;
	signal(SIGALRM, on_alarm);
	alarm(HUNG_AFTER_S);
	srandom(trial->seed);
	srandom(random() + trial->number);
	steps[MEMORY] = step_pick(MEMORY, have);
	steps[CAUSE] = step_rotate(CAUSE, have, trial->number);
	have |= steps[MEMORY]->gives | steps[CAUSE]->gives | (one_in(4) ? SCANNED : 0);
	sprintf(description, "trial %ld, before its first round", trial->number);

	pin_to(trial->cpus.director);
	/* The scanner passes over a task with a policy of its own. */
	if (!(have & SCANNED))
		set_mempolicy(MPOL_LOCAL, NULL, 0);
	region_create(have);
	witnesses_start(&trial->cpus);
	mover_create(steps[CAUSE]);
	for (unsigned int round = 0; round < (steps[CAUSE]->rounds ?: ROUNDS); round++)
		play_round(round, have);

	/* A store through a stale entry shows as lost only once that entry is gone. */
	region_protect(PROT_NONE);
	region_protect(PROT_READ);
	model_check_bytes(ALL_PAGES, region.base, "the last check");
	tally->trials++;
	_exit(0);
}
