// SPDX-License-Identifier: GPL-2.0
/* Ways in which an entry comes to be one that a CPU cannot load. */
#include "cause.h"
#include "frames.h"
#include "region.h"
#include "witness.h"

#define LRU_GEN		"/sys/kernel/debug/lru_gen"

static long by_nothing(struct pages pages)
{
	return pages.count;
}

static long by_clear_refs(struct pages pages)
{
	return file_write("/proc/self/clear_refs", "1") ? pages.count : 0;
}

static long by_madv_cold(struct pages pages)
{
	return region_advise(pages, MADV_COLD);
}

/* A page of zeroes reads the same whether or not the kernel drops it. */
static long by_madv_free(struct pages pages)
{
	witnesses_pause();
	region_fill(pages, 0);
	witnesses_access(LOAD, pages);
	return region_advise(pages, MADV_FREE);
}

/* The kernel does not age such a mapping, so the policy has to. */
static long by_madv_random(struct pages pages)
{
	return region_advise(ALL_PAGES, MADV_RANDOM) ? pages.count : 0;
}

static void restore_recency(void)
{
	region_advise(ALL_PAGES, MADV_NORMAL);
}

static long by_page_idle(struct pages pages)
{
	int bitmap = must(open(IDLE_BITMAP, O_WRONLY));
	struct frames frames;
	long aged = 0;

	frames_read(&frames, pages);
	for_each_page(page, pages) {
		uint64_t pfn = frames_pfn(&frames, page), bit = 1UL << pfn % 64;

		aged += pfn && pwrite(bitmap, &bit, sizeof(bit), pfn / 64 * sizeof(bit)) > 0;
	}
	close(bitmap);
	return aged;
}

/* Opens a new generation on each node. The file lists cgroups, nodes and generations. */
static bool age_generations(void)
{
	char *text = file_read(LRU_GEN), *line, path[NAME_MAX], command[64];
	int memcg = 0, node = 0;
	bool aged = false;
	long sequence;

	while ((line = strsep(&text, "\n"))) {
		if (sscanf(line, "memcg %d %254s", &memcg, path) == 2 ||
		    sscanf(line, " node %d", &node) == 1 || sscanf(line, "%ld", &sequence) != 1)
			continue;
		/* The kernel ignores all but the youngest. */
		sprintf(command, "+ %d %d %ld 1 1", memcg, node, sequence);
		if (memcg && !strcmp(path, machine.cgroup))
			aged |= file_write(LRU_GEN, command);
	}
	return aged;
}

/* The classic LRU ages pages only on its way to evicting some. */
static long by_lru(struct pages pages)
{
	bool generations = file_number("/sys/kernel/mm/lru_gen/enabled", "") & 1;

	return (generations ? age_generations() : file_write(machine.reclaim_file, "64K")) ?
	       pages.count : 0;
}

static long by_numa_scan(struct pages pages)
{
	return await_numa_scan() ? pages.count : 0;
}

/* Those that do not flush are the dangerous ones, and come up more often. */
const struct step ageings[] = {
	{ .name = "none", .run = by_nothing },
	{ .name = "clear_refs", .run = by_clear_refs, .extra_weight = 3 },
	{ .name = "madv_cold", .run = by_madv_cold },
	{ .name = "madv_free", .run = by_madv_free, .needs = ANON },
	{ .name = "madv_random", .run = by_madv_random, .finish = restore_recency },
	{ .name = "page_idle", .run = by_page_idle, .needs = DISRUPTIVE | PAGE_IDLE },
	{ .name = "lru", .run = by_lru, .needs = DISRUPTIVE | MEMCG },
	{ .name = "numa_scan", .run = by_numa_scan, .needs = DISRUPTIVE | BALANCING | SCANNED,
	  .extra_weight = 3 },
	{}
};
