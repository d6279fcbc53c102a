// SPDX-License-Identifier: GPL-2.0
/*
 * Threads that read, write and check a large mapping: the load of the demo
 * and the benchmarks. Each thread owns one word of every page and remembers
 * how often it has written it, so a stale read or a lost write shows.
 */
#include <argp.h>
#include <numa.h>
#include <stdatomic.h>

#include "load.h"

#define MAX_THREADS	64
#define SAMPLES		256

static unsigned long mb = 800, threads = 4, seconds = 30, writes, hot_mb = 64, slide_mb = 24;
static unsigned long pages, seed = 1, home;
static const char *file, *ready_file;
static bool in_child, random_advice, unmap_loop, pinned, holes, read_only;
static char *memory;
static double start;
static pthread_barrier_t barrier;
static atomic_bool stop;

struct worker {
	_Alignas(64) unsigned long id;
	unsigned long random, cursor, accesses;
	uint16_t *versions;
	double worst_stall;
};

static struct worker workers[MAX_THREADS];

static unsigned long draw(struct worker *w, unsigned long below)
{
	w->random = w->random * 6364136223846793005UL + 1442695040888963407UL;
	return (w->random >> 32) * below >> 32;
}

static uint64_t *word(unsigned long page, unsigned long thread)
{
	return (uint64_t *)(memory + page * PAGE + thread * (PAGE / MAX_THREADS));
}

static uint64_t value(unsigned long page, unsigned long thread, uint16_t version)
{
	return (page + 1) << 24 | thread << 16 | version;
}

static void check(struct worker *w, unsigned long page)
{
	uint64_t seen = __atomic_load_n(word(page, w->id), __ATOMIC_RELAXED);
	uint64_t expected = value(page, w->id, w->versions[page]);

	if (seen != expected)
		errx(1, "wrong data in page %lu: %#lx, not %#lx", page, seen, expected);
}

/* A hot set that slides through the mapping at a steady pace. */
static unsigned long pick_slide(struct worker *w, double elapsed)
{
	unsigned long first = elapsed * slide_mb * (MB / PAGE);

	return (first + draw(w, hot_mb * (MB / PAGE))) % pages;
}

static unsigned long pick_uniform(struct worker *w, double elapsed)
{
	(void)elapsed;
	return draw(w, pages);
}

/* As XSBench does: a binary search of a grid, to find a random entry. */
static unsigned long pick_lookup(struct worker *w, double elapsed)
{
	unsigned long target = pick_uniform(w, elapsed), low = 0, high = pages;

	while (high - low > 1) {
		unsigned long middle = (low + high) / 2;

		check(w, middle);
		*(middle <= target ? &low : &high) = middle;
	}
	return low;
}

/* Each thread keeps to its own share. */
static unsigned long pick_private(struct worker *w, double elapsed)
{
	(void)elapsed;
	return w->id * (pages / threads) + draw(w, pages / threads);
}

/* As a language model reads its weights: in order, the threads side by side. */
static unsigned long pick_stream(struct worker *w, double elapsed)
{
	static atomic_ulong next;

	(void)elapsed;
	if (w->cursor % 16 == 0)
		w->cursor = atomic_fetch_add(&next, 16);
	return w->cursor++ % pages;
}

static const struct {
	const char *name;
	unsigned long (*pick)(struct worker *w, double elapsed);
} patterns[] = {
	{ "slide", pick_slide }, { "lookup", pick_lookup }, { "uniform", pick_uniform },
	{ "private", pick_private }, { "stream", pick_stream },
}, *pattern = patterns;

static void *work(void *arg)
{
	struct worker *w = arg;
	double last, t;

	if (pinned)
		pin(w->id % sysconf(_SC_NPROCESSORS_ONLN));
	pthread_barrier_wait(&barrier);
	for (last = now(); last - start < seconds; last = t) {
		for (int i = 0; i < 32; i++, w->accesses++) {
			unsigned long page = pattern->pick(w, last - start);

			check(w, page);
			if (draw(w, 100) < writes)
				*word(page, w->id) = value(page, w->id, ++w->versions[page]);
		}
		t = now();
		if (t - last > w->worst_stall)
			w->worst_stall = t - last;
	}
	pthread_barrier_wait(&barrier);
	/* Ending a thread unmaps its stack, and that is not the load's shootdown. */
	pause();
	return NULL;
}

