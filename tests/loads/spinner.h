/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A thread on another CPU that loads and stores on command. It spins, and
 * makes no system call, so whatever its TLB has cached stays there until a
 * flush. It touches a page only when told, so Accessed stays as it was left.
 */
#ifndef SPINNER_H
#define SPINNER_H

#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>

#include "load.h"

/* What a load or a store gives back if it raised a signal. */
#define FAULTED	(~0UL)

/* COUNT increments a word until told to STOP, and gives back how often. */
enum { IDLE, LOAD, STORE, COUNT, STOP };

static struct {
	atomic_int command;
	uint64_t *address, value;
	sigjmp_buf recover;
	int cpu;
} spinner;

static inline void spinner_faulted(int signal)
{
	(void)signal;
	siglongjmp(spinner.recover, 1);
}

static inline uint64_t spinner_count(void)
{
	uint64_t count = 0;

	for (; spinner.command == COUNT; count++)
		__atomic_add_fetch(spinner.address, 1, __ATOMIC_SEQ_CST);
	return count;
}

static inline void *spin(void *unused)
{
	pin(spinner.cpu);
	if (sigsetjmp(spinner.recover, 1))
		spinner.value = FAULTED;
	for (;;) {
		spinner.command = IDLE;
		while (spinner.command == IDLE)
			;
		if (spinner.command == STORE)
			__atomic_store_n(spinner.address, spinner.value, __ATOMIC_SEQ_CST);
		else if (spinner.command == LOAD)
			spinner.value = __atomic_load_n(spinner.address, __ATOMIC_SEQ_CST);
		else
			spinner.value = spinner_count();
	}
	return unused;
}

static inline void spinner_send(int command, void *address, uint64_t value)
{
	spinner.address = address;
	spinner.value = value;
	spinner.command = command;
}

static inline uint64_t spinner_wait(void)
{
	while (spinner.command != IDLE)
		;
	return spinner.value;
}

static inline uint64_t remote_load(void *address)
{
	spinner_send(LOAD, address, 0);
	return spinner_wait();
}

static inline uint64_t remote_store(void *address, uint64_t value)
{
	spinner_send(STORE, address, value);
	return spinner_wait();
}

/* Pins the caller to the first CPU and the spinner to the last. */
static inline void spinner_start(void)
{
	spinner.cpu = sysconf(_SC_NPROCESSORS_ONLN) - 1;
	spinner.command = LOAD;
	signal(SIGSEGV, spinner_faulted);
	signal(SIGBUS, spinner_faulted);
	pin(0);
	spawn(spin, NULL);
	spinner_wait();
}

#endif
