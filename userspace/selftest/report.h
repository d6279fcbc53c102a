/* SPDX-License-Identifier: GPL-2.0 */
/* What ran, what the module did meanwhile, and the verdict. */
#ifndef SELFTEST_REPORT_H
#define SELFTEST_REPORT_H

void report_start(void);
/* Whether a longer run could add nothing to what has been exercised. */
bool report_complete(void);
/* Prints the report, and returns the exit status. @status is that of the trials. */
int report_print(long seed, int status, bool cover, bool json);

#endif
