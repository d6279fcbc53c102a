// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: safety-debtor PAGES
 * Stays in debt until SIGTERM. It moves read-only pages that another CPU keeps
 * reading, waits for the quarantine to empty, rewrites them, and starts again.
 */
#include <signal.h>
#include <stdatomic.h>

#include "held.h"

#define MAX_PAGES	4096

static size_t count;
static void *pages[MAX_PAGES];
static atomic_ulong generation;
static atomic_bool reading, stop;

#define word(i)		((atomic_ulong *)pages[i])

static void on_signal(int signal)
{
	stop = signal;
}

static void *read_for_ever(void *unused)
{
	for (size_t i = 0;; i = (i + 1) % count) {
		unsigned long least = generation, value = *word(i);

		reading = true;
		if (value % MAX_PAGES != i || value / MAX_PAGES < least ||
		    value / MAX_PAGES > generation + 1)
			errx(1, "wrong data in page %zu: %#lx in generation %lu", i, value, least);
	}
	return unused;
}

/* Fails while CPU 1 is offline, and has to be repeated once it is back. */
static void keep_apart(pthread_t reader)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(1, &set);
	pthread_setaffinity_np(reader, sizeof(set), &set);
	for (reading = false; !reading;)
		sched_yield();
}

static void rewrite(void)
{
	must(mprotect(pages[0], count * PAGE, RW));
	for (size_t i = 0; i < count; i++)
		*word(i) = (generation + 1) * MAX_PAGES + i;
	generation++;
	must(mprotect(pages[0], count * PAGE, PROT_READ));
}

int main(int argc, char **argv)
{
	static int nodes[MAX_PAGES], status[MAX_PAGES];
	pthread_t reader;
	char *memory;

	if (argc != 2)
		errx(2, "usage: PAGES");
	count = number(argv[1], 1, MAX_PAGES);
	memory = (char *)must(mmap(NULL, count * PAGE, RW, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
	must(madvise(memory, count * PAGE, MADV_NOHUGEPAGE));
	/* Keeps it from merging with a neighbour, so that mprotect() allocates nothing. */
	must(madvise(memory, count * PAGE, MADV_DONTDUMP));
	for (size_t i = 0; i < count; i++)
		pages[i] = memory + i * PAGE;
	signal(SIGTERM, on_signal);
	/* Keeps the NUMA scanner, and its flushes, away. */
	must(set_mempolicy(MPOL_LOCAL, NULL, 0));
	pin(0);
	rewrite();
	reader = spawn(read_for_ever, NULL);

	while (!stop) {
		keep_apart(reader);
		for (size_t i = 0; i < count; i++)
			nodes[i] = generation % 2;
		/* Tests make allocations fail. */
		if (move_pages(0, count, pages, nodes, status, MPOL_MF_MOVE) < 0 && errno != ENOMEM)
			err(2, "move_pages");
		while (frames_held() && !stop)
			usleep(10000);
		rewrite();
	}
	return 0;
}
