/* SPDX-License-Identifier: GPL-2.0 */
/* Has ksmd merge pages of the region. */
#ifndef SELFTEST_KSM_H
#define SELFTEST_KSM_H

#include "step.h"

void ksm_make_equal(struct pages pages);
long ksm_merge(struct pages pages);
void ksm_unmerge(void);

#define KSM_STEP \
	.prepare = ksm_make_equal, .finish = ksm_unmerge, .needs = DISRUPTIVE | KSM | ANON | SMALL

#endif
