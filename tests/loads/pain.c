// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: load-pain KIND [ROUNDS [NAME]]
 *
 * Small loads that each cause one kind of shootdown. The main thread works on
 * CPU $PAIN_CPU, or 0, while a thread on each other CPU keeps the address space
 * live there. NAME becomes the name of the process. Prints the rounds' time.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/kvm.h>
#include <numa.h>
#include <numaif.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define PAGE	4096L
#define HUGE	(512 * PAGE)
#define RW	(PROT_READ | PROT_WRITE)
#define MADV_COLLAPSE_	25

static char *area;
static long area_size;
static atomic_int started;
static atomic_long heartbeat;
static atomic_bool finished;

static void check(bool ok, const char *what)
{
	if (!ok)
		err(1, "%s", what);
}

static char *map(long size, int flags, int fd)
{
	char *memory = mmap(NULL, size, RW, flags | (fd < 0 ? MAP_ANONYMOUS : 0), fd, 0);

	check(memory != MAP_FAILED, "mmap");
	return memory;
}

static void touch(char *memory, long size)
{
	for (long offset = 0; offset < size; offset += PAGE)
		__atomic_store_n(memory + offset, 1, __ATOMIC_RELAXED);
}

static void advise(char *memory, long size, int advice)
{
	check(!madvise(memory, size, advice), "madvise");
}

static void pin(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	check(!sched_setaffinity(0, sizeof(set), &set), "sched_setaffinity");
}

/* What the other threads do. */

static void spin(void)
{
	__builtin_ia32_pause();
}

static void use_area(void)
{
	touch(area, area_size);
}

/* What the main thread does each round. */

static void purge(void)
{
	use_area();
	advise(area, area_size, MADV_DONTNEED);
}

static void map_and_drop(void)
{
	char *request = map(4 * PAGE, MAP_PRIVATE, -1);

	touch(request, 4 * PAGE);
	munmap(request, 4 * PAGE);
}

/* The scanner runs when a task has had enough CPU time, once for each VMA. */
static void serve(void)
{
	clock_t end = clock() + CLOCKS_PER_SEC / 100;
	static bool split;

	for (long offset = 0; !split && offset < area_size; offset += 32 * PAGE)
		advise(area + offset, 16 * PAGE, MADV_DONTFORK);
	split = true;
	while (clock() < end)
		use_area();
}

static void move_to_other_node(void)
{
	static int node;
	long count = area_size / PAGE;
	int nodes[count], status[count];
	void *pages[count];

	node = !node;
	for (long i = 0; i < count; i++) {
		pages[i] = area + i * PAGE;
		nodes[i] = node;
	}
	check(move_pages(0, count, pages, nodes, status, MPOL_MF_MOVE_ALL) >= 0, "move_pages");
}

static void move_area(void)
{
	use_area();
	move_to_other_node();
}

static void bind_area(void)
{
	static unsigned long mask = 1;

	mask ^= 3;
	use_area();
	check(!mbind(area, area_size, MPOL_BIND, &mask, 3, MPOL_MF_MOVE), "mbind");
}

/* One process for each CPU, wherever the scheduler puts it. */
static void query(void)
{
	long workers = sysconf(_SC_NPROCESSORS_ONLN);

	for (long worker = 0; worker < workers; worker++) {
		cpu_set_t all;

		if (fork())
			continue;
		memset(&all, 0xff, sizeof(all));
		sched_setaffinity(0, sizeof(all), &all);
		while (clock() < 2 * CLOCKS_PER_SEC)
			use_area();
		_exit(0);
	}
	while (wait(NULL) > 0)
		;
}

/* Leaves about every other page of node 0 in use, and then asks for huge pages there. */
static void fragment(void)
{
	long size, free;
	char *kept, *holes, *huge;

	numa_node_size(0, &free);
	size = free * 9 / 20 / HUGE * HUGE;
	check(!set_mempolicy(MPOL_BIND, &(unsigned long){ 1 }, 2), "set_mempolicy");
	kept = map(2 * size, MAP_PRIVATE, -1);
	holes = kept + size;
	advise(kept, 2 * size, MADV_NOHUGEPAGE);
	for (long offset = 0, hole = 0; offset < size; offset += PAGE) {
		touch(kept + offset, PAGE);
		/* Not one for one: compaction's free scanner strides past every odd frame. */
		for (int n = random() % 3; n && hole < size; n--, hole += PAGE)
			touch(holes + hole, PAGE);
	}
	munmap(holes, size);
	huge = map(size, MAP_PRIVATE, -1);
	advise(huge, size, MADV_HUGEPAGE);
	touch(huge, size);
}

