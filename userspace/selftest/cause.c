// SPDX-License-Identifier: GPL-2.0
/* Reasons for the kernel to move or evict a page. Each counts the pages that really went. */
#include <linux/kernel-page-flags.h>
#include <numa.h>
#include <numaif.h>

#include "cause.h"
#include "frames.h"
#include "region.h"
#include "witness.h"

#define SCAN_PATIENCE_S		0.2
#define BALANCING_SCANS		3
/* Without hwpoison_inject, each of them is lost until the next boot. */
#define SOFT_OFFLINE_PAGES	2

/* To @node; if that is negative, each page to the node after its own. */
static long move_to(struct pages pages, int node)
{
	int target[PAGES], status[PAGES];
	struct frames before;

	frames_read(&before, pages);
	for_each_page(page, pages)
		target[page - pages.first] = node < 0 ? machine_next_node(before.node[page]) : node;
	move_pages(0, pages.count, before.address + pages.first, target, status, machine.move_flag);
	return frames_changed(&before, NEW_NODE);
}

static long by_move_pages(struct pages pages)
{
	return move_to(pages, -1);
}

static long by_mbind(struct pages pages)
{
	struct bitmask *nodes = numa_allocate_nodemask();
	struct frames before;

	frames_read(&before, pages);
	numa_bitmask_setbit(nodes, machine_next_node(before.node[pages.first]));
	mbind(page_at(pages.first), pages.count * PAGE, MPOL_BIND, nodes->maskp, nodes->size + 1,
	      machine.move_flag);
	mbind(region.base, REGION_SIZE, MPOL_DEFAULT, NULL, 0, 0);
	numa_free_nodemask(nodes);
	return frames_changed(&before, NEW_NODE);
}

static long by_pageout(struct pages pages)
{
	struct frames before;

	frames_read(&before, pages);
	region_advise(pages, MADV_PAGEOUT);
	return frames_changed(&before, EVICTED);
}

/* For causes that choose their own pages. */
static long provoke(const char *path, const char *text, enum change change)
{
	struct frames before;

	frames_read(&before, ALL_PAGES);
	file_write(path, text);
	return frames_changed(&before, change);
}

static long by_reclaim(struct pages pages)
{
	(void)pages;
	return provoke(machine.reclaim_file, "1M", EVICTED);
}

static int witness_node(void)
{
	return numa_node_of_cpu(trial_cpus()->thread[0]);
}

static void bring_near(struct pages window)
{
	move_to(window, witness_node());
}

static long by_demotion(struct pages pages)
{
	(void)pages;
	return provoke(machine.reclaim_file, "1M", NEW_NODE);
}

static long by_compaction(struct pages pages)
{
	(void)pages;
	return provoke("/proc/sys/vm/compact_memory", "1", NEW_FRAME);
}

static long entries_scanned(void)
{
	return file_number("/proc/vmstat", "numa_pte_updates");
}

/* Spins, because the scanner runs on a task's own CPU time. */
bool await_numa_scan(void)
{
	double deadline = monotonic_time() + SCAN_PATIENCE_S;
	long before = entries_scanned();

	while (entries_scanned() == before)
		if (monotonic_time() > deadline)
			return false;
	return true;
}

static long by_balancing(struct pages pages)
{
	struct frames before;
	long moved = 0;

	move_to(pages, machine_next_node(witness_node()));
	frames_read(&before, pages);
	for (int scans = 0; scans < BALANCING_SCANS && !moved; scans++) {
		await_numa_scan();
		witnesses_access(LOAD, pages);
		moved = frames_changed(&before, NEW_NODE);
	}
	return moved;
}

static bool write_number(const char *path, uint64_t number)
{
	char text[32];

	sprintf(text, "%lu", number);
	return file_write(path, text);
}

/* By frame and not by address, so that the frame to give back is known. */
static long by_soft_offline(struct pages pages)
{
	struct frames before;

	if (pages.count > SOFT_OFFLINE_PAGES)
		pages.count = SOFT_OFFLINE_PAGES;
	frames_read(&before, pages);
	for_each_page(page, pages) {
		uint64_t pfn = frames_pfn(&before, page);

		if (pfn && write_number(MEMORY_BLOCKS "/soft_offline_page", pfn * PAGE))
			write_number("/sys/kernel/debug/hwpoison/unpoison-pfn", pfn);
	}
	return frames_changed(&before, NEW_FRAME);
}

static bool has_poison(uint64_t first_pfn, uint64_t count)
{
	bool poisoned = false;
	uint64_t flags[PAGES];
	int file;

	if (!file_number("/proc/meminfo", "HardwareCorrupted:"))
		return false;
	file = must(open("/proc/kpageflags", O_RDONLY));
	for (uint64_t pfn = first_pfn; pfn < first_pfn + count; pfn += PAGES) {
		ssize_t size = must(pread(file, flags, sizeof(flags), pfn * sizeof(*flags)));

		for (size_t i = 0; i < size / sizeof(*flags); i++)
			poisoned |= flags[i] >> KPF_HWPOISON & 1;
	}
	close(file);
	return poisoned;
}

/* Only a movable block is sure to empty, and only one without poison to come back. */
static long by_offlining(struct pages pages)
{
	uint64_t block_pages = strtoul(file_read(MEMORY_BLOCKS "/block_size_bytes"), NULL, 16) / PAGE;
	char zones[PATH_MAX], state[PATH_MAX];
	struct frames before;
	uint64_t block;

	frames_read(&before, pages);
	block = frames_pfn(&before, pages.first) / block_pages;
	sprintf(zones, MEMORY_BLOCKS "/memory%lu/valid_zones", block);
	sprintf(state, MEMORY_BLOCKS "/memory%lu/state", block);
	if (strcmp(file_read(zones), "Movable\n") || has_poison(block * block_pages, block_pages) ||
	    !file_write(state, "offline"))
		return 0;
	/* Another trial may have poisoned a frame meanwhile. */
	if (!file_write(state, "online_movable") && errno != EHWPOISON)
		err(EXIT_TROUBLE, "cannot bring memory block %lu back online", block);
	return frames_changed(&before, NEW_FRAME);
}

const struct step causes[] = {
	{ .name = "move_pages", .run = by_move_pages, .overlaps = true, .needs = NODES,
	  .extra_weight = 1 },
	{ .name = "mbind", .run = by_mbind, .overlaps = true, .needs = NODES },
	{ .name = "pageout", .run = by_pageout, .overlaps = true },
	{ .name = "reclaim", .run = by_reclaim, .overlaps = true, .rounds = 4,
	  .needs = DISRUPTIVE | MEMCG },
	{ .name = "demotion", .run = by_demotion, .prepare = bring_near, .overlaps = true,
	  .rounds = 4, .needs = DISRUPTIVE | NODES | MEMCG | DEMOTION },
	{ .name = "balancing", .run = by_balancing, .gives = SCANNED, .rounds = 4,
	  .needs = DISRUPTIVE | NODES | BALANCING },
	{ .name = "compaction", .run = by_compaction, .overlaps = true, .rounds = 2,
	  .needs = DISRUPTIVE },
	{ .name = "offlining", .run = by_offlining, .rounds = 1, .needs = DISRUPTIVE | MOVABLE },
	{ .name = "soft_offline", .run = by_soft_offline, .rounds = 4,
	  .needs = DISRUPTIVE | HWPOISON },
	{}
};
