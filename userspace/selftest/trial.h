/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A trial is a process of its own, with one kind of memory and one cause. Its
 * first thread, the director, plays a few rounds. A new process starts without
 * the policy's back-off, and can be replayed without the trials before it.
 */
#ifndef SELFTEST_TRIAL_H
#define SELFTEST_TRIAL_H

#include "model.h"

struct cpus {
	int director;
	int spare;	/* for the mover and the peer; the director's if there are only two */
	int threads, thread[MAX_THREADS];
};

struct trial {
	long seed, number;
	bool verbose;
	struct cpus cpus;
};

/* In the trial's process: */
[[noreturn]] void trial_run(const struct trial *trial);
const struct cpus *trial_cpus(void);
[[noreturn]] void trial_fail(const char *format, ...);

/* The exit status that a child's wait status stands for. */
int trial_status(int wait_status);

#endif
