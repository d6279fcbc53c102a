/* SPDX-License-Identifier: GPL-2.0 */
/* The memory under test. */
#ifndef SELFTEST_REGION_H
#define SELFTEST_REGION_H

#include "step.h"

#define REGION_SIZE	(PAGES * PAGE)

extern struct region {
	char *base;
	char *spare;		/* address space for a second view; twice the size */
	char *buffer;		/* for whole pages on their way in or out */
	int fd;
	unsigned int traits;
	atomic_bool read_only;
} region;

#define page_at(page)		(region.base + (page) * PAGE)
#define lane_at(page, lane)	((_Atomic uint64_t *)(page_at(page) + LANE_OFFSET(lane)))

void region_create(unsigned int traits);
/* Maps the region's file, or new anonymous memory, in place of what is at @address. */
void region_map(char *address);
void region_reserve_spare(void);
void region_protect(int protection);
void region_make_writable(void);
/* Returns the number of pages, or 0 if the kernel refuses. */
long region_advise(struct pages pages, int advice);
/* Tells the model that the kernel has dropped these pages from the mapping. */
void region_dropped(struct pages pages);
/* Gives every lane of these pages the same value. */
void region_fill(struct pages pages, uint64_t value);
bool region_is_huge(void);
bool region_collapse(void);

#endif
