// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: load-race SCENARIO ROUNDS
 * One thread acts while another is between changing an entry and flushing.
 * The debug kernel holds such a window open for a thread named after it.
 * Needs 3 CPUs.
 */
#include <linux/io_uring.h>
#include <sys/prctl.h>

#include "scenario.h"

#define PAUSES	"/sys/module/tlbhush_debug/parameters/pauses"

static char *page, *far_page;
static atomic_bool second_done;

struct side {
	const char *window;
	void (*act)(void);
	long after_pause;
};

static long pauses(void)
{
	static int fd;
	char text[32] = "";

	fd = fd ?: must(open(PAUSES, O_RDONLY));
	must(pread(fd, text, sizeof(text) - 1, 0));
	return atol(text);
}

static void play(const struct side *side)
{
	while (pauses() < side->after_pause)
		usleep(1000);
	must(prctl(PR_SET_NAME, side->window));
	side->act();
	must(prctl(PR_SET_NAME, "done"));
	/* Ends the other side's pause. */
	write_file(PAUSES, "1000000");
}

static void *play_on_cpu_1(void *side)
{
	pin(1);
	play(side);
	second_done = true;
	/* Ending a thread flushes, which would hide what the scenario is after. */
	pause();
	return NULL;
}

/* @second begins while @first waits in @window. */
static void race(const char *window, void (*first)(void), const char *second_window,
		 void (*second)(void))
{
	struct side later = { second_window, second, 1 };

	write_file(PAUSES, "0");
	spawn(play_on_cpu_1, &later);

	play(&(struct side){ window, first, 0 });
	while (!second_done)
		usleep(1000);
}

static void set_up(void)
{
	page = memset(map_anon(PAGE), 0, PAGE);
	/* In a page table of its own, which has its own lock. */
	far_page = memset(map_anon(2 * HUGE) + HUGE, 1, PAGE);
	remote_store(page, 0);
}

static void move_page(void)
{
	move(page);
}

/* Not by moving it: move_pages() waits for RCU, and so for a pause under a lock. */
static void flush_by_reclaim(void)
{
	must(madvise(far_page, PAGE, MADV_PAGEOUT));
}

static void start_counting(void)
{
	spinner_send(COUNT, page, 0);
}

static void check_count(void)
{
	uint64_t count;

	spinner.command = STOP;
	count = spinner_wait();
	expect(kernel_load(page), count);
}

static int uffd;

static void protect_by_uffd(void)
{
	uffd_protect(uffd, page, PAGE);
}

static void watch_page(void)
{
	uffd = uffd_watch(page, PAGE, UFFD_WP_ASYNC, UFFDIO_REGISTER_MODE_WP);
}

/* Objection 5: the PTE looks read-only while a TLB can still write. */
static void uffd_protected(void)
{
	set_up();
	watch_page();
	start_counting();
	race("pause-gather", protect_by_uffd, "", move_page);
	check_count();
}

static void protect_by_fork(void)
{
	if (!must(fork()))
		_exit(0);
	must(wait(NULL));
}

static void forked(void)
{
	set_up();
	start_counting();
	race("pause-migrate", move_page, "pause-fork", protect_by_fork);
	check_count();
}

static void prove_page(void)
{
	age();
	buy_proof();
}

static void free_page(void)
{
	must(madvise(page, PAGE, MADV_FREE));
}

/* MADV_FREE ages without the usual hook, and flushes only at its end. */
static void freed(void)
{
	set_up();
	prove_page();
	remote_store(page, 1);
	race("pause-gather", free_page, "", move_page);
	check_loads_and_stores(page);
}

static void protect_page(void)
{
	must(mprotect(page, PAGE, PROT_NONE));
}

/* mprotect() shuts an entry that has been cached since it was proven. */
static void protected(void)
{
	set_up();
	prove_page();
	remote_store(page, 1);
	race("pause-migrate", move_page, "pause-gather", protect_page);
	expect(remote_load(page), FAULTED);
}

static void store_here(void)
{
	*page = 1;
}

static void load_there(void)
{
	remote_load(page);
}

/* The write fault of asynchronous uffd-wp rewrites the PTE without an atomic. */
static void uffd_rewritten(void)
{
	set_up();
	watch_page();
	protect_by_uffd();
	prove_page();
	race("pause-uffd", store_here, "", load_there);
	check_loads_and_stores(page);
}

static void discard_page(void)
{
	must(madvise(page, PAGE, MADV_DONTNEED));
	expect(remote_load(page), 0);
}

