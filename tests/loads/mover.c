// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: load-mover hot|read-only|cold base|huge PAGES PAGES_PER_CALL PASSES
 * Moves pages back and forth between two nodes while another CPU runs the
 * process. That CPU writes or reads them before each pass, or leaves them.
 */
#include "spinner.h"

int main(int argc, char **argv)
{
	if (argc != 6)
		errx(2, "usage: hot|read-only|cold base|huge PAGES PAGES_PER_CALL PASSES");

	bool hot = !strcmp(argv[1], "hot"), read_only = !strcmp(argv[1], "read-only");
	size_t size = strcmp(argv[2], "huge") ? PAGE : HUGE;
	size_t count = number(argv[3], 1, 1 << 20), step = number(argv[4], 1, count);
	size_t passes = number(argv[5], 1, 1 << 20);
	void **pages = calloc(count, sizeof(*pages));
	int *nodes = calloc(count, sizeof(*nodes)), *status = calloc(count, sizeof(*status));
	char *memory = map_anon(count * size);

	pin(0);
	must(set_mempolicy(MPOL_LOCAL, NULL, 0));
	must(madvise(memory, count * size, size == HUGE ? MADV_HUGEPAGE : MADV_NOHUGEPAGE));
	for (size_t i = 0; i < count; i++) {
		pages[i] = memory + i * size;
		*(uint64_t *)pages[i] = i;
	}
	if (read_only)
		must(mprotect(memory, count * size, PROT_READ));
	spinner_start();

	for (size_t pass = 0; pass < passes; pass++) {
		for (size_t i = 0; i < count; i++) {
			nodes[i] = !(pass % 2);
			if (hot || read_only)
				hot ? remote_store(pages[i], i) : remote_load(pages[i]);
		}
		for (size_t i = 0; i < count; i += step)
			must(move_pages(0, i + step > count ? count - i : step, pages + i,
					nodes + i, status + i, MPOL_MF_MOVE));
	}
	for (size_t i = 0; i < count; i++)
		if (remote_load(pages[i]) != i)
			errx(1, "wrong data in page %zu", i);
	return 0;
}