static void *unmap_for_ever(void *unused)
{
	while (!stop) {
		char *page = (char *)must(mmap(NULL, PAGE, RW, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));

		*page = 1;
		must(munmap(page, PAGE));
		usleep(10000);
	}
	return unused;
}

static void fill(void)
{
	/* Frames taken in turn with the mapping's, and then given back. */
	char *filler = holes ? map_anon(mb * MB) : NULL;
	struct worker dice = { .random = seed };

	for (unsigned long page = 0; page < pages; page++) {
		for (unsigned long thread = 0; thread < threads; thread++)
			*word(page, thread) = value(page, thread, 0);
		/* Not one for one: compaction's free scanner strides past every odd frame. */
		for (unsigned long n = filler ? draw(&dice, 3) : 0; n; n--)
			filler[dice.cursor++ % pages * PAGE] = 1;
	}
	if (filler)
		must(munmap(filler, mb * MB));
}

static void set_up(void)
{
	unsigned long mask = home ? 1UL << (home - 1) : 0;

	if (file) {
		int fd = must(open(file, O_RDWR | O_CREAT, 0600));
		bool fresh = lseek(fd, 0, SEEK_END) != (off_t)(mb * MB);

		must(ftruncate(fd, mb * MB));
		memory = (char *)must(mmap(NULL, mb * MB, fresh ? RW : PROT_READ, MAP_SHARED, fd, 0));
		if (fresh)
			fill();
		must(fsync(fd));
	} else {
		memory = map_anon(mb * MB);
		must(set_mempolicy(home ? MPOL_BIND : MPOL_DEFAULT, &mask, 64));
		fill();
		must(set_mempolicy(MPOL_DEFAULT, NULL, 0));
	}
	if (read_only)
		must(mprotect(memory, mb * MB, PROT_READ));
	if (random_advice)
		must(madvise(memory, mb * MB, MADV_RANDOM));
}

/* The share of sampled pages that are where the pattern's threads run. */
static double local_share(double elapsed)
{
	int cpus = sysconf(_SC_NPROCESSORS_ONLN), local = 0;

	for (int i = 0; i < SAMPLES; i++) {
		struct worker w = { .id = i % threads, .random = i * 0x9e3779b97f4a7c15UL };
		int node = pinned ? numa_node_of_cpu(w.id % cpus) : 0;
		/* A search reads on its way, which only a real worker may do. */
		unsigned long page = pattern->pick == pick_lookup ? draw(&w, pages) :
								    pattern->pick(&w, elapsed);

		local += node_of(word(page, 0)) == node;
	}
	return (double)local / SAMPLES;
}

static void run(void)
{
	unsigned long accesses = 0, samples = 0;
	double stall = 0, local = 0;

	pthread_barrier_init(&barrier, NULL, threads + 1);
	for (unsigned long i = 0; i < threads; i++) {
		workers[i] = (struct worker){ .id = i, .random = seed * MAX_THREADS + i };
		workers[i].versions = (uint16_t *)map_anon(pages * sizeof(uint16_t));
		/* Else the first write to each page would replace the zero page, with a flush. */
		memset(workers[i].versions, 0, pages * sizeof(uint16_t));
		spawn(work, &workers[i]);
	}
	if (unmap_loop)
		spawn(unmap_for_ever, NULL);
	if (ready_file)
		close(must(creat(ready_file, 0600)));
	start = now();
	pthread_barrier_wait(&barrier);
	for (; samples < 2 * seconds && now() - start < seconds; samples++) {
		local += local_share(now() - start);
		usleep(500000);
	}
	pthread_barrier_wait(&barrier);
	stop = true;

	for (unsigned long i = 0; i < threads; i++) {
		for (unsigned long page = 0; page < pages; page++)
			if (workers[i].versions[page])
				check(&workers[i], page);
		accesses += workers[i].accesses;
		stall = workers[i].worst_stall > stall ? workers[i].worst_stall : stall;
	}
	printf("{\"accesses_per_s\": %lu, \"worst_stall_ms\": %.1f, \"local_share\": %.3f}\n",
	       accesses / (seconds ?: 1), stall * 1e3, local / (samples ?: 1));
}

