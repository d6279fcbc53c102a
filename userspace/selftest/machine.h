/* SPDX-License-Identifier: GPL-2.0 */
/* What this machine, as it is set up, lets the test do. */
#ifndef SELFTEST_MACHINE_H
#define SELFTEST_MACHINE_H

#include <limits.h>

#include "system.h"

enum {
	DISRUPTIVE	= 1 << 0,
	NODES		= 1 << 1,
	SWAP		= 1 << 2,
	THP		= 1 << 3,
	UFFD		= 1 << 4,
	DIRECT_IO	= 1 << 5,
	SOFT_DIRTY	= 1 << 6,
	BALANCING	= 1 << 7,
	DEMOTION	= 1 << 8,
	MEMCG		= 1 << 9,
	MOVABLE		= 1 << 10,
	HWPOISON	= 1 << 11,
	KSM		= 1 << 12,
	PAGE_IDLE	= 1 << 13,
	HMM		= 1 << 14,
	NR_FEATURES	= 15,
};

#define IDLE_BITMAP	"/sys/kernel/mm/page_idle/bitmap"
#define MEMORY_BLOCKS	"/sys/devices/system/memory"
#define HMM_DEVICE	"/dev/hmm_dmirror0"

extern struct machine {
	unsigned int features;
	const char *directory;
	int move_flag;			/* MPOL_MF_MOVE_ALL where that is permitted */
	char cgroup[NAME_MAX];
	char reclaim_file[PATH_MAX];
} machine;

void machine_probe(const char *directory, bool disruptive);
/* Names the first feature in @needs that is missing; NULL if none is. */
const char *machine_lacks(unsigned int needs);
/* The next node with memory that this process may use. */
int machine_next_node(int node);

#endif