/* Reclaims from the cgroup that is the current directory. It may fall short. */
static void squeeze(void)
{
	int reclaim = open("memory.reclaim", O_WRONLY);

	use_area();
	check(write(reclaim, "4M", 2) > 0 || errno == EAGAIN, "memory.reclaim");
	close(reclaim);
}

/* Moves pages that are in use but read-only, and then writes to them. */
static void move_then_write(void)
{
	use_area();
	check(!mprotect(area, area_size, PROT_READ), "mprotect");
	move_to_other_node();
	check(!mprotect(area, area_size, RW), "mprotect");
	use_area();
}

static void protect(void)
{
	use_area();
	check(!mprotect(area, area_size, PROT_READ) && !mprotect(area, area_size, RW), "mprotect");
}

static void remap(void)
{
	use_area();
	area = mremap(area, area_size, area_size, MREMAP_MAYMOVE | MREMAP_FIXED,
		      map(area_size, MAP_PRIVATE, -1));
	check(area != MAP_FAILED, "mremap");
}

/* The child lives until the parent has written, so that each write copies. */
static void fork_and_write(void)
{
	pid_t child = fork();

	check(child >= 0, "fork");
	while (!child)
		pause();
	use_area();
	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
}

static void collapse_and_split(void)
{
	char *huge = area + -(long)area % HUGE;

	touch(huge, HUGE);
	advise(huge, HUGE, MADV_COLLAPSE_);
	advise(huge, PAGE, MADV_DONTNEED);
}

/* Offers pages that are all alike to ksmd, and waits until it has merged some. */
static void merge(void)
{
	int merged = 0;

	use_area();
	advise(area, area_size, MADV_MERGEABLE);
	while (merged < area_size / PAGE / 2) {
		FILE *count = fopen("/sys/kernel/mm/ksm/pages_sharing", "r");

		check(count && fscanf(count, "%d", &merged) == 1, "KSM");
		fclose(count);
	}
}

static void write_back(void)
{
	use_area();
	check(!msync(area, area_size, MS_SYNC), "msync");
}

static void page_out(void)
{
	write_back();
	advise(area, area_size, MADV_PAGEOUT);
}

/* The quickest faults there are: each maps the zero page. */
static void fault(void)
{
	for (long offset = 0; offset < area_size; offset += PAGE)
		__atomic_load_n(area + offset, __ATOMIC_RELAXED);
	advise(area, area_size, MADV_DONTNEED);
}

static int live_briefly(void *name)
{
	prctl(PR_SET_NAME, name);
	purge();
	return 0;
}

/* A process that shares our memory is quick to make, and has a sibling to interrupt. */
static void spawn(void)
{
	static char stack[16 * PAGE];
	static long serial;
	char name[24];

	sprintf(name, "brief%ld", serial++);
	check(waitpid(clone(live_briefly, stack + sizeof(stack), CLONE_VM | CLONE_VFORK | SIGCHLD,
			    name), NULL, 0) > 0, "clone");
}

/* A KVM guest that halts over and over in the first page of the area. */
static int make_vcpu(void)
{
	struct kvm_userspace_memory_region slot = {
		.memory_size = area_size, .userspace_addr = (unsigned long)area
	};
	int vm = ioctl(open("/dev/kvm", O_RDWR), KVM_CREATE_VM, 0);
	int vcpu = ioctl(vm, KVM_CREATE_VCPU, 0);
	struct kvm_regs regs = { .rip = 16, .rflags = 2 };
	struct kvm_sregs sregs;

	check(vcpu >= 0 && !ioctl(vm, KVM_SET_USER_MEMORY_REGION, &slot) &&
	      !ioctl(vcpu, KVM_GET_SREGS, &sregs), "KVM");
	sregs.cs.base = 0;
	sregs.cs.selector = 0;
	check(!ioctl(vcpu, KVM_SET_SREGS, &sregs) && !ioctl(vcpu, KVM_SET_REGS, &regs), "vCPU");
	memcpy(area + regs.rip, "\xf4\xeb\xfd", 3);
	return vcpu;
}

static void move_guest(void)
{
	static int vcpu;

	vcpu = vcpu ?: make_vcpu();
	check(!ioctl(vcpu, KVM_RUN, 0), "KVM_RUN");
	move_area();
}

