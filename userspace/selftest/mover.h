/* SPDX-License-Identifier: GPL-2.0 */
/* A thread that repeats a cause while the director takes a route. */
#ifndef SELFTEST_MOVER_H
#define SELFTEST_MOVER_H

#include "step.h"

void mover_create(const struct step *cause);
void mover_start(struct pages pages);
void mover_stop(void);

#endif
