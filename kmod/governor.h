/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How large a batch may grow. A stall halves the ceiling, and it doubles
 * again for each quiet period. The state is one word, 0 at first: the time of
 * the last stall, and the number of halvings.
 */
#ifndef TLBHUSH_GOVERNOR_H
#define TLBHUSH_GOVERNOR_H

#define GOVERNOR_SHIFT_BITS	3
#define GOVERNOR_MAX_SHIFT	4	/* 512 pages down to 32 */
#define GOVERNOR_RECOVER_MS	200

static inline unsigned long governor_shift(unsigned long state, unsigned long now_ms)
{
	unsigned long shift = state & ((1 << GOVERNOR_SHIFT_BITS) - 1);
	unsigned long then_ms = state >> GOVERNOR_SHIFT_BITS;
	unsigned long periods = now_ms > then_ms ? (now_ms - then_ms) / GOVERNOR_RECOVER_MS : 0;

	return periods < shift ? shift - periods : 0;
}

/* Never less than @stock. */
static inline unsigned int governor_pages(unsigned long state, unsigned long now_ms,
					  unsigned int most, unsigned int stock)
{
	unsigned int pages = most >> governor_shift(state, now_ms);

	return pages > stock ? pages : stock;
}

static inline unsigned long governor_stall(unsigned long state, unsigned long now_ms,
					   unsigned long slept_ms)
{
	unsigned long shift = governor_shift(state, now_ms);

	/* Tasks that slept behind the same batch count once. */
	if (state && (state >> GOVERNOR_SHIFT_BITS) + slept_ms > now_ms)
		return state;
	return now_ms << GOVERNOR_SHIFT_BITS | (shift < GOVERNOR_MAX_SHIFT ? shift + 1 : shift);
}

#endif
