// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: load-proof SCENARIO base|large|huge|shared ROUNDS
 * Another CPU caches a translation, and then the page is made to look cold.
 */
#include "scenario.h"

static const char *kind;
static size_t size = PAGE;

static char *cached_page(void)
{
	char *page;

	if (!strcmp(kind, "shared")) {
		page = (char *)must(mmap(NULL, PAGE, RW, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
	} else {
		size = !strcmp(kind, "huge") ? HUGE : !strcmp(kind, "large") ? 16 * PAGE : PAGE;
		page = map_anon(size);
		if (size > PAGE)
			must(madvise(page, size, MADV_HUGEPAGE));
	}
	memset(page, 1, size);
	remote_store(page, 1);
	return page;
}

static char *proven_page(void)
{
	char *page = cached_page();

	age();
	buy_proof();
	return page;
}

static void move_and_check(char *page)
{
	move(page);
	check_loads_and_stores(page);
}

/* Accessed is clear, but no flush has followed. */
static void aged(void)
{
	char *page = cached_page();

	age();
	move_and_check(page);
}

static void proven(void)
{
	move_and_check(proven_page());
}

/* The tag is still there, under a set Accessed bit. */
static void touched(void)
{
	char *page = proven_page();

	remote_store(page, 2);
	move_and_check(page);
}

static void aged_again(void)
{
	char *page = proven_page();

	remote_store(page, 2);
	age();
	move_and_check(page);
}

static void aged_while_off(void)
{
	char *page = proven_page();

	remote_store(page, 2);
	write_file(SYSFS "enabled", "0");
	age();
	write_file(SYSFS "enabled", "1");
	move_and_check(page);
}

/* The second move is free; the third, after a touch, is not. */
static void moved_again(void)
{
	char *page = cached_page();

	move(page);
	move(page);
	remote_store(page, 2);
	age();
	move_and_check(page);
}

/* Lazy remap clears Accessed, and the page must not look cold for that. */
static void referenced(void)
{
	char *page = cached_page(), line[128];
	FILE *smaps = fopen("/proc/self/smaps", "r");
	unsigned long start, kb = 0;
	bool ours = false;

	/* Makes it a VMA of its own. */
	must(madvise(page, size, MADV_DONTFORK));
	move(page);
	move(page);
	while (smaps && fgets(line, sizeof(line), smaps)) {
		if (sscanf(line, "%lx-%*x %*s", &start) == 1 && strchr(line, '-'))
			ours = start == (uintptr_t)page;
		else if (ours && sscanf(line, "Referenced: %lu", &kb) == 1)
			break;
	}
	expect(kb * 1024, size);
}

/* With a secondary MMU attached, for a test that counts its notifications. */
static void notified(void)
{
	char *page = cached_page();

	move(page);
	must(open("/dev/hmm_dmirror0", O_RDWR));
	for (int i = 0; i < 100; i++)
		move(page);
}

/* The scanner owes nothing for a proven entry, unless a device may have cached it. */
static void scanned_for_device(void)
{
	char *page = proven_page();

	must(open("/dev/hmm_dmirror0", O_RDWR));
	await_scan(page, size);
	move_and_check(page);
}

/* No lock holds back a fault on a discarded page, so its flush must not wait for the whole list. */
static void discarded_by_reclaim(void)
{
	char *pages = memset(map_anon(HUGE), 1, HUGE);

	must(madvise(pages, HUGE, MADV_FREE));
	must(madvise(pages, HUGE, MADV_PAGEOUT));
	expect(remote_load(pages), 0);
}

/* Nor does it hold back userfaultfd, which can put another page in the place of shmem. */
static void shmem_in_reclaim(void)
{
	char *pages = (char *)must(mmap(NULL, HUGE, RW, MAP_SHARED | MAP_ANONYMOUS, -1, 0));

	must(madvise(pages, HUGE, MADV_NOHUGEPAGE));
	must(madvise(memset(pages, 1, HUGE), HUGE, MADV_COLD));
	must(madvise(pages, HUGE, MADV_PAGEOUT));
	check_loads_and_stores(pages);
}

/* DAMON, which the test has set up, hands all of these to reclaim in one list. */
static void reclaimed_by_damon(void)
{
	const char *state = "/sys/kernel/mm/damon/admin/kdamonds/0/state";
	char *pages = map_anon(4 * HUGE);

	charge_lone(true);
	memset(pages, 1, 4 * HUGE);
	charge_lone(false);
	remote_store(pages, 2);
	write_file(state, "on");
	while (!is_swapped(pages))
		usleep(200000);
	write_file(state, "off");
	expect(remote_load(pages), 2);
	check_loads_and_stores(pages);
}

/* A page that reclaim maps again is unlocked, and dirty, so its flush cannot wait at all. */
static void kept_by_reclaim(void)
{
	char *pages = memset(map_anon(32 * PAGE), 1, 32 * PAGE);

	must(madvise(pages, 32 * PAGE, MADV_FREE));
	memset(pages, 2, 32 * PAGE);
	must(madvise(pages, 32 * PAGE, MADV_PAGEOUT));
	check_loads_and_stores(pages);
}

/* Reclaim unmaps most of each large folio, and gives up at its last page. */
static void locked_in_reclaim(void)
{
	char *pages = map_anon(HUGE);

	charge_lone(true);
	for (char *folio = pages; folio < pages + HUGE; folio += 16 * PAGE) {
		must(madvise(folio, 16 * PAGE, MADV_HUGEPAGE));
		memset(folio, 1, 16 * PAGE);
		must(mlock(folio + 15 * PAGE, PAGE));
	}
	charge_lone(false);
	/* What earlier scenarios have left in the cgroup may go first. */
	for (int i = 0; i < 8; i++)
		reclaim_lone();
	check_loads_and_stores(pages);
}

/* A droppable page is discarded although dirty, and no lock holds back the next fault. */
static void dropped_by_reclaim(void)
{
	char *pages = (char *)must(mmap(NULL, 32 * PAGE, RW, DROPPABLE | MAP_ANONYMOUS, -1, 0));

	memset(pages, 1, 32 * PAGE);
	must(madvise(pages, 32 * PAGE, MADV_PAGEOUT));
	expect(remote_load(pages), 0);
}

/*
 * Reclaim clears one mapping of a dirty page, and then leaves the page for the
 * sake of another. It does not age the mappings of a process outside the cgroup.
 */
static void left_by_reclaim(void)
{
	int fd = must(memfd_create("left", 0));
	char *cleared, *spared;

	must(ftruncate(fd, HUGE));
	cleared = (char *)must(mmap(NULL, HUGE, RW, MAP_SHARED, fd, 0));
	spared = (char *)must(mmap(NULL, HUGE, RW, MAP_SHARED, fd, 0));
	charge_lone(true);
	memset(spared, 1, HUGE);
	charge_lone(false);
	age();
	buy_proof();
	memset(spared, 2, HUGE);
	memset(cleared, 3, HUGE);
	reclaim_lone();
	check_loads_and_stores(cleared);
}

/* The cgroup's cached statistics show an inactive list that has since been emptied. */
static void all_active(void)
{
	int mem = must(open("/proc/self/mem", O_RDONLY));
	char *pages = map_anon(MB);

	memset(decoy, 0, MB);
	charge_lone(true);
	memset(pages, 1, MB);
	charge_lone(false);
	counter(CGROUPS "lone/memory.stat", "anon");
	for (int i = 0; i < 3; i++)
		must(pread(mem, decoy, MB, (off_t)pages));
	reclaim_lone();
}

/* More flushes than a tag can count. */
static void wrapped(void)
{
	char *page = proven_page();

	for (int i = 0; i < 70; i++) {
		remote_store(page, 2);
		age();
		move_and_check(page);
	}
}

/* Nothing ages a fork child's entries, so the first flush has to tag them. */
static void inherited(void)
{
	char *pages = memset(map_anon(64 * PAGE), 1, 64 * PAGE);

	if (must(fork())) {
		int status;

		must(wait(&status));
		_exit(!!status);
	}
	spinner_start();
	write_file(SYSFS "defer", "0");
	for (int i = 0; i < 64; i++)
		move(pages + i * PAGE);
	write_file(SYSFS "defer", "1");
	check_loads_and_stores(pages);
}

static void page_out_and_check(char *page)
{
	must(madvise(page, size, MADV_PAGEOUT));
	check_loads_and_stores(page);
}

static void hot_reclaimed(void)
{
	size = 32 * PAGE;
	page_out_and_check(memset(map_anon(size), 1, size));
}

static void aged_reclaimed(void)
{
	char *page = cached_page();

	age();
	page_out_and_check(page);
}

static void proven_reclaimed(void)
{
	page_out_and_check(proven_page());
}

/* PROT_NONE, but the scanner's flush is still owed. */
static char *scanned_page(void)
{
	char *page = cached_page();

	await_scan(page, size);
	return page;
}

static void scanned(void)
{
	move_and_check(scanned_page());
}

static void scanned_protected(void)
{
	char *page = scanned_page();

	must(mprotect(page, size, PROT_READ));
	expect(remote_store(page, 2), FAULTED);
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{ "aged", aged }, { "proven", proven }, { "touched", touched },
		{ "aged_again", aged_again }, { "aged_while_off", aged_while_off },
		{ "moved_again", moved_again }, { "referenced", referenced },
		{ "wrapped", wrapped }, { "inherited", inherited },
		{ "notified", notified }, { "scanned_for_device", scanned_for_device },
		{ "discarded_by_reclaim", discarded_by_reclaim }, { "all_active", all_active },
		{ "kept_by_reclaim", kept_by_reclaim }, { "left_by_reclaim", left_by_reclaim },
		{ "dropped_by_reclaim", dropped_by_reclaim }, { "hot_reclaimed", hot_reclaimed },
		{ "locked_in_reclaim", locked_in_reclaim }, { "shmem_in_reclaim", shmem_in_reclaim },
		{ "reclaimed_by_damon", reclaimed_by_damon },
		{ "aged_reclaimed", aged_reclaimed }, { "proven_reclaimed", proven_reclaimed },
		{ "scanned", scanned }, { "scanned_protected", scanned_protected }, {}
	};

	if (argc != 4)
		errx(2, "usage: SCENARIO base|large|huge|shared ROUNDS");
	kind = argv[2];
	return run_scenario(scenarios, argv[1], number(argv[3], 1, 10000));
}