static int file = -1;

static void punch(void)
{
	use_area();
	check(!fallocate(file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, area_size), "fallocate");
}

static const struct kind {
	const char *name;
	void (*round)(void);
	void (*sibling)(void);
	long size;
	enum { PRIVATE, SHARED, FILE_HERE } memory;
} kinds[] = {
	{ "purger", purge, use_area, 8 * PAGE, PRIVATE },
	{ "requests", map_and_drop, map_and_drop, PAGE, PRIVATE },
	{ "jitter", map_and_drop, spin, PAGE, PRIVATE },
	{ "scanner", serve, spin, 4 * HUGE, PRIVATE },
	{ "database", query, NULL, 4 * HUGE, SHARED },
	{ "fragments", fragment, spin, PAGE, PRIVATE },
	{ "squeeze", squeeze, spin, 4 * HUGE, PRIVATE },
	{ "readonly", move_then_write, spin, 16 * PAGE, PRIVATE },
	{ "move", move_area, use_area, 64 * PAGE, SHARED },
	{ "mbind", bind_area, spin, 16 * PAGE, PRIVATE },
	{ "mprotect", protect, spin, PAGE, PRIVATE },
	{ "mremap", remap, spin, PAGE, PRIVATE },
	{ "cow", fork_and_write, spin, 64 * PAGE, PRIVATE },
	{ "thp", collapse_and_split, spin, 2 * HUGE, PRIVATE },
	{ "twins", merge, spin, 64 * PAGE, PRIVATE },
	{ "writeback", write_back, spin, 16 * PAGE, FILE_HERE },
	{ "pageout", page_out, spin, 16 * PAGE, FILE_HERE },
	{ "truncate", punch, spin, 16 * PAGE, FILE_HERE },
	{ "faults", fault, NULL, 4 * HUGE, PRIVATE },
	{ "processes", spawn, spin, PAGE, PRIVATE },
	{ "kvm", move_guest, NULL, PAGE, PRIVATE },
	{}
}, *kind;

static void *run_sibling(void *cpu)
{
	pin((long)cpu);
	started++;
	while (kind->sibling && !finished) {
		kind->sibling();
		heartbeat++;
	}
	return NULL;
}

/* Rounds that run while the siblings are preempted would interrupt nobody. */
static void await_sibling(void)
{
	long before = heartbeat;

	while (kind->sibling && started && heartbeat == before)
		spin();
}

int main(int argc, char **argv)
{
	long cpus = sysconf(_SC_NPROCESSORS_ONLN), rounds = argc > 2 ? atol(argv[2]) : 1000;
	long home = atol(getenv("PAIN_CPU") ?: "0");
	struct timespec start, end;
	pthread_t siblings[cpus];

	for (kind = kinds; kind->name && (argc < 2 || strcmp(argv[1], kind->name));)
		kind++;
	if (!kind->name)
		errx(2, "usage: load-pain KIND [ROUNDS [NAME]]");
	prctl(PR_SET_NAME, argc > 3 ? argv[3] : kind->name);

	area_size = kind->size;
	if (kind->memory == FILE_HERE) {
		file = open(".", O_TMPFILE | O_RDWR, 0600);
		check(file >= 0 && !ftruncate(file, area_size), "temporary file");
	}
	area = map(area_size, kind->memory == PRIVATE ? MAP_PRIVATE : MAP_SHARED, file);
	/* So that the loads behave alike whatever the system's setting is. */
	if (kind->round != collapse_and_split)
		advise(area, area_size, MADV_NOHUGEPAGE);
	pin(home);
	for (long cpu = 1; cpu < cpus; cpu++)
		check(!pthread_create(&siblings[cpu], NULL, run_sibling,
				      (void *)((home + cpu) % cpus)), "thread");
	while (started < cpus - 1)
		sched_yield();

	clock_gettime(CLOCK_MONOTONIC, &start);
	for (long round = 0; round < rounds; round++) {
		if (round % 8 == 0)
			await_sibling();
		kind->round();
	}
	clock_gettime(CLOCK_MONOTONIC, &end);
	finished = true;
	for (long cpu = 1; cpu < cpus; cpu++)
		pthread_join(siblings[cpu], NULL);
	printf("%ld ns\n", (end.tv_sec - start.tv_sec) * 1000000000 + end.tv_nsec - start.tv_nsec);
	return 0;
}
