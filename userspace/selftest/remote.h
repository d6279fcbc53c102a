/* SPDX-License-Identifier: GPL-2.0 */
/* Routes by which the kernel writes for the process, without its TLB. */
#ifndef SELFTEST_REMOTE_H
#define SELFTEST_REMOTE_H

#include "model.h"

long by_ptrace(struct pages pages);
long by_proc_mem(struct pages pages);
long by_process_vm(struct pages pages);
long by_direct_io(struct pages pages);

#endif
