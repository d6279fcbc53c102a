/* SPDX-License-Identifier: GPL-2.0 */
/* The maps in bpffs, for bpftool. Links are not pinned, so kill -9 detaches them. */
#ifndef TLBHUSH_PINS_H
#define TLBHUSH_PINS_H

#include "probes.h"

/* Exits if another daemon has the directory. It is removed at exit. */
void pins_claim(void);
void pins_create(const struct probes *probes);

#endif
