// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: load-defer SCENARIO ROUNDS
 * Another CPU caches a read-only translation, the page moves, and then
 * something happens that must not leave that CPU with the old frame.
 */
#include "scenario.h"

/* Not in the C library's headers. */
#define MADV_SOFT_OFFLINE	101

#define OLD	0x01d
#define NEW	0x2e3

static uint64_t *anon_page(void)
{
	uint64_t *page = (uint64_t *)map_anon(PAGE);

	*page = OLD;
	return page;
}

static uint64_t *cache_and_move(uint64_t *page)
{
	expect(remote_load(page), OLD);
	move(page);
	return page;
}

static uint64_t *in_read_only_vma(void)
{
	uint64_t *page = anon_page();

	must(mprotect(page, PAGE, PROT_READ));
	return cache_and_move(page);
}

/* Soft-dirty tracking write-protects every PTE, and leaves the VMAs writable. */
static void write_protect_all(void)
{
	write_file("/proc/self/clear_refs", "4");
	/* Take the write faults of our own stacks and data before there is a debt. */
	buy_proof();
	check_loads_and_stores(decoy);
}

static uint64_t *in_writable_vma(void)
{
	uint64_t *page = anon_page();

	write_protect_all();
	return cache_and_move(page);
}

static int file_with_old(int fd)
{
	must(ftruncate(must(fd), PAGE));
	must(pwrite(fd, &(uint64_t){ OLD }, 8, 0));
	must(fsync(fd));
	return fd;
}

static uint64_t *map_file(int fd, int prot, int flags)
{
	return (uint64_t *)must(mmap(NULL, PAGE, prot, flags, fd, 0));
}

/* Objection 1: the address comes to mean something else. */
static void remapped(void)
{
	uint64_t *page = in_read_only_vma();

	must(mmap(page, PAGE, RW, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0));
	*page = NEW;
	expect(remote_load(page), NEW);
}

static void discarded(void)
{
	uint64_t *page = in_read_only_vma();

	must(madvise(page, PAGE, MADV_DONTNEED));
	expect(remote_load(page), 0);
}

static void mremapped(void)
{
	uint64_t *to = (uint64_t *)map_anon(PAGE), *page = in_read_only_vma();

	must(mremap(page, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, to));
	expect(remote_load(page), FAULTED);
	expect(remote_load(to), OLD);
}

/* Objections 2 and 7: a file changes, with no fault in this process. */
static void changed_file(int fd)
{
	uint64_t *page = cache_and_move(map_file(file_with_old(fd), PROT_READ, MAP_SHARED));

	must(pwrite(fd, &(uint64_t){ NEW }, 8, 0));
	expect(remote_load(page), NEW);
	*map_file(fd, RW, MAP_SHARED) = OLD;
	expect(remote_load(page), OLD);
}

static void changed_memfd(void)
{
	changed_file(memfd_create("unsealed", 0));
}

static void changed_disk_file(void)
{
	changed_file(open(".", O_TMPFILE | O_RDWR, 0600));
}

static void sealed_then_copied(void)
{
	int fd = file_with_old(memfd_create("sealed", MFD_ALLOW_SEALING));
	uint64_t *page;

	must(fcntl(fd, F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_SHRINK));
	page = cache_and_move(map_file(fd, RW, MAP_PRIVATE));
	*page = NEW;
	expect(remote_load(page), NEW);
}

/* Truncating to the same size is allowed, and zeroes the rest of the last page. */
static void changed_sealed_tail(void)
{
	int fd = must(memfd_create("sealed", MFD_ALLOW_SEALING));
	uint64_t *page;

	must(ftruncate(fd, 8));
	page = map_file(fd, RW, MAP_SHARED);
	page[0] = OLD;
	page[1] = OLD;
	must(munmap(page, PAGE));
	must(fcntl(fd, F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_SHRINK));
	page = cache_and_move(map_file(fd, PROT_READ, MAP_PRIVATE));
	must(ftruncate(fd, 8));
	must(ftruncate(fd, PAGE));
	expect(remote_load(page + 1), 0);
}

/* Objection 3: the page becomes writable. */
static void unprotected(void)
{
	uint64_t *page = in_read_only_vma();

	must(mprotect(page, PAGE, RW));
	*page = NEW;
	expect(remote_load(page), NEW);
}

static void written(void)
{
	uint64_t *page = in_writable_vma();

	*page = NEW;
	expect(remote_load(page), NEW);
}

/* The destination of a deferred move must not look proven. */
static void moved_twice(void)
{
	uint64_t *page = in_writable_vma();

	move(page);
	*page = NEW;
	expect(remote_load(page), NEW);
}

/* A hint fault would make an exclusive page writable. */
static void hinted(void)
{
	uint64_t *page = anon_page();

	/* Moved while PROT_NONE, it comes back read-only, and on the other node. */
	await_scan(page, PAGE);
	move(page);
	/* Back here, so that the hint fault leaves it in place. */
	cache_and_move(page);
	await_scan(page, PAGE);
	*page = NEW;
	expect(remote_load(page), NEW);
}

