/* SPDX-License-Identifier: GPL-2.0 */
/* Where the region's pages are. Looking touches no page and flushes nothing. */
#ifndef SELFTEST_FRAMES_H
#define SELFTEST_FRAMES_H

#include "model.h"

#define PM_PFN		((1UL << 55) - 1)	/* reads as 0 without privilege */
#define PM_SOFT_DIRTY	(1UL << 55)
#define PM_UFFD_WP	(1UL << 57)
#define PM_PRESENT	(1UL << 63)

struct frames {
	struct pages pages;
	/* By page of the region. */
	void *address[PAGES];
	uint64_t entry[PAGES];
	int node[PAGES];
};

enum change { NEW_FRAME, NEW_NODE, EVICTED };

void pagemap_read(const void *address, unsigned int count, uint64_t *entries);
void frames_read(struct frames *frames, struct pages pages);
/* 0 if the page is absent. */
uint64_t frames_pfn(const struct frames *frames, unsigned int page);
/* Leaves out the pages that witnesses race on, which change by themselves. */
long frames_changed(const struct frames *before, enum change change);

#endif