static error_t parse(int key, char *arg, struct argp_state *state)
{
	const size_t nr_patterns = sizeof(patterns) / sizeof(*patterns);

	switch (key) {
	case 'm':
		mb = number(arg, 1, 1 << 22);
		break;
	case 't':
		threads = number(arg, 1, MAX_THREADS);
		break;
	case 's':
		seconds = number(arg, 0, 86400);
		break;
	case 'w':
		writes = number(arg, 0, 100);
		break;
	case 'H':
		hot_mb = number(arg, 1, 1 << 22);
		break;
	case 'S':
		slide_mb = number(arg, 0, 1 << 20);
		break;
	case 'r':
		seed = number(arg, 0, UINT32_MAX);
		break;
	case 'n':
		home = number(arg, 0, 62) + 1;
		break;
	case 'p':
		for (pattern = patterns; strcmp(pattern->name, arg);)
			if (++pattern == patterns + nr_patterns)
				argp_error(state, "no such pattern: %s", arg);
		break;
	case 'f':
		file = arg;
		break;
	case 'R':
		ready_file = arg;
		break;
	case ARGP_KEY_END:
		if ((file || read_only) && writes)
			argp_error(state, "this mapping cannot be written");
		break;
	default:
		if (!key || !strchr("caUPoO", key))
			return ARGP_ERR_UNKNOWN;
		in_child |= key == 'c';
		random_advice |= key == 'a';
		unmap_loop |= key == 'U';
		pinned |= key == 'P';
		holes |= key == 'o';
		read_only |= key == 'O';
	}
	return 0;
}

int main(int argc, char **argv)
{
	static const struct argp_option options[] = {
		{ "mb", 'm', "N", 0, "size of the mapping (800)", 0 },
		{ "threads", 't', "N", 0, "threads (4)", 0 },
		{ "seconds", 's', "N", 0, "how long they run (30)", 0 },
		{ "writes", 'w', "PERCENT", 0, "share of accesses that write (0)", 0 },
		{ "pattern", 'p', "NAME", 0, "slide, lookup, uniform, private or stream", 0 },
		{ "hot", 'H', "MB", 0, "size of the sliding hot set (64)", 0 },
		{ "slide", 'S', "MB", 0, "how far it slides in a second (24)", 0 },
		{ "seed", 'r', "N", 0, "seed (1)", 0 },
		{ "node", 'n', "N", 0, "start with all memory on this node", 0 },
		{ "file", 'f', "PATH", 0, "read this file, made if need be", 0 },
		{ "ready", 'R', "PATH", 0, "create this file once the mapping is filled", 0 },
		{ "fork", 'c', NULL, 0, "run in a child of the process that filled it", 0 },
		{ "madv-random", 'a', NULL, 0, "advise MADV_RANDOM", 0 },
		{ "munmap-loop", 'U', NULL, 0, "add a thread that maps and unmaps", 0 },
		{ "holes", 'o', NULL, 0, "leave as many free frames between its own", 0 },
		{ "read-only", 'O', NULL, 0, "write-protect the mapping once it is filled", 0 },
		{ "pin", 'P', NULL, 0, "pin each thread to a CPU", 0 },
		{}
	};
	int status;

	argp_err_exit_status = 2;
	argp_parse(&(struct argp){ .options = options, .parser = parse }, argc, argv, 0, 0, 0);
	pages = mb * (MB / PAGE);
	set_up();
	if (in_child && must(fork())) {
		must(munmap(memory, mb * MB));
		must(wait(&status));
		return WIFEXITED(status) ? WEXITSTATUS(status) : 2;
	}
	run();
	return 0;
}
