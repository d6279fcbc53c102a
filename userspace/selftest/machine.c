// SPDX-License-Identifier: GPL-2.0
#include <numa.h>
#include <numaif.h>

#include "frames.h"
#include "machine.h"
#include "uffd.h"

struct machine machine;

static const char *const feature_names[NR_FEATURES] = {
	"--disruptive", "two memory nodes", "swap", "transparent huge pages",
	"userfaultfd of Linux 6.8", "O_DIRECT in --directory", "soft-dirty tracking",
	"NUMA balancing", "demotion to a slower tier", "a memory cgroup", "a movable zone",
	"soft offlining", "KSM running", "idle page tracking", "the test_hmm module",
};

static bool has_direct_io(void)
{
	int fd = file_temporary(machine.directory);
	bool works = !fcntl(fd, F_SETFL, O_DIRECT);

	close(fd);
	return works;
}

/* A new mapping is soft-dirty on a kernel that tracks it. */
static bool has_soft_dirty(void)
{
	char *page = map_zeroes(PAGE, MAP_PRIVATE);
	uint64_t entry;

	pagemap_read(page, 1, &entry);
	munmap(page, PAGE);
	return entry & PM_SOFT_DIRTY;
}

static bool has_memcg(void)
{
	const char *line = strstr(file_read("/proc/self/cgroup"), "0::");

	if (!line || sscanf(line, "0::%254[^\n]", machine.cgroup) != 1)
		return false;
	sprintf(machine.reclaim_file, "/sys/fs/cgroup%s/memory.reclaim", machine.cgroup);
	return !access(machine.reclaim_file, W_OK);
}

static bool has_movable_zone(void)
{
	const char *zone = file_read("/proc/buddyinfo");

	return strstr(zone, "Movable") && !access(MEMORY_BLOCKS, F_OK);
}

static void note(unsigned int feature, bool present)
{
	machine.features |= present ? feature : 0;
}

void machine_probe(const char *directory, bool disruptive)
{
	const char *thp = file_read("/sys/kernel/mm/transparent_hugepage/enabled");

	note(THP, *thp && !strstr(thp, "[never]"));
	machine.directory = directory;
	machine.move_flag = move_pages(0, 0, NULL, NULL, NULL, MPOL_MF_MOVE_ALL) ?
			    MPOL_MF_MOVE : MPOL_MF_MOVE_ALL;
	note(DISRUPTIVE, disruptive);
	note(NODES, !numa_available() && numa_bitmask_weight(numa_all_nodes_ptr) > 1);
	note(SWAP, file_number("/proc/meminfo", "SwapTotal:"));
	note(UFFD, uffd_available());
	note(DIRECT_IO, has_direct_io());
	note(SOFT_DIRTY, has_soft_dirty());
	note(BALANCING, file_number("/proc/sys/kernel/numa_balancing", ""));
	note(DEMOTION, *file_read("/sys/kernel/mm/numa/demotion_enabled") == 't');
	note(MEMCG, has_memcg());
	note(MOVABLE, has_movable_zone());
	note(HWPOISON, file_number("/proc/sys/vm/enable_soft_offline", ""));
	note(KSM, file_number("/sys/kernel/mm/ksm/run", "") == 1);
	note(PAGE_IDLE, !access(IDLE_BITMAP, W_OK));
	note(HMM, !access(HMM_DEVICE, W_OK));
}

const char *machine_lacks(unsigned int needs)
{
	unsigned int missing = needs & ~machine.features & ((1 << NR_FEATURES) - 1);

	return missing ? feature_names[ffs(missing) - 1] : NULL;
}

int machine_next_node(int node)
{
	do
		node = node < 0 || node >= numa_max_node() ? 0 : node + 1;
	while (!numa_bitmask_isbitset(numa_all_nodes_ptr, node));
	return node;
}