/* Objection 5: a hint fault leaves the PTE read-only, over the scanner's stale writable entry. */
static void hinted_over_writable(void)
{
	uint64_t *page = anon_page();

	/* A debt, so that the hint fault does not make the PTE writable. */
	in_read_only_vma();
	remote_store(page, OLD);
	await_scan(page, PAGE);
	expect(__atomic_load_n(page, __ATOMIC_RELAXED), OLD);
	move(page);
	remote_store(page, NEW);
	expect(kernel_load(page), NEW);
}

/* Objection 4: the kernel writes for the process. */
static void forced(void)
{
	int mem = must(open("/proc/self/mem", O_WRONLY));
	uint64_t *page = in_read_only_vma();

	must(pwrite(mem, &(uint64_t){ NEW }, 8, (off_t)page));
	expect(remote_load(page), NEW);
}

static void pinned(void)
{
	uint64_t *page = in_writable_vma();

	kernel_store(page, NEW);
	expect(remote_load(page), NEW);
}

/* Objection 6: the old frame goes to another use, at once and after the drain. */
static void frame_reused(void)
{
	char *other = map_anon(8 * MB);
	uint64_t *page = in_read_only_vma();

	memset(other, 0xff, 4 * MB);
	expect(remote_load(page), OLD);
	write_file(SYSFS "defer", "1");
	memset(other + 4 * MB, 0xff, 4 * MB);
	expect(remote_load(page), OLD);
}

static void read_only_and_cached(uint64_t *page)
{
	must(mprotect(page, PAGE, PROT_READ));
	expect(remote_load(page), OLD);
}

/* The old frame turns out to be bad memory, which no CPU may go on reading. */
static void frame_poisoned(void)
{
	uint64_t *page = anon_page(), frame = frame_of(page);
	char address[32];

	read_only_and_cached(page);
	move(page);
	sprintf(address, "%#lx", frame * PAGE);
	/* Whether the kernel calls that a recovery is not the point. */
	(void)!write(must(open("/sys/devices/system/memory/hard_offline_page", O_WRONLY)),
		     address, strlen(address));
	expect(remote_load(page), OLD);
}

/* The caller wants the old frame itself. */
static void soft_offlined(void)
{
	uint64_t *page = anon_page();

	read_only_and_cached(page);
	must(madvise(page, PAGE, MADV_SOFT_OFFLINE));
	expect(remote_load(page), OLD);
}

static void swapped(void)
{
	uint64_t *page = (uint64_t *)map_anon(PAGE);

	charge_lone(true);
	*page = OLD;
	charge_lone(false);
	write_protect_all();
	cache_and_move(page);
	/* What earlier scenarios have left in the cgroup may go first. */
	for (int tries = 0; tries < 10 && !is_swapped(page); tries++)
		reclaim_lone();
	*page = NEW;
	expect(remote_load(page), NEW);
}

static void shared_with_child(void)
{
	uint64_t *page = anon_page();
	int gate[2];

	must(pipe(gate));
	if (!must(fork()))
		_exit(close(gate[1]) + read(gate[0], gate, 1));
	write_protect_all();
	cache_and_move(page);
	*page = NEW;
	expect(remote_load(page), NEW);
}

static void merged(void)
{
	uint64_t *page = (uint64_t *)map_anon(2 * PAGE);

	page[0] = OLD;
	page[PAGE / 8] = OLD;
	must(madvise(page, 2 * PAGE, MADV_MERGEABLE));
	while (counter("/proc/self/ksm_stat", "ksm_rmap_items") < 2 ||
	       counter("/proc/self/ksm_stat", "ksm_merging_pages") < 2)
		usleep(1000);
	cache_and_move(page);
	*page = NEW;
	expect(remote_load(page), NEW);
	expect(remote_load(page + PAGE / 8), OLD);
}

/* A program must not see a new error. */
static void uffd_moved(void)
{
	uint64_t *to = (uint64_t *)map_anon(PAGE), *page;
	int fd = uffd_watch(to, PAGE, UFFD_MOVE_FEATURE, UFFDIO_REGISTER_MODE_MISSING);

	page = in_writable_vma();
	uffd_move(fd, to, page);
	expect(remote_load(to), OLD);
	must(close(fd));
	expect(remote_load(page), 0);
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{ "remapped", remapped }, { "discarded", discarded }, { "mremapped", mremapped },
		{ "changed_memfd", changed_memfd }, { "changed_disk_file", changed_disk_file },
		{ "sealed_then_copied", sealed_then_copied }, { "unprotected", unprotected },
		{ "written", written }, { "moved_twice", moved_twice }, { "hinted", hinted },
		{ "hinted_over_writable", hinted_over_writable },
		{ "forced", forced }, { "pinned", pinned }, { "frame_reused", frame_reused },
		{ "swapped", swapped }, { "shared_with_child", shared_with_child },
		{ "merged", merged }, { "uffd_moved", uffd_moved },
		{ "changed_sealed_tail", changed_sealed_tail },
		{ "frame_poisoned", frame_poisoned }, { "soft_offlined", soft_offlined }, {}
	};

	if (argc != 3)
		errx(2, "usage: SCENARIO ROUNDS");
	return run_scenario(scenarios, argv[1], number(argv[2], 1, 10000));
}
