// SPDX-License-Identifier: GPL-2.0
/* Routes by which the bytes at an address, or its meaning, change after a move. */
#include "change.h"
#include "frames.h"
#include "hmm.h"
#include "ksm.h"
#include "region.h"
#include "remote.h"
#include "uffd.h"
#include "witness.h"

/* Changes the pages too, so that a translation that survived @effect shows. */
static long then_store(struct pages pages, long effect)
{
	change_by_store(pages);
	return effect;
}

static long by_mprotect(struct pages pages)
{
	bool was_writable = !region.read_only;

	if (was_writable) {
		region_protect(PROT_READ);
		witnesses_expect_fault(STORE, pages);
	}
	return change_by_store(pages);
}

static long by_prot_none(struct pages pages)
{
	region_protect(PROT_NONE);
	witnesses_expect_fault(LOAD, pages);
	return change_by_store(pages);
}

static long by_munmap(struct pages pages)
{
	must(munmap(region.base, REGION_SIZE));
	witnesses_expect_fault(LOAD, pages);
	region_map(region.base);
	region_dropped(ALL_PAGES);
	return change_by_store(pages);
}

static bool remap(char *from, char *to)
{
	return mremap(from, REGION_SIZE, REGION_SIZE, MREMAP_MAYMOVE | MREMAP_FIXED, to) == to;
}

/* An aligned move takes the page table along; any other copies the entries. */
static long by_mremap(struct pages pages)
{
	char *away = region.spare + pages.first % 2 * PAGE;

	region_make_writable();
	/* It fails while a racing mbind() has the mapping split. */
	if (!remap(region.base, away))
		return 0;
	witnesses_expect_fault(LOAD, pages);
	change_through(pages, away);
	if (!remap(away, region.base))
		err(EXIT_TROUBLE, "mremap cannot bring the region back");
	return pages.count;
}

static long by_madv_dontneed(struct pages pages)
{
	if (!region_advise(pages, MADV_DONTNEED))
		return 0;
	region_dropped(pages);
	witnesses_access(LOAD, pages);
	return change_by_store(pages);
}

static long by_madv_remove(struct pages pages)
{
	region_make_writable();
	if (!region_advise(pages, MADV_REMOVE))
		return 0;
	model_set(pages, 0);
	return pages.count;
}

static long by_fork(struct pages pages)
{
	region_make_writable();
	peer_start();
	return change_by_store(pages);
}

static long by_ksm(struct pages pages)
{
	return then_store(pages, ksm_merge(pages));
}

/* Advice for a part of a huge page splits it. */
static void split(struct pages pages)
{
	region_advise(PAGE_RANGE(pages.first, 1), MADV_COLD);
}

static long by_thp_split(struct pages pages)
{
	bool was_huge = region_is_huge();

	split(pages);
	return then_store(pages, was_huge && !region_is_huge() ? PAGES : 0);
}

static long by_thp_collapse(struct pages pages)
{
	return then_store(pages, !region_is_huge() && region_collapse() ? PAGES : 0);
}

static long by_swap(struct pages pages)
{
	struct frames before;

	frames_read(&before, pages);
	region_advise(pages, MADV_PAGEOUT);
	return then_store(pages, frames_changed(&before, EVICTED));
}

static bool put_by_write(size_t offset, uint64_t value)
{
	return pwrite(region.fd, &value, sizeof(value), offset) > 0;
}

static long by_file_write(struct pages pages)
{
	return change_with(pages, put_by_write);
}

static long by_truncate(struct pages pages)
{
	must(ftruncate(region.fd, 0));
	witnesses_expect_fault(LOAD, pages);
	must(ftruncate(region.fd, REGION_SIZE));
	model_set(ALL_PAGES, 0);
	return PAGES;
}

static void map_again(struct pages window)
{
	region_map(region.spare);
	change_through(window, region.spare);
}

static long by_second_mapping(struct pages pages)
{
	return change_through(pages, region.spare);
}

static void release_both(void)
{
	uffd_release();
	region_reserve_spare();
}

/* The kernel may copy a word in pieces, so a route that has it write overlaps no load. */
const struct step routes[] = {
	{ .name = "store", .run = change_by_store, .overlaps = true, .extra_weight = 2 },
	{ .name = "mprotect", .run = by_mprotect, .overlaps = true },
	{ .name = "prot_none", .run = by_prot_none },
	{ .name = "munmap", .run = by_munmap },
	{ .name = "mremap", .run = by_mremap, .finish = region_reserve_spare },
	{ .name = "madv_dontneed", .run = by_madv_dontneed },
	{ .name = "madv_remove", .run = by_madv_remove, .needs = SHARED },
	{ .name = "fork", .run = by_fork, .finish = peer_stop, .overlaps = true },
	{ .name = "ptrace", .run = by_ptrace },
	{ .name = "proc_mem", .run = by_proc_mem },
	{ .name = "process_vm", .run = by_process_vm },
	{ .name = "direct_io", .run = by_direct_io, .needs = DIRECT_IO },
	{ .name = "uffd_wp", .run = by_uffd_wp, .finish = uffd_release, .overlaps = true,
	  .needs = UFFD },
	{ .name = "uffd_copy", .run = by_uffd_copy, .needs = UFFD | ANON },
	{ .name = "uffd_move", .run = by_uffd_move, .finish = release_both, .needs = UFFD | ANON },
	{ .name = "ksm", .run = by_ksm, .overlaps = true, .extra_weight = 1, KSM_STEP },
	{ .name = "thp_split", .run = by_thp_split, .overlaps = true, .needs = THP | HUGE,
	  .extra_weight = 2 },
	{ .name = "thp_collapse", .run = by_thp_collapse, .prepare = split, .overlaps = true,
	  .needs = THP | HUGE, .extra_weight = 2 },
	{ .name = "swap", .run = by_swap, .overlaps = true, .needs = SWAP | ANON },
	{ .name = "file_write", .run = by_file_write, .needs = SHARED, .extra_weight = 1 },
	{ .name = "truncate", .run = by_truncate, .needs = SHARED },
	{ .name = "second_mapping", .run = by_second_mapping, .prepare = map_again,
	  .finish = region_reserve_spare, .overlaps = true, .needs = SHARED, .extra_weight = 1 },
	{ .name = "hmm_write", .run = by_hmm_write, HMM_STEP(ANON) },
	/* migrate_vma_collect_pmd() spins, and never yields, while a huge page is moving. */
	{ .name = "hmm_migrate", .run = by_hmm_migrate, HMM_STEP(ANON | SMALL) },
	{}
};
