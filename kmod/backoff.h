/* SPDX-License-Identifier: GPL-2.0 */
/*
 * When to stop deferring for a process that keeps writing. Such a process pays
 * the flush anyway, and in its own page fault. The state is one word, 0 at
 * first: the time of the last write, and how many came in a row.
 */
#ifndef TLBHUSH_BACKOFF_H
#define TLBHUSH_BACKOFF_H

#define BACKOFF_STRIKE_BITS	4
#define BACKOFF_STRIKE_MASK	((1UL << BACKOFF_STRIKE_BITS) - 1)
#define BACKOFF_MAX_STRIKES	10
#define BACKOFF_UNIT_MS		8UL
/* A process that has not written for this long starts afresh. */
#define BACKOFF_FORGET_MS	1000

static inline unsigned long backoff_until(unsigned long state)
{
	unsigned long strikes = state & BACKOFF_STRIKE_MASK;

	return strikes ? (state >> BACKOFF_STRIKE_BITS) + (BACKOFF_UNIT_MS << strikes) : 0;
}

static inline bool backoff_active(unsigned long state, unsigned long now_ms)
{
	return now_ms < backoff_until(state);
}

/* Each write in a row doubles the pause, from 16 ms to 8 s. */
static inline unsigned long backoff_strike(unsigned long state, unsigned long now_ms)
{
	unsigned long strikes = state & BACKOFF_STRIKE_MASK;

	if (now_ms > backoff_until(state) + BACKOFF_FORGET_MS)
		strikes = 0;
	if (strikes < BACKOFF_MAX_STRIKES)
		strikes++;
	return now_ms << BACKOFF_STRIKE_BITS | strikes;
}

#endif