static void try_to_move(void)
{
	int node = !node_of(page), status;

	must(move_pages(0, 1, (void **)&page, &node, &status, MPOL_MF_MOVE_ALL));
}

/* The PTE is a migration entry, and its flush is still to come. */
static void discard_while_moving(int prot)
{
	set_up();
	*page = 1;
	must(mprotect(page, PAGE, prot));
	remote_load(page);
	race("pause-batch", try_to_move, "", discard_page);
}

static void discarded_in_batch(void)
{
	discard_while_moving(RW);
}

static void discarded_while_deferred(void)
{
	discard_while_moving(PROT_READ);
}

static void page_out(void)
{
	must(madvise(page, PAGE, MADV_PAGEOUT));
}

static void take_page_away(void)
{
	uffd_move(uffd, far_page, page);
	expect(remote_load(page), 0);
}

/* Reclaim has unmapped the page, and goes on with its list before it flushes. */
static void taken_during_reclaim(void)
{
	set_up();
	far_page = map_anon(PAGE);
	uffd = uffd_watch(far_page, PAGE, UFFD_MOVE_FEATURE, UFFDIO_REGISTER_MODE_MISSING);
	remote_store(page, 1);
	race("pause-reclaim", page_out, "", take_page_away);
}

static void map_again_and_write(void)
{
	remote_load(page);
	/* Lets reclaim go on, as far as its last flush. */
	write_file("/proc/self/comm", "pause-reclaimed");
	write_file(PAUSES, "2");
	while (pauses() == 2)
		usleep(1000);
	check_loads_and_stores(page);
}

/* A load maps the page again, clean, between the shared flush and the rest of its reclaim. */
static void refaulted_in_reclaim(void)
{
	set_up();
	race("pause-unlocked", page_out, "", map_again_and_write);
}

/* Ages this page alone, through idle page tracking. */
static void age_page(void)
{
	int idle = must(open("/sys/kernel/mm/page_idle/bitmap", O_WRONLY));
	uint64_t pfn = frame_of(page);

	must(pwrite(idle, &(uint64_t){ 1UL << pfn % 64 }, 8, pfn / 64 * 8));
}

/* The spinner refills its TLB after the flush, so that flush proves nothing. */
static void age_beside_flush(const char *window, void (*first)(void), void (*second)(void))
{
	set_up();
	/* Onto the LRU, where idle page tracking and reclaim can find them. */
	move(page);
	*far_page = 2;
	start_counting();
	race(window, first, "", second);
	move(page);
	check_count();
}

static void flush_and_await_refill(void)
{
	_Atomic uint64_t *counter = (_Atomic uint64_t *)page;

	flush_by_reclaim();
	for (uint64_t count = *counter; *counter == count;)
		;
}

static void flushed_while_ageing(void)
{
	age_beside_flush("pause-age", age_page, flush_and_await_refill);
}

static void aged_while_flushing(void)
{
	age_beside_flush("pause-flush", flush_by_reclaim, age_page);
}

/* A large folio with a pinned second half: the move fails, and the first half is put back. */
static void undone(void)
{
	int ring = must(syscall(SYS_io_uring_setup, 1, &(struct io_uring_params){}));

	page = map_anon(16 * PAGE);
	must(madvise(page, 16 * PAGE, MADV_HUGEPAGE));
	memset(page, 1, 16 * PAGE);
	must(madvise(page + 8 * PAGE, 8 * PAGE, MADV_DONTFORK));
	/* The first half is no longer exclusive, so the pin does not stop its unmap. */
	protect_by_fork();
	must(syscall(SYS_io_uring_register, ring, IORING_REGISTER_BUFFERS,
		     &(struct iovec){ page + 8 * PAGE, PAGE }, 1));
	remote_load(page);
	try_to_move();
	check_loads_and_stores(page);
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{ "uffd_protected", uffd_protected }, { "forked", forked }, { "freed", freed },
		{ "uffd_rewritten", uffd_rewritten }, { "discarded_in_batch", discarded_in_batch },
		{ "discarded_while_deferred", discarded_while_deferred },
		{ "flushed_while_ageing", flushed_while_ageing },
		{ "aged_while_flushing", aged_while_flushing }, { "undone", undone },
		{ "taken_during_reclaim", taken_during_reclaim }, { "protected", protected },
		{ "refaulted_in_reclaim", refaulted_in_reclaim }, {}
	};

	if (argc != 3)
		errx(2, "usage: SCENARIO ROUNDS");
	return run_scenario(scenarios, argv[1], number(argv[2], 1, 10000));
}
