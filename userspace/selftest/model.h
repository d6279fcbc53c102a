/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What each page must hold. A page has one word, or lane, for each writer, and
 * zeroes elsewhere. A lane only grows, so a load that overlaps a store must lie
 * between the last value that was complete and the one that is under way.
 *
 * The model is small, so that consulting it evicts few TLB entries.
 */
#ifndef SELFTEST_MODEL_H
#define SELFTEST_MODEL_H

#include "system.h"

#define PAGES		512U	/* one page table, or one huge page */
#define MAX_THREADS	3

enum { DIRECTOR_LANE, PEER_LANE, FIRST_THREAD_LANE, LANES = FIRST_THREAD_LANE + MAX_THREADS };

/* Those pages of a range whose bit, modulo 64, is in @mask. */
struct pages {
	unsigned int first, count;
	uint64_t mask;
};

#define PAGE_RANGE(first, count)	((struct pages){ first, count, ~0UL })
#define ALL_PAGES			PAGE_RANGE(0, PAGES)

static inline bool pages_have(struct pages pages, unsigned int page)
{
	return page - pages.first < pages.count && pages.mask >> page % 64 & 1;
}

/* The first page of the set from @page on; PAGES if there is none. */
static inline unsigned int pages_next(struct pages pages, unsigned int page)
{
	for (; page < pages.first + pages.count; page++)
		if (pages_have(pages, page))
			return page;
	return PAGES;
}

#define for_each_page(page, pages)						\
	for (unsigned int page = pages_next(pages, (pages).first); page < PAGES;	\
	     page = pages_next(pages, page + 1))

/* Its offset in the page. */
#define LANE_OFFSET(lane)	((lane) * (PAGE / 8))

/* A forked child must inherit the model in the way that it inherits the memory. */
void model_create(int sharing);

/* Announces a store, and returns its value; then says whether it was made. */
uint64_t model_begin(unsigned int page, int lane, uint64_t increase);
void model_end(unsigned int page, int lane, bool stored);

/* Nothing may access the pages during these. */
void model_set(struct pages pages, uint64_t value);
void model_restore(struct pages pages);	/* to the values at creation */
void model_advance(struct pages pages);
void model_adopt(struct pages pages);	/* whatever the witness threads' lanes hold */
void model_render(struct pages pages, char *bytes);

/* These end the process with EXIT_WRONG on a difference. */
uint64_t model_check_lane(unsigned int page, int lane);
void model_check_bytes(struct pages pages, const char *bytes, const char *reader);

#endif
