/* SPDX-License-Identifier: GPL-2.0 */
/* The steps that use userfaultfd. None needs a handler, or privilege. */
#ifndef SELFTEST_UFFD_H
#define SELFTEST_UFFD_H

#include "model.h"

bool uffd_available(void);
long uffd_protect(struct pages pages);
void uffd_release(void);

long by_uffd_wp(struct pages pages);
long by_uffd_copy(struct pages pages);
long by_uffd_move(struct pages pages);

#endif
