// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: load-race SCENARIO ROUNDS
 * One thread moves pages while another is between changing their entries and
 * flushing. A long range after the pages keeps that window open. Needs 3 CPUs.
 */
#include "scenario.h"

#define RANGE	(32 * MB)
#define TRIES	12

static char *range;
static atomic_int moves_wanted;
static size_t pages_to_move = 1;

static void *mover(void *unused)
{
	static void *pages[512];
	static int nodes[512], status[512];

	pin(1);
	for (int to = 1;; to = !to) {
		while (!moves_wanted)
			;
		for (size_t i = 0; i < pages_to_move; i++) {
			pages[i] = range + i * PAGE;
			nodes[i] = to;
		}
		must(move_pages(0, pages_to_move, pages, nodes, status, MPOL_MF_MOVE_ALL));
		moves_wanted--;
	}
	return unused;
}

static void set_up(void)
{
	range = memset(map_anon(RANGE), 0, RANGE);
	spawn(mover, NULL);
}

/* Starts a move, and gives it a head start that differs from try to try. */
static void start_move(int try)
{
	double until = now() + try % 4 * 0.0007;

	moves_wanted = 1;
	while (now() < until)
		;
}

static void finish_move(void)
{
	while (moves_wanted)
		;
}

/* Objection 5: the PTE looks read-only while a TLB can still write. */
static void count_during(void (*write_protect)(void))
{
	uint64_t total = 0;

	for (int try = 0; try < TRIES; try++) {
		memset(range + PAGE, try, RANGE - PAGE);
		spinner_send(COUNT, range, 0);
		start_move(try);
		write_protect();
		finish_move();
		spinner.command = STOP;
		total += spinner_wait();
		expect(kernel_load(range), total);
	}
}

static int uffd;

static void protect_by_uffd(void)
{
	uffd_protect(uffd, range, RANGE);
}

static void uffd_protected(void)
{
	set_up();
	uffd = uffd_watch(range, RANGE, UFFD_WP_ASYNC, UFFDIO_REGISTER_MODE_WP);
	count_during(protect_by_uffd);
}

static void protect_by_fork(void)
{
	if (!must(fork()))
		_exit(0);
	must(wait(NULL));
}

/* Reclaim or compaction would do it; move_pages() waits for the fork's mmap_lock. */
static void forked(void)
{
	set_up();
	pages_to_move = 512;
	count_during(protect_by_fork);
}

/* MADV_FREE ages without the usual hook, and flushes only at its end. */
static void freed(void)
{
	set_up();
	for (int try = 0; try < TRIES; try++) {
		memset(range, 1, RANGE);
		age();
		buy_proof();
		remote_store(range, 1);
		start_move(try);
		must(madvise(range, RANGE, MADV_FREE));
		finish_move();
		check_loads_and_stores(range);
	}
}

/* The entries are migration entries, and their flush is still to come. */
static void discard_during_move(bool read_only)
{
	set_up();
	pages_to_move = 511;
	for (int try = 0; try < TRIES; try++) {
		must(mprotect(range, HUGE, RW));
		memset(range, 1, HUGE);
		must(mprotect(range, HUGE, read_only ? PROT_READ : RW));
		remote_load(range);
		moves_wanted = 1;
		while (moves_wanted && node_of(range) >= 0)
			;
		must(madvise(range, PAGE, MADV_DONTNEED));
		expect(remote_load(range), 0);
		finish_move();
	}
}

static void discarded_in_batch(void)
{
	discard_during_move(false);
}

static void discarded_while_deferred(void)
{
	discard_during_move(true);
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{ "uffd_protected", uffd_protected }, { "forked", forked }, { "freed", freed },
		{ "discarded_in_batch", discarded_in_batch },
		{ "discarded_while_deferred", discarded_while_deferred }, {}
	};

	if (argc != 3)
		errx(2, "usage: SCENARIO ROUNDS");
	return run_scenario(scenarios, argv[1], number(argv[2], 1, 10000));
}
