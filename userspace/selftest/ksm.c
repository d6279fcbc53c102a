// SPDX-License-Identifier: GPL-2.0
#include "ksm.h"
#include "region.h"

#define PATIENCE_S	0.5

void ksm_make_equal(struct pages pages)
{
	region_fill(pages, random());
}

long ksm_merge(struct pages pages)
{
	double deadline = monotonic_time() + PATIENCE_S;
	long merged;

	region_advise(pages, MADV_MERGEABLE);
	do {
		usleep(2000);
		merged = file_number("/proc/self/ksm_merging_pages", "");
	} while (merged < pages.count / 2 && monotonic_time() < deadline);
	return merged;
}

void ksm_unmerge(void)
{
	region_advise(ALL_PAGES, MADV_UNMERGEABLE);
}
