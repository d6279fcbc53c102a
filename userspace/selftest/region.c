// SPDX-License-Identifier: GPL-2.0
#include "region.h"

#define RESERVE		(MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE)

/* Only small anonymous pages and sealed ones can be deferred, so they come up more often. */
const struct step memories[] = {
	{ .name = "anon", .gives = ANON | SMALL, .extra_weight = 2 },
	{ .name = "anon_huge", .gives = ANON | HUGE, .needs = THP, .extra_weight = 1 },
	{ .name = "shmem", .gives = SHARED | SMALL },
	{ .name = "shmem_huge", .gives = SHARED | HUGE, .needs = THP },
	{ .name = "shmem_sealed", .gives = SEALED | SMALL },
	{ .name = "file", .gives = ON_DISK | SHARED | SMALL, .extra_weight = 1 },
	{ .name = "file_private", .gives = ON_DISK | SMALL },
	{}
};

struct region region;

static int sharing(void)
{
	return region.traits & SHARED ? MAP_SHARED : MAP_PRIVATE;
}

static void create_file(void)
{
	region.fd = region.traits & ON_DISK ? file_temporary(machine.directory) :
					      must(memfd_create("selftest", MFD_ALLOW_SEALING));
	model_render(ALL_PAGES, region.buffer);
	if (must(write(region.fd, region.buffer, REGION_SIZE)) != REGION_SIZE)
		errx(EXIT_TROUBLE, "no room for a file of %lu bytes", REGION_SIZE);
	if (region.traits & SEALED)
		must(fcntl(region.fd, F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_SHRINK | F_SEAL_GROW));
}

void region_create(unsigned int traits)
{
	uintptr_t arena = must(mmap(NULL, 8 * REGION_SIZE, PROT_NONE, RESERVE, -1, 0));

	/* With gaps between them, so that no two mappings merge. */
	region.base = (char *)(arena & -REGION_SIZE) + REGION_SIZE;
	region.buffer = region.base + 2 * REGION_SIZE;
	region.spare = region.base + 4 * REGION_SIZE;
	region.traits = traits;
	region.fd = -1;
	must(mprotect(region.buffer, REGION_SIZE, RW));
	madvise(region.buffer, REGION_SIZE, MADV_NOHUGEPAGE);

	model_create(sharing());
	if (!(traits & ANON))
		create_file();
	region_map(region.base);
	if (traits & ANON)
		model_render(ALL_PAGES, region.base);
	else
		region_advise(ALL_PAGES, MADV_POPULATE_READ);
}

void region_map(char *address)
{
	int flags = sharing() | MAP_FIXED | (region.traits & ANON ? MAP_ANONYMOUS : 0);

	must(mmap(address, REGION_SIZE, RW, flags, region.fd, 0));
	madvise(address, REGION_SIZE, region.traits & HUGE ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
}

void region_reserve_spare(void)
{
	must(mmap(region.spare, 2 * REGION_SIZE, PROT_NONE, RESERVE | MAP_FIXED, -1, 0));
}

void region_protect(int protection)
{
	region.read_only = true;
	must(mprotect(region.base, REGION_SIZE, protection));
}

void region_make_writable(void)
{
	if (region.read_only)
		must(mprotect(region.base, REGION_SIZE, RW));
	region.read_only = false;
}

long region_advise(struct pages pages, int advice)
{
	return madvise(page_at(pages.first), pages.count * PAGE, advice) ? 0 : pages.count;
}

void region_dropped(struct pages pages)
{
	if (region.traits & ANON)
		model_set(pages, 0);
	else if (!(region.traits & SHARED))
		model_restore(pages);
}

void region_fill(struct pages pages, uint64_t value)
{
	region_make_writable();
	model_set(pages, value);
	model_render(pages, page_at(pages.first));
}

bool region_is_huge(void)
{
	return file_number("/proc/self/smaps_rollup",
			   region.traits & ANON ? "AnonHugePages:" : "ShmemPmdMapped:");
}

bool region_collapse(void)
{
	/* The kernel collapses no range that is empty. */
	region_advise(PAGE_RANGE(0, 1), MADV_POPULATE_READ);
	return region_advise(ALL_PAGES, MADV_COLLAPSE);
}
