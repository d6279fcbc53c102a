// SPDX-License-Identifier: GPL-2.0
#include <numaif.h>

#include "frames.h"
#include "region.h"
#include "witness.h"

void pagemap_read(const void *address, unsigned int count, uint64_t *entries)
{
	int pagemap = must(open("/proc/self/pagemap", O_RDONLY));
	off_t offset = (uintptr_t)address / PAGE * sizeof(*entries);

	must(pread(pagemap, entries, count * sizeof(*entries), offset));
	close(pagemap);
}

void frames_read(struct frames *frames, struct pages pages)
{
	unsigned int first = pages.first;

	frames->pages = pages;
	for_each_page(page, pages) {
		frames->address[page] = page_at(page);
		frames->node[page] = -1;
	}
	pagemap_read(page_at(first), pages.count, frames->entry + first);
	if (machine.features & NODES)
		move_pages(0, pages.count, frames->address + first, NULL, frames->node + first, 0);
}

uint64_t frames_pfn(const struct frames *frames, unsigned int page)
{
	return frames->entry[page] & PM_PRESENT ? frames->entry[page] & PM_PFN : 0;
}

static bool has_changed(const struct frames *old, const struct frames *new, unsigned int page,
			enum change change)
{
	if (!(new->entry[page] & PM_PRESENT))
		return change != NEW_NODE;
	if (change == NEW_NODE)
		return new->node[page] >= 0 && new->node[page] != old->node[page];
	return change == NEW_FRAME && frames_pfn(new, page) != frames_pfn(old, page);
}

long frames_changed(const struct frames *before, enum change change)
{
	struct frames after;
	long changed = 0;

	frames_read(&after, before->pages);
	for_each_page(page, before->pages)
		changed += before->entry[page] & PM_PRESENT && !witnesses_race_on(page) &&
			   has_changed(before, &after, page, change);
	return changed;
}
