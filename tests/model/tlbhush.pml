/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The series, for one address of one mm. test_model.py runs it, and sets:
 *
 *   CPUS to 1, 2 or 3;
 *   AGEING, DEFERRING, SCANNING, UNMAPPING and WRITING to 1 for what takes part;
 *   each name in a broken() to 0, or to 1 for a variant without that guard.
 *
 * Memory is sequentially consistent here, and a writable entry counts as dirty.
 */
#define broken(name)	name

#define DRAINS		(1 + broken(DRAINS_OVERLAP))
#define THREADS		(2 + DRAINS)

#define PRESENT		0
#define PROT_NONE	1
#define MIGRATING	2
#define SWAPPED		3
#define ABSENT		4

typedef entry {
	unsigned kind : 3;
	unsigned writable : 1;
	unsigned accessed : 1;
	unsigned tag : 2
}

entry pte;
bit ptl;		/* the page table lock */
bit flush_pending;	/* mm->tlb_flush_pending */
bit forking;

#define is_mapped	(pte.kind == PRESENT || pte.kind == PROT_NONE)

/* In this order, which gives the processes their numbers. */
#include "cpus.pml"
#include "count.pml"
#include "mover.pml"
#include "changer.pml"
