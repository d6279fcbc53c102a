/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Witnesses load and store on other CPUs, and check each value. They spin and
 * make no system call, so a translation stays in their TLBs until a flush. They
 * touch a page only on order, so its Accessed bit stays as the kernel left it.
 *
 * Most are threads. The peer is a forked child, for pages that two mms map.
 */
#ifndef SELFTEST_WITNESS_H
#define SELFTEST_WITNESS_H

#include "model.h"
#include "trial.h"

enum access { LOAD, STORE };

void witnesses_start(const struct cpus *cpus);
/* Each of these three ends a race. All witnesses access each page once: */
void witnesses_access(enum access access, struct pages pages);
/* The threads try to, and must be refused: */
void witnesses_expect_fault(enum access access, struct pages pages);
void witnesses_pause(void);
/* They keep accessing the pages while the caller goes on. */
void witnesses_race(enum access access, struct pages pages);
bool witnesses_race_on(unsigned int page);

void peer_start(void);
void peer_stop(void);

#endif
