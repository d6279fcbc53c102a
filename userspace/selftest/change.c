// SPDX-License-Identifier: GPL-2.0
#include "change.h"
#include "region.h"

static char *target;

long change_with(struct pages pages, bool (*put)(size_t offset, uint64_t value))
{
	long changed = 0;

	for_each_page(page, pages) {
		/* Pages that were zeroed together must come to differ again. */
		uint64_t value = model_begin(page, DIRECTOR_LANE, 1 + page);
		bool stored = put(page * PAGE + LANE_OFFSET(DIRECTOR_LANE), value);

		model_end(page, DIRECTOR_LANE, stored);
		changed += stored;
	}
	return changed;
}

static bool put_by_store(size_t offset, uint64_t value)
{
	atomic_store((_Atomic uint64_t *)(target + offset), value);
	return true;
}

long change_through(struct pages pages, char *view)
{
	target = view;
	return change_with(pages, put_by_store);
}

long change_by_store(struct pages pages)
{
	region_make_writable();
	return change_through(pages, region.base);
}
