/* SPDX-License-Identifier: GPL-2.0 */
/* What the loads that exercise the policy share. */
#ifndef LOAD_H
#define LOAD_H

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <numaif.h>
#include <pthread.h>
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define PAGE	4096UL
#define MB	(1UL << 20)
#define HUGE	(2 * MB)
#define RW	(PROT_READ | PROT_WRITE)

/* Status 1 is kept for wrong data. */
#define must(call) ({ long ret_ = (long)(call); if (ret_ == -1) err(2, "%s", #call); ret_; })

static inline double now(void)
{
	struct timespec ts;

	clock_gettime(CLOCK_MONOTONIC, &ts);
	return ts.tv_sec + ts.tv_nsec / 1e9;
}

static inline unsigned long number(const char *text, unsigned long min, unsigned long max)
{
	char *end;
	unsigned long value = strtoul(text, &end, 10);

	if (end == text || *end || value < min || value > max)
		errx(2, "'%s' is not an integer from %lu to %lu", text, min, max);
	return value;
}

static inline void pin(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	must(sched_setaffinity(0, sizeof(set), &set));
}

static inline pthread_t spawn(void *(*run)(void *), void *arg)
{
	pthread_t thread;

	errno = pthread_create(&thread, NULL, run, arg);
	if (errno)
		err(2, "pthread_create");
	return thread;
}

/* Anonymous memory, aligned for huge pages. */
static inline char *map_anon(size_t size)
{
	uintptr_t start = must(mmap(NULL, size + HUGE, RW, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));

	return (char *)((start + HUGE - 1) & ~(HUGE - 1));
}

static inline void write_file(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY);

	if (fd < 0 || write(fd, text, strlen(text)) < 0)
		err(2, "%s", path);
	close(fd);
}

static inline int node_of(void *page)
{
	int node;

	must(move_pages(0, 1, &page, NULL, &node, 0));
	return node;
}

/* Moves a page to the other of two nodes. */
static inline void move(void *page)
{
	int to = !node_of(page), node = -1;

	for (int tries = 0; node != to; tries++) {
		if (tries == 100)
			errx(2, "%p stays where it is: status %d", page, node);
		must(move_pages(0, 1, &page, &to, &node, MPOL_MF_MOVE_ALL));
	}
}

#endif
