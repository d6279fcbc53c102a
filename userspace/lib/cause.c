// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "cause.h"

static const char *const names[NR_CAUSES] = {
	[CAUSE_OTHER] = "other",
	[CAUSE_COMPACTION] = "compaction",
	[CAUSE_MEMORY_FAILURE] = "memory_failure",
	[CAUSE_MEMORY_HOTPLUG] = "memory_hotplug",
	[CAUSE_MOVE_PAGES] = "move_pages",
	[CAUSE_MBIND] = "mbind",
	[CAUSE_NUMA_HINT] = "numa_hint",
	[CAUSE_CONTIG_RANGE] = "contig_range",
	[CAUSE_LONGTERM_PIN] = "longterm_pin",
	[CAUSE_DEMOTION] = "demotion",
	[CAUSE_DAMON] = "damon",
	[CAUSE_DEFERRED] = "deferred",
	[CAUSE_RECLAIM] = "reclaim",
	[CAUSE_NUMA_SCAN] = "numa_scan",
	[CAUSE_MUNMAP] = "munmap",
	[CAUSE_MADVISE] = "madvise",
	[CAUSE_MPROTECT] = "mprotect",
	[CAUSE_MREMAP] = "mremap",
	[CAUSE_COW] = "cow",
	[CAUSE_FORK] = "fork",
	[CAUSE_EXIT] = "exit",
	[CAUSE_THP] = "thp",
	[CAUSE_KSM] = "ksm",
	[CAUSE_WRITEBACK] = "writeback",
	[CAUSE_TRUNCATE] = "truncate",
};

const char *cause_name(enum cause cause)
{
	return names[cause < NR_CAUSES ? cause : CAUSE_OTHER];
}

enum cause cause_by_name(const char *name)
{
	for (enum cause cause = 0; cause < NR_CAUSES; cause++)
		if (!strcmp(name, cause_name(cause)))
			return cause;
	return CAUSE_OTHER;
}
