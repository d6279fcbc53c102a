/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SELFTEST_CAUSE_H
#define SELFTEST_CAUSE_H

/* Returns whether the NUMA scanner has protected some pages before patience ran out. */
bool await_numa_scan(void);

#endif
