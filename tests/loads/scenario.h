/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The frame of a stale-TLB test: named scenarios, each run a number of times
 * in a new process with a spinner. A scenario exits with 1 on wrong data.
 */
#ifndef SCENARIO_H
#define SCENARIO_H

#include <linux/userfaultfd.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "spinner.h"

#define SYSFS		"/sys/kernel/mm/tlbhush/"
#define CGROUPS		"/sys/fs/cgroup/"
/* Newer than Debian 12's headers. */
#define DROPPABLE		0x08
#define UFFD_WP_ASYNC		(1 << 15)
#define UFFD_MOVE_FEATURE	(1 << 16)
#define UFFD_MOVE		_IOWR(UFFDIO, 5, struct uffd_move)

struct uffd_move {
	void *to, *from;
	uint64_t size, mode, moved;
};

struct scenario {
	const char *name;
	void (*run)(void);
};

static char *decoy;
static int round_number;

#define expect(seen, wanted) ({								\
	uint64_t seen_ = (seen), wanted_ = (wanted);					\
	if (seen_ != wanted_)								\
		errx(1, "wrong data in %s, round %d: %s is %#lx, not %#lx", __func__,	\
		     round_number, #seen, seen_, wanted_);				\
})

/* These two go by the page tables, not by any TLB. */
static inline uint64_t kernel_load(void *address)
{
	uint64_t value;

	must(process_vm_readv(getpid(), &(struct iovec){ &value, 8 }, 1,
			      &(struct iovec){ address, 8 }, 1, 0));
	return value;
}

static inline void kernel_store(void *address, uint64_t value)
{
	must(process_vm_writev(getpid(), &(struct iovec){ &value, 8 }, 1,
			       &(struct iovec){ address, 8 }, 1, 0));
}

/* The spinner must see the page that the page tables name, to read and to write. */
static inline void check_loads_and_stores(void *page)
{
	kernel_store(page, 0x10ad);
	expect(remote_load(page), 0x10ad);
	remote_store(page, 0x570e);
	expect(kernel_load(page), 0x570e);
}

static inline uint64_t entry_of(void *page)
{
	uint64_t entry;

	must(pread(must(open("/proc/self/pagemap", O_RDONLY)), &entry, 8, (uintptr_t)page / PAGE * 8));
	return entry;
}

#define frame_of(page)		(entry_of(page) & ((1UL << 55) - 1))
#define is_swapped(page)	(entry_of(page) >> 62 & 1)

/* Clears every Accessed bit, and flushes nothing. */
static inline void age(void)
{
	write_file("/proc/self/clear_refs", "1");
}

/* Moving a hot, writable page takes a flush, which proves what is cold. */
static inline void buy_proof(void)
{
	remote_store(decoy, 1);
	move(decoy);
}

static inline long counter(const char *path, const char *name)
{
	FILE *file = fopen(path, "r");
	char key[64];
	long value;

	while (file && fscanf(file, "%63s %ld", key, &value) == 2) {
		if (!strcmp(key, name)) {
			fclose(file);
			return value;
		}
	}
	errx(2, "no %s in %s", name, path);
}

/* What is charged between these two calls is all that reclaim_lone() can take. */
static inline void charge_lone(bool lone)
{
	write_file(lone ? CGROUPS "lone/cgroup.procs" : CGROUPS "cgroup.procs", "0");
}

/* Unlike madvise(), this pays no debt on its way in and has no flush pending. */
static inline void reclaim_lone(void)
{
	int fd = must(open(CGROUPS "lone/memory.reclaim", O_WRONLY));

	if (write(fd, "1M", 2) < 0 && errno != EAGAIN)
		err(2, "memory.reclaim");
}

static inline int uffd_watch(void *start, size_t size, uint64_t features, uint64_t mode)
{
	int fd = must(syscall(SYS_userfaultfd, 0));

	must(ioctl(fd, UFFDIO_API, &(struct uffdio_api){ UFFD_API, features, 0 }));
	must(ioctl(fd, UFFDIO_REGISTER,
		   &(struct uffdio_register){ { (uintptr_t)start, size }, mode, 0 }));
	return fd;
}

static inline void uffd_protect(int fd, void *start, size_t size)
{
	must(ioctl(fd, UFFDIO_WRITEPROTECT, &(struct uffdio_writeprotect){
		{ (uintptr_t)start, size }, UFFDIO_WRITEPROTECT_MODE_WP }));
}

static inline void uffd_move(int fd, void *to, void *from)
{
	struct uffd_move request = { .to = to, .from = from, .size = PAGE };

	while (ioctl(fd, UFFD_MOVE, &request))
		if (errno != EAGAIN)
			err(2, "UFFDIO_MOVE");
}

/* Lets the NUMA scanner see this range, and waits until it has been there. */
static inline void await_scan(void *start, size_t size)
{
	long before = counter("/proc/vmstat", "numa_pte_updates");
	unsigned long nodes = 3;

	must(mbind(start, size, MPOL_BIND | MPOL_F_NUMA_BALANCING, &nodes, 3, 0));
	while (counter("/proc/vmstat", "numa_pte_updates") == before)
		;
	/* Takes mmap_lock for writing, so the scan is over. */
	must(mbind(start, size, MPOL_DEFAULT, NULL, 0, 0));
}

static inline int run_scenario(const struct scenario *scenario, const char *name, int rounds)
{
	int status = 0;

	for (; scenario->name && strcmp(scenario->name, name); scenario++)
		;
	if (!scenario->name)
		errx(2, "no such scenario: %s", name);
	for (; round_number < rounds && !status; round_number++) {
		if (must(fork())) {
			must(wait(&status));
			continue;
		}
		/* Keeps the scanner away from all but what await_scan() names. */
		must(set_mempolicy(MPOL_LOCAL, NULL, 0));
		/* Large enough that the policy thinks a proof worth buying. */
		decoy = memset(map_anon(MB), 1, MB);
		spinner_start();
		scenario->run();
		_exit(0);
	}
	return WIFEXITED(status) ? WEXITSTATUS(status) : 2;
}

#endif
