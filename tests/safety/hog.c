// SPDX-License-Identifier: GPL-2.0
/* Usage: safety-hog NODE. Takes that node's memory until the OOM killer comes. */
#include "load.h"

int main(int argc, char **argv)
{
	unsigned long nodes;

	if (argc != 2)
		errx(2, "usage: NODE");
	nodes = 1UL << number(argv[1], 0, 62);
	write_file("/proc/self/oom_score_adj", "1000");
	must(set_mempolicy(MPOL_BIND, &nodes, 64));
	for (;;) {
		char *memory = map_anon(HUGE);

		/* Huge pages get there sooner. */
		must(madvise(memory, HUGE, MADV_HUGEPAGE));
		for (size_t offset = 0; offset < HUGE; offset += PAGE)
			memory[offset] = 1;
	}
}
