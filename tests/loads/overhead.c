// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: load-overhead ROUNDS [THREADS]
 * Nanoseconds for the quickest round of each path that the patch should leave
 * alone. Under "scripts/vm --icount", a nanosecond is an instruction.
 */
#include <math.h>

#include "load.h"

static unsigned long rounds, threads = 1;
static pthread_barrier_t barrier;

static void *fault_and_drop(void *unused)
{
	char *memory = map_anon(HUGE);

	for (unsigned long i = 0; i < 10; i++) {
		for (size_t at = 0; at < HUGE; at += PAGE)
			memory[at] = 1;
		pthread_barrier_wait(&barrier);
		must(madvise(memory, HUGE, MADV_DONTNEED));
	}
	must(munmap(memory, HUGE));
	return unused;
}

static void faults(void)
{
	pthread_t others[64];

	pthread_barrier_init(&barrier, NULL, threads);
	for (unsigned long i = 1; i < threads; i++)
		others[i] = spawn(fault_and_drop, NULL);
	fault_and_drop(NULL);
	for (unsigned long i = 1; i < threads; i++)
		pthread_join(others[i], NULL);
}

static void children(unsigned long count, bool exec)
{
	while (count--) {
		if (!must(fork()))
			_exit(exec ? execl("/proc/self/exe", "true", NULL) : 0);
		must(wait(NULL));
	}
}

static void forks(void)
{
	children(20, false);
}

static void execs(void)
{
	children(3, true);
}

static void mmaps(void)
{
	for (unsigned long i = 0; i < 500; i++) {
		char *page = (char *)must(mmap(NULL, PAGE, RW, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));

		*page = 1;
		must(munmap(page, PAGE));
	}
}

static void ageing(void)
{
	static char *memory;

	memory = memory ?: map_anon(16 * MB);
	for (unsigned long i = 0; i < 4; i++) {
		for (size_t at = 0; at < 16 * MB; at += PAGE)
			memory[at] = 1;
		write_file("/proc/self/clear_refs", "1");
		/* Changes nothing, but flushes, so that the next pass finds the pages accessed. */
		must(mprotect(memory + 16 * MB - 64 * PAGE, 64 * PAGE, i % 2 ? RW : RW | PROT_EXEC));
	}
}

static void report(const char *name, void (*run)(void))
{
	double best = INFINITY;

	/* The first round may wait for files, and any round for a timer tick. */
	for (unsigned long i = 0; i < rounds; i++) {
		double start = now(), took;

		run();
		took = now() - start;
		best = took < best ? took : best;
	}
	printf("{\"%s_ns\": %.0f}\n", name, best * 1e9);
	fflush(stdout);
}

int main(int argc, char **argv)
{
	if (!strcmp(argv[0], "true"))
		return 0;
	if (argc < 2 || argc > 3)
		errx(2, "usage: ROUNDS [THREADS]");
	rounds = number(argv[1], 1, 1 << 20);
	if (argc == 3)
		threads = number(argv[2], 1, 64);
	report("faults", faults);
	report("forks", forks);
	report("execs", execs);
	report("mmaps", mmaps);
	report("ageing", ageing);
	return 0;
}
