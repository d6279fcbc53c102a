/* SPDX-License-Identifier: GPL-2.0 */
/* A secondary MMU: the device of the kernel's test_hmm module. */
#ifndef SELFTEST_HMM_H
#define SELFTEST_HMM_H

#include "step.h"

void hmm_attach(struct pages window);
void hmm_detach(void);
long by_hmm_write(struct pages pages);
long by_hmm_migrate(struct pages pages);

#define HMM_STEP(traits) \
	.prepare = hmm_attach, .finish = hmm_detach, .needs = DISRUPTIVE | HMM | (traits)

#endif
