/* SPDX-License-Identifier: GPL-2.0 */
#ifndef TLBHUSH_CAUSE_H
#define TLBHUSH_CAUSE_H

#include "observer.h"

const char *cause_name(enum cause cause);
/* CAUSE_OTHER for a name that is not known. */
enum cause cause_by_name(const char *name);

static inline bool cause_is_migration(enum cause cause)
{
	return cause >= CAUSE_COMPACTION && cause <= CAUSE_DAMON;
}

#endif
