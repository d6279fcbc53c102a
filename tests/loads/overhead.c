// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: load-overhead ROUNDS [THREADS]
 * Nanoseconds for each round of paths that the patch should leave alone. Under
 * "scripts/vm --icount", a nanosecond is an instruction.
 */
#include "load.h"

static unsigned long rounds, threads = 1;
static pthread_barrier_t barrier;

static void *fault_and_drop(void *unused)
{
	char *memory = map_anon(HUGE);

	for (unsigned long i = 0; i < 20 * rounds; i++) {
		for (size_t at = 0; at < HUGE; at += PAGE)
			memory[at] = 1;
		pthread_barrier_wait(&barrier);
		must(madvise(memory, HUGE, MADV_DONTNEED));
	}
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
	children(50 * rounds, false);
}

static void execs(void)
{
	children(5 * rounds, true);
}

static void mmaps(void)
{
	for (unsigned long i = 0; i < 1000 * rounds; i++) {
		char *page = (char *)must(mmap(NULL, PAGE, RW, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));

		*page = 1;
		must(munmap(page, PAGE));
	}
}

static void ageing(void)
{
	char *memory = map_anon(16 * MB);

	for (unsigned long i = 0; i < 20 * rounds; i++) {
		for (size_t at = 0; at < 16 * MB; at += PAGE)
			memory[at] = 1;
		write_file("/proc/self/clear_refs", "1");
		/* Changes nothing, but flushes, so that the next pass finds the pages accessed. */
		must(mprotect(memory + 16 * MB - 64 * PAGE, 64 * PAGE, i % 2 ? RW : RW | PROT_EXEC));
	}
}

static void report(const char *name, void (*run)(void))
{
	double start = now();

	run();
	printf("{\"%s_ns\": %.0f}\n", name, (now() - start) * 1e9 / rounds);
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
